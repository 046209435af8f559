"""A shape's spheres of interest as DLAN read them, placed on the posed shape."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from shapesearch_gui.descriptors.dlan.layout import GRID, Spheres
from shapesearch_gui.geometry.pose import Pose

_CUBE = np.array(list(product((-0.5, 0.5), repeat=3)))
_SIDES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
_EDGES = [(a, a + step) for a in range(8) for step in (1, 2, 4) if not a & step]
_CELL = 0.8  # of its true side: with gaps, the cells behind show
_NORMAL = 0.022  # half the length of a drawn normal


@dataclass(frozen=True, eq=False)
class Regions:
    """A shape's spheres and their local features, numbered from the smallest up."""

    name: str
    spheres: Spheres  # in posed coordinates
    local: np.ndarray  # (s, features): the EE-block's output for each sphere
    pooled: np.ndarray
    shape: np.ndarray  # the unit descriptor

    @classmethod
    def of(
        cls, name: str, spheres: Spheres, pose: Pose, outputs: Mapping[str, np.ndarray]
    ) -> "Regions":
        order, rotation = np.argsort(spheres.radii, kind="stable"), pose.rotation.T
        posed = Spheres(
            points=spheres.points @ rotation,
            normals=spheres.normals @ rotation,
            centres=spheres.centres[order] @ rotation,
            radii=spheres.radii[order],
            axes=spheres.axes[order] @ rotation,
            boxes=spheres.boxes[order],
            grids=spheres.grids[order],
            context=spheres.context[order],
        )
        return cls(name, posed, outputs["local"][order], outputs["pooled"], outputs["shape"])

    def __len__(self) -> int:
        return len(self.local)

    def inside(self, sphere: int) -> np.ndarray:
        """Which of the points the sphere holds."""
        offsets = self.spheres.points - self.spheres.centres[sphere]
        return np.linalg.norm(offsets, axis=1) <= self.spheres.radii[sphere]

    def occupied(self, sphere: int) -> np.ndarray:
        """(7, 6, 3): which of its cells hold a point."""
        return self.spheres.grids[sphere, ..., 0] > 0

    def normal_lines(self) -> np.ndarray:
        """(points, 2, 3). Each runs both ways from its point, since POD ignores a normal's sign."""
        ways = np.array([[-_NORMAL], [_NORMAL]])
        return self.spheres.points[:, None] + ways * self.spheres.normals[:, None]

    def axis_lines(self, sphere: int) -> np.ndarray:
        """(3, 2, 3): from the centre along each signed principal axis, to the sphere's surface."""
        ways = np.array([[0], [self.spheres.radii[sphere]]])
        return self.spheres.centres[sphere] + ways * self.spheres.axes[sphere][:, None]

    def box_lines(self, sphere: int) -> np.ndarray:
        """(12, 2, 3): the outline of the grid."""
        return self._from_grid(sphere, (_CUBE + 0.5) * GRID)[_EDGES, :]

    def cell_faces(self, sphere: int) -> np.ndarray:
        """(cells, 6, 4, 3): the sides of the `occupied` cells."""
        middles = np.argwhere(self.occupied(sphere)) + 0.5
        return self._from_grid(sphere, middles[:, None] + _CELL * _CUBE)[:, _SIDES]

    def _from_grid(self, sphere: int, places: np.ndarray) -> np.ndarray:
        low, high = self.spheres.boxes[sphere]
        along = low + places / GRID * (high - low)
        return self.spheres.centres[sphere] + along @ self.spheres.axes[sphere]
