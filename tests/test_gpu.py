"""What only a real GPU can show. Run `pytest -m gpu -p no:pytest-qt tests/test_gpu.py` on one.

$SHAPESEARCH_TEST_DEVICE=cpu runs the same tests without one, which checks only the tests.
"""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from shapesearch_gui import Library, evaluate, load, train
from shapesearch_gui.descriptors.inference.device import available_devices
from shapesearch_gui.descriptors.inference.embedder import Embedder
from shapesearch_gui.descriptors.inputs import prepare
from shapesearch_gui.descriptors.weights.sets import open_weights
from tests.conftest import SMALL, write_models
from tests.descriptors.tiny_siglip import with_siglip

pytestmark = pytest.mark.gpu


@pytest.fixture(scope="module")
def device():
    name = os.environ.get("SHAPESEARCH_TEST_DEVICE")
    if not name and (name := available_devices()[0]) == "cpu":
        pytest.skip("needs a GPU")
    return name


@pytest.fixture(scope="module")
def weights(device, tiny_weights, tmp_path_factory):
    return open_weights(with_siglip(tiny_weights, tmp_path_factory.mktemp("gpu") / "weights"))


def test_every_network_agrees_with_the_cpu_from_many_threads(device, weights, models):
    inputs = [prepare(load(file), weights.descriptors.values()) for file in models.glob("*/*")]
    there, wanted = Embedder(weights, device), Embedder(weights, "cpu").embed(inputs)
    with ThreadPoolExecutor(4) as threads:
        alone = list(threads.map(there.embed_now, inputs))
    for found in (alone, there.embed(inputs)):
        for method in ("gvcnn", "dlan", "siglip"):
            assert min(a[method] @ b[method] for a, b in zip(found, wanted, strict=True)) > 0.95
    assert there.device == device


def test_a_library_indexed_on_it_is_searched_on_the_cpu(device, weights, models, tmp_path):
    with Library(tmp_path / "library", device) as library:
        assert library.index(models, weights=weights.folder).added == 12
        assert library.device == device
    (query := tmp_path / "query.obj").write_bytes((models / "rings/ring1.obj").read_bytes() + b"#")
    with Library(tmp_path / "library", "cpu") as library:
        best = library.search(query, rerank=False).hits[0]
    assert best.entry.name == "ring1.obj"


@pytest.mark.parametrize("method", ["gvcnn", "dlan"])
def test_both_steps_of_a_training_learn(device, weights, tmp_path, method):
    data, epochs = write_models(tmp_path / "data", count=8), []
    options = {"init": "none", "settings": SMALL, "on_epoch": epochs.append}
    trained = train(data, tmp_path / "out", method=method, device=device, **options)
    losses = [(epoch.step, epoch.loss) for epoch in epochs if epoch.loss is not None]
    assert {step for step, _ in losses} == {1, 2}
    assert np.isfinite([loss for _, loss in losses]).all()
    unseen = write_models(tmp_path / "unseen", seed=2)
    assert evaluate(unseen, trained.folder, device=device)[method].retrieval.summary()["mAP"] > 70
