"""STEP, tessellated by Open CASCADE (through cascadio) and taken over by trimesh."""

import io
import re
from pathlib import Path

import cascadio
import numpy as np
import trimesh

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import refusals, scene
from shapesearch_gui.geometry.readers.encoding import narrow
from shapesearch_gui.geometry.shape import Shape

_END = b"END-ISO-10303-21"
_PART_FILE = re.compile(rb"DOCUMENT(?:_FILE)?\s*\([^;]{0,999}?\.(?i:ste?pz?)'")
_METRES_TO_MILLIMETRES = np.diag([1000.0, 1000.0, 1000.0, 1.0])


def read(data: bytes, path: Path) -> Shape:
    # A relative tolerance gives a watch screw and a ship the same detail.
    glb = cascadio.load(_checked(narrow(data)), tol_linear=0.01, tol_relative=True)
    placed = []
    if glb:
        with refusals.malformed("its STEP data cannot be built"):
            model = trimesh.load_scene(io.BytesIO(glb), "glb", process=False, skip_materials=True)
        for node in model.graph.nodes_geometry:
            matrix, name = model.graph[node]
            if isinstance(mesh := model.geometry[name], trimesh.Trimesh):
                part = scene.part(np.asarray(mesh.vertices), np.asarray(mesh.faces))
                placed.append((part, (_METRES_TO_MILLIMETRES @ matrix)[None]))
    if not placed:
        raise ReadError("The STEP file holds no surface that can be built.")
    return scene.join(placed)


def _checked(text: bytes) -> bytes:
    """Open CASCADE would build what it can of an incomplete model, and say nothing."""
    if b"ISO-10303-21" not in text[:65536]:
        raise refusals.not_a("STEP")
    end = text.rfind(_END)
    if end < 0 and not (text.rstrip().endswith(b"ENDSEC;") and text.count(b"ENDSEC;") > 1):
        raise refusals.cut_short()
    if b"NEXT_ASSEMBLY_USAGE_OCCURRENCE" in text and _PART_FILE.search(text):
        raise refusals.in_other_files()
    return (text if end < 0 else text[:end]) + _END + b";\n"
