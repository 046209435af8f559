"""Geomview's OFF, with the colours of its vertices or faces, and the normals of its points."""

import re
from pathlib import Path

import numpy as np

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.colours import Colours
from shapesearch_gui.geometry.readers import colouring, limits, polygons, refusals, scene, tokens
from shapesearch_gui.geometry.readers.encoding import narrow
from shapesearch_gui.geometry.readers.scene import Mesh, SceneGraph
from shapesearch_gui.geometry.readers.wrapping import as_records

# The keyword is optional, and ModelNet glues the counts to it.
_KEYWORD = re.compile(rb"(?i)(?:\s|#[^\r\n]*)*+(?:(?:ST)?C?(N?)C?(4?n?)OFF([ \t]+BINARY)?)?")


def read(data: bytes, path: Path, detailed: bool) -> SceneGraph:
    text = narrow(data)
    keyword = _KEYWORD.match(text)
    assert keyword is not None  # every part of the pattern is optional
    has_normals, other_dimension, binary = keyword.groups()
    if other_dimension or binary:
        raise ReadError("Binary and higher-dimensional OFF are not read. Save it as plain OFF.")
    rows = tokens.split(text, start=keyword.end())
    counts = rows.values[: min(2, rows.starts[1])] if len(rows) else ()
    if len(counts) < 2 or not all(0 <= n < 2**53 and n.is_integer() for n in counts):
        begun = has_normals is not None and len(rows) < 2
        raise refusals.cut_short() if begun else refusals.not_a("OFF")
    vertex_count, face_count = map(int, counts)
    limits.check_counts(face_count, vertex_count)
    numbers = [False] * (6 if has_normals else 3)
    rows = as_records(rows, [(1, [False] * 3), (vertex_count, numbers), (face_count, [True])])
    if len(rows) < 1 + vertex_count + face_count:
        raise refusals.cut_short()
    vertex_rows = np.arange(1, 1 + vertex_count)
    vertices = rows.table(vertex_rows, 3)
    own = None
    if detailed and re.search(rb"(?i)CN?OFF\Z", keyword[0]):
        own = _colours(rows, vertex_rows, np.array([len(numbers)]))
    if not face_count:
        normals = rows.table(vertex_rows, 3, 3) if has_normals else None
        return scene.single(Mesh(vertices, None, colouring.of_points(own), normals=normals))
    face_rows = np.arange(1 + vertex_count, 1 + vertex_count + face_count)
    sizes = polygons.integers(rows.table(face_rows, 1).ravel())
    corners = rows.runs(face_rows, sizes, np.array([1]))
    if len(corners) and corners.max() == vertex_count and corners.min() == 1:
        corners -= 1  # MATLAB scripts count from 1
    faces, colours = polygons.triangulate(vertices, corners, sizes), None
    if detailed and (of_faces := _colours(rows, face_rows, 1 + sizes)) is not None:
        colours = colouring.of_faces(polygons.per_triangle(of_faces, sizes))
    elif own is not None:
        colours = Colours(own[polygons.indices(faces, vertex_count)])
    return scene.single(Mesh(vertices, faces, colours))


def _colours(rows: tokens.Rows, chosen: np.ndarray, firsts: np.ndarray) -> np.ndarray | None:
    """(rows, 4) uint8, if red, green and blue follow from `firsts` on all these rows."""
    if (rows.sizes[chosen] >= firsts + 3).all():
        with colouring.if_valid():
            return colouring.from_numbers(rows.runs(chosen, np.array([3]), firsts).reshape(-1, 3))
    return None
