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


def length(value: float) -> str:
    """Write a length with at least four significant digits, and no exponent."""
    if value >= 1000:
        return f"{value:,.0f}"
    return np.format_float_positional(value, precision=4, unique=False, fractional=False, trim="-")


def dimensions(extents: Sequence[float], unit: str | None) -> str:
    """Write the sides of a box, with their unit."""
    sides = " \N{MULTIPLICATION SIGN} ".join(length(side) for side in extents)
    return f"{sides} {unit}" if unit else sides


def name_of(path: Path) -> str:
    """A path's last part, safe to show."""
    return shown(Path(path.name or path))
