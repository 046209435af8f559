"""STL, OBJ, OFF, PLY and XYZ, in forms beyond those of the ordinary files."""

import subprocess
import sys

import numpy as np
import pytest

from shapesearch_gui.errors import ReadError
from tests.geometry.readers import writers
from tests.geometry.readers.fbx_writers import as_text, tree
from tests.geometry.readers.writers import CORNERS, ORDINARY, TRIANGLE

TWICE = (CORNERS, [(0, 1, 2)] * 2)
OBJ, OFF, STL = writers.obj(*TRIANGLE), writers.off(*TRIANGLE), writers.stl_text(*TRIANGLE)
PLY = writers.ply_text(*TRIANGLE)
POINTS = "v 0 0 0\nv 2 0 0\nv 0 3 0\n"


@pytest.mark.parametrize(
    ("suffix", "content", "area"),
    [
        ("stl", writers.stl_binary(*TWICE, order=">"), 6),
        ("stl", writers.stl_binary(*TWICE, count=100), 6),
        ("stl", writers.stl_binary(*TWICE, count=1), 6),
        ("stl", writers.stl_binary(*TWICE)[:-2], 6),
        ("stl", writers.stl_binary(*TWICE) + writers.stl_binary(*TRIANGLE), 9),
        ("stl", writers.stl_binary(*TWICE) + b"\xcd" * 100, 6),
        ("stl", writers.stl_binary(*TWICE, header="solid".encode("utf-16-be")) + b"\n", 6),
        ("stl", STL.replace("\n", " ").replace("part ", "part\n"), 3),
        ("stl", STL.replace("solid part\n", "solid " + "\0" * 90 + "\n", 1), 3),
        ("stl", STL.replace("part", "vertex 1 2 3") + "\x1a", 3),
        ("stl", writers.stl_text(*TWICE).replace("end", "end "), 6),
        ("obj", POINTS + "f 0 1 2\n", 3),
        ("obj", POINTS + "f 1 2\nf 1.0 2.0 3.0#last", 3),
        ("obj", "f 1 2 3\n" + POINTS, 3),
        ("obj", "v 0, 0, 0\nv .2D1 0 0\nv 0 +3. -0\nfo 1 2 3\n", 3),
        ("obj", OBJ + "v 1.#QNAN 0 0\nv 3.4028235e38 1 1\nf 1 2 4\nf 1 2 5\n", 3),
        ("obj", f"{OBJ}\ufeff{POINTS}f 4 5 6\n", 6),
        ("off", OFF.replace("3 0 1 2", "3 1 2 3"), 3),
        ("off", OFF.replace("OFF\n3 1 0", "COFF 3 1"), 3),
        ("ply", PLY.replace("double", "float64").replace("2 0 0", "2 0 0 255 0 0"), 3),
        ("ply", PLY.replace("end_header", "element edge 9\nproperty int a\nend_header"), 3),
        ("ply", PLY.replace("element vertex", "comment no end_header\nelement vertex"), 3),
    ],
)
def test_reads(read, suffix, content, area):
    shape = read(suffix, content)
    assert (shape.area, shape.extents.tolist()) == (area, [2, 3, 0])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_encodings_and_line_ends(read, encoding, end):
    texts = {"obj": OBJ, "off": OFF, "stl": STL, "ply": PLY, "dae": writers.dae(*TRIANGLE)}
    for suffix, text in texts.items():
        assert read(suffix, text.replace("\n", end).encode(encoding)).area == 3, suffix


