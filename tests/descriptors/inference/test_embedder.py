import shutil
import subprocess
import sys

import numpy as np
import pytest

from shapesearch_gui import load
from shapesearch_gui.descriptors.inference.embedder import Embedder
from shapesearch_gui.descriptors.inference.runners import TorchRunner
from shapesearch_gui.descriptors.inputs import prepare
from shapesearch_gui.descriptors.registry import descriptors_of
from shapesearch_gui.descriptors.weights.loading import load_network
from shapesearch_gui.descriptors.weights.sets import open_weights
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.progress import Progress
from tests.conftest import TINY


class Heard(Progress):
    said = ""

    def say(self, message):
        self.said += message


@pytest.fixture
def inputs(models):
    return [
        prepare(load(file), descriptors_of(TINY).values())
        for file in sorted(models.glob("*/*"))[::3]
    ]


@pytest.mark.parametrize("method", TINY.methods)
@pytest.mark.parametrize("parts", [1, 3, None])
def test_the_export_agrees_with_torch_on_any_number_of_views_or_spheres(
    tiny_weights, inputs, method, parts
):
    weights = open_weights(tiny_weights)
    shapes = [[array[:parts] for array in one.arrays[method]] for one in inputs]
    exact = TorchRunner(load_network(weights, method), "cpu")(shapes)
    for ours, theirs in zip(Embedder(weights, "cpu").run(method, shapes), exact, strict=True):
        assert ours.keys() == theirs.keys()
        assert len(ours["embedding"]) == weights.size(method)
        assert ours["embedding"] @ theirs["embedding"] > 0.99


def test_an_embedding_depends_on_neither_batch_nor_hurry(tiny_weights, inputs):
    embedder = Embedder(open_weights(tiny_weights), "cpu")
    for method, vector in embedder.embed_now(inputs[1]).items():
        assert vector == pytest.approx(embedder.embed(inputs)[1][method], abs=1e-5)


@pytest.mark.parametrize(
    "shape",
    [
        Shape(np.array([[0.0, 0, 0], [1, 0, 0], [0, 1, 0]]), np.int32([[0, 1, 2]])),
        Shape(np.array([[0.0, 0, 0], [1, 0, 0], [0, 1e-7, 0]]), np.int32([[0, 1, 2]])),
        Shape(np.array([[0.0, 0, 0], [1, 1, 1]])),
        Shape(np.outer(np.arange(50.0), [1, 0, 0])),
        Shape(np.repeat(np.eye(3), 40, 0)),
        Shape(np.random.default_rng(0).normal(size=(5000, 3)) * 1e-9),
    ],
    ids=["triangle", "sliver", "two points", "line", "repeated points", "minute cloud"],
)
def test_degenerate_shapes_give_unit_vectors(tiny_weights, shape):
    for vector in (
        Embedder(open_weights(tiny_weights), "cpu")
        .embed_now(prepare(shape, descriptors_of(TINY).values()))
        .values()
    ):
        assert np.linalg.norm(vector) == pytest.approx(1, abs=1e-4)


def test_even_a_first_run_keeps_torch_out_of_the_process(tiny_weights, tmp_path, monkeypatch):
    monkeypatch.setenv("SHAPESEARCH_CACHE", str(tmp_path))
    code = (
        "import sys; from shapesearch_gui.progress import Progress;"
        "from shapesearch_gui.descriptors.inference.embedder import Embedder;"
        "from shapesearch_gui.descriptors.weights.sets import open_weights;"
        "one = Embedder(open_weights(sys.argv[1]), 'cpu');"
        "one.load(one.weights.methods, Progress());"
        "print(*one.loaded,"
        "'torch' in sys.modules)"
    )
    assert subprocess.check_output(
        [sys.executable, "-c", code, tiny_weights], text=True
    ).split() == ["gvcnn", "dlan", "False"]


@pytest.mark.parametrize("suffix", ["graph", "tensors"])
def test_a_damaged_export_is_made_again(tiny_weights, inputs, tmp_path, monkeypatch, suffix):
    monkeypatch.setenv("SHAPESEARCH_CACHE", str(tmp_path))
    before = Embedder(open_weights(tiny_weights), "cpu").embed_now(inputs[0])
    graphs = list(tmp_path.glob(f"graphs/*.{suffix}"))
    for graph in graphs:
        graph.write_bytes(graph.read_bytes()[:-100] + b"damage".ljust(100))
    after = Embedder(open_weights(tiny_weights), "cpu").embed_now(inputs[0])
    assert len(graphs) == 2
    assert all(np.array_equal(before[method], after[method]) for method in TINY.methods)


def test_a_loaded_network_outlives_the_cache(tiny_weights, inputs, tmp_path, monkeypatch):
    monkeypatch.setenv("SHAPESEARCH_CACHE", str(cache := tmp_path / "caché"))
    embedder = Embedder(open_weights(tiny_weights), "cpu")
    before = embedder.embed(inputs[:1])[0]
    shutil.rmtree(cache)
    for after in (embedder.embed(inputs[:1])[0], embedder.embed_now(inputs[0])):
        assert all(np.allclose(before[m], after[m], atol=1e-5) for m in TINY.methods)


def test_without_the_backbone_dlan_goes_on_and_says_so(tiny_weights, tmp_path, monkeypatch):
    monkeypatch.setenv("SHAPESEARCH_CACHE", str(tmp_path))
    monkeypatch.delenv("SHAPESEARCH_BACKBONES")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    progress = Heard()
    available = Embedder(open_weights(tiny_weights), "cpu").check(TINY.methods, progress)
    available.report(progress)
    assert (available.ready, available.missing[0].name) == (("dlan",), "gvcnn")
    assert "DLAN alone" in progress.said
    assert "SHAPESEARCH_BACKBONES" in progress.said
