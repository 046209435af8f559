"""Iterative closest points, point to plane (Chen and Medioni, 1992), in both directions.

It minimises the sum of distances and not of their squares, so that what the two surfaces share
comes to lie exactly together, and what differs stands out in full.
"""

import numpy as np

from shapesearch_gui.geometry.alignment.motion import Motion
from shapesearch_gui.geometry.alignment.surface import Surface

_SETTLED = 1e-5  # of the size: a step this small ends the search
_FLOOR = 3e-5  # distances below this weigh alike


def refine(
    moving: Surface,
    fixed: Surface,
    motion: Motion,
    points: tuple[np.ndarray, np.ndarray],
    steps: int,
    rescale: bool,
    slack: float = 0.0,
) -> tuple[Motion, float]:
    """A better motion, and about the mean distance left. `points` lie on `moving` and `fixed`."""
    unknowns = 7 if rescale else 6
    for step in range(steps):
        placed = motion.apply(points[0])
        there = fixed.tree.nearest(placed, slack=slack)
        back = moving.tree.nearest(motion.inverse().apply(points[1]), slack=slack)
        sources = np.vstack([placed, motion.apply(back.feet)])
        gaps = np.vstack([there.feet, points[1]]) - sources
        distances = np.linalg.norm(gaps, axis=1)
        # Distance grows along the gap; where there is hardly a gap, along the surface's normal.
        ways = np.vstack([there.normals, back.normals @ motion.turn.T])
        apart = distances > 1e-9
        ways[apart] = gaps[apart] / distances[apart, None]
        rows = np.column_stack([np.cross(sources, ways), ways, (sources * ways).sum(axis=1)])
        rows = rows[:, :unknowns]
        # Plain least squares takes long strides, so the weights come in by degrees.
        weighted = rows.T / (distances + max(distances.mean() * 8 * 0.3**step, _FLOOR))
        system = weighted @ rows
        # The damping holds still what the shape leaves free, such as a cylinder's roll.
        system += np.eye(unknowns) * (1e-7 * np.trace(system) + 1e-12)
        change = np.linalg.solve(system, weighted @ distances)
        change /= max(np.abs(change).max() / 0.3, 1)
        growth = float(np.exp(change[6])) if rescale else 1.0
        motion = motion.then(Motion(_rotation(change[:3]), change[3:6], growth))
        if step > 1 and np.abs(change).max() < _SETTLED:
            break
    return motion, float(distances.mean())


def _rotation(vector: np.ndarray) -> np.ndarray:
    """Cayley's rotation, by nearly the vector's length about it."""
    x, y, z = vector / 2
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * (cross + cross @ cross) / (1 + x * x + y * y + z * z)
