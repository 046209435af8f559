"""BREP, Open CASCADE's own format. It has no names, and by convention is in millimetres."""

import io
import re
from pathlib import Path

import numpy as np
from OCP.BinTools import BinTools
from OCP.BRep import BRep_Builder
from OCP.BRepTools import BRepTools
from OCP.TopLoc import TopLoc_Location
from OCP.TopoDS import TopoDS_Shape

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import limits, refusals, scene
from shapesearch_gui.geometry.readers.cad import bodies, meshing
from shapesearch_gui.geometry.readers.encoding import narrow
from shapesearch_gui.geometry.readers.scene import Node, SceneGraph

_SHAPES = re.compile(rb"\nTShapes (\d+)")
_SHAPE_END = re.compile(rb"\*[ \t]*\n")
_ROOT = re.compile(rb"\*\s+[-+ie]\d+ \d+\s*(?:\d+\s*)?\Z")
_FIRST_MESH = re.compile(rb"\nTriangulations \d+\s+(\d+) (\d+)")


def read(data: bytes, path: Path, detailed: bool) -> SceneGraph:
    with meshing.kernel_errors("BREP"):
        shape = parse(data)
        if shape is None:
            raise refusals.no_geometry()
        if not meshing.has_faces(shape):
            built = scene.build(0, lambda _: Node([meshing.sketch(shape)]), 1)
        else:
            built = scene.build(0, _Compounds(shape).expand, 1)
        return meshing.require_geometry(built, "BREP")


def parse(data: bytes) -> TopoDS_Shape | None:
    """The shape in a text or binary BREP file, or None if it is empty."""
    shape = TopoDS_Shape()
    if b"Open CASCADE Topology V" in data[:64]:
        stream = io.BytesIO(data)
        try:
            with meshing.kernel_errors("BREP"):
                BinTools.Read_s(shape, stream)
        except ReadError as error:
            raise (refusals.cut_short() if stream.tell() >= len(data) else error) from None
    elif text := _checked(b"\n".join(map(bytes.rstrip, narrow(data).splitlines()))):
        BRepTools.Read_s(shape, io.BytesIO(text), BRep_Builder())
        if shape.IsNull():
            raise refusals.damaged("its BREP data cannot be built")
    return None if shape.IsNull() else shape


def _checked(text: bytes) -> bytes:
    """The text, or none if it has no shapes. The kernel may hang on an incomplete one."""
    if not text.strip():
        return b""
    if b"CASCADE Topology V" not in text[:256]:
        raise refusals.not_a("BREP")
    if stored := _FIRST_MESH.search(text):
        limits.check_counts(int(stored[2]), int(stored[1]))
    declared = _SHAPES.search(text)
    if declared and not int(declared[1]):
        return b""
    if not declared or not _ROOT.search(text, len(text) - 256):
        raise refusals.cut_short()
    if len(_SHAPE_END.findall(text, declared.end())) < int(declared[1]):
        raise refusals.cut_short()
    return text + b"\n"


class _Compounds:
    """Compounds are assemblies, and a solid that they share is one part with several copies."""

    def __init__(self, top: TopoDS_Shape) -> None:
        self._top, self._shapes = top, meshing.ShapeMap()

    def expand(self, key: int) -> Node[int]:
        if not key:
            return Node(children=[self._placed(self._top)])
        shape = self._shapes.FindKey(key)
        if bodies.is_one_body(shape):
            return Node([meshing.surface(shape)])
        inner = bodies.children(shape)
        placed = {(k, matrix.tobytes()): (k, matrix) for k, matrix in map(self._placed, inner)}
        return Node(children=list(placed.values()))

    def _placed(self, shape: TopoDS_Shape) -> tuple[int, np.ndarray]:
        key = self._shapes.Add(shape.Located(TopLoc_Location()))
        return key, meshing.matrix_of(shape.Location())
