"""A file's parts, with their names, placements and colours."""

import io
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shapesearch_gui.geometry.shape import Shape


@dataclass(frozen=True, eq=False)
class Texture:
    """A base-colour image. It stays encoded, as its file holds it, until `pixels` is used."""

    data: bytes

    @cached_property
    def pixels(self) -> np.ndarray | None:
        """(height, width, 4) uint8, top row first. None if the image is damaged or too large."""
        from PIL import Image

        try:
            with Image.open(io.BytesIO(self.data)) as image:
                return np.asarray(image.convert("RGBA"))
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            return None


@dataclass(frozen=True, eq=False)
class Colours:
    """The colours of a shape, with one row for each of its faces, or for each point of a cloud.

    Material, face and vertex colours all end up in `corners`. A texture multiplies them.
    """

    corners: np.ndarray  # (m, 3, 4) uint8 sRGB and opacity, (n, 1, 4) for a cloud; opacity 0: none
    textures: tuple[Texture, ...] = ()
    texture_numbers: np.ndarray | None = None  # (m,) int32 into `textures`, or -1
    uv: np.ndarray | None = None  # (m, 3, 2) float32 from the image's bottom left; they repeat

    def take(self, rows: np.ndarray) -> "Colours":
        """The colours of some faces or points, given as indices or as a mask."""
        if self.texture_numbers is None or self.uv is None:
            return Colours(self.corners[rows])
        return Colours(self.corners[rows], self.textures, self.texture_numbers[rows], self.uv[rows])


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

    The shape lies in the part's own axes, at the size of its first copy.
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

    shape: Shape  # the whole, as `load` returns it
    parts: tuple[Part, ...]
    plates: tuple[str, ...] = ()  # the names of a slicer project's plates
