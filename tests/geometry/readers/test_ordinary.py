"""One bracket, saved in the many ways that real exporters save, and broken in the usual ways."""

import json

import numpy as np
import pytest

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import load, load_model, sources
from shapesearch_gui.geometry.shape import Shape
from tests.geometry.readers.writers import ORDINARY, zipped

EXPECTED = json.loads((ORDINARY / "expected.json").read_text(encoding="utf-8"))
REPORTED = json.loads((ORDINARY.with_name("reported") / "expected.json").read_text("utf-8"))
GOOD = [name for name, want in EXPECTED.items() if want["expect"] in ("mesh", "points")]
CAUSES = {
    "empty": "empty",
    "html": "web page",
    "lfs": "Git LFS pointer",
    "truncated": "cut short",
    "no": "no triangles",
    "zero": "no surface",
    "missing": "gone.bin, which is missing",
    "sliced": "sliced print job",
    "compiler": "compiler's object file",
}


def check(shape, want):
    scale, tolerance = want.get("unit_mm", 1), want.get("tolerance", 1e-3)
    assert (shape.kind, shape.unit) == (want["expect"], "mm" if "unit_mm" in want else None)
    assert sorted(shape.extents / scale) == pytest.approx(want["extents"], rel=tolerance)
    assert shape.area / scale**2 == pytest.approx(want.get("area", 0), rel=tolerance)


@pytest.mark.parametrize("name", GOOD)
def test_reads(name):
    check(load(ORDINARY / name), EXPECTED[name])


@pytest.mark.parametrize("name", [n for n, want in EXPECTED.items() if want["expect"] == "refuse"])
def test_names_the_cause(name):
    with pytest.raises(ReadError, match=CAUSES[name.replace(".", "_").split("_")[1]]):
        load(ORDINARY / name)


@pytest.mark.parametrize("name", REPORTED)
def test_kinds_of_file_that_bug_reports_describe(name):
    path = ORDINARY.with_name("reported") / name
    if REPORTED[name]["expect"] != "refuse":
        check(load(path), REPORTED[name])
    else:
        with pytest.raises(ReadError, match="NURBS"):
            load(path)


@pytest.mark.parametrize("name", GOOD)
def test_the_parts_in_their_places_make_up_the_whole(name):
    model = load_model(ORDINARY / name)
    np.testing.assert_array_equal(model.shape.vertices, load(ORDINARY / name).vertices)
    copies = [
        Shape(part.shape.vertices @ at.matrix[:3, :3].T + at.matrix[:3, 3], part.shape.faces)
        for part in model.parts
        for at in part.placements
    ]
    assert sum(copy.area for copy in copies) == pytest.approx(model.shape.area)
    lowest = np.min([copy.vertices.min(axis=0) for copy in copies], axis=0)
    assert lowest == pytest.approx(model.shape.vertices.min(axis=0), abs=1e-9)


def test_reads_the_same_inside_a_zip(tmp_path):
    files = {f"kit/{name}": (ORDINARY / name).read_bytes() for name in [*GOOD, "gltf data.bin"]}
    (tmp_path / "pack.zip").write_bytes(zipped(files))
    members = sources.members(tmp_path / "pack.zip")
    assert sorted(member.path.name for member in members) == sorted(GOOD)
    for member in members:
        check(load(member.path), EXPECTED[member.path.name])


@pytest.mark.parametrize(
    "name", ["ply_little.ply", "stl_ascii.stl", "gltf_plain.glb", "3mf_plain.3mf", "step_part.step"]
)
def test_content_outranks_the_suffix(read, name):
    check(read("obj", (ORDINARY / name).read_bytes()), EXPECTED[name])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \r\n", "empty"),
        (bytes(5000), "only zeros"),
        (b"\n\n<!-- cached -->\n<HTML>", "web page"),
        (b"\x1f\x8b\x08\0abc", "archive"),
        (zipped({"a.stl": "solid"}), "Rename it to .zip"),
        (b"\x89PNG\r\n\x1a\n", "picture"),
        (b"\0\5\x16\7" + bytes(99), "macOS companion"),
        (b"Access denied", "not STL"),
    ],
)
def test_says_what_the_file_is_instead(read, content, cause):
    with pytest.raises(ReadError, match=cause):
        read("stl", content)
