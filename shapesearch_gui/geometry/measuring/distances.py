"""Distances between chosen spots of a shape, as a caliper would take them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from shapesearch_gui.geometry.measuring.cylinders import Cylinder

_PARALLEL = np.cos(np.radians(0.5))


@dataclass(frozen=True, eq=False)
class Spot:
    """A point of a shape, with what it lies on if that is known."""

    point: np.ndarray
    normal: np.ndarray | None = None  # of its flat face
    edge: np.ndarray | None = None  # the direction of its line in a section
    cylinder: Cylinder | None = None

    @property
    def line(self) -> tuple[np.ndarray, np.ndarray] | None:
        """A point and the direction of the axis or the edge that it stands for."""
        if self.cylinder:
            axis, centre = self.cylinder.axis, self.cylinder.centre
            return centre + axis * ((self.point - centre) @ axis), axis
        return None if self.edge is None else (self.point, self.edge)


@dataclass(frozen=True, eq=False)
class Distance:
    """A measured line."""

    start: np.ndarray
    end: np.ndarray
    between: Literal["points", "faces", "edges", "axes", "axis and face"]

    @property
    def length(self) -> float:
        return float(np.linalg.norm(self.end - self.start))


def distance(first: Spot, second: Spot) -> Distance:
    """Straight across between faces, edges or axes that are parallel, and else point to point."""
    found = _across(first, second) or _across(second, first)
    straight = Distance(first.point, second.point, "points")
    return found if found and found.length > 1e-3 * straight.length else straight


def _across(a: Spot, b: Spot) -> Distance | None:
    if a.line and b.line and bool(a.cylinder) == bool(b.cylinder):
        (start, way), (other, other_way) = a.line, b.line
        if abs(way @ other_way) > _PARALLEL:
            end = other + other_way * ((start - other) @ other_way)
            return Distance(start, end, "axes" if a.cylinder else "edges")
    if b.normal is None:
        return None
    if a.normal is not None and abs(a.normal @ b.normal) > _PARALLEL:
        return Distance(a.point, a.point + b.normal * ((b.point - a.point) @ b.normal), "faces")
    if a.cylinder and a.line and np.linalg.norm(np.cross(a.line[1], b.normal)) > _PARALLEL:
        start = a.line[0]
        return Distance(start, start + b.normal * ((b.point - start) @ b.normal), "axis and face")
    return None
