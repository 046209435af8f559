"""Normals that shade curved surfaces smoothly and keep creases sharp."""

import numba
import numpy as np

CREASE = 33.0  # degrees. A prism of twelve sides is shaded as a cylinder, and one of ten is not.
_MOST_AROUND = 256  # faces at a vertex. A fan of more is shaded flat there, to bound the time.


def corner_normals(
    vertices: np.ndarray, faces: np.ndarray, rows: np.ndarray | None = None
) -> np.ndarray:
    """(m, 3, 3) float32: a unit normal for each corner of each face, or of the faces in `rows`.

    Each is the mean over the faces that meet there and bend less than `CREASE` from its own. The
    mesh need be neither welded nor wound alike: a normal is on the side of its own face's winding.
    """
    vertices, faces = np.ascontiguousarray(vertices, float), np.ascontiguousarray(faces, np.int32)
    rows = np.arange(len(faces)) if rows is None else rows.astype(np.int64, copy=False)
    return _smoothed(vertices, faces, _welded(vertices), rows, np.cos(np.radians(CREASE)))


@numba.njit(cache=True, nogil=True)
def _welded(vertices: np.ndarray) -> np.ndarray:
    """For each vertex, the first at its place, to about a millionth of the mesh's size."""
    reach = 1e-300
    for i in range(len(vertices)):
        for k in range(3):
            reach = max(reach, abs(vertices[i, k] - vertices[0, k]))
    size = 2
    while size < 2 * len(vertices):
        size *= 2
    slots, firsts = np.full(size, -1, np.int32), np.empty(len(vertices), np.int32)
    keys, scale = np.empty(len(vertices), np.int64), 1_000_003 / reach
    for i in range(len(vertices)):
        key = 0
        for k in range(3):
            key = key << 21 | int((vertices[i, k] - vertices[0, k]) * scale + 1_048_576.5)
        keys[i] = key
        mixed = (key ^ key >> 29) * 0x2545F4914F6CDD1D
        slot = (mixed ^ mixed >> 32) & (size - 1)
        while slots[slot] >= 0 and keys[slots[slot]] != key:
            slot = (slot + 1) & (size - 1)
        if slots[slot] < 0:
            slots[slot] = i
        firsts[i] = slots[slot]
    return firsts


@numba.njit(cache=True, nogil=True, fastmath=True)
def _smoothed(
    vertices: np.ndarray, faces: np.ndarray, firsts: np.ndarray, rows: np.ndarray, least: float
) -> np.ndarray:
    """A face counts by its area and its angle, so large flat faces stay flat beside a fillet."""
    wanted = np.zeros(len(vertices), np.bool_)
    for face in rows:
        for corner in range(3):
            wanted[firsts[faces[face, corner]]] = True
    # The corners at a vertex form a chain, from `last` through `before`.
    last, counts = np.full(len(vertices), -1, np.int32), np.zeros(len(vertices), np.int32)
    before, weights = np.empty(3 * len(faces), np.int32), np.empty(3 * len(faces))
    flat = np.empty((len(faces), 3), np.float32)
    for face in range(len(faces)):
        for corner in range(3):
            a, b, c = faces[face, corner], faces[face, corner - 2], faces[face, corner - 1]
            place = firsts[a]
            if not wanted[place]:
                continue
            ux, vx = vertices[b, 0] - vertices[a, 0], vertices[c, 0] - vertices[a, 0]
            uy, vy = vertices[b, 1] - vertices[a, 1], vertices[c, 1] - vertices[a, 1]
            uz, vz = vertices[b, 2] - vertices[a, 2], vertices[c, 2] - vertices[a, 2]
            x, y, z = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
            area = np.sqrt(x * x + y * y + z * z) + 1e-300
            flat[face, 0], flat[face, 1], flat[face, 2] = x / area, y / area, z / area
            weights[3 * face + corner] = area * np.arctan2(area, ux * vx + uy * vy + uz * vz)
            before[3 * face + corner], last[place] = last[place], 3 * face + corner
            counts[place] += 1
    normals = np.empty((len(rows), 3, 3), np.float32)
    for i in range(len(rows)):
        fx, fy, fz = flat[rows[i], 0], flat[rows[i], 1], flat[rows[i], 2]
        for corner in range(3):
            place = firsts[faces[rows[i], corner]]
            x, y, z, other = 0.0, 0.0, 0.0, last[place] if counts[place] <= _MOST_AROUND else -1
            while other >= 0:
                ox, oy, oz = flat[other // 3, 0], flat[other // 3, 1], flat[other // 3, 2]
                cosine = ox * fx + oy * fy + oz * fz
                if abs(cosine) >= least:
                    weight = weights[other] if cosine > 0 else -weights[other]
                    x, y, z = x + weight * ox, y + weight * oy, z + weight * oz
                other = before[other]
            length = np.sqrt(x * x + y * y + z * z)
            if length < 1e-150:
                x, y, z, length = fx, fy, fz, 1.0
            normals[i, corner, 0], normals[i, corner, 1] = x / length, y / length
            normals[i, corner, 2] = z / length
    return normals
