"""Which faces of a mesh adjoin, and which side of each is outside, however it is stored."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from shapesearch_gui.geometry.measuring.rays import ray_hits
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.geometry.topology import shells

_ASKEW = np.array([0.48, 0.6, 0.64])  # a ray this way seldom grazes an edge


def components(count: int, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """A label for each of `count` nodes, shared by those that these links connect."""
    links = coo_array((np.ones(len(one), bool), (one, other)), (count, count))
    return connected_components(links, directed=False)[1]


def sums(labels: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The sum of the rows (n, k) that have each label."""
    return np.column_stack([np.bincount(labels, column) for column in rows.T])


class Adjacency:
    """A welded mesh with its shared edges. Its faces keep the shape's numbers.

    Shared edge `e` runs between the vertices `ends[e]`, and joins the faces `pairs[e]` at an angle
    of `bends[e]` radians. `normals` point out of each face's own body.
    """

    def __init__(self, shape: Shape) -> None:
        self.vertices, self.faces = shape.vertices, shells(shape).faces.astype(np.int64)
        self.areas = shape.face_areas
        count = len(self.faces)
        edges = self.faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)  # edge e lies on face e // 3
        halves = self._shared(edges)
        self.ends, self.pairs = edges[halves[:, 0]], halves // 3
        self.neighbours = np.full((count, 3), -1)
        self.neighbours.flat[halves] = self.pairs[:, ::-1]

        # Each face is two nodes, one for each winding, so that a body falls into two components.
        one, other = self.pairs.T
        clash = count * (edges[halves[:, 0], 0] == edges[halves[:, 1], 0])
        sides = components(
            2 * count, np.append(one, one + count), np.append(other + clash, other + count - clash)
        ).reshape(2, count)
        self.bodies = np.unique(sides.min(axis=0), return_inverse=True)[1]
        turned = np.where(sides[0] > sides[1], -1.0, 1.0)

        a, b, c = shape.vertices[shape.faces.T]
        crossed = np.cross(b - a, c - a)
        self.centres = (a + b + c) / 3
        middles = sums(self.bodies, self.centres) / np.bincount(self.bodies)[:, None]
        cones = ((self.centres - middles[self.bodies]) * crossed).sum(axis=1)
        outwards = (
            turned * np.where(np.bincount(self.bodies, cones * turned) < 0, -1, 1)[self.bodies]
        )
        self.normals = crossed * (outwards / np.maximum(2 * self.areas, 1e-300))[:, None]
        self.bends = np.arccos((self.normals[one] * self.normals[other]).sum(axis=1).clip(-1, 1))
        self._volumes = np.bincount(self.bodies, cones)  # as the file winds them
        self._cavities: dict[int, bool] = {}

    def is_cavity(self, face: int) -> bool:
        """Whether a face's body is a sealed hollow: inside another, and wound the other way."""
        body, volumes = int(self.bodies[face]), self._volumes
        if volumes[body] * volumes[np.abs(volumes).argmax()] >= 0:
            return False
        if body not in self._cavities:
            met = self.bodies[ray_hits(self.vertices, self.faces, self.centres[face], _ASKEW)[0]]
            self._cavities[body] = bool((met != body).sum() % 2)
        return self._cavities[body]

    def _shared(self, edges: np.ndarray) -> np.ndarray:
        """(n, 2) indices of the edges that exactly two faces share. A repeated face counts once."""
        corners = np.sort(self.faces, axis=1)
        order = np.lexsort((corners[:, 2], corners[:, :2] @ [len(self.vertices), 1]))
        usable = (corners[:, 0] != corners[:, 1]) & (corners[:, 1] != corners[:, 2])
        usable[order[1:]] &= np.diff(corners[order], axis=0).any(axis=1)
        used = np.flatnonzero(usable.repeat(3))
        keys = np.sort(edges[used], axis=1) @ [len(self.vertices), 1]
        order = np.argsort(keys)
        same = np.concatenate([[False], np.diff(keys[order]) == 0, [False]])
        first = np.flatnonzero(same[1:-1] & ~same[:-2] & ~same[2:])
        return used[np.column_stack([order[first], order[first + 1]])]
