"""Sizes in ranking, in the filter, in stacks and on the command line."""

import json
import os
import shutil
from dataclasses import fields

import numpy as np
import pytest
from trimesh import creation

from shapesearch_gui.cli import main
from shapesearch_gui.descriptors import ranking
from shapesearch_gui.errors import LibraryError
from shapesearch_gui.library import library as library_module
from shapesearch_gui.library.duplicates.finder import Duplicates
from shapesearch_gui.library.library import Library
from shapesearch_gui.library.records import Filter, Query
from shapesearch_gui.library.search import neighbours, stacks, true_size
from shapesearch_gui.library.store.sizes import Sizes
from tests.library.assemblies import row, turned
from tests.library.kit import names
from tests.library.washers import BORES, washer, write_washers

M8 = {"spare.stl", "ISO7091_CLASS_C_M8FlatWasher.stl"}


@pytest.fixture(scope="module")
def indexed(tmp_path_factory, tiny_weights, _shared_engine):
    models = write_washers(tmp_path_factory.mktemp("sizes") / "models")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(library_module, "Engine", lambda device: _shared_engine)
        with Library(models.with_name("library")) as library:
            library.index(models, weights=tiny_weights)
    return library.folder, models


@pytest.fixture
def library(indexed, tmp_path, open_library):
    shutil.copytree(indexed[0], tmp_path / "library")
    return open_library()


def longest(hits):
    return [round(hit.entry.sides[0]) for hit in hits]


def falls(hits):
    scores = [hit.score for hit in hits]
    return scores == sorted(scores, reverse=True) and 0 <= scores[-1] < scores[0] <= 1


def test_a_family_comes_in_the_order_of_how_near_its_sizes_are(library):
    query = turned(washer(8, sections=32), 3)
    assert set(names(library.search(query, 2, rerank=False))) != M8
    hits = library.search(query, 100).hits
    assert longest(hits[:6]) == [16, 16, 20, 12, 24, 10]
    assert len(hits) == library.count() and falls(hits)


def test_the_right_size_is_found_beyond_the_shortlist(library, monkeypatch):
    monkeypatch.setattr(ranking, "SHORTLIST", 2)
    monkeypatch.setattr(neighbours, "SPARE", -1)
    query = washer(8)
    with monkeypatch.context() as only_the_shortlist:
        only_the_shortlist.setattr(true_size, "_TOLERANCES", ())
        assert names(library.search(query, 1))[0] not in M8
    assert names(library.search(query, 1))[0] in M8
    assert longest(library.search(query, 1, where=Filter(about=(48,), tolerance=0.1)).hits) == [48]


@pytest.mark.parametrize("unit", [25.4, 1000])
def test_a_file_with_no_unit_may_be_in_inches_or_metres(library, unit):
    assert set(names(library.search(washer(8).apply_scale(1 / unit), 2))) == M8


def test_a_declared_unit_is_believed():
    def sizes(*sides, has_unit):
        none = np.zeros(1)
        return Sizes(np.array([sides]), none, none, np.zeros((1, 6)), np.array([has_unit]))

    inch, mm = (sizes(side, side, 0, has_unit=True) for side in (1, 25.4))
    assert true_size.distances(inch, mm, 25.4) == pytest.approx(np.log(25.4))
    bare = sizes(25.4, 25.4, 0, has_unit=False)
    assert true_size.distances(inch, bare, 25.4) == pytest.approx(0)


def test_true_size_lifts_another_shape_of_that_size(library):
    """The tiny networks are random, and differ between releases of torch."""
    query = washer(100)  # as big as the slab, and an M4 if that were in inches
    assert "Washer" in names(library.search(query, 1))[0]
    for asked in (query, Query((query, washer(101)))):
        hits = library.search(asked, 100, true_size=True).hits
        by_shape = names(library.search(asked, 100))
        assert names(hits).index("slab.stl") < min(by_shape.index("slab.stl"), 4)
        assert len(hits) == library.count() and falls(hits)


def test_a_part_is_ranked_by_its_own_size(library, tmp_path):
    row(washer(14), creation.box((300, 30, 30))).export(tmp_path / "plate.stl")
    library.index(tmp_path / "plate.stl")
    first = library.search(washer(14.1, 0.205), 1).hits[0]
    assert (first.entry.name, round(first.part.sides[0])) == ("plate.stl", 28)


def test_the_filter_finds_a_tilted_model(library):
    (tilted,) = library.entries(Filter(about=(23, 10, 8.7), tolerance=0.05))
    assert tilted.name == "tilted.stl" and max(tilted.extents) != pytest.approx(23, rel=0.05)


@pytest.mark.parametrize("few", [0, 100])
def test_stacks(library, indexed, tmp_path, monkeypatch, few):
    def folded(fold, ids):
        found = library.stacks(ids, fold)
        assert sorted(entry for stack in found for entry in stack) == sorted(ids)
        return [names(library.entries_by_id(stack)) for stack in found if len(stack) > 1]

    monkeypatch.setattr(stacks, "_FEW", few)
    ids = library.ids(descending=True).tolist()
    assert folded("none", ids) == []
    assert folded("copies", [999, *ids]) == [sorted(M8, reverse=True)]
    (family,) = folded("sizes", ids)
    assert len(family) == len(BORES) + 1 and all("Washer" in name for name in family[1:])
    with pytest.raises(LibraryError, match="Fold one of"):
        library.stacks(ids, "colours")

    turned(creation.cone(8, 40, 20), 2).export(tmp_path / "askew.ply")
    library.index(tmp_path / "askew.ply")
    assert len(folded("copies", library.ids())) == 1
    Duplicates(library).find()
    assert ["askew.ply", "cone.stl"] in folded("copies", library.ids())


def test_models_sorts_and_folds(library, capsys):
    def listed(*options):
        main(["models", "--json", "--library", str(library.folder), *options])
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    assert listed("--sort", "volume", "--descending")[0]["name"] == "crate.stl"
    smallest, *others = listed("--sort", "longest", "--fold", "sizes")
    assert "M2Flat" in smallest["name"] and len(smallest["folded"]) == len(BORES)
    assert [entry["folded"] for entry in others] == [[]] * 5


def test_lines_of_json_hold_all_that_entries_do(library, indexed, tmp_path):
    odd = tmp_path / os.fsdecode('Stühle "椅子"\n'.encode() + b"\xff.stl")
    library.index(shutil.copy(indexed[1] / "other/cone.stl", odd))
    ids = library.ids(sort="area")
    for tag in ("plain", 'ü "\\'):
        library.add_tag(ids[len(tag) :: 2], tag)
    library.set_favourite(ids[:3])
    wanted = [
        json.dumps({field.name: getattr(entry, field.name) for field in fields(entry)}, default=str)
        for entry in library.entries_by_id(ids)
    ]
    lines = library.json_by_id(np.append(ids, 999))
    assert [json.loads(line.decode("ascii")) for line in lines] == list(map(json.loads, wanted))
