"""Clusters of made-up vectors, and their names."""

from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from shapesearch_gui.descriptors.fusion import unit
from shapesearch_gui.descriptors.siglip.descriptor import SiglipConfig
from shapesearch_gui.descriptors.siglip.names import name_vectors, names_file
from shapesearch_gui.library.organising.clustering import NONE, find_clusters
from shapesearch_gui.library.organising.file_words import words_in
from shapesearch_gui.library.organising.grouping import inherited_names
from shapesearch_gui.library.organising.naming import Models, Namer
from shapesearch_gui.library.organising.vocabulary import plural, things

KINDS = unit(np.random.default_rng(0).normal(size=(30, 200)))


def drawn(kinds, seed):
    noise = np.random.default_rng(seed).normal(0, 0.04, (len(kinds), 200))
    return unit(KINDS[kinds] + noise).astype(np.float32)


def test_kinds_of_any_size_are_found_and_loners_are_left():
    kinds = np.repeat(np.arange(12), [150, 40, 20, 10, 8, 6, 5, 4, 1, 1, 1, 1])
    clusters = find_clusters(drawn(kinds, 1))
    labels = [set(clusters.labels[kinds == kind]) for kind in range(12)]
    assert labels[8:] == [{NONE}] * 4
    assert all(len(one) == 1 for one in labels)
    assert len(set.union(*labels)) == 9

    newcomers = np.array([0, 3, 7, 20])
    joined, places = clusters.join(drawn(newcomers, 2))
    assert [{label} for label in joined] == [labels[0], labels[3], labels[7], {NONE}]
    in_order = np.r_[kinds, newcomers[:3]][np.r_[clusters.places, places[:3]].argsort()]
    assert np.count_nonzero(np.diff(in_order[in_order < 8])) == 7


@pytest.mark.parametrize("count", [1, 2, 3, 40])
@pytest.mark.parametrize("value", [0, 0.5])
def test_equal_vectors_are_one_cluster_at_most(count, value):
    rows = np.full((count, 4), value, np.float32)
    clusters = find_clusters(rows)
    assert set(clusters.labels) == {0 if count >= 3 and value else NONE}
    assert len(set(clusters.places)) == count
    assert len(clusters.join(rows[:1])[0]) == 1


def namer(*clusters, looks=None, sides=(1, 1, 1)):
    files = [Path(name.format(i)) for name in clusters for i in range(3)]
    if looks:
        vectors = name_vectors(SiglipConfig().network)
        looks = 0.12 * vectors[[things().index(thing) for thing in looks]] @ vectors.T
        looks = looks.repeat(3, 0)
    models = Models(files, np.tile(sides, (len(files), 1)), looks)
    return Namer(models, dict(enumerate(np.arange(len(files)).reshape(-1, 3))))


def named(*clusters, kept=(), **known):
    names = namer(*clusters, **known).names(dict(kept))
    return [names[label] for label in range(len(clusters))]


def test_looks_name_what_file_names_do_not():
    files = "downloads/{}.stl", "a/model ({}).obj", "a/tree_pineTall{}.obj"
    assert named(*files, looks=["sword", "knife", "cone"]) == ["swords", "knives", "pine trees"]


@pytest.mark.parametrize(
    ("clusters", "expected"),
    [
        (["ISO7091_M{}FlatWasher.stl", "DIN93_M{}TabWasher.stl"], ["flat washers", "tab washers"]),
        (["Halterung v{}.stl", "支架{}.stl"], ["halterung", "支架"]),
        (["mugs/{}.stl", "Benchy/textured{}.obj"], ["mugs", "benchy"]),
        (["{}.stl", "9f8e7d6c5b4adecaf{}.glb"], ["flat shapes", "flat shapes (2)"]),
        (["acme gear{}.stl", "acme {}.stl", "acme cup{}.stl"], ["gears", "flat shapes", "cups"]),
    ],
)
def test_names_without_siglip(clusters, expected):
    assert named(*clusters, sides=(9, 8, 1)) == expected


def test_a_kept_name_is_not_given_again():
    assert named("gear{}.stl", "{}.stl", kept={1: "Gears"}) == ["gears (2)", "Gears"]


def test_only_clusters_that_are_named_after_a_known_thing_are_joined():
    files = (
        "screw {}.stl",
        "Screws_M{}.stl",
        "wood screw {}.stl",
        "xyz{}.stl",
        "xyz {}.stl",
        "{}.stl",
    )
    assert namer(*files).namesakes() == {0: 0, 1: 0, 2: 2, 3: 3, 4: 4, 5: 5}


def test_a_name_stays_with_most_of_its_members():
    labels = [0, 0, 0, 1, 1, 2, 2, 2, 2, 2, NONE, NONE]
    before = ["a", "a", "a", "a", "a", "b", None, None, None, None, "c", "c"]
    assert inherited_names(labels, before) == {0: "a"}


def test_words_and_plurals():
    assert words_in("Screw M8x30 ISO4762 S235JRH_hexHead") == ["screw", "hex", "head"]
    singular = "chest of drawers", "box", "cherry", "buoy", "bus", "fish", "pliers", "wine glass"
    assert list(map(plural, singular)) == [
        *("chests of drawers", "boxes", "cherries", "buoys", "buses", "fish", "pliers"),
        "wine glasses",
    ]


def test_the_bundled_embeddings_are_of_the_vocabulary():
    assert sorted(load_file(names_file(SiglipConfig().network))) == things()
    assert len(set(map(plural, things()))) == len(things())
