"""Geometry in memory."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from shapesearch_gui.geometry.colours import Colours

_CHUNK = 16384  # faces at a time: the temporaries stay in cache, however large the mesh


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
    usual_up: Literal["y", "z"] | None = None  # the axis that files of its format mostly stand on
    colours: Colours | None = None  # `load_model` reads them, and `load` does not

    @property
    def kind(self) -> Literal["mesh", "points"]:
        return "mesh" if len(self.faces) else "points"

    @cached_property
    def extents(self) -> np.ndarray:
        """The sides of the bounding box along the file's axes."""
        return np.array([np.ptp(column) for column in self.vertices.T])

    @cached_property
    def face_areas(self) -> np.ndarray:
        areas = np.empty(len(self.faces))
        for start in range(0, len(areas), _CHUNK):
            a, b, c = (self.vertices.take(i, 0).T for i in self.faces[start : start + _CHUNK].T)
            (ux, uy, uz), (vx, vy, vz) = b - a, c - a
            doubled = (uy * vz - uz * vy) ** 2 + (uz * vx - ux * vz) ** 2 + (ux * vy - uy * vx) ** 2
            areas[start : start + _CHUNK] = np.sqrt(doubled) / 2
        return areas

    @property
    def area(self) -> float:
        return float(self.face_areas.sum())
