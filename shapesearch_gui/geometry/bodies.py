"""Divides a mesh into the bodies that stand clear of each other.

Connected pieces whose boxes meet are one body, and so are those that hover close to another.
Pieces that rest on the floor, with Z up as on every printer, may be nested on a plate. There the
view from above decides.
"""

import numpy as np
from numba import njit

from shapesearch_gui.geometry import topology
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.geometry.topology import root_of

MOST_SHELLS = 20_000  # a mesh of more connected pieces is not divided
_TOUCHING = 0.005  # a gap, as a share of the smaller one's diagonal
_HOVERING = 0.05  # the same of the larger one's, where either is off the floor
ON_FLOOR = 1e-4  # of the longest side
_MOST_LOOKS = 500  # pairs that are looked at from above; any more count as touching
_CELLS = 200  # along each side of that view


def bodies(shape: Shape) -> np.ndarray:
    """(m,): each face's body, numbered in the order of their first faces."""
    shells = topology.shells(shape)
    boxes = shells.boxes
    if not 1 < len(boxes) <= MOST_SHELLS:
        return np.zeros(len(shape.faces), np.int32)
    resting = boxes[:, 0, 2] <= boxes[:, 0, 2].min() + ON_FLOOR * shape.extents.max()
    parent, doubtful = _joined(boxes, resting, _TOUCHING, hovering=False)
    if len(doubtful):
        _join_from_above(shape, shells, parent, doubtful)
    body = _numbered(parent)
    if body.any():
        low, high = np.full((2, body.max() + 1, 3), np.inf)
        np.minimum.at(low, body, boxes[:, 0])
        np.minimum.at(high, body, -boxes[:, 1])
        on_floor = np.bincount(body, resting) > 0
        parent, _ = _joined(np.stack([low, -high], 1), on_floor, _HOVERING, hovering=True)
        body = _numbered(parent)[body]
    return body[shells.of_face]


def _joined(
    boxes: np.ndarray, on_floor: np.ndarray, share: float, hovering: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Disjoint sets of the boxes that are near each other, and the near pairs on the floor."""
    margins = share * np.linalg.norm(boxes[:, 1] - boxes[:, 0], axis=1)
    order = np.argsort(boxes[:, 0, 0] - margins).astype(np.int32)
    parent, pairs = np.arange(len(boxes)), np.empty((_MOST_LOOKS, 2), np.int32)
    count = _sweep(boxes, margins, on_floor.copy(), order, hovering, parent, pairs)
    return parent, pairs[:count]


def _numbered(parent: np.ndarray) -> np.ndarray:
    return topology.components(np.c_[np.arange(len(parent)), parent].astype(np.int32), len(parent))


def _join_from_above(
    shape: Shape, shells: topology.Shells, parent: np.ndarray, pairs: np.ndarray
) -> None:
    order = np.argsort(shells.of_face, kind="stable")
    ends = np.append(0, np.cumsum(np.bincount(shells.of_face)))
    level = np.ascontiguousarray(shape.vertices[:, :2])
    for pair in pairs:
        roots = [root_of(parent, shell) for shell in pair]
        if roots[0] == roots[1]:
            continue
        boxes = shells.boxes[pair, :, :2]
        margin = _TOUCHING * np.linalg.norm(boxes[:, 1] - boxes[:, 0], axis=1).min()
        low, high = boxes[:, 0].max(0) - margin, boxes[:, 1].min(0) + margin
        cell = max((high - low).max() / _CELLS, margin / 2, ON_FLOOR * shape.extents.max() / 100)
        one, other = (
            _shadow(level, shape.faces[order[ends[shell] : ends[shell + 1]]], low, cell)
            for shell in pair
        )
        if (one & other).any():
            parent[max(roots)] = min(roots)


@njit(cache=True, nogil=True)
def _sweep(
    boxes: np.ndarray,
    margins: np.ndarray,
    on_floor: np.ndarray,
    order: np.ndarray,
    hovering: bool,
    parent: np.ndarray,
    pairs: np.ndarray,
) -> int:
    """Join the boxes in `parent`. Pairs on the floor go to `pairs` instead, and are counted."""
    count = 0
    for at in range(len(order)):
        i = order[at]
        for later in range(at + 1, len(order)):
            j = order[later]
            if boxes[j, 0, 0] - margins[j] > boxes[i, 1, 0] + margins[i]:
                break
            gap = 0.0
            for k in range(3):
                gap = max(gap, boxes[j, 0, k] - boxes[i, 1, k], boxes[i, 0, k] - boxes[j, 1, k])
            side_by_side = on_floor[i] and on_floor[j]
            if hovering and (side_by_side or gap > max(margins[i], margins[j])):
                continue
            if not hovering and gap > min(margins[i], margins[j]):
                continue
            if side_by_side and count < len(pairs):
                pairs[count, 0], pairs[count, 1] = i, j
                count += 1
            else:
                a, b = root_of(parent, i), root_of(parent, j)
                parent[max(a, b)] = min(a, b)
    return count


@njit(cache=True, nogil=True)
def _shadow(points: np.ndarray, faces: np.ndarray, low: np.ndarray, cell: float) -> np.ndarray:
    """The cells, counted from `low`, whose centres are within a cell of any of the triangles."""
    grid = np.zeros((_CELLS + 1, _CELLS + 1), np.bool_)
    x, y = np.empty(3), np.empty(3)
    for face in faces:
        for k in range(3):
            x[k], y[k] = (points[face[k], 0] - low[0]) / cell, (points[face[k], 1] - low[1]) / cell
        first, last = min(y[0], y[1], y[2]), max(y[0], y[1], y[2])
        for row in range(max(int(first), 0), min(int(np.floor(last + 1)), _CELLS) + 1):
            left, right = np.inf, -np.inf
            for k in range(3):  # the piece of each side that lies within a cell of this row
                rise, run = y[(k + 1) % 3] - y[k], x[(k + 1) % 3] - x[k]
                rise = rise if abs(rise) > 1e-9 else 1e-9
                s, t = (row - 1 - y[k]) / rise, (row + 1 - y[k]) / rise
                s, t = max(min(s, t), 0.0), min(max(s, t), 1.0)
                if s <= t:
                    left = min(left, x[k] + s * run, x[k] + t * run)
                    right = max(right, x[k] + s * run, x[k] + t * run)
            if left <= right:
                for column in range(max(int(left), 0), min(int(np.floor(right + 1)), _CELLS) + 1):
                    grid[row, column] = True
    return grid
