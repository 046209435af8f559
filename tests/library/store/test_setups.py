"""Other weights, another up direction, and doing without GVCNN."""

import shutil

import pytest
import trimesh

from shapesearch_gui.descriptors.weights.sets import saved_folder
from shapesearch_gui.errors import Cancelled, DescriptorUnavailable, LibraryError, WeightsError
from shapesearch_gui.library.store import setups
from tests.library.kit import Watcher, names, other_weights, state


@pytest.fixture
def other(tiny_weights, tmp_path):
    return other_weights(tiny_weights, tmp_path / "other")


def test_search_uses_the_old_weights_until_the_new_are_complete(
    library, models, other, open_library, tiny_weights
):
    old = state(library)
    progress = Watcher(lambda w: w.title.startswith("Embedding") and w.done == 5 and w.cancel())
    with pytest.raises(Cancelled):
        library.use_weights(other, progress)
    assert state(library) == old
    assert library.status().next_weights == str(other)

    assert library.index().embedded == 7
    fresh = open_library("fresh")
    fresh.index(models, weights=other)
    assert state(library) == state(fresh) != old

    library.go_back()
    assert state(library) == old
    assert library.status().weights == str(tiny_weights)
    assert library.use_weights(other).embedded == 0


def test_a_model_added_under_new_weights_is_found_after_going_back(library, models, other):
    library.use_weights(other)
    trimesh.creation.box((20, 15, 10)).export(models / "new.stl")
    library.index()
    library.go_back()
    assert library.index().embedded == 1
    assert "new.stl" in names(library.search(models / "boxes/box0.stl"))


def test_weights_that_changed_in_place_never_mix(library, other, tiny_weights, tmp_path, engine):
    library.use_weights(other)
    shutil.copy(tiny_weights / "dlan.safetensors", other)
    trimesh.creation.icosphere(1).export(tmp_path / "ball.stl")
    engine._opened = None  # as in a new run of the program
    with pytest.raises(WeightsError, match="have changed"):
        library.search(tmp_path / "ball.stl")
    library.index()
    assert len(library.search(tmp_path / "ball.stl").hits) == 12


def test_renamed_weights_are_found_and_deleted_ones_reported(library, tiny_weights, open_library):
    shutil.copytree(tiny_weights, saved_folder() / "mine")
    library.use_weights("mine")
    (saved_folder() / "mine").rename(saved_folder() / "ours")
    assert library.index().embedded == 0
    assert library.status().weights == "ours"
    shutil.rmtree(saved_folder() / "ours")
    with pytest.raises(WeightsError, match="Choose other weights"):
        open_library().search(library.entries()[0])
    assert library.use_weights(tiny_weights).embedded == 0


def test_gvcnn_is_added_once_its_backbone_is_there(
    open_library, models, tiny_weights, engine, tmp_path, monkeypatch
):
    library, progress, query = open_library(), Watcher(), models / "rings/ring0.stl"
    engine._embedders.clear()
    with monkeypatch.context() as patch:
        for name in ("BACKBONES", "CACHE"):
            patch.setenv(f"SHAPESEARCH_{name}", str(tmp_path / name))
        library.index(models, weights=tiny_weights, progress=progress)
        assert library.index().embedded == 0
        results = library.search(query)
        assert (results.method, len(results.hits)) == ("dlan", 11)
        assert "DLAN alone" in results.notice
        assert "DLAN alone" in progress.said[0]
        engine._embedders.clear()
        trimesh.creation.icosphere(1).export(ball := models.with_name("ball.stl"))
        assert len(library.search(ball, progress=(asking := Watcher())).hits) == 12
        assert asking.said == []  # it did not wait for the network
        with pytest.raises(LibraryError, match="backbone"):
            library.search(query, method="gvcnn")
    assert library.index().embedded == 12
    fresh = open_library("fresh")
    fresh.index(models, weights=tiny_weights)
    assert state(library) == state(fresh)


