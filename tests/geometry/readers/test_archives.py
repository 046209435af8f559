"""7z and RAR archives, and the cache that they are unpacked into."""

import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import load, sources
from shapesearch_gui.geometry.readers.archives import cache as cached_archives
from shapesearch_gui.geometry.readers.archives.sevenzip import SevenZip
from tests.geometry.readers.library_writers import rar, sevenzip
from tests.geometry.readers.writers import CORNERS, TRIANGLE, obj, write, zipped

OBJ = obj(*TRIANGLE)
MODELS = {f"kit/{n}.obj": obj(np.multiply(CORNERS, n), [(0, 1, 2)]) for n in range(1, 7)}
KINDS = pytest.mark.parametrize(("suffix", "pack"), [("7z", sevenzip), ("rar", rar)])
COUNTING = """
import sys
from pathlib import Path
from shapesearch_gui.geometry.readers import sources
from shapesearch_gui.geometry.readers.archives.sevenzip import SevenZip

extract = SevenZip._extract
SevenZip._extract = lambda *arguments: print("pass") or extract(*arguments)
for member in sources.members(Path(sys.argv[1])):
    assert sources.read_bytes(member.path)
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SHAPESEARCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "archives"


@KINDS
def test_models_and_inner_archives(tmp_path, suffix, pack):
    inner = {
        "a.zip": zipped({"a.obj": OBJ}),
        f"b.{suffix}": pack({"b.obj": OBJ}),
        "__MACOSX/c.obj": OBJ,
    }
    file = write(tmp_path / f"pack.{suffix.upper()}", pack(MODELS | inner))
    found = {m.path.relative_to(file).as_posix(): load(m.path).area for m in sources.members(file)}
    assert found == {"a.zip/a.obj": 3, f"b.{suffix}/b.obj": 3} | {
        f"kit/{n}.obj": 3 * n * n for n in range(1, 7)
    }
    assert sources.content_hash(file / "kit/1.obj") == sources.content_hash(
        write(tmp_path / "a.obj", OBJ)
    )


@KINDS
def test_content_outranks_the_suffix_and_a_new_archive_the_cache(tmp_path, suffix, pack):
    assert load(write(tmp_path / "pack.zip", pack({"a.obj": OBJ})) / "a.obj").area == 3
    assert (
        load(write(tmp_path / "pack.zip", pack({"a.obj": MODELS["kit/4.obj"]})) / "a.obj").area
        == 48
    )


@KINDS
def test_a_cut_archive_and_other_content(tmp_path, suffix, pack):
    whole = pack({"a.obj": OBJ + "#" + np.random.default_rng(0).bytes(999).hex()})
    for content, cause in [(whole[: len(whole) // 2], "cut short"), (b"Access denied", "is not a")]:
        with pytest.raises(ReadError, match=cause):
            sources.members(write(tmp_path / f"pack.{suffix}", content))


def test_passwords_and_missing_volumes(tmp_path):
    for name, content, cause in [
        ("a.7z", sevenzip({"a.obj": OBJ}, password="x"), "password"),
        ("b.7z", sevenzip({"a.obj": OBJ}, password="x", header_encryption=True), "password"),
        ("a.rar", rar({"a.obj": OBJ}, flags=4), "password"),
        ("a.part1.rar", rar({"a.obj": OBJ}, flags=2), "one is missing"),
    ]:
        with pytest.raises(ReadError, match=cause):
            load(write(tmp_path / name, content) / "a.obj")
    assert sources.members(write(tmp_path / "a.part2.rar", rar({"a.obj": OBJ}, flags=1))) == []


def test_a_damaged_rar_member_costs_no_other(tmp_path):
    file = write(tmp_path / "pack.rar", rar(MODELS).replace(b"v 4 0 0", b"v 5 0 0"))
    assert load(file / "kit/6.obj").area == 108
    with pytest.raises(ReadError, match="damaged"):
        load(file / "kit/2.obj")


def test_a_name_cannot_climb_out(tmp_path):
    file = write(tmp_path / "kit" / "pack.rar", rar({"../../up.obj": OBJ}))
    assert [load(member.path).area for member in sources.members(file)] == [3]
    assert not list(tmp_path.rglob("up.obj"))


def test_a_solid_archive_is_unpacked_once_by_all_processes(tmp_path):
    command = [sys.executable, "-c", COUNTING, write(tmp_path / "pack.7z", sevenzip(MODELS))]
    children = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    assert b"".join(child.communicate()[0] for child in children).split() == [b"pass"]
    assert [child.returncode for child in children] == [0, 0, 0]


def test_a_damaged_solid_archive_is_tried_once(tmp_path, monkeypatch):
    data, passes, extract = bytearray(sevenzip(MODELS)), [], SevenZip._extract
    data[40] ^= 0xFF
    monkeypatch.setattr(SevenZip, "_extract", lambda *given: passes.append(1) or extract(*given))
    for member in sources.members(write(tmp_path / "pack.7z", data)):
        with pytest.raises(ReadError, match="damaged"):
            load(member.path)
    assert passes == [1]


def test_the_cache_keeps_what_is_in_use_and_then_only_the_newest(tmp_path, cache, monkeypatch):
    monkeypatch.setattr(cached_archives, "_KEPT_BYTES", 5000)
    for name in "abc":
        load(write(tmp_path / f"{name}.7z", sevenzip({"a.obj": OBJ})) / "a.obj")
    assert len(list(cache.glob("*/0"))) == 3
    cached_archives.trim(in_use_seconds=0)
    assert len(list(cache.glob("*/0"))) == 1
    assert load(tmp_path / "a.7z" / "a.obj").area == 3


@pytest.mark.parametrize("marks", [{"st_file_attributes": 0x400020}, {"st_flags": 0x40000000}])
def test_a_cloud_placeholder_is_never_opened(tmp_path, monkeypatch, marks):
    file = write(tmp_path / "a.obj", OBJ)
    status = SimpleNamespace(st_mode=os.stat(file).st_mode, **marks)  # noqa: PTH116
    with monkeypatch.context() as patch, pytest.raises(ReadError, match="only in the cloud"):
        patch.setattr(type(file), "stat", lambda *_, **__: status)
        patch.setattr(type(file), "open", None)
        sources.content_hash(file)
