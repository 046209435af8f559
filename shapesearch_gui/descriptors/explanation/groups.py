"""A shape's views as GVCNN scored and grouped them, and where their cameras stand."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from shapesearch_gui.descriptors.config import GvcnnConfig
from shapesearch_gui.descriptors.explanation.score import ScoreBreakdown
from shapesearch_gui.rendering.cameras import Camera, bases

RINGS = (8, 12)  # the paper's camera arrays
DISTANCE = 1.26  # of the drawn cameras from the centre; being orthographic, they have no true one
_SIZE = 0.08  # half the side of a drawn camera's opening


@dataclass(frozen=True)
class ViewGroup:
    """The views whose scores fall in one range, with their weight."""

    level: int  # the sub-range of (0, 1) that holds its scores, of as many as there are views
    views: tuple[int, ...]
    weight: float
    share: float | None  # of the shape descriptor; None where the weights pool by maximum


@dataclass(frozen=True, eq=False)
class ViewGroups:
    """GVCNN's views, scores and groups for one shape."""

    name: str
    cameras: tuple[Camera, ...]
    views: np.ndarray  # (views, side, side) uint8
    scores: np.ndarray
    levels: np.ndarray  # each view's `ViewGroup.level`
    groups: tuple[ViewGroup, ...]  # heaviest first
    shape: np.ndarray  # the unit descriptor
    alone: np.ndarray  # (views, size): the unit descriptor that each view gives by itself
    fusion: str  # as in `GvcnnConfig`

    @classmethod
    def of(
        cls,
        name: str,
        config: GvcnnConfig,
        views: np.ndarray,
        outputs: Mapping[str, np.ndarray],
        alone: np.ndarray,
    ) -> "ViewGroups":
        levels, groups = outputs["groups"], []
        for level in np.unique(levels)[::-1].tolist():
            members = np.flatnonzero(levels == level)
            share = None if config.fusion == "max" else float(outputs["shares"][members].sum())
            weight = float(outputs["weights"][members[0]])
            groups.append(ViewGroup(level, tuple(members.tolist()), weight, share))
        scores, shape = outputs["scores"], outputs["shape"]
        return cls(
            name, config.cameras, views, scores, levels, tuple(groups), shape, alone, config.fusion
        )

    @property
    def positions(self) -> np.ndarray:
        """(views, 3): each camera's place around the posed shape."""
        return bases(self.cameras)[:, 2] * DISTANCE

    @property
    def overview_basis(self) -> np.ndarray:
        """The `Camera.basis` from which the cameras hide least of the shape and of each other."""
        ways = bases([Camera(a, e) for e in (25, 40, 55) for a in range(265, 360, 10)])
        flat = self.positions @ ways[:, :2].transpose(0, 2, 1)  # (ways, views, 2)
        apart = np.linalg.norm(flat[:, :, None] - flat[:, None], axis=3) + 9 * np.eye(
            len(self.views)
        )
        room = np.minimum(np.linalg.norm(flat, axis=2), 2 * apart.min(2))
        return ways[np.sqrt(np.minimum(room, 0.9)).sum(1).round(1).argmax()]

    @property
    def sight_lines(self) -> np.ndarray:
        """(views, 2, 3): from each camera to the centre."""
        return self.positions[:, None] * np.array([[1], [0]])

    @property
    def pyramids(self) -> np.ndarray:
        """(views, 6, 3, 3): the triangles of each camera, a pyramid that opens on the shape."""
        corners = [(-1, -1, -2.4), (1, -1, -2.4), (1, 1, -2.4), (-1, 1, -2.4), (0, 0, 0)]
        triangles = [(0, 1, 4), (1, 2, 4), (2, 3, 4), (3, 0, 4), (2, 1, 0), (0, 3, 2)]
        posed = self.positions[:, None] + _SIZE * np.array(corners) @ bases(self.cameras)
        return posed[:, triangles]


@dataclass(frozen=True, eq=False)
class GroupStudy:
    """The state of the View groups inspector, from which the window and the figure are drawn."""

    models: tuple[ViewGroups, ...]
    score: ScoreBreakdown | None = None  # if the second model is a hit of the first
    chosen: tuple[int, int] | None = None  # a model, and a view of it

    def counterpart(self, model: int, view: int) -> tuple[int, float]:
        """The other model's view whose descriptor is closest to this one's, and their cosine."""
        cosines = self.models[1 - model].alone @ self.models[model].alone[view]
        return int(cosines.argmax()), float(cosines.max())

    @property
    def picks(self) -> tuple[int, ...]:
        """The chosen view and its counterpart, in the order of `models`. Empty without one."""
        if self.chosen is None:
            return ()
        model, view = self.chosen
        return tuple(
            view if one == model else self.counterpart(model, view)[0]
            for one in range(len(self.models))
        )