def test_a_switch_never_trades_gvcnn_for_dlan_alone(library, other, tmp_path, monkeypatch):
    before = state(library), library.status()
    for name in ("BACKBONES", "CACHE"):
        monkeypatch.setenv(f"SHAPESEARCH_{name}", str(tmp_path / name))
    with pytest.raises(DescriptorUnavailable, match=r"stays as it is.*network"):
        library.use_weights(other)
    assert library.index().embedded == 0
    assert (state(library), library.status()) == before


def test_the_librarys_up_direction_is_remembered(library, models):
    assert library.index(up="Y").embedded == 12
    assert library.index().embedded == 0
    assert library.status().up == library.up_of(library.entries()[0]) == "+y"
    with pytest.raises(LibraryError, match=r"\+x, -x"):
        library.index(up="sideways")


def test_a_corrected_model_is_embedded_and_drawn_anew(library, models, open_library, tiny_weights):
    before, file = state(library)[0], models / "cones/cone0.stl"
    assert library.set_up(library.entry_at(file), "-z").up == "-z"
    told = open_library("told")
    told.index(file, weights=tiny_weights, up="-z")
    assert [row for row in state(library)[0] if row not in before] == state(told)[0]

    file = file.rename(models / "moved.stl")
    assert library.index().embedded == 0
    assert library.entry_at(file).up == "-z"
    library.set_up(library.entry_at(file), None)
    assert {row[4] for row in state(library)[0]} == {row[4] for row in before}


@pytest.mark.parametrize("stage", ["Embedding the library", "Building the search index"])
def test_a_model_that_is_turned_during_a_switch_is_found_after_it(
    library, models, other, open_library, stage
):
    first = min(library.entries(), key=lambda entry: entry.content)
    turns = iter(["-z"])

    def turn(watcher):
        if watcher.title == stage and watcher.done == (watcher.total or 0):
            for up in turns:
                library.set_up(first, up)

    assert library.use_weights(other, Watcher(turn)).embedded == 13
    assert len(library.neighbours(library.entries()[-1].content, 99)) == 11
    fresh = open_library("fresh")
    fresh.index(models, weights=other)
    fresh.set_up(fresh.entry_at(first.path), "-z")
    assert state(library)[0] == state(fresh)[0]
    shutil.copy(first.path, outside := models.with_name(first.name))
    results = library.search(outside)
    assert (library.up_at(outside), results.up, results.hash) == ("-z", "-z", first.hash)


def test_models_that_were_away_during_a_switch_are_embedded_when_back(library, models, other):
    models.rename(away := models.with_name("away"))
    library.index(weights=other)
    assert library.index().embedded == 0
    away.rename(models)
    assert library.index().embedded == 12
    assert len(library.search(models / "boxes/box0.stl").hits) == 11


@pytest.mark.parametrize("how", ["scanned", "unnoticed", "switched twice", "overwritten"])
def test_models_that_are_away_during_a_switch_stay_findable(
    open_library, models, other, tiny_weights, tmp_path, engine, how
):
    library = open_library()
    trimesh.creation.torus(11, 2, 20, 10).export(ring := tmp_path / "ring.stl")
    shutil.move(models / "rings", drive := tmp_path / "drive")
    library.index([models, drive], weights=other)
    before = library.search(drive / "ring0.stl").hits
    drive.rename(away := tmp_path / "away")
    if how == "overwritten":
        shutil.copy(tiny_weights / "dlan.safetensors", other)
        engine._opened = None  # as in a new run of the program
    if how == "unnoticed":
        library.use_weights(tiny_weights)
    else:
        library.index(weights=other if how == "overwritten" else tiny_weights)
    if how == "switched twice":
        library.index(up="+z")

    rings = ["ring0.stl", "ring1.obj", "ring2.ply", "ring3.off"]
    for query, hits in ((ring, 12), (models / "boxes/box0.stl", 11)):
        found = names(library.search(query))
        assert (len(found), set(rings) - set(found)) == (hits, set())
    if how != "overwritten":
        assert names(library.search(ring, 1))[0] in rings
    assert names(library.search(library.entry_at(drive / rings[0]))) == names(before)

    away.rename(drive)
    assert library.index().embedded == 4
    with library.database.read() as db:
        assert setups.stored(db).earlier == ()