@pytest.mark.parametrize(
    ("suffix", "content", "cause"),
    [
        ("stl", writers.stl_binary(*TWICE, count=6), "cut short"),
        ("stl", STL.replace("vertex 2 0 0", "vertex 2 0"), r"line 5 \('vertex 2 0'\)"),
        ("stl", STL.replace("  vertex 2 0 0\n", ""), "fewer than 3 corners"),
        ("stl", STL.replace("endsolid part", "facet normal 0 0 1"), "cut short"),
        ("obj", OBJ.replace("2 0 0", "1,234.5 0 0"), "line 2"),
        ("obj", POINTS + "f 1 2 4\n", "does not exist"),
        ("obj", POINTS + "f -1 -2 -4\n", "does not exist"),
        ("obj", OBJ + "f 1 2", "cut short"),
        ("obj", POINTS + "f 1/1/1 2/2/2 3", "cut short"),
        ("obj", POINTS + "v 1 2", "cut short"),
        ("obj", (POINTS + "vt 0 0\n").replace("\n", "\r"), "cut short"),
        ("obj", "# Faces: 12\n" + POINTS, "cut short"),
        ("obj", POINTS + "surf 0 1 0 1 1 2 3\n", "NURBS"),
        ("obj", POINTS + "l 1 2 3\n", "only lines"),
        ("off", OFF.replace("3 0 1 2", "3 0 1 1.5"), "whole number"),
        ("off", "OFF BINARY\n\0\0\0\3", "plain OFF"),
        ("ply", PLY.replace("double x", "double u"), "x, y and z"),
        ("ply", PLY.replace("element vertex", "element chunk 1\nelement vertex"), "splat"),
        ("xyz", "3\nwater\nO 0.0 0.0 0.1\nH 0.0 0.7 -0.4\nH 0.0 -0.7 -0.4\n", "molecule"),
        ("xyz", "1 2 3\n4 5\n7 8 9\n", "line 2"),
        ("xyz", "1 2 3\n4 5 6\n7", "cut short"),
        ("xyz", "1 2 3\n1 2 3\n", "no extent"),
    ],
)
def test_refuses(read, suffix, content, cause):
    with pytest.raises(ReadError, match=cause):
        read(suffix, content)


@pytest.mark.parametrize(
    "text",
    [
        "2\n1.5 2 3\n4 5 6",
        "Scan 12 of 2024\n//X Y Z R G B\n1.5 2 3 9 9 9\nnan nan nan 0 0 0\n4 5 6 9 9 9\n",
        "x;y;z\r\n1,5;2;3\r\n4;5;6\r\n;;\r\n",
        "1,5\t2\t3\n4\t5\t6\n",
        '"1,5","2","3"\n"4","5","6"\n',
        "id,Z (mm),note,X (mm),Y (mm)\n7,3,,1.5,2\n9,6,0,4,5\n",
        '"1.5" "2" "3"\n"4" "5" "6"\n',
        "P1 1.5 2 3\nP2 4 5 6\n",
        "Nail 1.5 2 3\nInlet 4 5 6\nP3 NA NA NA\n",
        "wall 1, 1.5, 2, 3 # checked\nwall #2, 4, 5, 6\n",
        "Point name\tX\tY\tZ\nwall 1\t1.5\t2\t3\nwall 2\t4\t5\t6\n",
        "id\tcode\tx\ty\tz\n1\t\t1.5\t2\t3\n2\t7\t4\t5\t6\n",
        "1.5\t\t2\t3\n4\t5\t\t6\n",
        "2024-01-05 10:00:01;#ff0000;1,5;2;3\n2024-01-05 10:00:02;#00ff00;4;5;6\n",
        "id,x,y,z,note\n7,1.5,2,3,\n9,4,5,6,iron pin\n",
        "x,y,z\na,1.5,2,3\nb,4,5,6\n",
        "1.5,2,3 255 0 0\n4,5,6 0 255 0\n",
        "{1.5, 2, 3}\n{4, 5, 6}\n",
        "点号\tX\tY\tZ\r\nA\t1.5\t2\t3\r\nB\t4\t5\t6\r\n".encode("utf-16"),
    ],
)
def test_clouds_as_people_write_them(read, text):
    assert read("xyz", text).vertices.tolist() == [[1.5, 2, 3], [4, 5, 6]]


def test_joined_clouds_with_different_separators(read):
    assert len(read("xyz", "1\t2\t3\n4\t5\t6\n7\t8\t9\n0 0 0\n").vertices) == 4


def test_thousands_in_a_quoted_cell(read):
    assert read("xyz", '"2,045.5",1,2\n"1,000",3,4.5\n').extents.tolist() == [1045.5, 2, 2.5]


