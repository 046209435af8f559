"""Welds a shape's vertices and drops its needless faces, however it was saved."""

import numba
import numpy as np

from shapesearch_gui.geometry.shape import Shape

_NEEDLE = 2e-6  # of the size. Rounding turns a triangle with no area into one about this wide.
_MINUS_ZERO = np.float64(-0.0).view(np.uint64)


def unique_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For (n, 3) 64-bit numbers: where each distinct row first occurs, and each row's number."""
    return _number_rows(np.ascontiguousarray(rows).view(np.uint64))


def welded(shape: Shape) -> Shape:
    """Vertices are numbered as the faces come to them, which conversions seldom change."""
    first, numbers = unique_rows(shape.vertices)
    points = Shape(shape.vertices.take(first, axis=0))
    if shape.kind == "points":
        return points
    faces = numbers.take(shape.faces)
    solid, keys = _solid_faces(points.vertices, faces, _NEEDLE * points.extents.max())
    if solid.any() and not solid.all():
        faces, keys = faces[solid], keys[solid]
    used, faces = _renumbered(faces.take(unique_rows(keys)[0], axis=0), len(first))
    return Shape(points.vertices.take(used, axis=0), faces)


@numba.njit(cache=True, nogil=True)
def _number_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Through a hash table, which is several times as quick as sorting. -0.0 equals 0.0."""
    bits = 4
    while 1 << bits < 1.5 * len(rows):
        bits += 1
    table, zero = np.zeros(1 << bits, np.int32), np.uint64(0)  # a row's number, from 1
    first, numbers, count = np.empty(len(rows), np.int64), np.empty(len(rows), np.int32), 0
    for i in range(len(rows)):
        key = zero
        for k in range(3):
            value = zero if rows[i, k] == _MINUS_ZERO else rows[i, k]
            key = (key ^ value ^ (value >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
            key ^= key >> np.uint64(29)
        slot = np.int64(key >> np.uint64(64 - bits))
        while table[slot]:
            j, equal = first[table[slot] - 1], True
            for k in range(3):
                equal &= rows[i, k] == rows[j, k] or rows[i, k] | rows[j, k] == _MINUS_ZERO
            if equal:
                break
            slot = (slot + 1) % len(table)
        if not table[slot]:
            first[count] = i
            table[slot] = count = count + 1
        numbers[i] = table[slot] - 1
    return first[:count], numbers


@numba.njit(cache=True, nogil=True)
def _solid_faces(
    vertices: np.ndarray, faces: np.ndarray, width: float
) -> tuple[np.ndarray, np.ndarray]:
    """Which faces are wider than `width`, and each one's vertices in rising order."""
    solid, keys = np.empty(len(faces), np.bool_), np.empty((len(faces), 3), np.int64)
    for i in range(len(faces)):
        a, b, c = faces[i, 0], faces[i, 1], faces[i, 2]
        length = squared = 0.0
        for k in range(3):
            m = (k + 1) % 3
            uk, vk = vertices[b, k] - vertices[a, k], vertices[c, k] - vertices[a, k]
            um, vm = vertices[b, m] - vertices[a, m], vertices[c, m] - vertices[a, m]
            length, squared = max(length, abs(uk), abs(vk)), squared + (uk * vm - um * vk) ** 2
        solid[i] = squared > (width * length) ** 2
        keys[i, 0], keys[i, 2] = min(a, b, c), max(a, b, c)
        keys[i, 1] = max(min(a, b), min(max(a, b), c))
    return solid, keys


@numba.njit(cache=True, nogil=True)
def _renumbered(faces: np.ndarray, vertices: int) -> tuple[np.ndarray, np.ndarray]:
    """The vertices in the order in which the faces use them, and the faces in those numbers."""
    numbers, used, count = np.zeros(vertices, np.int32), np.empty(vertices, np.int64), 0
    for i in range(len(faces)):
        for k in range(3):
            if not numbers[faces[i, k]]:
                used[count] = faces[i, k]
                numbers[faces[i, k]] = count = count + 1
            faces[i, k] = numbers[faces[i, k]] - 1
    return used[:count], faces
