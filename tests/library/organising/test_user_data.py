"""Changing a tag everywhere, and keeping saved searches."""

import json
import shutil

import pytest
import trimesh
from PIL import Image

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.gui.state.browsing import Location
from shapesearch_gui.gui.state.query_terms import QueryTerms
from shapesearch_gui.gui.state.saved_locations import location_of, search_at
from shapesearch_gui.library.pieces.query import Containing
from shapesearch_gui.library.records import Filter, PartOf, Picture, Query
from shapesearch_gui.locations import cache_folder


def ids(library, name):
    return library.ids(Filter(name=name))


def tags(library):
    return {entry.name: set(entry.tags) for entry in library.entries() if entry.tags}


def exported(library, folder):
    library.export_marks(folder / "marks.json")
    return json.loads((folder / "marks.json").read_text())


def test_a_tag_changes_on_absent_files_too_and_that_is_undone(library, models, tmp_path):
    library.add_tag(ids(library, "box"), "old")
    library.add_tag([*ids(library, "box0"), *ids(library, "box3"), *ids(library, "ring0")], "new")
    library.reject(ids(library, "cone"), "old")
    library.reject(ids(library, "cone0"), "new")
    library.save_search("mine", where=Filter(tag="old"))
    before = tags(library)
    for name in ("box0.stl", "box1.obj"):
        (models / "boxes" / name).rename(tmp_path / name)
    library.index(models)
    saved = exported(library, tmp_path)

    for change in (lambda: library.delete_tag("old"), lambda: library.rename_tag("old", "third")):
        done = change()
        assert done.models == 4
        assert '"old"' not in json.dumps(exported(library, tmp_path)["models"])
        assert not library.rejected("old")
        library.undo_tag_change(done)
        assert exported(library, tmp_path) == saved
    library.undo_tag_change(library.rename_tag("old", " old "))
    assert exported(library, tmp_path) == saved

    merge = library.rename_tag("old", "new")
    assert (library.saved_search("mine").where.tag, len(library.rejected("new"))) == ("new", 4)
    # Before the undo, the absent files return, one file leaves, and one leaves its marks to a copy.
    for name in ("box0.stl", "box1.obj"):
        (tmp_path / name).rename(models / "boxes" / name)
    (models / "boxes/box3.off").rename(tmp_path / "box3.off")
    shutil.copy(models / "boxes/box2.ply", models / "box2.ply")
    library.index(models)
    (models / "boxes/box2.ply").unlink()
    library.index(models)
    assert library.tags() == {"new": 4}
    library.undo_tag_change(merge)
    (tmp_path / "box3.off").rename(models / "boxes/box3.off")
    library.index(models)
    assert tags(library) == before
    assert (len(library.rejected("old")), len(library.rejected("new"))) == (4, 1)

    with pytest.raises(LibraryError, match="No model has"):
        library.delete_tag("unknown")
    with pytest.raises(LibraryError, match="empty"):
        library.rename_tag("old", " ")


def test_saved_searches_follow_files_and_go_into_the_export(
    library, open_library, models, tmp_path
):
    pasted, photo = Image.new("RGB", (2000, 10), "red"), Picture(tmp_path / "a.jpg", (0, 0, 0.5, 1))
    like = (models / "boxes/box0.stl", photo, pasted, PartOf(tmp_path / "outside.3mf", 2))
    where = Filter(folder=models, about=(40, 20), untagged=True, text="it's")
    library.save_search(
        "all of it", Query(like, models / "cones/cone0.stl", "tall"), where, up="+z"
    )
    library.reject(ids(library, "ring0"), "boxy")
    (models / "boxes/box0.stl").rename(models / "moved.stl")
    library.index(models)

    saved = library.saved_search("all of it")
    model, picture, image, part = saved.query.like
    assert (model.path, picture, part) == (models / "moved.stl", photo, like[3])
    assert (image.source.size, image.source.getpixel((0, 0))) == ((1024, 5), (255, 0, 0))
    assert (saved.query.unlike[0].name, saved.query.words) == ("cone0.stl", "tall")
    assert (saved.where, saved.options) == (where, {"up": "+z"})

    mine, other = exported(library, tmp_path), open_library("other")
    other.save_search("all of it", where=Filter(favourite=True))
    for _ in range(2):
        other.import_marks(tmp_path / "marks.json")
    theirs = exported(other, tmp_path)
    assert other.saved_searches() == ["all of it", "all of it (2)"]
    assert theirs["searches"]["all of it (2)"] == mine["searches"]["all of it"]
    assert theirs["rejected"] == mine["rejected"]


def test_bad_saved_searches_are_refused(open_library, tmp_path):
    library = open_library()
    for name in "ab":
        library.save_search(name, Query(words=name))
    for refused in (
        lambda: library.save_search(" ", Query(words="a")),
        lambda: library.save_search("c", Query()),
        lambda: library.save_search("c", trimesh.creation.box()),
        lambda: library.save_search("c", Query(words="a"), progress=1),
        lambda: library.save_search("c", Containing(cache_folder() / "regions/a.ply")),
        lambda: library.rename_search("a", "b"),
        lambda: library.delete_search("c"),
    ):
        with pytest.raises(LibraryError):
            refused()
    for search in ({"where": {"about": "x"}}, {"where": {"folder": 1}}, {"where": {"x": 1}}, 1):
        file = {"shapesearch_marks": 1, "models": [], "searches": {"c": search}}
        (tmp_path / "marks.json").write_text(json.dumps(file))
        with pytest.raises(LibraryError):
            library.import_marks(tmp_path / "marks.json")
    assert library.saved_searches() == ["a", "b"]


@pytest.mark.parametrize("kind", [{}, {"part": 2}, {"shared": True}, {"contains": True}])
def test_each_kind_of_the_windows_queries_is_kept(open_library, tmp_path, kind):
    library = open_library()
    location = Location(query=QueryTerms((tmp_path / "a.3mf",), **kind), up="+y")
    search = search_at(location, "dlan", True)
    library.save_search("kept", search.query, search.where, **search.options)
    assert library.saved_search("kept") == search
    assert location_of(search) == location
