"""Numbers and names as people read them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from shapesearch_gui.library.paths import shown


def counted(count: int, noun: str, plural: str = "") -> str:
    """Write a count with its noun, such as "1,204 models"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    """Write an estimated time, rounded to 5 seconds or to minutes."""
    if seconds < 55:
        return f"{max(5 * round(seconds / 5), 5)} s"
    hours, minutes = divmod(max(round(seconds / 60), 1), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def progress_text(stage: str, done: int, total: int | None, seconds_left: float | None) -> str:
    """Write a job's stage, count and time left."""
    if not total:
        return f"{stage}: {done:,}" if done else f"{stage}…"
    left = f", about {duration(seconds_left)} left" if seconds_left and done > 2 else ""
    return f"{stage} {done:,} of {total:,}{left}"


def length(value: float, digits: int = 4) -> str:
    """Write a length with at least this many significant digits, and no exponent."""
    text = np.format_float_positional(value, digits, unique=False, fractional=False, trim="-")
    return f"{value:,.0f}" if float(text) >= 1000 else text


def amount(value: float) -> str:
    """Write a count, an area or a volume in a few characters, such as "125 k"."""
    for factor, letter in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if value >= max(0.9995 * factor, 1e5):
            return f"{value / factor:.3g} {letter}"
    return f"{value:.1e}" if 0 < value < 1e-3 else length(value, 3)


def side_lengths(sides: Sequence[float], digits: int = 4) -> list[str]:
    """Write each side of a box. What rounding leaves of a flat model's thickness is 0."""
    return [length(side if side > 1e-6 * max(sides) else 0, digits) for side in sides]


def dimensions(extents: Sequence[float], unit: str | None, digits: int = 4) -> str:
    """Write the sides of a box, with their unit."""
    sides = " \N{MULTIPLICATION SIGN} ".join(side_lengths(extents, digits))
    return f"{sides} {unit}" if unit else sides


def name_of(path: Path) -> str:
    """A path's last part, safe to show."""
    return shown(Path(path.name or path))
