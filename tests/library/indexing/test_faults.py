"""After each fault, the library must equal one that was never disturbed."""

import os
import shutil
import signal
import sqlite3
import threading
from contextlib import closing, contextmanager
from itertools import count

import pytest
import trimesh

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.library import file_tasks
from shapesearch_gui.library.library import Library
from shapesearch_gui.library.records import Filter
from shapesearch_gui.library.search import index_files
from shapesearch_gui.library.store.database import Database
from tests.conftest import write_models
from tests.library import mishaps
from tests.library.kit import Watcher, is_running, names, python, state, until

KILLED = """import os, signal, sys
from shapesearch_gui import Library
from shapesearch_gui.library.store import entries

def link(*arguments, real=entries.link, calls=[]):
    calls.append(real(*arguments))
    if len(calls) == 5:  # in the middle of a transaction
        pools = library.engine.index_workers, library.engine.workers
        print(*(worker.process.pid for pool in pools for worker in pool._all), flush=True)
        os.kill(os.getpid(), signal.SIGKILL)
    return calls[-1]

entries.link = link
library = Library(sys.argv[1])
library.index(sys.argv[2], weights=sys.argv[3], up=sys.argv[4])"""


class Killed(BaseException):
    pass


@pytest.fixture
def undisturbed(open_library, models, tiny_weights):
    serial = count()

    def index(folder=models, **options):
        fresh = open_library(f"undisturbed{next(serial)}")
        fresh.index(folder, weights=tiny_weights, **options)
        return state(fresh)

    return index


def test_a_kill_while_indexing_and_while_reindexing(
    open_library, models, tiny_weights, undisturbed
):
    library = open_library()
    for up in ("auto", "+y"):
        with python(KILLED, library.folder, models, tiny_weights, up) as process:
            workers = process.communicate()[0].split()
        assert process.returncode == -signal.SIGKILL
        assert workers
        until(lambda pids=workers: not any(map(is_running, pids)), seconds=20)
        assert library.status().up == "auto"
        assert len(library.search(library.entries()[0], 20).hits) == library.count() - 1
        assert library.index().embedded == 8
        assert state(library) == undisturbed(up=up)


@pytest.mark.parametrize("up", ["auto", "+y"], ids=["indexing", "reindexing"])
def test_a_stop_at_each_transaction(
    open_library, tmp_path, tiny_weights, undisturbed, monkeypatch, up
):
    few = write_models(tmp_path / "few", count=1)
    expected, real = undisturbed(few, up=up), Database.write
    open_library("before").index(few if up != "auto" else (), weights=tiny_weights)
    for moment in count():
        writes = count()

        @contextmanager
        def write(self, *arguments, writes=writes, moment=moment):
            with real(self, *arguments) as db:
                yield db
                if next(writes) == moment:
                    raise Killed

        shutil.copytree(tmp_path / "before", tmp_path / f"stopped{moment}")
        library = open_library(f"stopped{moment}")
        with monkeypatch.context() as patch:
            patch.setattr(Database, "write", write)
            try:
                library.index(few, up=up)
                break
            except Killed:
                pass
        library.index(few, up=up)
        assert state(library) == expected, moment
    assert moment > 8


def test_a_full_disk_under_the_database(library, models, monkeypatch, undisturbed):
    write_models(models / "more", seed=5)
    with library.database.read() as db:
        pages = db.execute("PRAGMA page_count").fetchone()[0]
    real = Database._connect

    def connect(self):
        db = real(self)
        db.execute(f"PRAGMA max_page_count = {pages + 4}")
        return db

    with monkeypatch.context() as patch:
        patch.setattr(Database, "_connect", connect)
        with Library(library.folder) as cramped, pytest.raises(LibraryError, match="disk is full"):
            cramped.index()
    assert 12 <= library.count() < 24
    library.index()
    assert state(library) == undisturbed()


def test_a_full_disk_under_annoy(open_library, models, tiny_weights, monkeypatch, undisturbed):
    library, progress, expected = open_library(), Watcher(), undisturbed()
    with monkeypatch.context() as patch:
        patch.setattr(index_files, "_write", mishaps.write_on_a_full_disk)
        library.index(models, weights=tiny_weights, progress=progress)
        assert "disk full" in progress.said[0]
        assert state(library) == expected
        assert not any((library.folder / "annoy").iterdir())
    library.index()
    assert state(library) == expected


def test_a_reader_that_crashes_or_hangs_costs_one_file(library, models, monkeypatch):
    expected = state(library)
    for name, levels in (("crash", 1), ("hang", 2)):
        trimesh.creation.icosphere(levels).export(models / f"{name}.stl")
    monkeypatch.setattr(file_tasks, "describe", mishaps.describe)
    hanging, real = (models / "hang.stl").stat().st_size, library.engine.index_workers.call

    def call(function, subject, *arguments, seconds, progress):
        short = function is mishaps.describe and subject.size == hanging
        return real(
            function, subject, *arguments, seconds=1 if short else seconds, progress=progress
        )

    monkeypatch.setattr(library.engine.index_workers, "call", call)
    library.index()
    crash, hang = library.problems()
    assert "crashed" in crash.reason
    assert "longer than the limit" in hang.reason
    assert library.index().problems == 0  # they are not waited for again
    assert state(library)[::2] == expected[::2]


