"""The last step of every reader: arrays become a `Shape` that keeps its guarantees."""

import math
from typing import Literal

import numpy as np
from numba import njit

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.colours import Colours
from shapesearch_gui.geometry.readers import limits, polygons, refusals
from shapesearch_gui.geometry.readers.polygons import normal
from shapesearch_gui.geometry.shape import Shape

Unit = Literal["mm"] | None
_HUGE = 1e30  # exporters write the largest float32 where they mean "no value"


def mesh(
    vertices: np.ndarray, faces: np.ndarray, unit: Unit = None, colours: Colours | None = None
) -> Shape:
    """Leave out triangles that have no area or no finite corner, and then unused vertices.

    The arrays may be overwritten.
    """
    if not len(faces):
        raise refusals.no_geometry()
    limits.check_counts(len(faces), len(vertices))
    faces = polygons.indices(faces, len(vertices))
    vertices = doubles(vertices)
    kept = np.zeros(len(faces), bool)
    vertex_count, face_count = _compact(vertices, faces, kept)
    if not face_count:
        raise ReadError("The model has no surface: none of its triangles has an area.")
    return Shape(vertices[:vertex_count], faces[:face_count], unit, colours=_left(colours, kept))


def cloud(
    points: np.ndarray,
    normals: np.ndarray | None = None,
    unit: Unit = None,
    colours: Colours | None = None,
) -> Shape:
    """Leave out points that are not finite, which is how scanners mark a missed sample."""
    limits.check_counts(vertices=len(points))
    points = doubles(points)
    if len(points) and not -_HUGE < points.min() <= points.max() < _HUGE:
        kept = finite(points)
        points, normals = points[kept], None if normals is None else normals[kept]
        colours = _left(colours, kept)
    if not len(points):
        raise refusals.no_geometry()
    if (
        math.dist(points[0], points[-1]) < 1 / _HUGE
        and np.abs(points - points[0]).max() < 1 / _HUGE
    ):
        raise ReadError("The model has no extent: all its points are in one place.")
    normals = None if normals is None else _directions(normals)
    return Shape(points, unit=unit, normals=normals, colours=colours)


def finite(points: np.ndarray) -> np.ndarray:
    """(n,) bool: the points that a cloud keeps."""
    return (np.abs(points) < _HUGE).all(axis=1)


def doubles(array: np.ndarray) -> np.ndarray:
    """The one layout that the compiled functions take, so that each is compiled once."""
    if array.dtype == np.float64 and array.flags.carray:
        return array
    with np.errstate(invalid="ignore"):  # a signalling NaN
        return array.astype(np.float64, order="C")


def _left(colours: Colours | None, kept: np.ndarray) -> Colours | None:
    """The colours of what is kept, or None if that has none."""
    if colours and not kept.all():
        colours = colours.take(kept)
    return colours if colours and colours.corners[:, 0, 3].any() else None


def _directions(normals: np.ndarray) -> np.ndarray | None:
    """Unit normals, or None when some are missing: many writers fill the columns with zeros."""
    normals = doubles(normals)
    lengths = np.sqrt(np.einsum("ij,ij->i", normals, normals))
    if not 1 / _HUGE < lengths.min() <= lengths.max() < _HUGE:
        return None
    return normals / lengths[:, None]


@njit(cache=True, nogil=True, forceinline=True)
def _has_area(x: float, y: float, z: float) -> bool:
    return x * x + y * y + z * z > 0


@njit(cache=True, nogil=True)
def _compact(vertices: np.ndarray, faces: np.ndarray, kept: np.ndarray) -> tuple[int, int]:
    """Move what stays to the front of both arrays, and count it."""
    used = np.zeros(len(vertices), np.bool_)
    flat = vertices.reshape(-1)
    finite = 0
    for i in range(len(flat)):
        finite += abs(flat[i]) < _HUGE
    if finite < len(flat):
        for i in range(len(vertices)):
            x, y, z = vertices[i, 0], vertices[i, 1], vertices[i, 2]
            if not (abs(x) < _HUGE and abs(y) < _HUGE and abs(z) < _HUGE):
                vertices[i, 0] = vertices[i, 1] = np.nan  # whose triangles fail the tests below
    face_count = 0
    for i in range(len(faces)):
        # Unsigned indices spare the test for a negative one.
        a, b, c = np.uint32(faces[i, 0]), np.uint32(faces[i, 1]), np.uint32(faces[i, 2])
        # Most triangles show their area from above, which takes a third of the work.
        if _has_area(0.0, 0.0, normal(vertices, a, b, c)[2]) or _has_area(
            *normal(vertices, a, b, c)
        ):
            if face_count < i:
                faces[face_count, 0], faces[face_count, 1], faces[face_count, 2] = a, b, c
            used[a] = used[b] = used[c] = kept[i] = True
            face_count += 1
    if used.all():
        return len(vertices), face_count
    renamed = np.empty(len(vertices), np.int32)
    vertex_count = 0
    for i in range(len(vertices)):
        if used[i]:
            renamed[i] = vertex_count
            for k in range(3):
                vertices[vertex_count, k] = vertices[i, k]
            vertex_count += 1
    for i in range(face_count):
        for k in range(3):
            faces[i, k] = renamed[faces[i, k]]
    return vertex_count, face_count
