import csv
import os
import shutil

import numpy as np
import pytest
import trimesh

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.library import export, library_folders, paths
from shapesearch_gui.library.records import Filter
from shapesearch_gui.library.store import contents, filters, ordering
from tests.library.kit import names, state


def test_sorting_and_pages(library, models):
    os.utime(models / "rings/ring1.obj", (1, 1))
    library.index()
    everything = library.entries()
    for sort, field in (("date", "modified"), ("size", "size"), ("faces", "faces")):
        values = [getattr(entry, field) for entry in library.entries(sort=sort, descending=True)]
        assert values == sorted((getattr(entry, field) for entry in everything), reverse=True)
    assert library.entries(offset=5, limit=3) == everything[5:8]
    assert library.entries_by_id(library.ids(descending=True)) == everything[::-1]


def test_names_sort_as_people_expect():
    mixed = ["zebra", "part 11", "Part 010", "part 2", "b", "Äpfel"]
    assert sorted(mixed, key=paths.sort_name) == mixed[::-1]


@pytest.mark.parametrize("many", [1, 100], ids=["as in a large library", "as in a small one"])
def test_filters(library, models, monkeypatch, many):
    monkeypatch.setattr(ordering, "_FEW", many)
    (models / "boxes 2").mkdir()
    trimesh.creation.box((5, 200, 50)).export(models / "boxes 2/Stühle 100%_x.stl")
    library.index()
    for where in (
        Filter(name="100 STÜH"),
        Filter(name="stuhle"),
        Filter(name="%"),
        Filter(name="_"),
        Filter(about=(190,)),
        Filter(about=(5, 55, 210)),
    ):
        assert (names(library.entries(where)), library.count(where)) == (["Stühle 100%_x.stl"], 1)
    assert library.count(Filter(about=(200, 100))) == 0
    assert library.count(Filter(folder=models / "boxes")) == 4
    assert library.count(Filter(folder=models / "boxes", name="1")) == 1
    library.remove(library.ids(Filter(name="cone3")))
    page = library.entries(Filter(folder=models / "cones"), descending=True, offset=1, limit=1)
    assert names(page) == ["cone1.obj"]
    tree = [(folder.path.name, folder.models) for folder in library.subfolders(models)]
    assert tree == [("boxes", 4), ("boxes 2", 1), ("cones", 3), ("rings", 4)]


@pytest.fixture
def marked(library, models):
    entry = library.entry_at(models / "boxes/box0.stl")
    library.add_tag([entry.id], " to  print ")
    library.set_favourite([entry.id])
    return entry


def marks_at(library, path):
    entry = library.entry_at(path)
    return (entry.tags, entry.favourite) == (("to print",), True)


def test_marks_follow_a_move_but_not_a_copy(library, models, marked):
    shutil.copy(marked.path, models / "copy.stl")
    library.index()
    marked.path.rename(models / "cones/renamed.stl")
    library.index()
    assert library.entry_at(models / "cones/renamed.stl").id == marked.id
    for where in (Filter(tag="to print"), Filter(favourite=True)):
        assert names(library.entries(where)) == ["renamed.stl"]
    library.remove_tag([marked.id], "to print")
    assert library.tags() == {}


def test_marks_follow_a_move_that_two_scans_see(library, models, marked, tmp_path):
    marked.path.rename(tmp_path / "waiting")
    library.index()
    (tmp_path / "waiting").rename(models / "back.stl")
    library.index()
    assert marks_at(library, models / "back.stl")


def test_marks_follow_a_renamed_library_folder(library, models, marked, tmp_path):
    models.rename(tmp_path / "renamed")
    assert library.index(tmp_path / "renamed").embedded == 0
    assert marks_at(library, tmp_path / "renamed/boxes/box0.stl")


def test_marks_go_with_a_moved_file_and_not_to_the_next_of_its_name(library, models, marked):
    marked.path.rename(models / "old.stl")
    trimesh.creation.icosphere(1).export(marked.path)
    library.index()
    assert not marks_at(library, marked.path)
    assert marks_at(library, models / "old.stl")


