"""Meshes of the boxes and round solids that USD and VRML describe by a few numbers."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

_SEGMENTS = 32  # of a full circle, as for CAD formats
Arrays = tuple[np.ndarray, np.ndarray]  # (n, 3) vertices and (m, 3) faces


def grid(points: np.ndarray) -> Arrays:
    """Two triangles for each cell of (rows, columns, 3) points."""
    numbers = np.arange(points.shape[0] * points.shape[1]).reshape(points.shape[:2])
    a, b, c, d = numbers[:-1, :-1], numbers[:-1, 1:], numbers[1:, 1:], numbers[1:, :-1]
    return points.reshape(-1, 3), np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)


def box(sides: ArrayLike) -> Arrays:
    """A box about the origin: a square tube whose ends are pinched to their centres."""
    square = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1), (1, 1)])
    vertices, faces = _swept([(0, -1), (1, -1), (1, 1), (0, 1)], square)
    return vertices * np.divide(sides, 2), faces


def revolved(profile: Sequence[tuple[float, float]], axis: int) -> Arrays:
    """The surface that a line of (radius, height) points sweeps around an axis."""
    angles = np.arange(_SEGMENTS + 1) % _SEGMENTS * (2 * np.pi / _SEGMENTS)
    vertices, faces = _swept(profile, np.column_stack([np.cos(angles), np.sin(angles)]))
    return np.roll(vertices, axis + 1, axis=1), faces


def capsule(radius: float, length: float = 0) -> list[tuple[float, float]]:
    """The profile of two half spheres that are `length` apart."""
    angles = np.linspace(0, np.pi / 2, _SEGMENTS // 4 + 1)
    half = list(zip(radius * np.sin(angles), radius * np.cos(angles) + length / 2, strict=True))
    return [(r, -height) for r, height in half] + half[::-1]


def _swept(profile: Sequence[tuple[float, float]], outline: np.ndarray) -> Arrays:
    rings = [np.column_stack([r * outline, np.full(len(outline), z)]) for r, z in profile]
    return grid(np.array(rings, float))
