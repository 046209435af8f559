"""`format_1/` holds weights that release 0.1.0 trained, and what it made of one model with them.

Users have such sets, so these files are never made again.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from safetensors.numpy import save_file

from shapesearch_gui.descriptors.inputs import prepare
from shapesearch_gui.descriptors.weights.loading import load_network
from shapesearch_gui.descriptors.weights.sets import open_weights
from shapesearch_gui.geometry.readers import load
from shapesearch_gui.training.workspace import read_report

FOLDER = Path(__file__).parents[1] / "format_1"
BACKBONE = "test_vit.r160_in1k"


def write_backbone(folder):
    """NumPy promises never to change RandomState's numbers; torch and timm promise nothing."""
    random = np.random.RandomState(0)
    state = {
        name: np.float32(random.normal(name.endswith(".weight") and t.ndim == 1, 0.05, t.shape))
        for name, t in sorted(timm.create_model(BACKBONE).state_dict().items())
    }
    (folder / BACKBONE).mkdir()
    save_file(state, folder / BACKBONE / "model.safetensors")


def embedding(weights, method):
    inputs = prepare(load(FOLDER / "model.ply"), weights.select(weights.config.methods), up="+z")
    with torch.no_grad():
        arrays = (torch.from_numpy(array[None]) for array in inputs.arrays[method])
        return load_network(weights, method)(*arrays)["embedding"][0].numpy()


@pytest.fixture
def expected(tmp_path, monkeypatch):
    write_backbone(tmp_path)
    monkeypatch.setenv("SHAPESEARCH_BACKBONES", str(tmp_path))
    return json.loads((FOLDER / "expected.json").read_text())


@pytest.mark.parametrize("method", ["gvcnn", "dlan"])
def test_they_give_the_embeddings_that_libraries_hold(expected, method):
    weights = open_weights(FOLDER)
    assert weights.config.classes[method] == ("boxes", "cones", "rings")
    assert weights.size(method) == len(expected[method]["embedding"])
    assert embedding(weights, method) == pytest.approx(expected[method]["embedding"], abs=0.01)
    assert weights.matches(method, expected[method]["fingerprint"])


def test_their_report_opens():
    assert len(read_report(FOLDER).history) > 10
