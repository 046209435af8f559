"""Models past the limits are refused by name, in a process with little memory and time."""

import gzip
import json
import lzma
import subprocess
import sys

import numpy as np
import pytest

from shapesearch_gui.geometry.readers import limits, load
from tests.geometry.readers import library_writers as more
from tests.geometry.readers import writers
from tests.geometry.readers.writers import CORNERS, TRIANGLE, gltf, zipped

QUICK_7Z = [{"id": lzma.FILTER_LZMA2, "preset": 0}]
CAPPED = """
import json, os, resource, sys
from pathlib import Path
from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import load, sources

for warm in Path(sys.argv[1]).glob("fine/*"):
    load(warm / "a.obj" if sources.is_archive(warm.name) else warm)
in_use = int(Path("/proc/self/statm").read_text().split()[0]) * os.sysconf("SC_PAGE_SIZE")
resource.setrlimit(resource.RLIMIT_AS, (in_use + 400_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(sum(os.times()[:2])) + 10,) * 2)
causes = {}
for name in sys.argv[2:]:
    try:
        (sources.members if name == "many.zip" else load)(Path(sys.argv[1], name))
    except ReadError as error:
        causes[name] = str(error)
print(json.dumps(causes))
"""


def doubling(levels):
    """Nodes that place their mesh 2**levels times."""
    return [{"children": [n + 1, n + 1]} for n in range(levels)] + [{"mesh": 0}]


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
def test_refuses_under_a_cap_on_memory_and_time(tmp_path):
    padding = b" " * (limits.EXPANSION_FREE_BYTES + 1)
    bomb = zipped({"3D/3dmodel.model": padding})
    quarter = zipped({"a.obj": padding[: len(padding) // 4]})
    chain = [{"children": [n + 1]} for n in range(5000)] + [{"mesh": 0}]
    sparse = json.loads(gltf(*TRIANGLE))
    sparse["accessors"][0] = {"count": 10**8, "type": "VEC3", "componentType": 5126, "sparse": {}}
    nested = writers.obj(*TRIANGLE)
    for name in ("a.obj", "4.zip", "3.zip", "2.zip"):
        nested = zipped({name: nested})
    files = {
        "fine/a.gltf": gltf(*TRIANGLE),
        "fine/a.3mf": writers.threemf(*TRIANGLE),
        "huge.stl": "",
        "faces.off": "OFF\n3 60000000 0\n",
        "vertices.ply": writers.ply_text(*TRIANGLE).replace("vertex 3", "vertex 200000000"),
        "copies.gltf": gltf(CORNERS, [(0, 1, 2)] * 1000, nodes=doubling(16)),
        "parts.gltf": gltf(*TRIANGLE, nodes=doubling(60)),
        "deep.gltf": gltf(*TRIANGLE, nodes=chain),
        "sparse.gltf": json.dumps(sparse),
        "bomb.3mf": bomb,
        "bomb.zip": zipped({"a.obj": padding}),
        "many.zip": zipped({f"{n}.zip": quarter for n in range(9)}),
        "1.zip": nested,
    }
    for name, content in files.items():
        writers.write(tmp_path / name, content)
    with (tmp_path / "huge.stl").open("wb") as stream:
        stream.truncate(limits.FILE_BYTES + 1)
    expected = {
        "huge.stl": "2.5 GB",
        "faces.off": "50,000,000 triangles",
        "vertices.ply": "150,000,000 vertices",
        "copies.gltf": "50,000,000 triangles",
        "parts.gltf": "1,000,000 parts",
        "deep.gltf": "500",
        **dict.fromkeys(["sparse.gltf", "bomb.3mf", "bomb.zip/a.obj", "many.zip"], "200 times"),
        "1.zip/2.zip/3.zip/4.zip/a.obj": "3",
    }
    check_refusals(tmp_path, expected)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
def test_the_formats_that_libraries_read_refuse_under_a_cap_too(tmp_path):
    for name, write in more.WRITERS.items():
        writers.write(tmp_path / "fine" / name, write())
    for name, pack in {"a.7z": more.sevenzip, "a.rar": more.rar}.items():
        writers.write(tmp_path / "fine" / name, pack({"a.obj": writers.obj(*TRIANGLE)}))
    padding, many = b" " * (limits.EXPANSION_FREE_BYTES + 1), (200_000_000).to_bytes(4, "little")
    twice = "".join(f"DEF n{n + 1} Group {{ children [ USE n{n} USE n{n} ] }}\n" for n in range(40))
    uses = '<constellation id="{}">' + '<instance objectid="{n}"/>' * 2 + "</constellation>"
    shape = more.solid()
    for _ in range(21):
        shape = more.compound(shape, more.moved(shape, 1))
    nested = more.usd_mesh()
    for name, inner in [("b", "/a/b/box"), ("a", "/a/b")]:
        rows = f"int[] protoIndices = {[0] * 1001}\npoint3f[] positions = {[(0, 0, 0)] * 1001}"
        nested = f'def PointInstancer "{name}" {{\n{rows}\nrel prototypes = <{inner}>\n{nested}}}\n'
    cases = {
        "bomb.FCStd": (more.freecad(files={"box.brp": padding}), "200 times"),
        "bomb.usdz": (zipped({"a.usda": padding}), "200 times"),
        "bomb.amf": (zipped({"a.amf": padding}), "200 times"),
        **dict.fromkeys(["bomb.stpz", "bomb.wrz"], (gzip.compress(padding, 1), "200 times")),
        "bomb.7z/a.obj": (more.sevenzip({"a.obj": padding}, filters=QUICK_7Z), "200 times"),
        "bomb.rar/a.obj": (more.rar({"a.obj": "v"}, size=10**9), "200 times"),
        "copies.wrl": (more.vrml("DEF n0 Shape { geometry Box {} }\n" + twice), "1,000,000 parts"),
        "grid.wrl": (
            more.vrml("Shape { geometry ElevationGrid { xDimension 9000 zDimension 9000 } }"),
            "50,000,000 triangles",
        ),
        "copies.amf": (
            more.amf(more="".join(uses.format(n + 1, n=n) for n in range(1, 40))),
            "1,000,000 parts",
        ),
        "copies.brep": (more.brep(shape), "1,000,000 parts"),
        "copies.usda": (more.usda(nested), "1,000,000 parts"),
        "copies.3ds": (more.threeds([(0, 1, 2)] * 65000, copies=800), "50,000,000 triangles"),
        "copies.3dm": (more.rhino(rhino_doubling), "1,000,000 parts"),
        "many.e57": (more.e57_that_claims(200_000_000), "150,000,000 vertices"),
        "many.las": (more.las()[:107] + many + more.las()[111:], "150,000,000 vertices"),
        "many.laz": (more.las(True)[:107] + many + more.las(True)[111:], "150,000,000 vertices"),
    }
    for name, (content, _) in cases.items():
        writers.write(tmp_path / name.partition("/")[0], content)
    expected = {name: limit for name, (_, limit) in cases.items()}
    with (tmp_path / "huge.igs").open("wb") as stream:
        stream.truncate(limits.FILE_BYTES + 1)
    check_refusals(tmp_path, expected | {"huge.igs": "2.5 GB"})


def rhino_doubling(document):
    """Blocks that each place the one before twice."""
    import rhino3dm

    content, same = [more.rhino_mesh()], rhino3dm.Transform.Identity
    for level in range(25):
        attributes = [rhino3dm.ObjectAttributes() for _ in content]
        origin = rhino3dm.Point3d(0, 0, 0)
        index = document.InstanceDefinitions.Add(
            f"b{level}", "", "", "", origin, content, attributes
        )
        block = document.InstanceDefinitions.FindIndex(index).Id
        content = [rhino3dm.InstanceReferenceGeometry(block, same) for _ in range(2)]
    document.Objects.AddInstanceObject(content[0])


def check_refusals(folder, expected):
    """`expected` has the limit that each file's refusal must name."""
    command = [sys.executable, "-c", CAPPED, folder, *expected]
    causes = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    for name, limit in expected.items():
        assert f"the limit of {limit}" in causes[name], name


def test_just_inside_the_limits(read, tmp_path):
    chain = [{"children": [n + 1]} for n in range(limits.SCENE_DEPTH - 2)] + [{"mesh": 0}]
    assert read("gltf", gltf(*TRIANGLE, nodes=chain)).area == 3e6
    assert len(read("gltf", gltf(*TRIANGLE, nodes=doubling(17))).faces) == 2**17
    inner = zipped({"3.zip": zipped({"a.obj": writers.obj(*TRIANGLE)})})
    (tmp_path / "1.zip").write_bytes(zipped({"2.zip": inner}))
    assert load(tmp_path / "1.zip/2.zip/3.zip/a.obj").area == 3


def test_primitives_that_share_vertices_do_not_multiply_them(read, monkeypatch):
    monkeypatch.setattr(limits, "VERTICES", 2000)
    vertices = np.concatenate([CORNERS, np.ones((997, 3))])
    primitives = [{"attributes": {"POSITION": 0}, "indices": 1}] * 100
    shape = read("gltf", gltf(vertices, [(0, 1, 2)], meshes=[{"primitives": primitives}]))
    assert len(shape.faces) == 100
