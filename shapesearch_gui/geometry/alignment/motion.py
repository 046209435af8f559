"""Turning, mirroring, scaling and moving, as one map."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class Motion:
    turn: np.ndarray  # (3, 3), orthogonal; it mirrors when its determinant is negative
    shift: np.ndarray = field(default_factory=lambda: np.zeros(3))
    scale: float = 1.0

    @property
    def mirrors(self) -> bool:
        return bool(np.linalg.det(self.turn) < 0)

    @property
    def matrix(self) -> np.ndarray:
        """(4, 4), for column vectors."""
        return np.vstack([np.column_stack([self.scale * self.turn, self.shift]), [0, 0, 0, 1]])

    def apply(self, points: np.ndarray) -> np.ndarray:
        return points @ (self.scale * self.turn.T) + self.shift

    def inverse(self) -> "Motion":
        return Motion(self.turn.T, -self.shift @ self.turn / self.scale, 1 / self.scale)

    def then(self, other: "Motion") -> "Motion":
        return Motion(other.turn @ self.turn, other.apply(self.shift), other.scale * self.scale)


def best_fit(points: np.ndarray, targets: np.ndarray, mirrors: bool) -> Motion:
    """The motion that brings `points` (n, 3) nearest to their `targets` (Umeyama, 1991)."""
    source, target = points.mean(axis=0), targets.mean(axis=0)
    centred = points - source
    left, strengths, right = np.linalg.svd((targets - target).T @ centred)
    signs = np.array([1, 1, 1 if (np.linalg.det(left @ right) < 0) == mirrors else -1])
    turn, scale = left * signs @ right, strengths @ signs / (centred**2).sum()
    return Motion(turn, target - scale * turn @ source, float(scale))
