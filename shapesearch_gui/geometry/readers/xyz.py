"""XYZ point clouds: a point on each line, as scanners and spreadsheets write them."""

import re
from pathlib import Path

import numpy as np

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import cleaning, refusals, tokens
from shapesearch_gui.geometry.readers.encoding import narrow
from shapesearch_gui.geometry.shape import Shape

_SAMPLE_BYTES = 1 << 16
_NUMERIC_LINE = re.compile(rb"(?m)^[ \t\"]*[-+]?[.,]?\d[-+.,;|\deE \t\"]*$")
_ATOM = re.compile(rb"\s*\d+[ \t]*\r?\n.*\n\s*[A-Z][a-z]?\d*(?:[ \t]+[-+.\deE]+){3}")


def read(data: bytes, path: Path) -> Shape:
    text = narrow(data)
    if _ATOM.match(text):
        raise ReadError("This is a molecule in chemistry's XYZ format, not a point cloud.")
    separators = b';|"' + b"," * _commas_separate(text[:_SAMPLE_BYTES])
    if any(mark in text for mark in separators):
        text = text.translate(bytes.maketrans(separators, b" " * len(separators)))
    rows = tokens.split(text)
    sizes = rows.sizes
    # Titles, column names and counts of points stand on lines without three leading numbers.
    points = np.flatnonzero(sizes >= 3)
    leading = rows.values[rows.starts[points]]
    points = points[leading != tokens.WORD]
    while len(points) and tokens.WORD in rows.values[rows.starts[points[0]] :][:3]:
        points = points[1:]
    if not len(points):
        raise refusals.not_a("a list of x, y and z")
    short = np.flatnonzero((sizes < 3) & (rows.values[rows.starts[:-1]] != tokens.WORD))
    short = short[(short > points[0]) & ((sizes[short] == 2) | (short > points[-1]))]
    if len(short):
        raise rows.fault(short[0])
    width = sizes[points].min()
    first = int(width > 3 and _counts_up(rows.table(points[:1000], 1).ravel()))
    return cleaning.cloud(rows.table(points, 3, first), _normals(rows, points, width))


def _commas_separate(sample: bytes) -> bool:
    """Whether commas stand between numbers, rather than inside them as decimal marks."""
    lines = _NUMERIC_LINE.findall(sample.replace(b"\r", b"\n"))
    fields = [len(re.findall(rb"[^ \t;|\"]*\d[^ \t;|\"]*", line)) for line in lines]
    return 2 * sum(count >= 3 for count in fields) <= len(lines)


def _counts_up(column: np.ndarray) -> bool:
    """Surveyors and data frames put a point's number before its coordinates."""
    return len(column) > 3 and bool((np.diff(column) == 1).all())


def _normals(rows: tokens.Rows, points: np.ndarray, width: int) -> np.ndarray | None:
    """The three further columns that hold unit vectors; others are colours or intensities."""
    for first in range(3, min(width, 12) - 2):
        sample = rows.values[rows.starts[points[:100], None] + np.arange(first, first + 3)]
        if (np.abs(np.linalg.norm(sample.clip(-2, 2), axis=1) - 1) < 0.02).all():
            return rows.table(points, 3, first)
    return None
