"""Triangles for a region of a surface that turns about an axis.

A point has an angle about the axis and a height along the profile. The region is cut at the angle
of each point of its boundary, which leaves narrow slabs and needs no seam. In a slab, the region
runs from each *floor*, a boundary segment that heads forward, up to the next *ceiling*, one that
heads back. Corners are then moved to the nearer end of their segment. So the boundary keeps its
own points and no others, and the mesh meets its neighbours without a crack.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from shapesearch_gui.geometry.readers.step.entities import UnsureError

_TICKS = 1 << 16  # in a turn. Whole numbers wrap exactly.
_WIDEST = _TICKS // 10  # that a segment may span
_MOST_CROSSINGS = 32  # for each segment, on average: beyond, as in a sieve, the work is quadratic
_FOLDED = 0.005  # the share of the area that may be covered backwards

_Station = tuple[float, int]  # a height on a cut, and the point that stands for it
_Crossing = tuple[float, _Station, _Station]  # twice the mean height; the left and right ends


class Region:
    """Points are known by their place in `angles` and `heights`, to which inner ones are added.

    `rows` tells how many rows of triangles a difference of heights needs, unless the profile is
    straight. A `pole` is a point on the axis, which closes slabs that the boundary leaves open.
    """

    def __init__(
        self,
        angles: list[float],
        heights: list[float],
        rows: Callable[[float], int] | None = None,
        pole: int | None = None,
    ) -> None:
        self.angles, self.heights, self._rows, self._pole = angles, heights, rows, pole
        self.holds_pole = False
        self._ticks = [round(angle * _TICKS / math.tau) % _TICKS for angle in angles]
        self._cuts = sorted({tick for i, tick in enumerate(self._ticks) if i != pole})
        self._stations: list[set[_Station]] = [set() for _ in self._cuts]
        self._floors: list[list[_Crossing]] = [[] for _ in self._cuts]
        self._ceilings: list[list[_Crossing]] = [[] for _ in self._cuts]
        self._walls: set[tuple[int, int]] = set()  # segments that lie on a cut
        self._fillings: dict[tuple[int, _Station], list[_Station]] = {}

    def triangles(self, boundary: list[tuple[int, int]]) -> np.ndarray:
        """(m, 3), given segments that have the region on their left."""
        self._lay([segment for segment in boundary if self._pole not in segment])
        if self._pole is not None:
            self._close(self._pole)
        columns = [sorted(stations) for stations in self._stations]
        corners: list[int] = []
        for i, (floors, ceilings) in enumerate(zip(self._floors, self._ceilings, strict=True)):
            j = (i + 1) % len(columns)
            for floor, ceiling in zip(sorted(floors), sorted(ceilings), strict=True):
                left = self._side(i, columns[i], floor[1], ceiling[1])
                _stitch(left, self._side(j, columns[j], floor[2], ceiling[2]), corners)
        faces = np.array(corners, np.int32).reshape(-1, 3)
        self._check(faces)
        return faces

    def _lay(self, boundary: list[tuple[int, int]]) -> None:
        """Enter each segment in the slabs that it crosses."""
        ticks, heights, cuts, stations = self._ticks, self.heights, self._cuts, self._stations
        places = {tick: i for i, tick in enumerate(cuts)}
        allowed = _MOST_CROSSINGS * len(boundary)
        for a, b in boundary:
            span, crossings = (ticks[b] - ticks[a]) % _TICKS, self._floors
            if span > _TICKS // 2:
                a, b, span, crossings = b, a, _TICKS - span, self._ceilings
            if span > _WIDEST or allowed < 0:
                raise UnsureError("the boundary is too coarse or too intricate")
            i, left, last = places[ticks[a]], (heights[a], a), (heights[b], b)
            stations[i].add(left)
            if not span:
                stations[i].add(last)
                self._walls |= {(a, b), (b, a)}
            while cuts[i] != ticks[b]:
                j = (i + 1) % len(cuts)
                share, right = (cuts[j] - ticks[a]) % _TICKS / span, last
                if share < 1:
                    right = heights[a] + share * (heights[b] - heights[a]), a if share < 0.5 else b
                stations[j].add(right)
                crossings[i].append((left[0] + right[0], left, right))
                i, left, allowed = j, right, allowed - 1

    def _close(self, pole: int) -> None:
        station = self.heights[pole], pole
        is_top = 2 * station[0] > min(self.heights) + max(self.heights)
        for i, stations in enumerate(self._stations):
            stations.add(station)
            if len(self._floors[i]) != len(self._ceilings[i]):
                crossings = self._ceilings if is_top else self._floors
                crossings[i].append((2 * station[0], station, station))
                self.holds_pole = True

    def _side(
        self, cut: int, column: list[_Station], low: _Station, high: _Station
    ) -> list[_Station]:
        """The stations from `low` to `high`, which the slabs on both sides of a cut share."""
        side = column[bisect_left(column, low) : bisect_left(column, high) + 1]
        if self._rows is None or len(side) < 2:
            return side or [low, high]
        filled = [low]
        for below, above in pairwise(side):
            if (cut, below) not in self._fillings:
                gap, first = above[0] - below[0], len(self.heights)
                count = 1 if (below[1], above[1]) in self._walls else self._rows(gap)
                inner = [(below[0] + gap * k / count, first + k - 1) for k in range(1, count)]
                self.heights += [height for height, _ in inner]
                self.angles += [self._cuts[cut] * math.tau / _TICKS] * len(inner)
                self._fillings[cut, below] = [*inner, above]
            filled += self._fillings[cut, below]
        return filled

    def _check(self, faces: np.ndarray) -> None:
        """A boundary that runs the wrong way round, or crosses itself, turns triangles over."""
        u, v = np.array(self.angles)[faces], np.array(self.heights)[faces]
        u, v = (u[:, 1:] - u[:, :1] + math.pi) % math.tau - math.pi, v[:, 1:] - v[:, :1]
        areas = u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]
        if self.holds_pole:  # which has no angle
            areas = areas[(faces != self._pole).all(axis=1)]
        backwards = -areas[areas < 0].sum()
        if not backwards < _FOLDED * (areas.sum() + self.holds_pole * np.ptp(self.heights)):
            raise UnsureError("the boundary encloses no region")


def _stitch(left: list[_Station], right: list[_Station], corners: list[int]) -> None:
    """Add the triangles between two sides, from the bottom up."""
    a, b = left[0][1], right[0][1]
    for _, is_right, c in sorted(
        [(h, 0, c) for h, c in left[1:]] + [(h, 1, c) for h, c in right[1:]]
    ):
        corners += a, b, c
        a, b = (a, c) if is_right else (c, b)
