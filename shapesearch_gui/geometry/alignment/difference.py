"""The result of comparing two shapes."""

from dataclasses import dataclass

import numpy as np

from shapesearch_gui.geometry.alignment.motion import Motion
from shapesearch_gui.geometry.alignment.relation import Match


@dataclass(frozen=True, eq=False)
class AlignedShape:
    """One of the two shapes, in the reference's coordinates and subdivided for colouring."""

    vertices: np.ndarray
    faces: np.ndarray
    # From each vertex to the other model. None for a mesh against a point cloud, where it would
    # only show the gaps between the points.
    distances: np.ndarray | None


@dataclass(frozen=True, eq=False)
class Comparison:
    """Two aligned shapes and how far they differ. Lengths are in the reference's units."""

    match: Match | None  # when the other is a copy or a revision
    motion: Motion  # from the other's file to the reference's
    resized: bool  # the other was scaled to fit
    reference: AlignedShape
    other: AlignedShape
    largest: float
    mean: float  # over the area of both
    size: float  # the reference's: the diameter of its bounding sphere
    unit: str | None

    @property
    def verdict(self) -> str:
        return self.match.description if self.match else "Not a duplicate"
