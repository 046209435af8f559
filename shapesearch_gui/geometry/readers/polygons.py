"""Triangles from polygons, strips and fans."""

import numpy as np
from numba import njit

from shapesearch_gui.geometry.readers import limits, refusals

_Index = int | np.integer


def integers(values: np.ndarray) -> np.ndarray:
    """Counts or indices that were read as floats, as int64."""
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int64)
    return _same(whole, values)


def indices(corners: np.ndarray, vertex_count: int) -> np.ndarray:
    """`corners` as int32, once each is known to name a vertex."""
    if corners.size and not 0 <= corners.min() <= corners.max() < vertex_count:
        raise refusals.damaged("a face uses a vertex that does not exist")
    return _same(corners.astype(np.int32, order="C", copy=not corners.flags.writeable), corners)


def _same(whole: np.ndarray, values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "f" and not (whole == values).all():
        raise refusals.damaged("a count or an index is not a whole number")
    return whole


def triangulate(vertices: np.ndarray, corners: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(m, 3) triangles that cover the polygons, concave ones too.

    `corners` holds the vertex indices of all polygons end to end, `sizes` how many each has.
    """
    if len(corners) == 3 * len(sizes) and (sizes == 3).all():
        return corners.reshape(-1, 3)  # the indices are checked when they become a shape
    corners = indices(corners, len(vertices))
    if (sizes < 0).any() or sizes.sum() != len(corners):
        raise refusals.damaged("the faces do not have the corners that they declare")
    sizes = sizes.astype(np.int64)
    count = int(np.maximum(sizes - 2, 0).sum())
    limits.check_counts(faces=count)
    vertices = np.require(vertices, np.float64, ["C", "W", "A"])
    faces, concave = _fan(vertices, corners, sizes, count)
    for begin, end, row, axis in concave.tolist():
        ring = corners[begin:end]
        ears = ring[_clip(vertices[ring], [len(ring)], axis)][: len(ring) - 2]
        faces[row : row + len(ears)] = ears
    return faces


def corner_triangles(vertices: np.ndarray, corners: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The triangles of `triangulate` as positions in `corners`, for data stored by corner."""
    points = vertices[indices(corners, len(vertices))]
    return triangulate(points, np.arange(len(corners), dtype=np.int32), sizes)


def per_triangle(values: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """A value for each polygon, repeated for each of its triangles."""
    return values.repeat(np.maximum(sizes.astype(np.int64) - 2, 0), axis=0)


def with_holes(points: np.ndarray, sizes: list[int]) -> np.ndarray:
    """Triangles that cover the first ring of `points` and leave out the others."""
    outline = np.nan_to_num(points[: sizes[0]] - points[0])
    axis = int(np.abs(np.cross(outline, np.roll(outline, -1, 0)).sum(0)).argmax())
    return _clip(points, np.cumsum(sizes).tolist(), axis)


def strip(corners: np.ndarray) -> np.ndarray:
    """The triangles of a strip, in which a negative index starts a new one."""
    faces = np.column_stack([corners[:-2], corners[1:-1], corners[2:]])
    faces[1::2] = faces[1::2, ::-1]
    return faces[(faces >= 0).all(axis=1)]


def fan(corners: np.ndarray) -> np.ndarray:
    return np.column_stack([corners[:1].repeat(len(corners[2:])), corners[1:-1], corners[2:]])


def _clip(points: np.ndarray, ring_ends: list[int], axis: int) -> np.ndarray:
    """Ear clipping of the rings as seen along `axis`."""
    from mapbox_earcut import triangulate_float64

    flat = points.take(((axis + 1) % 3, (axis + 2) % 3), axis=1)
    if not np.isfinite(flat).all():
        return np.empty((0, 3), np.uint32)
    return triangulate_float64(flat - flat[0], np.array(ring_ends, np.uint32)).reshape(-1, 3)


@njit(cache=True, nogil=True, forceinline=True)
def normal(v: np.ndarray, a: _Index, b: _Index, c: _Index) -> tuple[float, float, float]:
    """A triangle's normal, as long as twice its area."""
    px, py, pz = v[b, 0] - v[a, 0], v[b, 1] - v[a, 1], v[b, 2] - v[a, 2]
    qx, qy, qz = v[c, 0] - v[a, 0], v[c, 1] - v[a, 1], v[c, 2] - v[a, 2]
    return py * qz - pz * qy, pz * qx - px * qz, px * qy - py * qx


@njit(cache=True, nogil=True)
def _fan(
    v: np.ndarray, corners: np.ndarray, sizes: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Fan each polygon from a corner that sees all of it, which shows in no triangle flipping.

    The rest keep rows without area, and are listed as (begin, end, first row, normal's axis).
    """
    faces = np.zeros((count, 3), np.int32)
    concave = np.empty((len(sizes), 4), np.int64)
    begin = row = left = 0
    for size in sizes:
        ring = corners[begin : begin + size]
        x = y = z = 0.0
        for k in range(1, size - 1):
            dx, dy, dz = normal(v, ring[0], ring[k], ring[k + 1])
            x, y, z = x + dx, y + dy, z + dz
        flipped = False
        for apex in range(min(size, 8)):
            flipped = False
            for k in range(size - 2):
                a, b, c = ring[apex], ring[(apex + k + 1) % size], ring[(apex + k + 2) % size]
                faces[row + k, 0], faces[row + k, 1], faces[row + k, 2] = a, b, c
                dx, dy, dz = normal(v, a, b, c)
                if dx * x + dy * y + dz * z < -1e-9 * (x * x + y * y + z * z):
                    flipped = True
                    break
            if not flipped:
                break
        if flipped:
            for k in range(row, row + size - 2):
                faces[k, 0] = faces[k, 1] = faces[k, 2] = 0
            x, y, z = abs(x), abs(y), abs(z)
            concave[left, 0], concave[left, 1], concave[left, 2] = begin, begin + size, row
            concave[left, 3] = 0 if x >= max(y, z) else 1 if y >= z else 2
            left += 1
        begin += size
        row += max(size - 2, 0)
    return faces, concave[:left]
