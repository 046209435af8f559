"""Whichever way a list is made, it is the one that testing and sorting each entry gives."""

import itertools
import shutil

import pytest
import trimesh

from shapesearch_gui.library import paths
from shapesearch_gui.library.records import Filter
from shapesearch_gui.library.store import filters, ordering

ODD = ['say "box" OR ring*.stl', "Stühle 椅子の脚.stl", "box NEAR(a b).stl", "tab\tbox.stl"]
KEYS = {
    "faces": lambda entry: entry.faces,
    "size": lambda entry: entry.size,
    "longest": lambda entry: (entry.sides, entry.content),
    "middle": lambda entry: (entry.sides[1], entry.content),
    "shortest": lambda entry: (entry.sides[2], entry.content),
    "volume": lambda entry: (entry.volume or 0, entry.content),
    "area": lambda entry: (entry.area, entry.content),
}
ORDERS = [*((sort, True) for sort in KEYS), ("faces", False), ("longest", False)]


def passes(entry, where):
    return (
        all(word in paths.folded(entry.name) for word in paths.folded(where.name).split())
        and (not where.folder or entry.path.is_relative_to(where.folder))
        and (not where.tag or where.tag in entry.tags)
        and (not where.favourite or entry.favourite)
        and all(abs(entry.sides[0] / side - 1) <= where.tolerance for side in where.about)
    )


@pytest.fixture
def lived_in(library, models):
    for name in ODD:
        shutil.copy(models / "boxes/box0.stl", models / "cones" / name)
    (models / "boxes/box1.obj").rename(models / "boxes/crate.obj")
    (models / "boxes/box2.ply").unlink()
    library.index()
    library.add_tag(library.ids()[::2], "even")
    library.set_favourite(library.ids()[::3])
    library.remove(library.ids()[:1])
    return library


def test_every_way_gives_the_same_list(lived_in, models, monkeypatch):
    everything = lived_in.entries()
    words = [
        "box",
        "x",
        "box1",
        "crate",
        '"box"',
        "or ring*",
        "椅子",
        "椅子の",
        "near(a",
        "b\0x",
        "ox .s",
        *("l", "tl", "脚", "b x", "zq", "%"),
    ]
    wheres = [Filter(name=name) for name in words] + [
        Filter(),
        Filter(tag="even"),
        Filter(folder=models / "cones"),
        Filter(about=(20,), name="box"),
        Filter(name="box", folder=models / "cones", tag="even"),
        Filter(favourite=True, folder=models),
    ]
    for few, where, limit in itertools.product((2, 8, 100), wheres, (None, 0, 1, 3)):
        monkeypatch.setattr(ordering, "_FEW", few)
        kept = [entry for entry in everything if passes(entry, where)]
        assert lived_in.count(where) == len(kept)
        for sort, descending in ORDERS:
            kept.sort(key=lambda entry: (KEYS[sort](entry), entry.id), reverse=descending)
            found = lived_in.ids(where, sort, descending, limit).tolist()
            assert found == [entry.id for entry in kept][:limit], (few, where, limit, sort)
    with lived_in.database.read() as db:
        indexed = db.execute("SELECT doc, count(*) FROM piece_uses GROUP BY doc").fetchall()
        assert (
            indexed
            == db.execute("SELECT id, length(folded_name) FROM entries ORDER BY id").fetchall()
        )


def test_the_order_by_similarity_is_the_same_either_way(lived_in, models, monkeypatch):
    lived_in.regroup()
    trimesh.creation.box((1, 2, 30)).export(models / "a bar.stl")
    lived_in.index()
    lived_in.groups_on_demand = False
    asks = list(itertools.product((Filter(), Filter(name="b")), (False, True), (None, 0, 3)))
    by_sql = [lived_in.ids(where, "similarity", *rest).tolist() for where, *rest in asks]
    monkeypatch.setattr(ordering, "_FEW", 1)
    assert [lived_in.ids(where, "similarity", *rest).tolist() for where, *rest in asks] == by_sql
    assert lived_in.entries(sort="similarity")[-1].name == "a bar.stl"  # It has no place yet.


def test_a_kept_order_outlasts_tags_but_no_other_change(lived_in, models, monkeypatch):
    monkeypatch.setattr(ordering, "_FEW", 1)
    first, kept = lived_in.ids().tolist(), lived_in._ordering._kept["name"]
    lived_in.add_tag(first[:2], "new")
    lived_in.add_tag(first[:2], "new")  # changes nothing
    assert lived_in.ids(Filter(tag="new")).tolist() == first[:2]
    assert lived_in._ordering._kept["name"] is kept
    lived_in.remove(first[:1])
    lived_in.set_favourite(first[1:3])
    assert lived_in.ids().tolist() == first[1:]
    assert lived_in.paths_by_id([*first[::-1], 999]) == [
        str(entry.path) for entry in lived_in.entries_by_id(first[::-1])
    ]


def test_the_sample_falls_in_with_no_period():
    for size, period in itertools.product((1000, 40_000, 1_000_000), (2, 4, 5, 10)):
        assert (filters.sample(size) % period == 0).mean() == pytest.approx(1 / period, abs=0.1)
