"""Exact nearest points on a set of triangles, through a tree of bounding boxes.

A triangle may be degenerate, so the same tree serves for a set of points.
"""

from dataclasses import dataclass

import numba
import numpy as np

_LEAF = 4  # triangles
_DEPTH = 48  # below this, nodes are halved by count, so that the walk's stack is bounded
_ANY_WAY = np.empty((0, 3))


@dataclass(frozen=True)
class Nearest:
    """For each query point, the closest point on the triangles."""

    distances: np.ndarray  # (n,); the limit where nothing is nearer
    closest: np.ndarray  # (n, 3): the closest points
    normals: np.ndarray  # (n, 3), of those triangles; zero where there is none
    triangles: np.ndarray  # (n,), their indices; meaningless where nothing is within the limit


def unit_normals(triangles: np.ndarray) -> np.ndarray:
    """The unit normals of (m, 3, 3) triangles. One with no area gets zero."""
    return _normals(np.ascontiguousarray(triangles, np.float64).reshape(-1, 9))


class TriangleTree:
    """A bounding volume hierarchy for closest-point queries."""

    def __init__(self, triangles: np.ndarray, normals: np.ndarray) -> None:
        """`triangles` is (m, 3, 3); `normals` (m, 3) are of unit length, or zero."""
        corners, normals = map(np.ascontiguousarray, (triangles.reshape(-1, 9), normals))
        self._order, self._rows, self._boxes, spans = _build(corners, normals)
        self._spans = spans.copy()

    @classmethod
    def of_points(cls, points: np.ndarray) -> "TriangleTree":
        return cls(np.repeat(points[:, None], 3, axis=1), np.zeros_like(points))

    def nearest(
        self,
        points: np.ndarray,
        limit: float = np.inf,
        enough: float = 0.0,
        facing: np.ndarray = _ANY_WAY,
        slack: float = 0.0,
        cosine: float = 0.7,
    ) -> Nearest:
        """For each of `points` (n, 3), the nearest place within `limit`.

        Any place within `enough` will do, which is far quicker when that is all one needs to
        know. With `facing` (n, 3), only triangles whose normals are within `cosine` of it count.
        With `slack`, a distance may be too long by that share. From far off a fine mesh has
        thousands of triangles that are nearly as near, and this spares trying them.
        """
        points, facing = np.ascontiguousarray(points), np.ascontiguousarray(facing)
        tree = self._rows, self._boxes, self._spans
        found = _nearest(
            *tree, points, facing, cosine, float(limit), float(enough), (1.0 + slack) ** 2, 0.0
        )
        triangles = self._order[found[:, 7].astype(np.int64)]
        return Nearest(np.minimum(found[:, 0], limit), found[:, 1:4], found[:, 4:7], triangles)

    def distances(self, points: np.ndarray, enough: float, slack: float) -> np.ndarray:
        """Like the distances of `nearest`, but quicker for points that follow each other closely.

        They may be too long by three times the share `slack`, and seldom are by more than it.
        """
        tree, points = (self._rows, self._boxes, self._spans), np.ascontiguousarray(points)
        stretch, stride = (1.0 + slack) ** 2, float(slack) ** 2
        return _nearest(*tree, points, _ANY_WAY, 0.0, np.inf, enough, stretch, stride)[:, 0].copy()

    def misses(self, points: np.ndarray, reach: float) -> np.ndarray:
        """Which of `points` have nothing within `reach`."""
        return self.nearest(points, reach, reach).distances >= reach

    def largest(self, values: np.ndarray, points: np.ndarray, reaches: np.ndarray) -> np.ndarray:
        """For each point, the largest of the triangles' `values` that reaches it, or 0.

        A triangle reaches as far as its value plus the point's own reach.
        """
        tree = self._rows, self._boxes, self._spans
        return _largest(*tree, values[self._order], np.ascontiguousarray(points), reaches)


@numba.njit(cache=True, nogil=True)
def _normals(corners: np.ndarray) -> np.ndarray:
    normals = np.empty((len(corners), 3))
    for i in range(len(corners)):
        squared = 0.0
        for k in range(3):
            m, n = (k + 1) % 3, (k + 2) % 3
            um, un = corners[i, 3 + m] - corners[i, m], corners[i, 3 + n] - corners[i, n]
            vm, vn = corners[i, 6 + m] - corners[i, m], corners[i, 6 + n] - corners[i, n]
            normals[i, k] = um * vn - un * vm
            squared += normals[i, k] ** 2
        length = max(np.sqrt(squared), 1e-300)
        for k in range(3):
            normals[i, k] /= length
    return normals