def test_a_spreadsheets_thousands_and_minus_signs(read):
    text = "2.045,5;\N{MINUS SIGN}1;2\n1.000,0;3;4,5\n"
    assert read("xyz", text).extents.tolist() == [1045.5, 4, 2.5]


@pytest.mark.parametrize("numbers", [range(5), (0, 1, 3, 4)])
def test_point_numbers_are_not_coordinates(read, numbers):
    text = "".join(f"{n} {n / 2} 0 {n * n}\n" for n in numbers)
    assert read("xyz", text).extents.tolist() == [2, 0, 16]


def test_clouds_keep_normals_but_not_colours(read):
    header = "ply\nformat ascii 1.0\nelement vertex 2\n"
    header += "".join(f"property float {name}\n" for name in ("x", "y", "z", "nx", "ny", "nz"))
    rows, up = "0 0 0 0 0 1\n1 1 1 0 0 1\n", [[0, 0, 1]] * 2
    assert read("ply", f"{header}end_header\n{rows}").normals.tolist() == up
    assert read("off", f"NOFF\n2 0 0\n{rows}").normals.tolist() == up
    assert read("obj", "v 0 0 0\nvn 0 0 2\nv 1 1 1\nvn 0 0 1\n").normals.tolist() == up
    assert read("xyz", "0 0 0 90 90 90 0 0 1\n1 1 1 80 80 80 0 0 1\n").normals.tolist() == up
    assert read("xyz", "0 0 0 90 90 90\n1 1 1 80 80 80\n").normals is None
    assert read("ply", f"{header}end_header\n0 0 0 0 0 0\n1 1 1 0 0 0\n").normals is None


def test_obj_points_may_have_texture_coordinates(read):
    assert len(read("obj", POINTS + "vt 0 0\np 1 2 3\n").vertices) == 3


@pytest.mark.parametrize("suffix", ["xyz", "obj", "stl"])
def test_the_content_outranks_the_suffix(read, suffix):
    texts = ["# made by\no part\n" + OBJ, OFF, STL.upper(), PLY, writers.dae(*TRIANGLE)]
    for content in [*texts, writers.stl_binary(*TRIANGLE)]:
        assert read(suffix, content).area == 3
    assert read(suffix, as_text(tree(*TRIANGLE))).area == 300


def test_a_polygon_that_bridges_to_its_hole(read):
    square = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
    vertices = [*(4 * square), *(2 * square + (1, 1, 0))]
    assert read("obj", writers.obj(vertices, [(0, 1, 2, 3, 0, 4, 7, 6, 5, 4)])).area == 12


def test_a_blank_stl_header_hides_no_signature(read):
    facet = writers.stl_binary(*TRIANGLE)[84:]
    count = 0x088B1F  # its bytes are those with which gzip starts
    assert len(read("stl", writers.stl_binary([], [], count=count) + facet * count).faces) == count


def test_libraries_are_imported_only_when_needed():
    program = f"""
import sys
from shapesearch_gui.geometry.readers import load, sources
sources.content_hash(__import__("pathlib").Path({str(ORDINARY / "gltf_escaped_uri.gltf")!r}))
assert "numba" not in sys.modules
load({str(ORDINARY / "off_plain.off")!r})
assert not {{"trimesh", "OCP", "chardet", "DracoPy"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("width", [1, 2, 5, 99])
@pytest.mark.parametrize(
    ("suffix", "head"),
    [
        ("off", "OFF\n5 2 0\n"),
        (
            "ply",
            "ply\nformat ascii 1.0\nelement vertex 5\nproperty float x\nproperty float y\n"
            "property float z\nelement face 2\nproperty list uchar int vertex_indices\n"
            "end_header\n",
        ),
    ],
)
def test_records_may_wrap_or_share_lines(read, suffix, head, width):
    numbers = [0, 0, 0, 2, 0, 0, 2, 3, 0, 0, 3, 0, 0, 0, 4, 4, 0, 1, 2, 3, 3, 0, 1, 4]

    def text(count):
        lines = (numbers[:count][i : i + width] for i in range(0, count, width))
        return head + "".join(" ".join(map(str, line)) + "\n" for line in lines)

    assert read(suffix, text(24)).area == 10
    with pytest.raises(ReadError):
        read(suffix, text(23))
