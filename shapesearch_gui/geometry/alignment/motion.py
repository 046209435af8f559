"""Similarity transforms: rotating, mirroring, scaling and moving."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class Motion:
    """The map from x to `scale * rotation @ x + translation`."""

    rotation: np.ndarray  # (3, 3), orthogonal; it mirrors when its determinant is negative
    translation: np.ndarray = field(default_factory=lambda: np.zeros(3))
    scale: float = 1.0

    @property
    def mirrors(self) -> bool:
        return bool(np.linalg.det(self.rotation) < 0)

    @property
    def matrix(self) -> np.ndarray:
        """The homogeneous (4, 4) matrix, for column vectors."""
        return np.vstack(
            [np.column_stack([self.scale * self.rotation, self.translation]), [0, 0, 0, 1]]
        )

    def apply(self, points: np.ndarray) -> np.ndarray:
        return points @ (self.scale * self.rotation.T) + self.translation

    def inverse(self) -> "Motion":
        return Motion(
            self.rotation.T, -self.translation @ self.rotation / self.scale, 1 / self.scale
        )

    def then(self, other: "Motion") -> "Motion":
        """This motion, followed by `other`."""
        return Motion(
            other.rotation @ self.rotation, other.apply(self.translation), other.scale * self.scale
        )


def best_fit(points: np.ndarray, targets: np.ndarray, mirrors: bool) -> Motion:
    """The motion that brings `points` (n, 3) nearest to their `targets` (Umeyama, 1991)."""
    source, target = points.mean(axis=0), targets.mean(axis=0)
    centred = points - source
    left, strengths, right = np.linalg.svd((targets - target).T @ centred)
    signs = np.array([1, 1, 1 if (np.linalg.det(left @ right) < 0) == mirrors else -1])
    rotation, scale = left * signs @ right, strengths @ signs / (centred**2).sum()
    return Motion(rotation, target - scale * rotation @ source, float(scale))
