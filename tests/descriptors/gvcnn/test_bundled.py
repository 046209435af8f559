"""The bundled GVCNN, on real views of the sample models."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from shapesearch_gui.descriptors.fusion import unit
from shapesearch_gui.descriptors.gvcnn.descriptor import draw_views
from shapesearch_gui.descriptors.gvcnn.download import PINNED, backbone_file
from shapesearch_gui.descriptors.weights.loading import load_network
from shapesearch_gui.descriptors.weights.sets import open_weights
from shapesearch_gui.errors import DescriptorUnavailable
from shapesearch_gui.geometry.pose import find_pose
from shapesearch_gui.geometry.readers import load
from shapesearch_gui.rendering.cameras import Camera
from tests.conftest import random_backbone
from tests.descriptors.samples import SAMPLES, family_map, run_network

# Read on import, before the fixtures hide the user's own folders.
HUB_CACHE = Path(os.environ.get("HF_HOME", Path.home() / ".cache" / "huggingface"), "hub")
COPIES = (
    ("brackets/gusset bracket 36x29", "brackets/gusset bracket 36x29 in inches"),
    ("mugs/barrel mug 72 mm", "mugs/barrel mug 72 mm turned round"),
)


@pytest.fixture
def weights(tmp_path, monkeypatch):
    monkeypatch.setenv("SHAPESEARCH_BACKBONES", str(tmp_path))
    return open_weights("default")


def test_its_tensors_run_on_the_architecture_of_the_real_backbone(weights, monkeypatch):
    backbone = weights.config.gvcnn.backbone
    random_backbone(backbone)
    with pytest.raises(DescriptorUnavailable, match="another version"):
        load_network(weights, "gvcnn")
    monkeypatch.delitem(PINNED, backbone)  # Any whole file is then accepted.
    found = run_network(weights, "gvcnn", [SAMPLES / f"{n}.ply" for pair in COPIES for n in pair])

    stored = load_file(weights.file("gvcnn"))
    expected = unit(found["pooled"] @ stored["metric.weight"].T + stored["metric.bias"])
    assert found["embedding"].shape == (4, weights.size("gvcnn"))
    np.testing.assert_allclose(found["embedding"], expected, atol=1e-4)
    assert (np.ptp(found["scores"], axis=1) > 1e-3).all()  # The scorer tells the views apart.
    # Even with random filters, copies share an embedding and other models do not.
    distances = np.linalg.norm(found["embedding"][:, None] - found["embedding"], axis=2)
    assert max(distances[0, 1], distances[2, 3]) < 0.01 < distances[0, 2]


@pytest.fixture
def real(weights, tmp_path):
    from huggingface_hub import try_to_load_from_cache

    file = backbone_file(weights.config.gvcnn.backbone)
    cached = try_to_load_from_cache(file.repository, file.name, HUB_CACHE, file.revision)
    if not isinstance(cached, str):
        pytest.skip("GVCNN's backbone has not been downloaded to this machine.")
    (tmp_path / file.model).mkdir()
    (tmp_path / file.model / file.name).symlink_to(cached)
    return weights


def test_it_finds_the_families_of_the_samples_with_the_real_backbone(real):
    files = [f for family in sorted(SAMPLES.glob("*/")) for f in sorted(family.iterdir())[::4]]
    score = family_map(run_network(real, "gvcnn", files)["embedding"], files)
    assert score > 75


def test_an_aeroplane_seen_end_on_scores_low(real):
    shape = load(min((SAMPLES / "aeroplanes").iterdir()))
    cameras = [Camera(azimuth, 30) for azimuth in (30, 60, 120, 150, 210, 300)]
    config = replace(real.config.gvcnn, cameras=(Camera(0, 0), Camera(90, 0), *cameras))
    views = torch.from_numpy(draw_views(shape, find_pose(shape), config))
    with torch.no_grad():
        scores = load_network(real, "gvcnn")(views[None])["scores"][0]
    assert scores[:2].max() < scores[2:].min()
    assert scores.max() - scores.min() > 0.3