def test_removal_lasts_until_it_is_undone(library, models, marked):
    library.remove([marked.id])
    marked.path.rename(models / "moved.stl")
    library.index()
    assert "moved.stl" not in names(library.search(models / "boxes/box1.obj"))
    assert (library.count(), names(library.entries(Filter(removed=True)))) == (11, ["moved.stl"])
    library.restore([marked.id])
    assert "moved.stl" in names(library.search(models / "boxes/box1.obj"))
    assert marks_at(library, models / "moved.stl")


def test_exported_hits_hold_no_formula(library, models, marked, tmp_path):
    marked.path.rename(models / "=1+1,ü.stl")
    library.index()
    results = library.search(models / "boxes/box1.obj")
    library.export_hits([results], tmp_path / "hits.csv")
    with (tmp_path / "hits.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert [row["path"] for row in rows] == [str(hit.entry.path) for hit in results.hits]
    assert [row["name"] for row in rows if row["tags"] == "to print"] == ["'=1+1,ü.stl"]
    for wrong, message in ((tmp_path / "no/hits.csv", "Cannot write"), (results.query, "model")):
        with pytest.raises(LibraryError, match=message):
            library.export_hits([results], wrong)


def test_named_libraries(open_library):
    folder = library_folders.named_library("Garden parts")
    open_library(folder)
    assert library_folders.list_libraries() == [folder]
    with pytest.raises(LibraryError, match="cannot name"):
        library_folders.named_library("../elsewhere")


def test_exported_embeddings_are_the_stored_ones_across_pages(library, models, monkeypatch):
    shutil.copy(models / "boxes/box0.stl", models / "a longer name, 模型.stl")
    library.index()
    for module in (export, contents):
        monkeypatch.setattr(module, "_PAGE", 5)
    stored = {str(path): vectors for path, _, _, vectors, _ in state(library)[0]}
    file = models / "all.npz"
    assert library.export_embeddings(file) == 13
    with np.load(file) as saved:
        rows = zip(saved["paths"], saved["gvcnn"], saved["dlan"], strict=True)
        assert {p: {"gvcnn": g.tobytes(), "dlan": d.tobytes()} for p, g, d in rows} == stored
    assert library.export_embeddings(file, Filter(name="nothing")) == 0
    with np.load(file) as saved:
        assert saved["paths"].shape == (0,)


@pytest.mark.parametrize("command", ["hits", "embeddings", "marks"])
def test_an_export_replaces_only_a_file_of_its_own_kind(library, tmp_path, command):
    results = library.search(library.entries()[0])
    save = {
        "hits": lambda file: library.export_hits([results], file),
        "embeddings": library.export_embeddings,
        "marks": library.export_marks,
    }[command]
    theirs = [tmp_path / name for name in ("a.blend", "b.FCStd", "c.scad", "d.json", "e.npz", "f")]
    for file in theirs:
        file.write_text("mine")
    for file in (*theirs, *library.folder.glob("library.db*")):
        before = file.read_bytes()
        with pytest.raises(LibraryError, match="Choose another name"):
            save(file)
        assert file.read_bytes() == before
    (ours := tmp_path / "made by mktemp").touch()
    save(ours)
    library.add_tag(library.ids(), "later")
    results, first = library.search(library.entries()[1]), ours.stat().st_ino
    save(ours)
    assert ours.stat().st_ino != first


def test_text_is_found_in_names_folders_and_tags(library, models):
    (models / "Bänana").mkdir()
    (models / "boxes/box0.stl").rename(models / "Bänana/textured.stl")
    library.index()
    library.add_tag(library.ids(Filter(name="cone1")), "Scots Pine")
    query = library.entry_at(models / "rings/ring0.stl")
    for text, wanted in {
        "banana": ["textured.stl"],
        "pine": ["cone1.obj"],
        "NE1 cones sc": ["cone1.obj"],
        "pine banana": [],
        "models tex": ["textured.stl"],
        models.parent.name: [],  # above the added folder
    }.items():
        where = Filter(text=text)
        assert names(library.entries(where)) == names(library.entries(where, limit=5)) == wanted
        assert names(library.search(query, where=where)) == wanted
        with library.database.read() as db:
            assert set(filters.members(db, where)) == set(library.ids(where))
    assert library.count(Filter(name="banana")) == 0
    library.index(models.parent)
    assert library.count(Filter(text=models.parent.name)) == 12
