"""Each way in which a GPU fails, on a fake one: its tensors are really on the CPU."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from shapesearch_gui import Library, evaluate, load, train
from shapesearch_gui.descriptors.inference import device, runners
from shapesearch_gui.descriptors.inference.embedder import Embedder
from shapesearch_gui.descriptors.inference.runners import TorchRunner
from shapesearch_gui.descriptors.inputs import prepare
from shapesearch_gui.descriptors.weights.sets import open_weights
from shapesearch_gui.errors import ShapeSearchError
from shapesearch_gui.training.data import features
from tests.conftest import SMALL, schedule
from tests.library.kit import Watcher

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device\nFor debugging..."


@pytest.fixture
def gpu(monkeypatch):
    """`move` changes each tensor that is sent there, and `run` each batch's results."""
    fake = SimpleNamespace(name="cuda", move=lambda tensor: tensor, run=lambda results: results)
    to, run = torch.Tensor.to, TorchRunner._run

    def send(tensor, *arguments, **options):
        there = arguments and str(arguments[0]) == fake.name
        return fake.move(tensor) if there else to(tensor, *arguments, **options)

    def run_there(runner, shapes):
        results = run(runner, shapes)
        return results if runner._device == "cpu" else fake.run(results)

    monkeypatch.setattr(torch.Tensor, "to", send)
    monkeypatch.setattr(TorchRunner, "_run", run_there)
    monkeypatch.setattr(device, "_reported", lambda: [fake.name])
    for module in (device, runners):
        monkeypatch.setattr(module, "mixed_precision", lambda name: nullcontext())
    device.trial_fault.cache_clear()
    yield fake
    device.trial_fault.cache_clear()


@pytest.fixture
def weights(tiny_weights):
    return open_weights(tiny_weights)


@pytest.fixture
def inputs(models, weights):
    return [prepare(load(file), weights.descriptors.values()) for file in models.glob("*/*")]


def fail(message):
    def failing(_):
        raise RuntimeError(message)

    return failing


@pytest.mark.parametrize(
    ("move", "cause"),
    [(fail(NO_KERNEL), "no kernel image"), (lambda tensor: -tensor, "results differ")],
)
def test_a_card_that_fails_its_trial_is_not_used(gpu, move, cause):
    assert device.choose_device() == "cuda"
    device.trial_fault.cache_clear()
    gpu.move, progress = move, Watcher()
    assert (device.choose_device("auto", progress), device.available_devices()) == ("cpu", ["cpu"])
    assert cause in progress.said[0] and "debugging" not in progress.said[0]
    with pytest.raises(ShapeSearchError, match=cause):
        device.choose_device("cuda")


def spoilt(factor):
    return lambda results: [one | {"embedding": factor * one["embedding"]} for one in results]


@pytest.mark.parametrize("late", [False, True], ids=["at loading", "in mid-run"])
@pytest.mark.parametrize(
    "run", [fail("CUDA error: unspecified launch failure"), spoilt(np.nan), fail("out of memory")]
)
def test_any_fault_hands_over_to_all_the_cores(gpu, weights, inputs, run, late):
    embedder, progress = Embedder(weights), Watcher()
    if late:
        embedder.load(weights.methods, progress)
        assert (embedder.device, embedder.threads) == ("cuda", 1)
    gpu.run = run
    found, wanted = embedder.embed(inputs[:2]), Embedder(weights, "cpu").embed(inputs[:2])
    embedder.report(progress)
    assert all(np.array_equal(found[1][method], wanted[1][method]) for method in weights.methods)
    assert (embedder.device, embedder.threads, len(progress.said)) == ("cpu", device.cores(), 1)


def test_a_network_that_disagrees_with_the_cpu_is_not_run_there(gpu, weights):
    gpu.run, embedder, progress = spoilt(-1), Embedder(weights), Watcher()
    embedder.load(weights.methods, progress)
    assert embedder.device == "cpu" and "results differ" in progress.said[0]


def test_a_full_gpu_gets_smaller_batches(gpu, weights, inputs):
    sizes = []

    def run(results):
        sizes.append(len(results))
        return fail("CUDA out of memory.")(results) if len(results) > 3 else results

    embedder = Embedder(weights)
    wanted, gpu.run = embedder.run("dlan", [inputs[-1].arrays["dlan"]])[0], run
    found = embedder.run("dlan", [one.arrays["dlan"] for one in inputs])
    assert (embedder.device, sizes) == ("cuda", [12, 6, 3, 3, 3, 3])
    assert found[-1]["embedding"] == pytest.approx(wanted["embedding"], abs=1e-4)


def test_threads_take_turns_on_mps(gpu, weights, inputs):
    gpu.name, busy = "mps", threading.Lock()

    def run(results):
        assert busy.acquire(blocking=False), "a second thread would abort the process"
        time.sleep(0.02)
        busy.release()
        return results

    gpu.run, embedder = run, Embedder(weights)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(embedder.embed_now, inputs))
    assert embedder.device == "mps"


def test_evaluation_fills_batches_while_the_gpu_is_busy(gpu, models, tiny_weights, monkeypatch):
    sizes = []

    def run(results):
        sizes.append(len(results))
        time.sleep(0.1)
        return results

    gpu.run = run
    monkeypatch.setattr(features, "cores", lambda: 8)
    found, wanted = (evaluate(models, tiny_weights, device=d)["combined"] for d in ("cuda", "cpu"))
    assert max(sizes) > 1
    assert ((found.vectors * wanted.vectors).sum(1) > 0.95).all()


def test_training_on_mps_uses_neither_fused_adam_nor_a_scaler(gpu, models, tmp_path, monkeypatch):
    gpu.name, step, scaler = "mps", torch.optim.AdamW.step, torch.amp.GradScaler

    def unfused_step(optimiser):
        assert not optimiser.defaults["fused"]
        return step(optimiser)

    def no_scaler(name, enabled):
        assert not enabled
        return scaler(name, enabled=False)

    monkeypatch.setattr(torch.optim.AdamW, "step", unfused_step)
    monkeypatch.setattr(torch.amp, "GradScaler", no_scaler)
    epochs, settings = [], SMALL | schedule(1, 0, 8)
    options = {"method": "dlan", "init": "none", "settings": settings, "on_epoch": epochs.append}
    train(models, tmp_path / "out", device="mps", **options)
    assert {epoch.step for epoch in epochs if epoch.loss} == {1, 2}


def test_indexing_goes_on_after_the_gpu_has_failed(gpu, models, tiny_weights, tmp_path):
    with Library(tmp_path / "library") as library:
        library.index(models / "boxes", weights=tiny_weights)
        assert library.device == "cuda"
        gpu.run = fail("CUDA error: unspecified launch failure")
        report = library.index(models, progress=(progress := Watcher()))
        assert (library.count(), report.problems, library.device) == (12, 0, "cpu")
    assert ["launch failure" in text for text in progress.said] == [True]


@pytest.mark.parametrize(("driver", "cuda"), [(True, None), (True, "12.8"), (False, None)])
def test_an_nvidia_card_is_noticed_if_torch_cannot_use_it(monkeypatch, driver, cuda):
    monkeypatch.setattr(device, "_has_library", lambda name: driver and name == "nvcuda.dll")
    monkeypatch.setattr(torch.version, "cuda", cuda)
    assert ("pytorch.org" in (device.unused_card() or "")) == (driver and not cuda)