@numba.njit(cache=True, nogil=True)
def _build(corners: np.ndarray, normals: np.ndarray) -> tuple[np.ndarray, ...]:
    """The triangles' order, their rows, each node's box (low, high) and its span.

    A row of twelve numbers a triangle, in the leaves' order, keeps a visit in the cache.
    A leaf's span is its range of the order. Another node's is its first child and -1.
    """
    count = len(corners)
    order, centres = np.empty(count, np.int64), np.empty((count, 3))
    for i in range(count):
        order[i] = i
        for k in range(3):
            centres[i, k] = corners[i, k] + corners[i, 3 + k] + corners[i, 6 + k]
    spans, depths = np.empty((2 * count, 2), np.int64), np.empty(2 * count, np.int64)
    spans[0, 0], spans[0, 1], depths[0] = 0, count, 0
    node, nodes = -1, 1
    while node + 1 < nodes:
        node += 1
        start, stop = spans[node, 0], spans[node, 1]
        if stop - start <= _LEAF:
            continue
        axis, widest, cut = 0, -1.0, 0.0
        for k in range(3):
            low, high = np.inf, -np.inf
            for i in range(start, stop):
                low, high = min(low, centres[i, k]), max(high, centres[i, k])
            if high - low > widest:
                axis, widest, cut = k, high - low, (low + high) / 2
        middle = start
        for i in range(start, stop):
            if centres[i, axis] < cut:
                order[i], order[middle] = order[middle], order[i]
                for k in range(3):
                    centres[i, k], centres[middle, k] = centres[middle, k], centres[i, k]
                middle += 1
        if middle in (start, stop) or depths[node] > _DEPTH:
            middle = (start + stop) // 2
        spans[node, 0], spans[node, 1] = nodes, -1
        spans[nodes, 0], spans[nodes, 1] = start, middle
        spans[nodes + 1, 0], spans[nodes + 1, 1] = middle, stop
        depths[nodes] = depths[nodes + 1] = depths[node] + 1
        nodes += 2
    rows, boxes = np.empty((count, 12)), np.empty((nodes, 6))
    for i in range(count):
        for k in range(12):
            rows[i, k] = corners[order[i], k] if k < 9 else normals[order[i], k - 9]
    for node in range(nodes - 1, -1, -1):
        start, stop = spans[node, 0], spans[node, 1]
        for k in range(3):
            low, high = np.inf, -np.inf
            for i in range(start, start + 2 if stop < 0 else start):
                low, high = min(low, boxes[i, k]), max(high, boxes[i, 3 + k])
            for i in range(start, stop):
                for column in range(k, 9, 3):
                    low, high = min(low, rows[i, column]), max(high, rows[i, column])
            boxes[node, k], boxes[node, 3 + k] = low, high
    return order, rows, boxes, spans[:nodes]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _closest_on_triangle(
    rows: np.ndarray, i: int, x: float, y: float, z: float, best: float
) -> tuple[float, float, float, float]:
    """The squared distance to triangle `i` and its nearest point, unless `best` is no more."""
    nx, ny, nz = rows[i, 9], rows[i, 10], rows[i, 11]
    height = (x - rows[i, 0]) * nx + (y - rows[i, 1]) * ny + (z - rows[i, 2]) * nz
    fx, fy, fz = x, y, z
    if height * height >= best:
        return best, fx, fy, fz
    inside = True
    for a in range(0, 9, 3):
        b = (a + 3) % 9
        ax, ay, az = rows[i, a], rows[i, a + 1], rows[i, a + 2]
        ex, ey, ez = rows[i, b] - ax, rows[i, b + 1] - ay, rows[i, b + 2] - az
        px, py, pz = x - ax, y - ay, z - az
        # The nearest point lies on an edge only if the point is beyond that edge.
        if nx * (ey * pz - ez * py) + ny * (ez * px - ex * pz) + nz * (ex * py - ey * px) <= 0:
            inside = False
            along = (px * ex + py * ey + pz * ez) / (ex * ex + ey * ey + ez * ez + 1e-60)
            along = min(max(along, 0.0), 1.0)
            dx, dy, dz = px - along * ex, py - along * ey, pz - along * ez
            squared = dx * dx + dy * dy + dz * dz
            if squared < best:
                best, fx, fy, fz = squared, x - dx, y - dy, z - dz
    if inside:
        return height * height, x - height * nx, y - height * ny, z - height * nz
    return best, fx, fy, fz


