"""Marks follow a model through ordinary tidying, whenever the rescans fall."""

import json
import os
import shutil
import zipfile
import zlib
from pathlib import Path

import pytest
import trimesh

from shapesearch_gui.errors import Cancelled, LibraryError
from shapesearch_gui.library.marks_file import ImportedMarks
from shapesearch_gui.library.records import Filter
from tests.library.kit import Watcher


def shape(name):
    """Other bytes for each name, all of one size."""
    side = 1 + name.encode()[0] % 32 + zlib.crc32(name.encode()) / 2**36
    return trimesh.creation.box((1, 2, side)).export(file_type="stl")


class Disk:
    """A library of the folder A, worked with paths relative to a scratch folder."""

    def __init__(self, library, weights):
        self.library = library
        Path("A").mkdir()
        library.index("A", weights=weights)

    def run(self, script, rescans):
        """Steps are parted by ";". With `rescans`, one follows each change of the files."""
        for step in script.split(";"):
            verb, *words = step.split()
            getattr(self, verb)(*words)
            if rescans and verb in ("put", "mv", "rm", "cp", "zip"):
                self.scan()
        self.scan()

    def put(self, name, *paths):
        for path in map(Path, paths):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(shape(name))

    def zip(self, name, archive, member):
        with zipfile.ZipFile(archive, "w") as pack:
            pack.writestr(member, shape(name))

    def mv(self, source, target):
        Path(target).parent.mkdir(parents=True, exist_ok=True)
        Path(source).replace(target)

    def cp(self, source, target):
        (shutil.copytree if Path(source).is_dir() else shutil.copy)(source, target)

    def rm(self, path):
        shutil.rmtree(path) if Path(path).is_dir() else Path(path).unlink()

    def scan(self, *paths):
        self.library.index(paths)

    def forget(self, path):
        self.library.remove_folder(path)

    def locate(self, old, new):
        self.library.locate_folder(old, new)

    def mark(self, path, mark):
        """A tag, or "*" for a favourite, "-" for removed, or an axis."""
        self.scan()
        entry = self.library.entry_at(path)
        if mark == "*":
            self.library.set_favourite([entry.id])
        elif mark == "-":
            self.library.remove([entry.id])
        elif mark[0] in "+-":
            self.library.set_up(entry, mark)
        else:
            self.library.add_tag([entry.id], mark)

    def marks(self):
        found = {}
        for removed in (False, True):
            for e in self.library.entries(Filter(removed=removed)):
                marks = [*e.tags, *"*" * e.favourite, *"-" * removed, *filter(None, [e.up])]
                found[os.path.relpath(e.path)] = " ".join(marks)
        return found


