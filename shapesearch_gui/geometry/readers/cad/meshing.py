"""Mesh one Open CASCADE shape, and turn the kernel's failures into refusals."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain

import numpy as np
from OCP.BRep import BRep_Tool
from OCP.BRepAdaptor import BRepAdaptor_Curve, BRepAdaptor_Surface
from OCP.BRepGProp import BRepGProp
from OCP.BRepMesh import BRepMesh_IncrementalMesh
from OCP.BRepTools import BRepTools, BRepTools_WireExplorer
from OCP.collections import IndexedMap_TopoDS_Shape_TopTools_ShapeMapHasher as ShapeMap
from OCP.GCPnts import GCPnts_AbscissaPoint, GCPnts_UniformAbscissa
from OCP.GeomAbs import GeomAbs_Line, GeomAbs_Plane
from OCP.gp import gp_Pnt
from OCP.GProp import GProp_GProps
from OCP.Poly import Poly_Triangle
from OCP.TopAbs import TopAbs_EDGE, TopAbs_FACE, TopAbs_REVERSED, TopAbs_ShapeEnum, TopAbs_WIRE
from OCP.TopExp import TopExp, TopExp_Explorer
from OCP.TopLoc import TopLoc_Location
from OCP.TopoDS import TopoDS, TopoDS_Face, TopoDS_Shape, TopoDS_Wire

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import colouring, limits, polygons, refusals, scene
from shapesearch_gui.geometry.readers.colouring import Material, Rgba
from shapesearch_gui.geometry.readers.scene import IDENTITY, Mesh, SceneGraph

# Both are relative, which gives a watch screw and a ship the same detail.
_DEFLECTION = 0.01  # of an edge's size
_ANGLE = 0.4  # radians; a full circle gets 32 segments
_OUTLINE_STEPS = 64  # along each curved edge of a face that needs a second try
_MOST_LOST = 0.05  # of a body's area, in faces that cannot be meshed at all
_SKETCH_POINTS = 4096
_ENDLESS = 1e50  # the kernel's "infinite" is 2e100
_Placed = tuple[Mesh, np.ndarray]  # with its (1, 4, 4) matrix


def require_geometry(built: SceneGraph, format_name: str) -> SceneGraph:
    if not any(len(mesh.vertices) for node in built.nodes.values() for mesh in node.meshes):
        raise ReadError(f"The {format_name} file holds no visible surface that can be built.")
    return built


@contextmanager
def kernel_errors(format_name: str) -> Iterator[None]:
    """Refuse a file on which Open CASCADE raises. Its exceptions have no common base class."""
    try:
        yield
    except Exception as error:
        if type(error).__name__ == "Standard_OutOfMemory":
            raise MemoryError from error
        if type(error).__module__.startswith("OCP") or isinstance(error, RuntimeError):
            raise refusals.damaged(f"its {format_name} data cannot be built") from error
        raise


def shape_map(shape: TopoDS_Shape, kind: TopAbs_ShapeEnum) -> ShapeMap:
    """The faces, solids or edges of a shape, numbered from 1. One listed twice comes once."""
    TopExp.MapShapes_s(shape, kind, found := ShapeMap())
    return found


def explore(shape: TopoDS_Shape, kind: TopAbs_ShapeEnum) -> list[TopoDS_Shape]:
    found = shape_map(shape, kind)
    return [found.FindKey(n + 1) for n in range(found.Extent())]


def has_faces(shape: TopoDS_Shape) -> bool:
    return TopExp_Explorer(shape, TopAbs_FACE).More()


def matrix_of(location: TopLoc_Location) -> np.ndarray:
    if location.IsIdentity():
        return IDENTITY
    value = location.Transformation().Value
    return np.array([*([value(i, j) for j in (1, 2, 3, 4)] for i in (1, 2, 3)), (0, 0, 0, 1)])


def surface(
    shape: TopoDS_Shape,
    colour_of: Callable[[TopoDS_Shape], Rgba | None] | None = None,
    is_hidden: Callable[[TopoDS_Shape], bool] | None = None,
) -> Mesh:
    """The triangles of a shape's faces. The two functions are asked about each face."""
    BRepMesh_IncrementalMesh(shape, _DEFLECTION, True, _ANGLE, False)
    pieces, materials, lost, total = [], [], 0.0, 0
    for face in map(TopoDS.Face, explore(shape, TopAbs_FACE)):
        if is_hidden and is_hidden(face):
            continue
        if piece := _stored(face) or _second_try(face):
            limits.check_counts(vertices=(total := total + len(piece[0].vertices)))
            pieces.append(piece)
            materials.append(Material(colour_of(face) if colour_of else None))
        elif (area := _exact_area(face)) < _ENDLESS:
            lost += area
    if lost and lost > _MOST_LOST * _exact_area(shape):
        raise ReadError("Some of the model's faces cannot be meshed. Export it as a mesh.")
    vertices, faces = scene.concatenate(pieces)
    if not colour_of:
        return Mesh(vertices, faces)
    sizes = [len(piece.faces) for piece, _ in pieces if piece.faces is not None]
    numbers = np.repeat(np.arange(len(sizes)), np.array(sizes, int))
    return Mesh(vertices, faces, colouring.paint(len(faces), materials, numbers))


