"""STEP, tessellated by Open CASCADE (through cascadio) and taken over by trimesh."""

import io
import re
from pathlib import Path

import cascadio
import numpy as np
import trimesh

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import cleaning, refusals, scene
from shapesearch_gui.geometry.readers.encoding import narrow
from shapesearch_gui.geometry.shape import Shape

_END = b"END-ISO-10303-21"
_PART_FILE = re.compile(rb"DOCUMENT(?:_FILE)?\s*\([^;]{0,999}?\.(?i:ste?pz?)'")
_SKETCH_POINTS = 4096
_METRES_TO_MILLIMETRES = np.diag([1000.0, 1000.0, 1000.0, 1.0])


def read(data: bytes, path: Path) -> Shape:
    text = _checked(narrow(data))
    # A relative tolerance gives a watch screw and a ship the same detail.
    glb = cascadio.load(text, tol_linear=0.01, tol_relative=True)
    with refusals.malformed("its STEP data cannot be built"):
        model = trimesh.Scene()
        if glb:
            model = trimesh.load_scene(io.BytesIO(glb), "glb", process=False, skip_materials=True)
    placed, curves = [], []
    for node in model.graph.nodes_geometry:
        matrix, name = model.graph[node]
        matrix, geometry = _METRES_TO_MILLIMETRES @ matrix, model.geometry[name]
        if isinstance(geometry, trimesh.Trimesh):
            part = scene.part(np.asarray(geometry.vertices), np.asarray(geometry.faces))
            placed.append((part, matrix[None]))
        elif isinstance(geometry, trimesh.path.Path3D):
            points = trimesh.transform_points(geometry.vertices, matrix)
            curves += [points[line.points] for line in geometry.entities]
    if placed:
        return scene.join(placed)
    # Curves beside faces that could not be built are annotations, not the shape.
    if not curves or b"_FACE" in text:
        raise ReadError("The STEP file holds no surface that can be built.")
    return cleaning.cloud(_along(curves), unit="mm")


def _along(curves: list[np.ndarray]) -> np.ndarray:
    """Points at even steps along the polylines of a sketch."""
    ways = [np.linalg.norm(np.diff(c, axis=0, prepend=c[:1]), axis=1).cumsum() for c in curves]
    total = sum(way[-1] for way in ways) or 1
    points = []
    for curve, way in zip(curves, ways, strict=True):
        stops = np.linspace(0, way[-1], 2 + int(_SKETCH_POINTS * way[-1] / total))
        points.append(np.column_stack([np.interp(stops, way, column) for column in curve.T]))
    return np.concatenate(points)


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
