"""A shape made ready for alignment."""

from functools import cached_property

import numpy as np

from shapesearch_gui.geometry.alignment import precision
from shapesearch_gui.geometry.alignment.motion import Motion
from shapesearch_gui.geometry.alignment.nearest import TriangleTree, unit_normals
from shapesearch_gui.geometry.moments import moments
from shapesearch_gui.geometry.sampling import sample_points
from shapesearch_gui.geometry.shape import Shape

SAMPLES = 12_000
_NEEDLE = 2e-6  # of the size. Rounding turns a triangle with no area into one about this wide.


class Surface:
    """A shape in its own frame: centred, of size 1, along its principal axes, thinnest first.

    Vertices are welded and repeated faces dropped, so that how it was saved does not matter.
    What only some comparisons need is made on first use.
    """

    def __init__(self, shape: Shape) -> None:
        clean = _cleaned(shape)
        centre, covariance, radius = moments(clean)
        variances, axes = np.linalg.eigh(covariance)
        rotation = axes.T * np.sign(np.linalg.det(axes))
        self.size = 2 * radius  # in the file's units
        self.from_file = Motion(rotation, -rotation @ centre / self.size, 1 / self.size)
        self.spreads = np.sqrt(np.maximum(variances, 0)) / self.size
        self.vertices, self.faces = self.from_file.apply(clean.vertices), clean.faces
        self.areas = clean.face_areas / self.size**2
        self.rounding = precision.digits_error(clean) / self.size
        self.decimal_step = precision.decimal_step(clean, self.size) / self.size
        self.unit = shape.unit
        self.is_cloud = clean.kind == "points"

    @property
    def footprint(self) -> int:
        """About how many bytes it takes once all its parts are made."""
        return 48 * SAMPLES + 300 * (len(self.faces) + len(self.vertices))

    @property
    def triangles(self) -> np.ndarray:
        return self.vertices[self.faces]

    @cached_property
    def normals(self) -> np.ndarray:
        return unit_normals(self.triangles)

    @cached_property
    def tree(self) -> TriangleTree:
        return self.vertex_tree if self.is_cloud else TriangleTree(self.triangles, self.normals)

    @cached_property
    def vertex_tree(self) -> TriangleTree:
        return TriangleTree.of_points(self.vertices)

    @cached_property
    def samples(self) -> np.ndarray:
        """Points spread evenly by area, in the faces' order."""
        if self.is_cloud:
            return subsample(self.vertices, SAMPLES)
        return sample_points(Shape(self.vertices, self.faces), SAMPLES)[0]

    @cached_property
    def centres(self) -> np.ndarray:
        return np.einsum("ijk->ik", self.triangles) / 3

    @cached_property
    def probes(self) -> np.ndarray:
        """The vertices, the faces' centres and the samples. No feature is too small to have one."""
        return np.vstack([self.vertices, self.centres, self.samples])

    @cached_property
    def chord_errors(self) -> np.ndarray:
        return precision.chord_errors(self.triangles, self._edges)

    @cached_property
    def thickness(self) -> float:
        """The width along the thinnest principal axis."""
        return float(np.ptp(self.vertices[:, 0]))

    @cached_property
    def edge_uses(self) -> np.ndarray:
        """(m, 3): how many faces share the edge that leaves each corner. One is an open edge."""
        _, edges, uses = np.unique(self._edges.ravel(), return_inverse=True, return_counts=True)
        return uses[edges].reshape(-1, 3)

    @property
    def _edges(self) -> np.ndarray:
        """(m, 3): a number for the edge that leaves each corner."""
        starts, stops = self.faces.astype(np.int64), np.roll(self.faces, -1, axis=1)
        return np.minimum(starts, stops) * len(self.vertices) + np.maximum(starts, stops)

    def widths(self, faces: np.ndarray) -> np.ndarray:
        """The least height of each of these faces."""
        sides = np.diff(self.vertices[self.faces[faces]][:, [0, 1, 2, 0]], axis=1)
        return 2 * self.areas[faces] / np.linalg.norm(sides, axis=2).max(axis=1, initial=1e-300)

    def tree_of(self, faces: np.ndarray) -> TriangleTree:
        """A tree of some faces, given by a mask or by indices."""
        return TriangleTree(self.vertices[self.faces[faces]], self.normals[faces])

    def faces_by_area(self, count: int) -> np.ndarray:
        """`count` faces, each standing for an equal share of the area."""
        covered = np.cumsum(self.areas)
        return np.searchsorted(covered, (np.arange(count) + 0.5) * covered[-1] / count)


def subsample(rows: np.ndarray, count: int) -> np.ndarray:
    """Take at most `count` evenly spread rows. Golden-ratio steps avoid a mesh's own periods."""
    if len(rows) <= count:
        return rows
    return rows[np.sort((np.arange(count) * 0.6180339887498949 % 1 * len(rows)).astype(int))]


def unique_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For (n, 3) 64-bit numbers: where each distinct row first occurs, and each row's number."""
    # Sorting one 64-bit hash a row is many times quicker than sorting rows.
    keys = np.zeros(len(rows), np.uint64)
    for column in np.ascontiguousarray(rows).view(np.uint64).T:
        keys = (keys ^ column ^ (column >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(29)
    _, first, groups = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(first)
    numbers = np.empty_like(order)
    numbers[order] = np.arange(len(order))
    return first[order], numbers[groups]


def _cleaned(shape: Shape) -> Shape:
    """Vertices are numbered as the faces come to them, which conversions seldom change."""
    first, numbers = unique_rows(shape.vertices + 0.0)  # The sum makes -0.0 into 0.0.
    if shape.kind == "points":
        return Shape(shape.vertices[first])
    vertices, faces = shape.vertices[first], numbers[shape.faces]
    lengths = np.abs(vertices[faces[:, 1:]] - vertices[faces[:, :1]]).reshape(-1, 6).max(axis=1)
    solid = shape.face_areas > _NEEDLE * shape.extents.max() * lengths / 2
    faces = faces[solid] if solid.any() else faces
    faces = faces[unique_rows(np.sort(faces))[0]]
    met = np.full(len(vertices), faces.size)
    met[faces.ravel()[::-1]] = np.arange(faces.size)[::-1]
    used = np.argsort(met)[: np.count_nonzero(met < faces.size)]
    met[used] = np.arange(len(used))
    return Shape(vertices[used], met[faces].astype(np.int32))
