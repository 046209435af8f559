"""A library stored by the first release must open in every later one. Never rewrite the dump."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from shapesearch_gui.descriptors.weights import saved_folder
from shapesearch_gui.library.records import Filter
from tests.library.kit import names


@pytest.mark.parametrize("added", [(), ("version_1_names.sql",)], ids=["0.1.0", "0.2.0"])
def test_a_library_of_version_1(open_library, tmp_path, tiny_weights, models, added):
    shutil.copytree(tiny_weights, saved_folder() / "tiny")
    (tmp_path / "library").mkdir()
    with closing(sqlite3.connect(tmp_path / "library/library.db")) as db:
        for dump in ("version_1.sql", *added):
            db.executescript(Path(__file__).with_name(dump).read_text("utf-8"))
    library = open_library()

    box, cone = library.entries()
    assert (box.path, box.tags, box.favourite) == (Path("/models/boxes/box0.stl"), ("büro",), True)
    assert (cone.up, library.thumbnail(cone)[8:12]) == ("-z", b"WEBP")
    assert names(library.entries(Filter(removed=True))) == ["ring0.stl"]
    assert names(library.problems()) == ["bad.stl"]
    assert library.folders()[0].excludes == ("old",)
    assert names(library.search(box)) == ["cone0.stl"]

    # Indexing adds what later releases keep beside those tables. The files' drive is absent.
    assert names(library.entries(Filter(name="cone"))) == ["cone0.stl"]
    assert library.index().offline == 2
    assert names(library.entries(Filter(name="cone"))) == ["cone0.stl"]
    assert library.entries()[0].tags == ("büro",)
    assert library.index(models / "rings").added == 4
    assert names(library.entries(Filter(name="g1"))) == ["ring1.obj"]
