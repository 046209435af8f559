"""What is stored for a model, in 11 KB: keypoints with their spin images, and oriented points.

Lengths are in cells. A model's cell is about the gap between its points, rounded to a rung of a
ladder of true sizes, so that a piece needs describing only once for each rung.
"""

from dataclasses import dataclass

import numpy as np

VERSION = 1  # Raise it after any change to the features: they are then made again.
POINTS, KEYPOINTS = 864, 160  # With any more, the database takes over 12 KB a model.
LEADING_KEYPOINTS = 48  # those that the first pass over a large library looks at
PLACE_BITS, DIRECTION_BITS = 10, 5  # for each axis
_RUNGS_PER_DOUBLING = 2

_POINT = [("place", "<u4"), ("direction", "<u2")]
_KEYPOINT = [("image", "<u8", 4), *_POINT]
_SIDES = ("sides", "<f4", 3)  # of the points' box
RECORD = np.dtype(
    [
        _SIDES,
        ("keypoints", _KEYPOINT, KEYPOINTS),
        ("points", _POINT, POINTS),
        ("corner", "<f8", 3),  # of the box, in the file's units
    ]
)
LEADING = np.dtype([_SIDES, ("keypoints", _KEYPOINT, LEADING_KEYPOINTS)])  # a record's first bytes


@dataclass(frozen=True)
class Features:
    """One shape's features, as they are stored."""

    rung: int
    span: float  # no two of its points are farther apart, in the file's units
    record: bytes


def cell_of(rung: int) -> float:
    """In the file's units."""
    return float(2 ** (rung / _RUNGS_PER_DOUBLING))


def rung_of(gap: float) -> int:
    return round(float(np.log2(gap)) * _RUNGS_PER_DOUBLING)