def test_files_that_change_or_vanish_while_read(library, models, monkeypatch, undisturbed):
    for name, side in (("saved.stl", 2), ("saved.next", 3), ("vanish.stl", 4), ("restless.obj", 5)):
        kind = "obj" if name.endswith("obj") else "stl"
        trimesh.creation.box((1, 1, side)).export(models / name, file_type=kind)
    with monkeypatch.context() as patch:
        patch.setattr(file_tasks, "describe", mishaps.describe)
        library.index()
    assert library.entry_at(models / "saved.stl").extents == (1, 1, 3)
    assert [(p.path.name, "changing" in p.reason) for p in library.problems()] == [
        ("restless.obj", True)
    ]
    library.index()
    assert state(library)[:2] == undisturbed()[:2]


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        *(("combined.ann", kind) for kind in ("truncated", "overwritten", "missing", "no folder")),
        *((name, "overwritten") for name in ("contents.npy", "space.npz", "combined.axes.npy")),
    ],
)
def test_a_damaged_index_file_is_built_again(library, open_library, name, damage):
    expected = state(library)
    library.close()
    (file,) = library.folder.glob(f"annoy/*/{name}")
    dates = file.stat().st_atime_ns, file.stat().st_mtime_ns
    size = file.stat().st_size
    if damage == "no folder":
        shutil.rmtree(library.folder / "annoy")
    elif damage == "missing":
        file.unlink()
    else:
        file.write_bytes(
            file.read_bytes()[: size // 2] if damage == "truncated" else b"\xff" * size
        )
        os.utime(file, ns=dates)  # A failing disk leaves them alone.
    assert state(open_library()) == expected
    assert [new != file for new in library.folder.glob(f"annoy/*/{name}")] == [True]


def test_two_programs_on_one_library(open_library, models, tiny_weights, undisturbed):
    code = """import sys
from shapesearch_gui import Library
from tests.library.kit import Watcher

def pause(watcher):
    if watcher.title == "Indexing" and watcher.done == 6:
        print(flush=True)
        input()

Library(sys.argv[1]).index(sys.argv[2], weights=sys.argv[3], progress=Watcher(pause))"""
    library, waiting, reports = open_library(), threading.Event(), []
    progress = Watcher(lambda watcher: "Waiting" in watcher.title and waiting.set())
    second = threading.Thread(target=lambda: reports.append(library.index(progress=progress)))
    with python(code, library.folder, models, tiny_weights, stdin=-1) as other:
        other.stdout.readline()
        assert len(library.search(library.entries()[0]).hits) == 5
        library.add_tag(library.ids(), "early")
        second.start()
        assert waiting.wait(60)
        other.communicate("\n")
    second.join()
    assert (other.returncode, reports[0].unchanged, library.tags()) == (0, 12, {"early": 6})
    assert state(library) == undisturbed()


@pytest.mark.parametrize("mount_point", [False, True], ids=["gone", "empty mount point"])
def test_an_unplugged_drive_keeps_its_models(library, models, tmp_path, mount_point):
    library.add_tag(library.ids(Filter(name="ring")), "round")
    expected = state(library)
    models.rename(tmp_path / "unplugged")
    if mount_point:
        models.mkdir()
    for _ in range(2):
        assert library.index().offline == 12
    assert all(entry.offline for entry in library.entries())
    assert (library.folders()[0].offline, library.tags()) == (True, {"round": 4})
    assert len(library.search(models / "boxes/box0.stl").hits) == 11
    (tmp_path / "unplugged").replace(models)
    assert library.index().embedded == 0
    assert state(library) == expected
    assert not library.folders()[0].offline


def test_a_folder_that_was_emptied_is_not_offline(library, models):
    for folder in list(models.iterdir()):
        shutil.rmtree(folder)
    assert (library.index().deleted, library.count()) == (12, 0)


def test_an_unreadable_folder_is_a_problem_and_keeps_its_models(library, models, monkeypatch):
    expected, real = state(library), os.scandir

    def scandir(path):  # permissions would not stop root
        if str(path).endswith("cones"):
            raise PermissionError(13, "Permission denied")
        return real(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", scandir)
        assert library.index().offline == 4
    assert (names(library.problems()), library.count()) == (["cones"], 12)
    library.index()
    assert state(library) == expected


@pytest.mark.parametrize("damage", ["garbage", "empty", "cut", "page", "foreign", "newer"])
def test_a_damaged_or_newer_database_is_reported_and_left_alone(library, models, damage):
    library.close()
    file = library.database.file
    whole = file.read_bytes()
    if damage in ("foreign", "newer"):
        with closing(sqlite3.connect(file)) as db:
            db.execute(f"PRAGMA {'user_version' if damage == 'newer' else 'application_id'} = 99")
    else:
        ruined = whole[:-4096] + b"\xff" * 4096
        versions = {"garbage": b"x" * 9000, "empty": b"", "cut": whole[:20000], "page": ruined}
        file.write_bytes(versions[damage])
    before = file.read_bytes()
    (models / "boxes/box0.stl").unlink()
    message = "newer release" if damage == "newer" else "damaged"
    with pytest.raises(LibraryError, match=message), Library(library.folder) as opened:
        opened.index()
    assert file.read_bytes() == before
