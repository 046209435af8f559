"""Models past the limits are refused by name, in a process with little memory and time."""

import json
import subprocess
import sys

import numpy as np
import pytest

from shapesearch_gui.geometry.readers import limits, load
from tests.geometry.readers import writers
from tests.geometry.readers.writers import CORNERS, TRIANGLE, gltf, zipped

CAPPED = """
import json, os, resource, sys
from pathlib import Path
from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import load, sources

for warm in Path(sys.argv[1]).glob("fine.*"):
    load(warm)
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
        "fine.gltf": gltf(*TRIANGLE),
        "fine.3mf": writers.threemf(*TRIANGLE),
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
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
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
    command = [sys.executable, "-c", CAPPED, tmp_path, *expected]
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
