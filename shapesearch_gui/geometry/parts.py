"""A file's parts, with their names, placements and colours."""

from dataclasses import dataclass

import numpy as np

from shapesearch_gui.geometry.colours import Colours
from shapesearch_gui.geometry.shape import Shape


@dataclass(frozen=True, eq=False)
class Placement:
    """One copy of a part."""

    matrix: np.ndarray  # (4, 4), from the part's shape into the whole shape
    assemblies: tuple[str, ...] = ()  # the names of the groups around it, outermost first
    plate: int | None = None  # an index into `Model.plates`
    colours: Colours | None = None  # copies may differ in colour


@dataclass(frozen=True, eq=False)
class Part:
    """A named shape that a file places once or more.

    The shape lies in the part's own axes, at the size and in the colours of its first copy.
    """

    name: str
    shape: Shape
    placements: tuple[Placement, ...]

    @property
    def count(self) -> int:
        return len(self.placements)


@dataclass(frozen=True, eq=False)
class Model:
    """All that a file shows. A file without structure has one part, named after the file."""

    shape: Shape  # the whole, as `load` returns it, and with its colours
    parts: tuple[Part, ...]
    plates: tuple[str, ...] = ()  # the names of a slicer project's plates