def _stored(face: TopoDS_Face) -> _Placed | None:
    """The triangles that the kernel has given a face."""
    if (stored := BRep_Tool.Triangulation_s(face, location := TopLoc_Location())) is None:
        return None
    limits.check_counts(stored.NbTriangles(), stored.NbNodes())
    points = map(gp_Pnt.Coord, map(stored.Node, range(1, stored.NbNodes() + 1)))
    corners = map(Poly_Triangle.Get, map(stored.Triangle, range(1, stored.NbTriangles() + 1)))
    vertices = np.fromiter(chain.from_iterable(points), float).reshape(-1, 3)
    faces = np.fromiter(chain.from_iterable(corners), np.int32).reshape(-1, 3) - 1
    if face.Orientation() == TopAbs_REVERSED:
        faces = faces[:, ::-1]
    return scene.mesh(vertices, faces), matrix_of(location)[None]


def _second_try(face: TopoDS_Face) -> _Placed | None:
    """Mesh a face that the kernel gave up, as it does when the chords of its outline cross.

    Ear clipping does not mind that, but serves only flat faces. A curved one gets shorter chords.
    """
    if BRepAdaptor_Surface(face, False).GetType() != GeomAbs_Plane:
        BRepTools.Clean_s(face)
        BRepMesh_IncrementalMesh(face, _DEFLECTION / 16, True, _ANGLE / 4, False)
        return _stored(face)
    rings = [_outline(TopoDS.Wire(wire), face) for wire in explore(face, TopAbs_WIRE)]
    rings = sorted((r for r in rings if len(r) > 2), key=lambda r: -np.ptp(r, axis=0).sum())
    if not rings:
        return None
    vertices = np.concatenate(rings)
    faces = polygons.with_holes(vertices, [len(ring) for ring in rings])
    return scene.mesh(vertices, faces), IDENTITY[None]


def _outline(wire: TopoDS_Wire, face: TopoDS_Face) -> np.ndarray:
    """(n, 3) points along a wire, in its order."""
    points, edges = [], BRepTools_WireExplorer(wire, face)
    while edges.More():
        curve = BRepAdaptor_Curve(edges.Current())
        ends = [curve.FirstParameter(), curve.LastParameter()]
        ends = ends[::-1] if edges.Current().Orientation() == TopAbs_REVERSED else ends
        steps = 1 if curve.GetType() == GeomAbs_Line else _OUTLINE_STEPS
        points += [
            curve.Value(at).Coord() for at in np.linspace(ends[0], ends[1], steps, endpoint=False)
        ]
        edges.Next()
    return np.array(points).reshape(-1, 3)


def _exact_area(shape: TopoDS_Shape) -> float:
    BRepGProp.SurfaceProperties_s(shape, properties := GProp_GProps())
    return abs(properties.Mass())


def sketch(shape: TopoDS_Shape) -> Mesh:
    """Points at even steps along the edges of a shape that has no faces."""
    edges = map(TopoDS.Edge, explore(shape, TopAbs_EDGE))
    curves = [BRepAdaptor_Curve(edge) for edge in edges if BRep_Tool.IsGeometric_s(edge)]
    curves = [c for c in curves if c.LastParameter() - c.FirstParameter() < _ENDLESS]
    lengths = [GCPnts_AbscissaPoint.Length_s(curve) for curve in curves]
    points, total = [], sum(lengths)
    for curve, length in zip(curves, lengths, strict=True):
        if length > 0:
            steps = GCPnts_UniformAbscissa(curve, 2 + int(_SKETCH_POINTS * length / total))
            count = steps.NbPoints() if steps.IsDone() else 0
            points += [curve.Value(steps.Parameter(n + 1)).Coord() for n in range(count)]
    return Mesh(np.array(points).reshape(-1, 3), None)
