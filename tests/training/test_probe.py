"""SigLIP's vote on the trained classes."""

from dataclasses import replace

import numpy as np
import pytest

from shapesearch_gui import Library, train
from shapesearch_gui.descriptors.config import Config
from shapesearch_gui.descriptors.fusion import fuse, predicted_classes, unit
from shapesearch_gui.descriptors.registry import descriptors_of
from shapesearch_gui.descriptors.siglip.probe import Probe
from shapesearch_gui.descriptors.weights.saved_sets import (
    delete_weights,
    export_weights,
    save_weights,
)
from shapesearch_gui.descriptors.weights.sets import PROBE_FILE, Weights, open_weights, write_config
from shapesearch_gui.errors import WeightsError
from tests.conftest import SMALL, schedule, write_models
from tests.descriptors.tiny_siglip import with_siglip
from tests.library.kit import Watcher

BRIEF = SMALL | schedule(1, 0, 8)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_models(tmp_path_factory.mktemp("data"), 6)


@pytest.fixture(scope="module")
def start(tiny_weights, tmp_path_factory):
    return with_siglip(tiny_weights, tmp_path_factory.mktemp("start") / "tiny")


@pytest.fixture(scope="module")
def trained(data, start, tmp_path_factory):
    return train(data, tmp_path_factory.mktemp("run"), init=start, settings=BRIEF, device="cpu")


def test_a_rare_class_is_not_outvoted_by_a_common_one():
    random, labels = np.random.default_rng(0), np.repeat([0, 1], [400, 20])
    rows = np.eye(4)[labels] + random.normal(0, 0.7, (420, 4))
    between = Probe.fit(rows, labels, 2).logits(np.float32([[0.6, 0.4, 0, 0], [0.3, 0.7, 0, 0]]))
    assert between.argmax(1).tolist() == [0, 1]


def test_the_probe_settles_what_the_network_doubts_but_not_among_strangers(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "shapesearch_gui.descriptors.novelty.membership", lambda *_: np.ones((2, 1))
    )
    classes = ("desk", "table")
    config = Config(dlan=None, classes={"gvcnn": classes}, evidence=3, probe=classes)
    looks = np.eye(2, 768, dtype=np.float32)
    probe = Probe.fit(looks.repeat(5, 0), np.repeat([0, 1], 5), 2)
    weights = Weights("", tmp_path, config, descriptors_of(config), {}, {}, probe=probe)
    doubtful = unit(np.float32([[1, 0, *3 * unit(np.float32([0.55, 0.45]))]] * 2))
    embeddings = {"gvcnn": doubtful, "siglip": looks}
    assert predicted_classes(weights, embeddings) == ["desk", "table"]
    assert predicted_classes(weights, {"gvcnn": doubtful}) == ["desk", "desk"]
    without = replace(weights, probe=None)
    assert np.array_equal(
        *(fuse(one, embeddings, "combined", strangers=True) for one in (weights, without))
    )


def test_training_fits_a_probe_that_knows_the_classes(data, start, trained, tmp_path):
    assert trained.config.probe == ("boxes", "cones", "rings")
    assert trained.fingerprint("siglip") == open_weights(start).fingerprint("siglip")
    with Library(tmp_path / "library", "cpu") as library:
        library.index(data, weights=trained.folder)
        library.export_embeddings(tmp_path / "all.npz")
    with np.load(tmp_path / "all.npz") as found:
        guesses = trained.probe.logits(found["siglip"]).argmax(1)
        right = [trained.config.probe[g] in p for g, p in zip(guesses, found["paths"], strict=True)]
    assert np.mean(right) > 0.8


def test_the_probe_travels_with_the_weights(trained, tmp_path):
    export_weights(trained, tmp_path / "weights.zip")
    saved = save_weights(tmp_path / "weights.zip", "mine")
    assert np.array_equal(saved.probe.weight, trained.probe.weight)
    write_config(replace(saved.config, probe=("one", "other")), saved.folder)
    with pytest.raises(WeightsError, match=f"{PROBE_FILE} is missing, damaged or foreign"):
        open_weights("mine")
    delete_weights("mine")
    assert not saved.folder.exists()


def test_training_downloads_no_siglip_and_says_so(data, start, tmp_path):
    absent = with_siglip(start, tmp_path / "absent")
    elsewhere = {"siglip": {"network": "siglip-that-is-elsewhere"}}
    write_config(replace(open_weights(start).config, others=elsewhere), absent)
    progress = Watcher()
    weights = train(data, tmp_path / "run", init=absent, settings=BRIEF, progress=progress)
    assert weights.probe is None
    assert any("SigLIP is not on this machine" in message for message in progress.said)
