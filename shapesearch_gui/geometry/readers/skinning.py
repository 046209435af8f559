"""Linear blend skinning, for the formats whose skins we pose ourselves."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np

from shapesearch_gui.geometry.readers import limits

Joint = TypeVar("Joint")


def into_world(
    joint: Joint, parents: Mapping[Joint, Joint], local: Callable[[Joint], np.ndarray]
) -> np.ndarray:
    """A joint's (4, 4) matrix into the world, given each node's `local` one into its parent."""
    matrix = np.eye(4)
    for _ in range(limits.SCENE_DEPTH):
        matrix = local(joint) @ matrix
        if joint not in parents:
            return matrix
        joint = parents[joint]
    raise limits.too_deep()


def posed(
    points: np.ndarray, matrices: np.ndarray, influences: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Where a skeleton holds (n, 3) points, given each joint's (4, 4) matrix into the world.

    `influences` is (k, 2): a point and a joint for each of the k `weights`. A point without
    weight follows the first joint.
    """
    points = np.column_stack([points, np.ones(len(points))])
    rows, joints = influences.astype(np.int64).T
    rows, joints, weights = rows[weights != 0], joints[weights != 0], weights[weights != 0]
    total = np.zeros(points.shape)
    for axis in range(4):
        moved = np.einsum("kj,kj->k", matrices[:, axis].take(joints, 0, mode="clip"), points[rows])
        total[:, axis] = np.bincount(rows, weights * moved, len(points))
    loose = total[:, 3] == 0  # the last column sums the weights
    total[loose] = points[loose] @ matrices[0].T
    return total[:, :3] / total[:, 3:]
