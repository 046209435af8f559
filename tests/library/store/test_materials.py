"""OBJs with the same bytes and other materials are other contents, and their marks stay theirs."""

from pathlib import Path

import pytest
import trimesh

from tests.library.store.test_marks import Disk

BOX = trimesh.creation.box((1, 2, 3)).export(file_type="obj").replace("\nf ", "\nusemtl a\nf ", 1)
COLOURS = {"red": "1 0 0", "green": "0 1 0", "blue": "0 0 1"}


class PaintedDisk(Disk):
    def obj(self, folder):
        Path(folder).mkdir(parents=True, exist_ok=True)
        Path(folder, "x.obj").write_text(f"mtllib look.mtl\n{BOX}")

    def paint(self, folder, colour):
        Path(folder, "look.mtl").write_text(f"newmtl a\nKd {COLOURS[colour]}")

    def hashes(self):
        return {entry.hash for entry in self.library.entries()}


@pytest.fixture
def disk(open_library, tmp_path, tiny_weights, monkeypatch):
    monkeypatch.chdir(tmp_path)
    disk = PaintedDisk(open_library(), tiny_weights)
    disk.run("obj A/1; obj A/2; mark A/1/x.obj one; mark A/2/x.obj two", rescans=False)
    return disk


def test_materials_that_arrive_or_are_edited_are_seen(disk):
    disk.run("mark A/1/x.obj +x", rescans=False)
    seen = disk.hashes()
    for step, count in (("paint A/1 red", 2), ("paint A/2 green", 3), ("paint A/1 blue", 4)):
        disk.run(step, rescans=False)
        seen |= disk.hashes()
        assert len(seen) == count
        assert disk.marks() == {"A/1/x.obj": "one +x", "A/2/x.obj": "two +x"}


def test_marks_follow_a_file_that_leaves_its_materials(disk):
    disk.run("paint A/1 red; paint A/2 green; mark A/1/x.obj +x; mark A/1/x.obj -", rescans=False)
    disk.run("mv A/1/x.obj A/3/y.obj", rescans=False)
    assert disk.marks() == {"A/3/y.obj": "one - +x", "A/2/x.obj": "two"}


def test_variants_that_move_together_keep_their_own_marks(disk):
    disk.run("paint A/1 red; paint A/2 green; scan; mv A/1 A/4; mv A/2 A/3", rescans=False)
    assert disk.marks() == {"A/4/x.obj": "one", "A/3/x.obj": "two"}


def test_marks_that_were_exported_before_materials_counted_are_imported(disk, open_library):
    disk.library.export_marks("marks.json")
    disk.paint("A/1", "red")
    weights, disk.library = disk.library.weights().folder, open_library("other")
    disk.library.index("A", weights=weights)
    disk.library.import_marks("marks.json")
    assert disk.marks() == {"A/1/x.obj": "one", "A/2/x.obj": "two"}
