"""Where the cameras stand around a posed shape, which has Z up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

ELEVATION = 30.0  # degrees; the usual choice for GVCNN and MVCNN

# Rotations that bring each posed axis to the top.
_TO_TOP = {
    "z": np.eye(3),
    "y": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "x": np.array([[0.0, 1, 0], [0, 0, 1], [1, 0, 0]]),
}


@dataclass(frozen=True)
class Camera:
    """An orthographic camera that looks at the centre. Angles are in degrees, about `up`."""

    azimuth: float
    elevation: float = ELEVATION
    up: Literal["x", "y", "z"] = "z"
    clouds: Literal["splats", "discs", "dots"] = "splats"  # how it draws a point cloud

    @property
    def basis(self) -> np.ndarray:
        """(3, 3): the rows are the picture's right, its up, and the way towards the camera."""
        azimuth, elevation = np.radians([self.azimuth, self.elevation])
        sin, cos = np.sin(azimuth), np.cos(azimuth)
        rise, level = np.sin(elevation), np.cos(elevation)
        rows = [[-sin, cos, 0], [-cos * rise, -sin * rise, level], [cos * level, sin * level, rise]]
        return np.array(rows) @ _TO_TOP[self.up]


def ring(count: int, start: float = 0.0) -> tuple[Camera, ...]:
    """GVCNN's camera array: `count` cameras at equal steps around the up axis."""
    return tuple(Camera(start + 360 * i / count) for i in range(count))


def bases(cameras: Sequence[Camera]) -> np.ndarray:
    """Each camera's `basis`, as (n, 3, 3)."""
    return np.array([camera.basis for camera in cameras])
