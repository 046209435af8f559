"""Indexing of 7z and RAR archives, NAS snapshots and cloud placeholders."""

import shutil

from shapesearch_gui.geometry.readers import sources
from shapesearch_gui.geometry.readers.archives import cache
from shapesearch_gui.library.file_tasks import File, time_limit
from shapesearch_gui.library.records import IndexReport
from tests.geometry.readers.library_writers import amf, rar, sevenzip, vrml
from tests.geometry.readers.writers import write
from tests.library.kit import names


def test_models_in_7z_and_rar_archives_are_indexed(library, models, monkeypatch):
    monkeypatch.setattr(cache, "_KEPT_BYTES", 0)
    write(models / "a.7z", sevenzip({"kit/box.amf": amf(), "kit/box.blend": "BLENDER"}))
    write(models / "b.RAR", rar({"box.wrl": vrml()}))
    write(models / "@Recently-Snapshot" / "GMT+01_2026" / "box.wrl", vrml())
    report = library.index()
    assert (report.added, report.unreadable, library.problems()) == (2, 1, [])
    assert not list(cache._home().glob("*/*"))
    assert library.entry_at(models / "b.RAR/box.wrl").area == 2200
    assert library.search(models / "a.7z/kit/box.amf", 1).hits[0].entry.path.name == "box.wrl"
    assert library.index() == IndexReport(unchanged=14, unreadable=1)


def test_a_member_of_a_large_7z_gets_the_time_to_unpack_it(tmp_path):
    zipped, solid = (
        File(tmp_path / name / "a.stl", f"{10**10} 1 1", 999) for name in ("a.zip", "a.7z")
    )
    assert time_limit(zipped.effort) < 200 < 3600 < time_limit(solid.effort)


def test_placeholders_are_listed_but_not_read_and_keep_their_entries(library, models, monkeypatch):
    old, new, evicted = models / "boxes/box0.stl", models / "new.stl", models / "rings/ring0.stl"
    shutil.copy(old, new)
    evicted.rename(stub := evicted.with_name(f".{evicted.name}.icloud"))
    with monkeypatch.context() as patch:
        inodes = {old.stat().st_ino, new.stat().st_ino}
        patch.setattr(sources, "is_placeholder", lambda status: status.st_ino in inodes)
        report = library.index()
    assert (report.added, report.deleted, report.offline, library.count()) == (0, 0, 2, 12)
    assert sorted(names(library.problems())) == ["box0.stl", "new.stl", "ring0.stl"]
    assert all("only in the cloud" in problem.reason for problem in library.problems())
    stub.rename(evicted)
    report = library.index()
    assert (report.added, report.offline, library.problems()) == (1, 0, [])
