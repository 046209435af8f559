"""A viewport's camera at one moment, in a file's own coordinates. It has no Qt, for use in jobs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from shapesearch_gui.geometry.pose import Pose


def pose_matrix(pose: Pose) -> np.ndarray:
    """(4, 4): from a file's coordinates to the posed ones."""
    matrix = np.eye(4)
    matrix[:3, :3] = pose.rotation / pose.radius
    matrix[:3, 3] = pose.apply(np.zeros(3))
    return matrix


@dataclass(frozen=True, eq=False)
class Sight:
    """Takes points to pixels and pixels to rays. Depths and distances are in the file's unit."""

    rows: np.ndarray  # (3, 4): takes a point to its pixel (x, y, 1), times its depth
    width: int
    height: int

    @classmethod
    def of(cls, projection: np.ndarray, pose: Pose, width: int, height: int) -> Self:
        """From the `projection` of posed points."""
        rows = projection @ pose_matrix(pose)
        return cls(rows / np.linalg.norm(rows[2, :3]), width, height)

    @cached_property
    def eye(self) -> np.ndarray:
        return np.linalg.solve(self.rows[:, :3], -self.rows[:, 3])

    @cached_property
    def focal(self) -> float:
        """The pixels that a length covers at a depth of that same length."""
        return float(np.linalg.norm(np.cross(self.rows[0, :3], self.rows[2, :3])))

    def project(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The pixels (n, 2) and depths of points. Behind the eye, a point's pixel is NaN."""
        seen = points @ self.rows[:, :3].T + self.rows[:, 3]
        depths = seen[:, 2]
        return seen[:, :2] / np.where(depths > 0, depths, np.nan)[:, None], depths

    def ray(self, pixel: np.ndarray) -> np.ndarray:
        """The unit direction from the eye through a pixel."""
        way = np.linalg.solve(self.rows[:, :3], [*pixel, 1])
        return way / np.linalg.norm(way)
