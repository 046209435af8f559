"""Wavefront OBJ: polygons or points. Lines beside them are no part of the shape."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import colouring, polygons, refusals, scene, tokens
from shapesearch_gui.geometry.readers.encoding import narrow
from shapesearch_gui.geometry.readers.obj import details as obj_details
from shapesearch_gui.geometry.readers.scene import Mesh, SceneGraph

_KEYWORDS = ("v", "f", "fo", "p", "surf", "l", "curv")
_VERTEX, _FACE, _OUTLINE, _POINT, _SURFACE, _LINE, _CURVE = range(7)
# COFF for x86, x64 and ARM64, its "bigobj" form, ELF, Mach-O and LLVM bitcode
_COMPILED = (b"L\x01", b"d\x86", b"d\xaa", b"\0\0\xff\xff", b"\x7fELF", b"\xcf\xfa\xed", b"BC\xc0")


def read(data: bytes, path: Path, detailed: bool) -> SceneGraph:
    if data.startswith(_COMPILED):
        raise ReadError("This is a compiler's object file, not a Wavefront OBJ model.")
    rows = tokens.split(narrow(data), _KEYWORDS)
    vertex_rows = np.flatnonzero(rows.keywords == _VERTEX)
    face_rows = np.flatnonzero((rows.keywords == _FACE) | (rows.keywords == _OUTLINE))
    if not len(vertex_rows):
        raise refusals.not_a("OBJ") if b"\0" in rows.text[:1024] else refusals.no_geometry()
    vertices = rows.table(vertex_rows, 3)
    if (rows.keywords == _SURFACE).any():
        raise refusals.nurbs("OBJ")
    own = obj_details.vertex_colours(rows, vertex_rows) if detailed else None
    if not len(face_rows):
        return scene.single(replace(_cloud(rows, vertices), colours=colouring.of_points(own)))
    sizes = rows.sizes[face_rows]
    if _stops_in_a_face(rows, sizes):
        raise refusals.cut_short()
    corners = rows.runs(face_rows, sizes, np.array([0]))
    lowest = corners.min(initial=1)
    if lowest < 0:  # counted back from the vertices that precede the face
        before = np.searchsorted(vertex_rows, face_rows).repeat(sizes)
        corners += np.where(corners < 0, before, -1)
    elif lowest > 0 or corners.max() >= len(vertices):  # some scripts count from 0
        corners -= 1
    if not detailed:
        return scene.single(Mesh(vertices, polygons.triangulate(vertices, corners, sizes)))
    slots = polygons.corner_triangles(vertices, corners, sizes)
    faces = polygons.indices(corners, len(vertices))[slots]
    colours = obj_details.face_colours(
        rows, face_rows, slots, own if own is None else own[faces], path
    )
    names, numbers = obj_details.parts(rows.text, rows.offsets[face_rows])
    return scene.single(
        Mesh(vertices, faces, colours), names, polygons.per_triangle(numbers, sizes)
    )


def _stops_in_a_face(rows: tokens.Rows, sizes: np.ndarray) -> bool:
    """OBJ declares no counts, so only a broken last line shows that a file is cut short."""
    if rows.keywords[-1] != _FACE:
        return False
    last = rows.text[rows.offsets[-1] :].rstrip(b"\0")
    if re.search(rb"[\r\n#]", last):
        return False
    slashes = {corner.count(b"/") for corner in last.split()[1:]}
    return sizes[-1] < 3 or len(slashes) > 1


def _cloud(rows: tokens.Rows, points: np.ndarray) -> Mesh:
    if (rows.keywords >= _LINE).any():
        raise ReadError("The model has no surface: it holds only lines or curves.")
    # Texture coordinates and a count of faces in a comment both promise faces that never came.
    promise = rb"(?i)#\s*(faces|triangles)\s*:\s*[1-9]"
    textured = (rows.keywords != _POINT).all() and len(_lines(rows.text, "vt"))
    if textured or re.search(promise, rows.text[:1024]):
        raise refusals.cut_short()
    normals = _lines(rows.text, "vn")
    given = normals.reshape(-1, 3) if normals.size == points.size else None
    return Mesh(points, None, normals=given)


def _lines(text: bytes, keyword: str) -> np.ndarray:
    """The numbers on all lines of a keyword."""
    return tokens.split(text, (keyword,)).values if keyword.encode() in text else np.empty(0)
