"""Collections, trained classes and suggestions in a real library."""

import shutil
from itertools import groupby

import numpy as np
import pytest
import trimesh

from shapesearch_gui.descriptors.ranking import Space
from shapesearch_gui.errors import Cancelled
from shapesearch_gui.library.organising import grouping
from shapesearch_gui.library.records import Filter
from tests.library.kit import Watcher, names

RINGS = ["ring0.stl", "ring1.obj", "ring2.ply", "ring3.off"]


def test_collections_follow_the_library_and_keep_their_names(library, models):
    assert library.collections(update=False) == {}
    in_order = [entry.path.parent.name for entry in library.entries(sort="similarity")]
    assert [kind for kind, _ in groupby(in_order)].count("rings") == 1
    assert names(library.entries(Filter(collection="rings"))) == RINGS
    revision = library.revision()
    assert library.collections()["rings"] == 4
    assert library.revision() == revision
    library.add_tag(library.ids(), "any")
    assert not library.needs_regrouping()

    for ring in RINGS:
        (models / "rings" / ring).rename(models / "rings" / ring.replace("ring", "wheel"))
    shutil.copy(models / "rings/wheel0.stl", models / "new.stl")
    library.index(models)
    assert library.needs_regrouping()
    assert library.collections()["rings"] == 5
    hits = library.search(models / "boxes/box0.stl", where=Filter(collection="rings")).hits
    assert len(hits) == 5
    library.remove(library.ids(Filter(name="new")))
    assert library.collections(update=False)["rings"] == 4
    library.regroup(afresh=True)
    assert library.collections()["wheels"] == 4
    library.remove(library.ids())
    assert library.collections() == {}


def test_in_a_large_library_models_join_a_sample(library, models, monkeypatch):
    monkeypatch.setattr(grouping, "SAMPLE", 11)
    monkeypatch.setattr(grouping, "_DRIFT", 0.1)
    with pytest.raises(Cancelled):
        library.regroup(Watcher(lambda watcher: watcher.done and watcher.cancel()))
    assert library.collections(update=False) == {}
    before = library.collections()
    assert before["rings"] == 4

    trimesh.creation.torus(10, 2, 20, 10).export(models / "new.stl")
    library.index(models)
    monkeypatch.setattr(library.engine.index_workers, "call", None)  # Nothing is clustered.
    assert library.collections() == before | {"rings": 5}


def test_trained_classes_are_browsed_like_collections(library, monkeypatch):
    assert library.trained_classes() == {}
    box = library.entries(Filter(name="box0"))[0]
    with library.database.read() as db:
        spaces = grouping.setups.stored(db).current.spaces
        known = grouping.contents.embeddings(db, np.array([box.content]), spaces)[1]["dlan"]
    monkeypatch.setattr(
        Space,
        "predicted_classes",
        lambda _, rows: ["crate" if (row == known).all() else None for row in rows["dlan"]],
    )
    library.regroup(afresh=True)
    assert library.trained_classes() == {"crate": 1}
    assert library.entries(Filter(trained_class="crate")) == [box]


def test_a_rejection_outlasts_a_move_and_covers_copies(library, models):
    assert library.suggestions("hoop") == []
    library.add_tag(library.ids(Filter(name="ring"))[:2], "hoop")
    hits = library.suggestions("hoop")
    assert sorted(names(hits)) == RINGS[2:]
    assert hits[0].score >= hits[1].score
    assert names(library.suggestions("hoop", Filter(name="ply"))) == ["ring2.ply"]
    assert library.count(Filter(untagged=True)) == 10

    library.reject(library.ids(Filter(name="ring2")), "hoop")
    shutil.copy(models / "rings/ring2.ply", models / "copy.ply")
    (models / "rings/ring2.ply").rename(models / "moved.ply")
    library.index(models)
    assert set(names(library.suggestions("hoop"))) <= {"ring3.off"}
    library.reject(library.rejected("hoop"), "hoop", False)
    assert sorted(names(library.suggestions("hoop"))) == ["copy.ply", "moved.ply", "ring3.off"]
