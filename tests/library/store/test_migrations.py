"""A library stored by any release must open in every later one. Never make the fixtures again."""

import os
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from shapesearch_gui.descriptors.weights.sets import saved_folder
from shapesearch_gui.errors import LibraryError
from shapesearch_gui.library.records import Filter
from shapesearch_gui.library.store import migrations
from shapesearch_gui.library.store.database import Database
from tests.library.kit import names, python

FIXTURES = Path(__file__).parents[1]
RELEASE = FIXTURES / "release_b392eae"  # indexed in /fixture-models
KILLED = """import os, signal, sys
from pathlib import Path
from shapesearch_gui.library.store import database, migrations

def then_die(migration):
    return lambda db: (migration(db), os.kill(os.getpid(), signal.SIGKILL))

steps, step = list(migrations.MIGRATIONS), int(sys.argv[2])
steps[step] = then_die(steps[step])
migrations.MIGRATIONS = steps
database.Database(Path(sys.argv[1]))"""


@pytest.fixture
def released(tmp_path):
    (tmp_path / "library").mkdir()
    return Path(shutil.copy(RELEASE / "library.db", tmp_path / "library"))


def rows(file, *tables):
    with closing(sqlite3.connect(file)) as db:
        return [db.execute(f"SELECT * FROM {table}").fetchall() for table in tables]


def check_release(library):
    marks = {e.name: (e.tags, e.favourite, e.up) for e in library.entries()}
    assert marks == {
        "box copy.stl": ((), False, None),
        "box.stl": (("büro",), True, None),
        "cone.stl": ((), False, "-z"),
        "gem.stl": (("packed",), False, None),
        "slab.stl": ((), False, None),
    }
    assert names(library.entries(Filter(removed=True))) == ["ring.stl"]
    assert names(library.entries(Filter(name="cop"))) == ["box copy.stl"]
    assert names(library.entries(Filter(text="pack.z models"))) == ["gem.stl"]
    assert names(library.problems()) == ["bad.stl"]
    assert library.folders()[0].excludes == ("old",)
    box, copy = (library.entries(Filter(name=name))[0] for name in ("box.", "copy"))
    assert library.thumbnail(box)[8:12] == b"WEBP"
    assert names(library.search(box))[:1] == ["box copy.stl"]
    assert len(library.search(box).hits) == 4
    with library.database.read() as db:
        assert db.execute("SELECT entry FROM duplicate_dismissed_files").fetchall() == [(copy.id,)]


def test_the_last_release_opens_whole_and_is_backed_up(released, open_library, tiny_weights):
    library = open_library()
    check_release(library)
    tables = ("entries", "tags", "contents", "embeddings", "pragma_user_version")
    assert rows(migrations.backup_file(released, 1), *tables) == rows(
        shutil.copy(RELEASE / "library.db", released.with_name("original")), *tables
    )
    models = shutil.copytree(RELEASE / "models", released.parents[1] / "models")
    library.use_weights(tiny_weights)
    report = library.locate_folder("/fixture-models", models)
    assert (report.moved, report.added) == (6, 0)
    check_release(library)
    shutil.copy(RELEASE / "rod.stl", models / "back.stl")
    library.index()
    assert library.entry_at(models / "back.stl").tags == ("waiting",)


def test_a_migrated_library_has_the_tables_of_a_new_one(released, tmp_path):
    def tables(folder):
        Database(folder).close()
        (found,) = rows(folder / "library.db", "sqlite_master")
        caches = ("duplicate_verdicts", "duplicate_checks")
        return {
            name: "".join("".join(line.split("--")[0].split()) for line in sql.splitlines())
            for _, name, table, _, text in found
            if table not in caches and (sql := (text or " ").replace('"', ""))
        }

    assert tables(released.parent) == tables(tmp_path / "new")


@pytest.mark.parametrize("step", range(len(migrations.MIGRATIONS)))
def test_a_kill_during_a_migration(released, open_library, step):
    assert python(KILLED, released.parent, step).wait() == -signal.SIGKILL
    assert rows(released, "pragma_user_version") == [[(step + 1,)]]
    check_release(open_library())
    assert rows(migrations.backup_file(released, 1), "pragma_user_version") == [[(1,)]]


def test_no_migration_without_a_backup(released, open_library):
    migrations.backup_file(released, 1).mkdir()
    with pytest.raises(LibraryError, match="Cannot write"):
        open_library()
    assert rows(released, "pragma_user_version") == [[(1,)]]


@pytest.mark.parametrize("migrated", [False, True])
def test_a_read_only_library_is_searched_and_left_alone(
    released, open_library, monkeypatch, migrated
):
    def files():
        return {file: file.read_bytes() for file in released.parent.iterdir()}

    if migrated:
        open_library().close()
    before, access = files(), os.access
    monkeypatch.setattr(  # Permissions would not stop root.
        os, "access", lambda path, mode: released.parent != path and access(path, mode)
    )
    library = open_library()
    check_release(library)
    for change in (library.index, lambda: library.add_tag(library.ids(), "new")):
        with pytest.raises(LibraryError, match="read-only"):
            change()
    assert files() == before


@pytest.mark.parametrize("added", [(), ("version_1_names.sql",)], ids=["0.1.0", "0.2.0"])
def test_a_library_of_version_1(open_library, tmp_path, tiny_weights, models, added):
    shutil.copytree(tiny_weights, saved_folder() / "tiny")
    (tmp_path / "library").mkdir()
    with closing(sqlite3.connect(tmp_path / "library/library.db")) as db:
        for dump in ("version_1.sql", *added):
            db.executescript((FIXTURES / dump).read_text("utf-8"))
    library = open_library()

    box, cone = library.entries()
    assert (box.path, box.tags, box.favourite) == (Path("/models/boxes/box0.stl"), ("büro",), True)
    assert (cone.up, library.thumbnail(cone)[8:12]) == ("-z", b"WEBP")
    assert names(library.entries(Filter(removed=True))) == ["ring0.stl"]
    assert names(library.problems()) == ["bad.stl"]
    assert library.folders()[0].excludes == ("old",)
    assert names(library.search(box)) == ["cone0.stl"]

    assert library.index().offline == 2
    assert names(library.entries(Filter(name="cone"))) == ["cone0.stl"]
    assert library.entries()[0].tags == ("büro",)
    assert library.index(models / "rings").added == 4
    assert names(library.entries(Filter(name="g1"))) == ["ring1.obj"]
