"""Linear blend skinning, for the formats whose skins we pose ourselves."""

import numpy as np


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
