"""How a mesh hangs together, whether or not its file shares vertices between faces."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numba import njit

from shapesearch_gui.geometry.shape import Shape

_WELD = 1e-6  # of the longest side: vertices in one cell of this size are one


@dataclass(frozen=True, eq=False)
class Shells:
    """A mesh's connected pieces, numbered in the order of their first faces."""

    faces: np.ndarray  # (m, 3) int32: each corner as the first of the vertices in its place
    of_face: np.ndarray  # (m,) int32
    boxes: np.ndarray  # (shells, 2, 3): the low and the high corner of each


_known: WeakKeyDictionary[Shape, Shells] = WeakKeyDictionary()  # the volume and the parts ask


def shells(shape: Shape) -> Shells:
    if shape not in _known:
        faces = _welded(shape.vertices, _WELD * shape.extents.max())[shape.faces]
        of_face = components(faces, len(shape.vertices))
        _known[shape] = Shells(faces, of_face, _boxes(shape.vertices, shape.faces, of_face))
    return _known[shape]


def rim(shape: Shape) -> np.ndarray:
    """(n, 3): the middle of each edge that only one face has."""
    faces = shells(shape).faces
    numbers = edges(faces, len(shape.vertices))
    face, side = np.divmod(np.flatnonzero(np.bincount(numbers) == 1), 3)
    return (shape.vertices[faces[face, side]] + shape.vertices[faces[face, (side + 1) % 3]]) / 2


@njit(cache=True, nogil=True)
def components(rows: np.ndarray, count: int) -> np.ndarray:
    """Number the groups of `rows` (m, k) int32 that share any of the `count` indices."""
    parent = np.arange(count)
    for i in range(len(rows)):
        for k in range(1, rows.shape[1]):
            a, b = root_of(parent, rows[i, 0]), root_of(parent, rows[i, k])
            parent[max(a, b)] = min(a, b)
    numbers, groups, found = np.full(count, -1, np.int32), np.empty(len(rows), np.int32), 0
    for i in range(len(rows)):
        root = root_of(parent, rows[i, 0])
        if numbers[root] < 0:
            numbers[root] = found
            found += 1
        groups[i] = numbers[root]
    return groups


@njit(cache=True, nogil=True)
def edges(faces: np.ndarray, count: int) -> np.ndarray:
    """For side k of face i, at 3 i + k, the same number of one side on the same edge."""
    sides = 3 * len(faces)
    last, before = np.full(count, -1, np.int32), np.empty(sides, np.int32)
    for side in range(sides):  # a list for each vertex, of the sides whose lower end it is
        low = min(faces[side // 3, side % 3], faces[side // 3, (side + 1) % 3])
        before[side], last[low] = last[low], side
    seen_from, seen_as = np.full(count, -1, np.int32), np.empty(count, np.int32)
    found = np.empty(sides, np.int32)
    for low in range(count):
        side = last[low]
        while side >= 0:
            high = max(faces[side // 3, side % 3], faces[side // 3, (side + 1) % 3])
            if seen_from[high] != low:
                seen_from[high], seen_as[high] = low, side
            found[side], side = seen_as[high], before[side]
    return found


@njit(cache=True, nogil=True)
def root_of(parent: np.ndarray, start: np.int32) -> np.int64:
    """The root of an element in a forest of disjoint sets. It shortens the path as it goes."""
    at = np.int64(start)
    while parent[at] != at:
        parent[at] = parent[parent[at]]
        at = parent[at]
    return at


@njit(cache=True, nogil=True)
def _welded(vertices: np.ndarray, cell: float) -> np.ndarray:
    """For each vertex, the first one in the same cell."""
    size = 4
    while size < 2 * len(vertices):
        size *= 2
    table, first = np.full(size, -1, np.int32), np.empty(len(vertices), np.int32)
    keys = np.empty(len(vertices), np.int64)
    for i in range(len(vertices)):
        key = 0
        for k in range(3):  # The odd offset keeps round numbers away from the cells' walls.
            key = key << 21 | int((vertices[i, k] - vertices[0, k]) / cell + 1_048_576.382)
        keys[i] = key
        slot = ((key ^ key >> 29) * 0x2545F4914F6CDD1D >> 32) & (size - 1)
        while table[slot] >= 0 and keys[table[slot]] != key:
            slot = (slot + 1) & (size - 1)
        if table[slot] < 0:
            table[slot] = i
        first[i] = table[slot]
    return first


@njit(cache=True, nogil=True)
def _boxes(vertices: np.ndarray, faces: np.ndarray, of_face: np.ndarray) -> np.ndarray:
    boxes, found = np.empty((of_face.max() + 1, 2, 3)), 0
    for i in range(len(faces)):
        shell = of_face[i]
        for k in range(3):
            if shell == found:
                boxes[shell, 0, k], boxes[shell, 1, k] = np.inf, -np.inf
            for corner in range(3):
                boxes[shell, 0, k] = min(boxes[shell, 0, k], vertices[faces[i, corner], k])
                boxes[shell, 1, k] = max(boxes[shell, 1, k], vertices[faces[i, corner], k])
        found = max(found, shell + 1)
    return boxes
