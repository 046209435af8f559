"""A shape made ready for alignment."""

from functools import cached_property

import numpy as np

from shapesearch_gui.geometry.alignment import precision
from shapesearch_gui.geometry.alignment.motion import Motion
from shapesearch_gui.geometry.alignment.nearest import TriangleTree, unit_normals
from shapesearch_gui.geometry.alignment.welding import welded
from shapesearch_gui.geometry.moments import moments
from shapesearch_gui.geometry.sampling import sample_points
from shapesearch_gui.geometry.shape import Shape

SAMPLES = 12_000


class Surface:
    """A shape in its own frame: centred, of size 1, along its principal axes, thinnest first.

    Vertices are welded and repeated faces dropped, so that how it was saved does not matter.
    What only some comparisons need is made on first use.
    """

    def __init__(self, shape: Shape) -> None:
        clean = self._clean = welded(shape)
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
        return self.vertices.take(self.faces, axis=0)

    @cached_property
    def normals(self) -> np.ndarray:
        return unit_normals(self.triangles)

    @cached_property
    def tree(self) -> TriangleTree:
        if self.is_cloud:
            return self.vertex_tree
        return TriangleTree(triangles := self.triangles, unit_normals(triangles))

    @cached_property
    def vertex_tree(self) -> TriangleTree:
        return TriangleTree.of_points(self.vertices)

    @cached_property
    def samples(self) -> np.ndarray:
        """Points spread evenly by area, in the faces' order."""
        if self.is_cloud:
            return subsample(self.vertices, SAMPLES)
        return self.from_file.apply(sample_points(self._clean, SAMPLES)[0])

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

    def details(self, count: int) -> np.ndarray:
        """The centres of at most `count` evenly spread faces, or as many of a cloud's points."""
        if self.is_cloud:
            return subsample(self.vertices, count)
        return self.vertices[subsample(self.faces, count)].mean(axis=1)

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
