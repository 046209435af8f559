"""Class evidence in a library that also holds models of none of the trained classes."""

from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file

from shapesearch_gui.descriptors.config import Config
from shapesearch_gui.descriptors.fusion import fuse, unit
from shapesearch_gui.descriptors.ranking import Space, rankings
from shapesearch_gui.descriptors.registry import descriptors_of
from shapesearch_gui.descriptors.starting import START, join_starts
from shapesearch_gui.descriptors.weights.sets import Weights
from shapesearch_gui.errors import WeightsError

CONFIG = Config(classes={"gvcnn": ("bird", "cup")}, evidence=3)
AXES = np.eye(32, dtype=np.float32)
BIRD, CUP, FISH, CAR = AXES[0], AXES[1], unit(AXES[0] + AXES[2]), AXES[3]


def models(centre, votes, gates=1.0, seed=0):
    """Twelve embeddings of one kind, with the evidence that a network's own gate lets pass."""
    shapes = unit(centre + np.random.default_rng(seed).normal(0, 0.05, (12, 32)))
    evidence = 3 * unit(np.float32(votes)) * np.broadcast_to(gates, 12)[:, None]
    return unit(np.hstack([shapes, evidence])).astype(np.float32)


BIRDS, CUPS = models(BIRD, [0.97, 0.03]), models(CUP, [0.03, 0.97], seed=1)
FISHES = models(FISH, [0.97, 0.03], np.linspace(0.1, 0.9, 12), seed=2)
CARS = models(CAR, [0.5, 0.5], 0.001, seed=3)
MIXED = {"gvcnn": np.vstack([BIRDS, CUPS, FISHES, CARS])}


@pytest.fixture
def weights(tmp_path):
    exemplars = np.vstack([unit(BIRDS[:6, :32]), unit(CUPS[:6, :32]), np.zeros((20, 32))])
    save_file(
        {"classifier.exemplars": exemplars.astype(np.float16)}, tmp_path / "gvcnn.safetensors"
    )
    return Weights("birds", tmp_path, CONFIG, descriptors_of(CONFIG), {"gvcnn": ""}, {"gvcnn": 34})


def test_a_fish_that_passes_the_gate_for_birds_still_finds_fish_first(weights):
    for order in rankings(weights, MIXED, range(24, 36)):
        assert set(order[:11] // 12) == {2}


def test_strangers_rank_as_before_training_and_members_find_their_class(weights):
    config = replace(CONFIG, start=Config(dlan=None))
    kept = replace(weights, config=config, descriptors=descriptors_of(config), sizes={"gvcnn": 66})
    untrained = Weights("", weights.folder, Config(), descriptors_of(Config()), {}, {"gvcnn": 32})
    starts = unit(np.random.default_rng(0).normal(size=(48, 32)).astype(np.float32))
    rows = [
        join_starts({"gvcnn": row, "gvcnn" + START: start})["gvcnn"]
        for row, start in zip(MIXED["gvcnn"], starts, strict=True)
    ]
    after = np.array(list(rankings(kept, {"gvcnn": np.array(rows)}, range(48))))
    before = np.array(list(rankings(untrained, {"gvcnn": starts}, range(48))))
    assert np.array_equal(after[24:], before[24:])
    classmates = [(hits[:24, :11] // 12 == np.c_[:24] // 12).mean() for hits in (before, after)]
    assert classmates[0] < 0.4 and classmates[1] > 0.7


def test_only_members_are_given_a_class(weights):
    named = Space.fit(weights, MIXED).predicted_classes(MIXED)
    assert named == ["bird"] * 12 + ["cup"] * 12 + [None] * 24


def test_a_library_of_only_the_classes_keeps_the_whole_evidence(weights):
    members = {"gvcnn": np.vstack([BIRDS, CUPS])}
    space = Space.fit(weights, members)
    assert np.linalg.norm(space.project(members, "combined")[:, -2:], axis=1) == pytest.approx(
        3 / 10**0.5
    )
    assert space.predicted_classes({"gvcnn": FISHES[-1:]}) == [None]


def test_among_strangers_siglip_keeps_its_untrained_share(weights):
    both = {"gvcnn": CARS, "siglip": unit(np.tile(CUPS[:, :32], 24))}
    untrained = Weights("", weights.folder, Config(), descriptors_of(Config()), {}, {})
    wanted = fuse(untrained, both | {"gvcnn": CARS[:, :32]}, "combined")
    assert fuse(weights, both, "combined", strangers=True)[:, :-2] == pytest.approx(
        wanted, abs=1e-4
    )


def test_among_strangers_dlan_has_the_share_that_it_had_before_training(weights):
    config = replace(CONFIG, start=Config(gvcnn=None, dlan_share=0.4))
    kept = replace(weights, config=config, descriptors=descriptors_of(config))
    both = {"gvcnn": CARS, "dlan": np.tile(CUPS[:, :32], 2)}
    for strangers, wanted in ((False, 0.2), (True, 0.4)):
        row = fuse(kept, both, "combined", strangers=strangers)[0]
        assert (row[32:64] ** 2).sum() / (row[:64] ** 2).sum() == pytest.approx(wanted)


def test_a_space_is_stored_whole(weights, tmp_path):
    space = Space.fit(weights, MIXED)
    space.write(tmp_path / "space.npz")
    read = Space.read(weights, tmp_path / "space.npz")
    assert read.strangers
    assert np.array_equal(read.project(MIXED, "combined"), space.project(MIXED, "combined"))


def test_weights_whose_file_has_gone_are_named(weights):
    weights.file("gvcnn").unlink()
    with pytest.raises(WeightsError, match="exemplars"):
        Space.fit(weights, MIXED).project(MIXED, "combined")