@pytest.fixture
def disk(open_library, tmp_path, tiny_weights, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Disk(open_library(), tiny_weights)


TWO = "put a A/1.stl; put b A/2.stl; mark A/1.stl a; mark A/2.stl b"
COPIES = "put a A/1/x.stl A/2/x.stl A/3/x.stl; mark A/1/x.stl one; mark A/2/x.stl two"
MOVED_COPIES = {"B/1/x.stl": "one", "B/2/x.stl": "two", "B/3/x.stl": ""}
CASES = {
    "copy deleted, keeper renamed": (
        "put a A/x.stl A/y.stl; mark A/x.stl keep; rm A/y.stl; mv A/x.stl A/z.stl",
        {"A/z.stl": "keep"},
    ),
    "tagged copy deleted": (
        "put a A/x.stl A/y.stl; mark A/x.stl keep; mark A/x.stl *; mark A/y.stl own; rm A/x.stl",
        {"A/y.stl": "keep own *"},
    ),
    "keeper takes the name of a removed copy": (
        "put a A/x.stl A/y.stl; mark A/x.stl -; rm A/x.stl; scan; mv A/y.stl A/x.stl",
        {"A/x.stl": ""},
    ),
    "removed copy deleted, keeper renamed": (
        "put a A/x.stl A/y.stl; mark A/x.stl -; rm A/x.stl; mv A/y.stl A/z.stl",
        {"A/z.stl": ""},
    ),
    "removed file moved": (
        "put a A/x.stl A/y.stl; mark A/x.stl -; mv A/x.stl A/old/z.stl",
        {"A/y.stl": "", "A/old/z.stl": "-"},
    ),
    "removed file edited": ("put a A/x.stl; mark A/x.stl -; put b A/x.stl", {"A/x.stl": "-"}),
    "new model under a removed name": (
        "put a A/x.stl; mark A/x.stl -; rm A/x.stl; scan; put b A/x.stl",
        {"A/x.stl": ""},
    ),
    "archive unpacked and deleted": (
        "zip a A/p.zip x.stl; mark A/p.zip/x.stl keep; put a A/o/x.stl A/p/x.stl; rm A/p.zip",
        {"A/o/x.stl": "", "A/p/x.stl": "keep"},
    ),
    "swapped": (
        f"{TWO}; mv A/1.stl A/t; mv A/2.stl A/1.stl; mv A/t A/2.stl",
        {"A/1.stl": "b", "A/2.stl": "a"},
    ),
    "renumbered": (
        f"{TWO}; mv A/2.stl A/3.stl; mv A/1.stl A/2.stl; put c A/1.stl",
        {"A/1.stl": "", "A/2.stl": "a", "A/3.stl": "b"},
    ),
    "replaced by another tagged model": (f"{TWO}; mv A/2.stl A/1.stl", {"A/1.stl": "b"}),
    "replaced by its tagged revision": (
        "put a A/1.stl; put aaa A/2.stl; mark A/1.stl a; mark A/2.stl b; mv A/2.stl A/1.stl",
        {"A/1.stl": "a b"},
    ),
    "written, then renamed": (
        "put a A/x.stl; mark A/x.stl keep; mark A/x.stl +x; put b A/n.stl; mv A/n.stl A/x.stl",
        {"A/x.stl": "keep +x"},
    ),
    "deleted, then written": (
        "put a A/x.stl; mark A/x.stl keep; mark A/x.stl +x; rm A/x.stl; put b A/x.stl",
        {"A/x.stl": "keep +x"},
    ),
    "moved aside, written, and the old one deleted": (
        "put a A/x.stl; mark A/x.stl keep; mv A/x.stl A/old.stl; put b A/x.stl; rm A/old.stl",
        {"A/x.stl": "keep"},
    ),
    "edited and copied": (
        "put a A/x.stl; mark A/x.stl +x; put b A/a.stl A/x.stl",
        {"A/a.stl": "+x", "A/x.stl": "+x"},
    ),
    "edited while it has a copy": (
        "put a A/x.stl A/y.stl; mark A/x.stl keep; put b A/x.stl",
        {"A/x.stl": "keep", "A/y.stl": "keep"},
    ),
    "moved out, replaced, and added where it went": (
        "put a A/x.stl; mark A/x.stl keep; mv A/x.stl B/y.stl; put b A/x.stl; scan; scan B",
        {"A/x.stl": "keep", "B/y.stl": "keep"},
    ),
    "moved between folders that are scanned apart": (
        "put a A/1/x.stl A/y.stl; put b A/2/b.stl; mark A/1/x.stl keep; mark A/1/x.stl -;"
        "mv A/1/x.stl A/2/z.stl; scan A/1; scan A/2",
        {"A/y.stl": "", "A/2/b.stl": "", "A/2/z.stl": "keep -"},
    ),
    "and in the other order": (
        "put a A/1/x.stl; put b A/2/b.stl; mark A/1/x.stl -; mv A/1/x.stl A/2/z.stl; scan A/2",
        {"A/2/b.stl": "", "A/2/z.stl": "-"},
    ),
    "copied to a new disk": (f"{COPIES}; cp A B; scan B; rm A; forget A", MOVED_COPIES),
    "renamed and added again": (f"{COPIES}; mv A B; scan B; forget A", MOVED_COPIES),
    "renamed and located": (
        f"{COPIES}; put b A/b.stl; mark A/b.stl -; mv A B; put c B/b.stl; locate A B",
        MOVED_COPIES | {"B/b.stl": "-"},
    ),
    "copied, added and located": (
        f"{COPIES}; mark A/3/x.stl -; cp A B; scan B; locate A B",
        MOVED_COPIES | {"B/3/x.stl": "-"},
    ),
    "folder removed and added again": (
        "put a A/x.stl B/y.stl; scan B; mark A/x.stl keep; forget A; scan A",
        {"A/x.stl": "keep", "B/y.stl": "keep"},
    ),
}


@pytest.mark.parametrize("rescans", [False, True], ids=["one scan", "many scans"])
@pytest.mark.parametrize("case", CASES)
def test_marks_follow_the_model(disk, case, rescans):
    script, expected = CASES[case]
    disk.run(script, rescans)
    assert disk.marks() == expected


def test_a_row_of_files_closes_the_gap_of_a_deleted_one(disk):
    disk.run(f"{TWO}; put c A/3.stl; scan; mv A/1.stl out.stl", False)
    disk.run("mv A/2.stl A/1.stl; mv A/3.stl A/2.stl", False)
    assert disk.marks() == {"A/1.stl": "b", "A/2.stl": ""}
    disk.run("mv out.stl A/9.stl", False)
    assert disk.marks()["A/9.stl"] == "a"


def test_an_edit_that_is_undone_brings_back_no_old_tag(disk):
    disk.run("put a A/x.stl; mark A/x.stl draft; put b A/x.stl", False)
    disk.library.remove_tag(disk.library.ids(), "draft")
    disk.run("put a A/x.stl", False)
    assert disk.marks() == {"A/x.stl": ""}


def test_a_moved_file_keeps_its_id_and_a_cancel_loses_nothing(disk):
    disk.run(TWO, False)
    before = {entry.hash: entry.id for entry in disk.library.entries()}
    disk.mv("A/2.stl", "A/3.stl"), disk.mv("A/1.stl", "A/2.stl")
    with pytest.raises(Cancelled):
        disk.library.index(progress=Watcher(lambda w: "moved" in w.title and w.done and w.cancel()))
    disk.scan()
    assert disk.marks() == {"A/2.stl": "a", "A/3.stl": "b"}
    assert {entry.hash: entry.id for entry in disk.library.entries()} == before


def test_locating_keeps_the_patterns_and_refuses_the_wrong_folder(disk):
    disk.run("put a A/x.stl A/old/x.stl A/tmp/x.stl; put b C/other.stl", False)
    disk.library.index("A", exclude=["tmp"])
    disk.run("forget A/old; mv A B", False)
    for wrong, cause in (("C", "holds none"), ("D", "does not exist")):
        with pytest.raises(LibraryError, match=cause):
            disk.locate("A", wrong)
    disk.locate("A", "B")
    assert disk.marks() == {"B/x.stl": ""}
    assert [(f.path.name, f.offline) for f in disk.library.folders()] == [("B", False)]


@pytest.mark.parametrize("first", ["import", "index"])
def test_marks_reach_another_library_through_their_file(disk, open_library, tiny_weights, first):
    odd = os.fsdecode(b"A/caf\xe9.stl")
    disk.run(f"{COPIES}; mark A/3/x.stl -; put b {odd}; mark {odd} -y; mark {odd} *", False)
    disk.run('put c A/gone.stl; mark A/gone.stl "Stühle"; rm A/gone.stl', False)
    expected = {f"B{path[1:]}": marks for path, marks in disk.marks().items()}
    assert disk.library.export_marks("marks.json") == 5
    assert '"\\"Stühle\\""' in Path("marks.json").read_text("utf-8")

    disk.mv("A", "B")
    other = Disk(open_library("other"), tiny_weights)
    if first == "index":
        other.scan("B")
    waiting = 1 if first == "index" else 5
    for _ in range(2):
        assert other.library.import_marks("marks.json") == ImportedMarks(5 - waiting, waiting)
    other.scan("B")
    assert other.marks() == expected
    turned, original = other.library.entry_at(f"B{odd[1:]}"), disk.library.entry_at(odd)
    assert other.library.thumbnail(turned) == disk.library.thumbnail(original)
    other.run("put c B/back.stl", False)
    assert other.marks()["B/back.stl"] == '"Stühle"'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "damaged"),
        ("[1]", "no export of marks"),
        ('{"shapesearch_marks": 2}', "newer release"),
        ('{"shapesearch_marks": 1, "models": [{"path": "x"}]}', "missing required field"),
    ],
)
def test_a_file_that_is_no_export_is_refused(disk, text, cause):
    Path("marks.json").write_text(text)
    with pytest.raises(LibraryError, match=cause):
        disk.library.import_marks("marks.json")


def test_an_export_that_an_editor_has_saved_again_is_read(disk):
    disk.run("put a A/x.stl; mark A/x.stl Büro", False)
    disk.library.export_marks("marks.json")
    disk.library.remove_tag(disk.library.ids(), "Büro")
    text = json.dumps(json.loads(Path("marks.json").read_bytes()), indent=2, ensure_ascii=False)
    Path("marks.json").write_text(text, "utf-16", newline="\r\n")
    disk.library.import_marks("marks.json")
    assert disk.marks() == {"A/x.stl": "Büro"}
