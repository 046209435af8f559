import os
import threading
import time
from pathlib import Path

import pytest

from shapesearch_gui.errors import Cancelled
from shapesearch_gui.files import prefetch
from shapesearch_gui.files.walk import Bounds, Walk
from shapesearch_gui.progress import Progress


def make(root, *files):
    for name in files:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("x")
    return root


def found(root, patterns=(), walk=None):
    walk = walk or Walk(Bounds({root: tuple(patterns)}), {}, Progress())
    return sorted(Path(path).relative_to(root).as_posix() for path, _ in walk.files(root))


def test_litter_and_other_files_are_passed_over(tmp_path):
    litter = ("._a.stl", "__MACOSX/a.stl", ".git/b.obj", "$RECYCLE.BIN/c.stl", "notes.txt")
    make(tmp_path, "A.STL", "folder.stl/b.obj", *litter)
    assert found(tmp_path) == ["A.STL", "folder.stl/b.obj"]


def test_links_are_followed_once_and_never_in_a_loop(tmp_path):
    make(tmp_path, "root/sub/a.stl", "root/.git/annex/key.stl", "away/b.stl", "beside.stl")
    root = tmp_path / "root"
    links = {
        "sub/loop": root,
        "up": tmp_path,
        "again": root / "sub",
        "again.stl": root / "sub/a.stl",
        "annexed.stl": root / ".git/annex/key.stl",
        "out": tmp_path / "away",
        "out2": tmp_path / "away",
        "self": root / "self",
        "broken.stl": root / "nowhere",
    }
    for name, target in links.items():
        (root / name).symlink_to(target)
    (tmp_path / "away/back").symlink_to(root)
    walk = Walk(Bounds({root: ()}), {}, Progress())
    assert found(root, walk=walk) == ["annexed.stl", "out/b.stl", "sub/a.stl"]
    assert [path for path, reason in walk.unreachable.items() if reason] == [f"{root}/broken.stl"]


@pytest.mark.parametrize(
    ("pattern", "kept"),
    [
        ("old", ["a.stl", "v [1]/d.stl"]),
        ("old/", ["a.stl", "v [1]/d.stl"]),
        ("x/old", ["a.stl", "old/b.obj", "v [1]/d.stl"]),
        ("**/old/**", ["a.stl", "v [1]/d.stl"]),
        ("*/old/*", ["a.stl", "v [1]/d.stl"]),
        ("*.stl", ["old/b.obj"]),
        ("v [1]", ["a.stl", "old/b.obj", "x/old/c.stl"]),
    ],
)
def test_exclude_patterns(tmp_path, pattern, kept):
    make(tmp_path, "a.stl", "old/b.obj", "x/old/c.stl", "v [1]/d.stl")
    assert found(tmp_path, [pattern]) == kept


def test_a_drive_mounted_inside_the_folder_is_missed_not_deleted(tmp_path):
    make(tmp_path, "a.stl")
    (tmp_path / "share").mkdir()
    mounts = {f"{tmp_path}/share": "another drive", f"{tmp_path}/stick": "a third"}
    walk = Walk(Bounds({tmp_path: ()}), mounts, Progress())
    assert found(tmp_path, walk=walk) == ["a.stl"]
    assert walk.unreachable == dict.fromkeys(mounts)


def test_a_slow_share_is_listed_many_folders_at_once_with_the_same_result(tmp_path, monkeypatch):
    make(tmp_path, *(f"{i}/{inner}/{n}.stl" for i in range(30) for inner in "ab" for n in range(3)))
    make(tmp_path, "0/locked/c.stl")
    monkeypatch.setattr(prefetch, "_FIRST", 2)
    scandir, threads, delay = os.scandir, set(), 0

    def listed(folder):
        threads.add(threading.get_ident())
        time.sleep(delay)
        if folder.endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    def walked():
        walk = Walk(Bounds({tmp_path: ()}), {}, Progress())
        return [(path, s.st_ino) for path, s in walk.files(tmp_path)], walk.unreachable

    monkeypatch.setattr(os, "scandir", listed)
    files, unreachable = walked()
    assert (len(files), list(unreachable)) == (180, [str(tmp_path / "0/locked")])
    delay = 0.06
    assert walked() == (files, unreachable)
    assert len(threads) > 4


def test_a_share_that_stops_answering_does_not_hold_up_a_cancel(tmp_path, monkeypatch):
    make(tmp_path, "dead/a.stl")
    scandir, progress, answering = os.scandir, Progress(), threading.Event()

    def listed(folder):
        if folder.endswith("dead"):
            progress.cancel()
            answering.wait(60)
            raise TimeoutError
        time.sleep(0.1)
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", listed)
    walk = Walk(Bounds({tmp_path: ()}), {}, progress)
    with pytest.raises(Cancelled):
        list(walk.files(tmp_path))
    assert not walk.unreachable
    answering.set()


def test_the_desktops_trash_is_passed_over_but_not_any_folder_of_that_name(tmp_path):
    make(tmp_path, "share/Trash/files/a.stl", "share/Trash/info/a.stl.trashinfo", "Trash/can.stl")
    assert found(tmp_path) == ["Trash/can.stl"]
