"""What a viewport shows."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from shapesearch_gui.geometry.pose import Pose
    from shapesearch_gui.geometry.shape import Shape


@dataclass(frozen=True, eq=False)
class Subject:
    """A model in memory. Viewports draw `pose.apply(shape.vertices)`: Z up, in the unit sphere."""

    path: Path
    shape: Shape
    pose: Pose
    up: str = "auto"  # or the user's correction, from which `pose` came
