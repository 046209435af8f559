"""Geometry in memory."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np


@dataclass(frozen=True, eq=False)
class Shape:
    """A triangle mesh, or a point cloud when it has no faces.

    Readers guarantee finite coordinates, indices in range, no vertex that a mesh does not use,
    and some extent. Vertices need not be welded, and winding means nothing.
    """

    vertices: np.ndarray  # (n, 3) float64, C order
    faces: np.ndarray = field(default_factory=lambda: np.empty((0, 3), np.int32))  # (m, 3) int32
    unit: Literal["mm"] | None = None
    normals: np.ndarray | None = None  # (n, 3) float64, for a cloud whose file stores them

    @property
    def kind(self) -> Literal["mesh", "points"]:
        return "mesh" if len(self.faces) else "points"

    @cached_property
    def extents(self) -> np.ndarray:
        """The sides of the bounding box along the file's axes."""
        return np.array([np.ptp(column) for column in self.vertices.T])

    @cached_property
    def face_areas(self) -> np.ndarray:
        a, b, c = (self.vertices[corner] for corner in self.faces.T)
        return np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2

    @property
    def area(self) -> float:
        return float(self.face_areas.sum())
