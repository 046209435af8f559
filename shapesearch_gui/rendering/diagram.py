"""A diagram as a list of marks, laid out once and painted by the window or into a PNG.

Lengths are in pixels at 100%, from the top left. A colour is "#rrggbb", or one of the roles that
the painter fills in from its theme: "text", "muted", "faint", "line" or "accent".
"""

import textwrap
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from shapesearch_gui.rendering.palettes import ColourScale

LINE = 17  # the height of a line of text
SMALL = 11  # the size of a label
TIMES = "\N{MULTIPLICATION SIGN}"


class Rect(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    def grown(self, by: float) -> "Rect":
        return Rect(self.x - by, self.y - by, self.width + 2 * by, self.height + 2 * by)

    def holds(self, x: float, y: float) -> bool:
        return 0 <= x - self.x < self.width and 0 <= y - self.y < self.height


@dataclass(frozen=True)
class Box:
    """A rectangle, with corners of this `radius` and an outline `line` wide."""

    rect: Rect
    fill: str | None = None
    stroke: str | None = None
    radius: float = 0
    line: float = 1


@dataclass(frozen=True)
class Polygon:
    """A filled shape with straight sides."""

    corners: tuple[tuple[float, float], ...]
    fill: str
    opacity: float = 1

    @property
    def rect(self) -> Rect:
        xs, ys = zip(*self.corners, strict=True)
        return Rect(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))


@dataclass(frozen=True)
class Text:
    """One line of plain text. Its middle is elided if it is wider than `rect`."""

    rect: Rect
    text: str
    colour: str = "text"
    size: float = 12
    bold: bool = False
    align: Literal["left", "center", "right"] = "left"


@dataclass(frozen=True, eq=False)
class Bitmap:
    """An image that is scaled to fill `rect`."""

    rect: Rect
    pixels: np.ndarray  # uint8: (rows, columns) of grey, or (rows, columns, 3 or 4)


@dataclass(frozen=True)
class Hotspot:
    """An area with a tooltip, which may also be clicked."""

    rect: Rect
    tip: str
    target: tuple[int, int] | None = None  # what a click chooses: a model, and its view or sphere


Mark = Box | Polygon | Text | Bitmap


@dataclass
class Diagram:
    """Marks in the order in which they are painted, and the hotspots over them."""

    marks: list[Mark] = field(default_factory=list)
    hotspots: list[Hotspot] = field(default_factory=list)

    @property
    def height(self) -> float:
        return max((mark.rect.y + mark.rect.height for mark in self.marks), default=0)

    def add(self, *marks: Mark) -> None:
        self.marks += marks

    def paragraph(self, rect: Rect, text: str) -> None:
        """Add small muted text, wrapped at the width of `rect`, from its top down."""
        lines = textwrap.wrap(text, max(int(rect.width / 6), 1), break_on_hyphens=False)
        for row, line in enumerate(lines):
            self.add(Text(Rect(rect.x, rect.y + 14 * row, rect.width, 14), line, "muted", SMALL))

    def arrow(self, rect: Rect, label: str) -> None:
        """Add an arrow across the middle of `rect`, from left to right, under a label."""
        y, tip = rect.y + rect.height / 2, rect.right - 4
        self.add(
            Box(Rect(rect.x + 4, y - 0.6, rect.width - 12, 1.2), "muted"),
            Polygon(((tip - 6, y - 3.5), (tip, y), (tip - 6, y + 3.5)), "muted"),
            Text(Rect(rect.x, y - LINE - 1, rect.width, LINE), label, size=10, align="center"),
        )

    def legend(self, rect: Rect, scale: ColourScale, digits: str) -> None:
        """Add a colour bar between its two end values, which have the format `digits`."""
        x, y, width, height = rect
        low, high = (signed(value, digits) for value in (scale.low, scale.high))
        left, right = (7.2 * len(text) + 6 for text in (low, high))
        colours = scale.colours(np.linspace(scale.low, scale.high, 128)[None])
        self.add(
            Text(Rect(x, y, left, height), low, "muted", SMALL),
            Bitmap(Rect(x + left, y + height / 2 - 4, width - left - right, 8), colours),
            Text(Rect(x + width - right, y, right, height), high, "muted", SMALL, align="right"),
        )


def first_fitting(width: float, *wordings: str) -> str:
    """The first wording that fits a small label of this width, or else the last."""
    return next((text for text in wordings if 5.7 * len(text) <= width), wordings[-1])


def signed(value: float, digits: str) -> str:
    """Format a number with a true minus sign, and with none before a zero."""
    return format(value, digits.replace(".", "z.")).replace("-", "\N{MINUS SIGN}")