@numba.njit(cache=True, nogil=True, fastmath=True)
def _to_box(boxes: np.ndarray, node: int, x: float, y: float, z: float) -> float:
    dx = max(boxes[node, 0] - x, x - boxes[node, 3], 0.0)
    dy = max(boxes[node, 1] - y, y - boxes[node, 4], 0.0)
    dz = max(boxes[node, 2] - z, z - boxes[node, 5], 0.0)
    return dx * dx + dy * dy + dz * dz


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _nearest(
    rows: np.ndarray,
    boxes: np.ndarray,
    spans: np.ndarray,
    points: np.ndarray,
    facing: np.ndarray,
    least_cosine: float,
    limit: float,
    enough: float,
    stretch: float,
    stride: float,
) -> np.ndarray:
    """A row a point: the distance (infinite beyond the limit), closest point, normal, index.

    A point that is near the last one searched for, by a share of its distance whose square is
    `stride`, tries only that one's leaf.
    """
    found = np.zeros((len(points), 8))
    stack, reach = np.empty(_DEPTH + 40, np.int64), np.empty(_DEPTH + 40)
    last_leaf = searched = 0
    for p in range(len(points)):
        x, y, z = points[p, 0], points[p, 1], points[p, 2]
        best, winner = min(limit * limit, 1e300), -1
        # Successive points tend to be neighbours, so the leaf that won last goes first.
        stack[0], stack[1], reach[0], reach[1], top = 0, last_leaf, 0.0, 0.0, 2 if p else 1
        step = (x - points[searched, 0]) ** 2 + (y - points[searched, 1]) ** 2
        if step + (z - points[searched, 2]) ** 2 < stride * found[searched, 0] ** 2:
            stack[0], top = last_leaf, 1
        else:
            searched = p
        while top and (winner < 0 or best > enough * enough):
            top -= 1
            node = stack[top]
            if reach[top] * stretch >= best:
                continue
            start, stop = spans[node, 0], spans[node, 1]
            if stop < 0:
                left, right = _to_box(boxes, start, x, y, z), _to_box(boxes, start + 1, x, y, z)
                first = 1 if right < left else 0
                stack[top], stack[top + 1] = start + 1 - first, start + first
                reach[top], reach[top + 1] = max(left, right), min(left, right)
                top += 2
            for i in range(start, stop):
                if len(facing):
                    cosine = 0.0
                    for k in range(3):
                        cosine += facing[p, k] * rows[i, 9 + k]
                    if abs(cosine) < least_cosine:
                        continue
                squared, fx, fy, fz = _closest_on_triangle(rows, i, x, y, z, best)
                if squared < best:
                    best, winner, last_leaf = squared, i, node
                    found[p, 1], found[p, 2], found[p, 3] = fx, fy, fz
        found[p, 0] = np.sqrt(best) if winner >= 0 else np.inf
        found[p, 7] = max(winner, 0)
        for k in range(3 if winner >= 0 else 0):
            found[p, 4 + k] = rows[winner, 9 + k]
    return found


@numba.njit(cache=True, nogil=True)
def _largest(
    rows: np.ndarray,
    boxes: np.ndarray,
    spans: np.ndarray,
    values: np.ndarray,
    points: np.ndarray,
    reaches: np.ndarray,
) -> np.ndarray:
    most = np.zeros(len(spans))  # the largest value under each node
    for node in range(len(spans) - 1, -1, -1):
        start, stop = spans[node, 0], spans[node, 1]
        if stop < 0:
            most[node] = max(most[start], most[start + 1])
        for i in range(start, stop):
            most[node] = max(most[node], values[i])
    found, stack = np.zeros(len(points)), np.empty(_DEPTH + 40, np.int64)
    for p in range(len(points)):
        x, y, z, reach = points[p, 0], points[p, 1], points[p, 2], reaches[p]
        stack[0], top = 0, 1
        while top:
            top -= 1
            node = stack[top]
            if most[node] <= found[p] or _to_box(boxes, node, x, y, z) >= (reach + most[node]) ** 2:
                continue
            start, stop = spans[node, 0], spans[node, 1]
            if stop < 0:
                first = 1 if most[start + 1] > most[start] else 0
                stack[top], stack[top + 1] = start + 1 - first, start + first
                top += 2
            for i in range(start, stop):
                limit = (reach + values[i]) ** 2
                if (
                    values[i] > found[p]
                    and _closest_on_triangle(rows, i, x, y, z, limit)[0] < limit
                ):
                    found[p] = values[i]
    return found
