import json
import os

import pytest
import trimesh

from shapesearch_gui.cli import info, main
from tests.geometry.readers.writers import ORDINARY, TRIANGLE, obj, zipped


def crash_on_off(path, pose):
    if path.suffix == ".off":
        os._exit(9)
    return info.measure(path, pose)


def test_one_json_line_for_each_model_and_nothing_else(tmp_path, capfd):
    pack, noisy = tmp_path / "pack.zip", tmp_path / "noisy.step"
    pack.write_bytes(zipped({"a/b.obj": obj(*TRIANGLE), "notes.txt": ""}))
    noisy.write_text(
        "ISO-10303-21;\nHEADER;\n((\nEND-ISO-10303-21;"
    )  # Open CASCADE prints about it
    files = [pack, noisy, tmp_path / "gone.zip", ORDINARY / "3mf_inch.3mf"]
    assert main(["info", "--json", *map(str, files)]) == 1
    inside, broken, gone, inches = map(json.loads, capfd.readouterr().out.splitlines())
    assert inside == {
        "path": str(pack / "a" / "b.obj"),
        "kind": "mesh",
        "vertices": 3,
        "faces": 1,
        "area": 3,
        "volume": None,
        "extents": [2, 3, 0],
        "sides": [3, 2, 0],
        "unit": None,
    }
    assert broken == {
        "path": str(noisy),
        "error": "The file is damaged: its STEP records cannot be parsed.",
    }
    assert gone["error"] == "The file does not exist."
    assert (inches["unit"], inches["extents"]) == ("mm", pytest.approx([40.5, 25.75, 19.25]))


def test_a_table_for_people(capfd):
    assert main(["info", str(ORDINARY / "ply_points.ply")]) == 0
    row = capfd.readouterr().out.splitlines()[1]
    assert row.split()[1:] == ["points", "20", "0", *2 * ["40.5", "x", "25.75", "x", "19.25"]]


def test_a_crash_costs_one_file(monkeypatch, capfd):
    monkeypatch.setattr(info, "measure", crash_on_off)
    assert main(["info", str(ORDINARY / "off_plain.off"), str(ORDINARY / "obj_plain.obj")]) == 1
    output = capfd.readouterr()
    assert "off_plain.off: The reader crashed" in output.err
    assert "obj_plain.obj  mesh" in output.out


def test_parts_with_their_counts(capfd):
    file = str(ORDINARY / "step_assembly.step")
    assert main(["info", "--parts", "--json", file]) == 0
    facts = json.loads(capfd.readouterr().out)
    keys = {"name", "count", "area", "volume", "extents", "sides"}
    assert all(part.keys() == keys for part in facts["parts"])
    total = sum(part["count"] * part["area"] for part in facts["parts"])
    assert total == pytest.approx(facts["area"])
    assert main(["info", "--parts", file]) == 0
    table = capfd.readouterr().out
    assert all(f"  {part['name']}  " in table for part in facts["parts"])


def test_pose_adds_the_up_direction_in_the_files_axes(tmp_path, capfd):
    cone = trimesh.creation.cone(1, 3)
    trimesh.Trimesh(cone.vertices[:, [1, 2, 0]], cone.faces).export(file := tmp_path / "cone.obj")
    assert main(["info", "--pose", "--parts", "--json", str(file)]) == 0
    assert json.loads(capfd.readouterr().out)["up"] == pytest.approx([0, 1, 0])
    assert main(["info", "--pose", str(file)]) == 0
    assert "1.00," in capfd.readouterr().out
