"""What the steps of a search with a piece hand to each other. Importing this loads no numba."""

from dataclasses import dataclass

import numpy as np

from shapesearch_gui.geometry.alignment.difference import Comparison
from shapesearch_gui.geometry.alignment.motion import Motion


@dataclass(frozen=True, eq=False)
class Samples:
    """A piece's oriented points, centred and within the unit ball."""

    centre: np.ndarray  # in the file's coordinates
    radius: float
    points: np.ndarray  # (6, n)
    order: np.ndarray  # evenly spread ones
    gaps: np.ndarray  # the widest gap that is left after each of those

    @property
    def width(self) -> float:
        """A model that holds most of the points spans at least this, in the file's units."""
        return self.radius * float(np.quantile(np.linalg.norm(self.points[:3], axis=0), 0.85))


@dataclass(frozen=True, eq=False)
class Outline:
    """The few points of a piece that are held against a model, in the file's coordinates.

    The base is a plane that all the rest stands on. It may be the model's own face, or else a
    table or a cut.
    """

    surface: np.ndarray  # (n, 3), without the base
    base: np.ndarray  # (m, 3), perhaps none
    base_share: float  # of the area
    tolerance: float  # how near to a model counts as on it
    noise: float  # the standard deviation of a cloud's points from their surface


@dataclass(frozen=True, eq=False)
class Piece:
    versions: tuple[Samples, ...]  # all of it and, if it has a base, the rest
    outline: Outline
    plain: bool  # it is flat, or a bit of a ball or a tube, and so fits in countless places


@dataclass(frozen=True, eq=False)
class Placing:
    """A pose of the piece on a shape's stored points."""

    shape: int
    motion: Motion  # from the piece's file into the model's
    fit: float  # from 0 to 1
    room: float = 0.0  # how many doublings larger than the piece the shape is


@dataclass(frozen=True, eq=False)
class Check:
    """How a piece lies on a model's surface."""

    motion: Motion
    score: float  # from 0 to 1: the nearer its points, the higher
    surface_share: float  # of its surface, less any base, that is within the tolerance
    tightness: float  # from 0 to 1: how near that share lies
    base_share: float  # the share of its base; 1 if it has none
    tolerance: float  # in the model's units


@dataclass(frozen=True, eq=False)
class PieceComparison(Comparison):
    """The piece is the reference. `largest` and `mean` are its distances from the model."""

    missing: float  # the share of the model's surface that the piece lacks
    top: float  # the model's distances from the piece end here

    @property
    def verdict(self) -> str:
        return f"{self.missing:.0%} of the model is missing from the piece"
