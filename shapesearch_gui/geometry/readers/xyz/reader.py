"""XYZ point clouds: a point on each line, as scanners and spreadsheets write them."""

import re
from pathlib import Path

import numpy as np

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import colouring, refusals, scene, tokens
from shapesearch_gui.geometry.readers.encoding import narrow
from shapesearch_gui.geometry.readers.scene import Mesh, SceneGraph
from shapesearch_gui.geometry.readers.xyz import cells as xyz_cells

_ATOM = re.compile(rb"\s*\d+[ \t]*\r?\n.*\n\s*[A-Z][a-z]?\d*(?:[ \t]+[-+.\deE]+){3}")
_MOST_COLUMNS = 16  # that are searched for coordinates and normals
_LARGEST_CLASS = 18  # of those that LAS defines
_SAMPLE = 200  # rows


def read(data: bytes, path: Path, detailed: bool) -> SceneGraph:
    text = narrow(data)
    if _ATOM.match(text):
        raise ReadError("This is a molecule in chemistry's XYZ format, not a point cloud.")
    cells = xyz_cells.separated(text)
    rows = tokens.split(cells.replace(b"|", b" "))
    if not len(rows):
        raise refusals.not_a("a list of x, y and z")
    if (rows.sizes == 3).all() and rows.values.max() < tokens.WORD:
        return scene.single(Mesh(rows.values.reshape(-1, 3), None))
    some = np.arange(0, len(rows), len(rows) // _SAMPLE + 1)
    finite = np.isfinite([_column(rows, some, k) for k in range(_MOST_COLUMNS)]).T
    named = _named_columns(cells, rows.sizes[some][finite.sum(axis=1) >= 3])
    columns = named or _first_columns(finite)
    points = _point_rows(rows, columns)
    if not named and _is_running_number(rows, points, columns[0]):
        columns = [column + 1 for column in columns]
    positions = np.hstack([rows.table(points, 1, column) for column in columns])
    width = min(int(rows.sizes[points].min()), _MOST_COLUMNS)
    firsts = range(max(columns) + 1, width - 2)
    colours = colouring.of_points(_colours(rows, points, firsts)) if detailed else None
    return scene.single(Mesh(positions, None, colours, normals=_normals(rows, points, firsts)))


def _column(rows: tokens.Rows, chosen: np.ndarray, column: int) -> np.ndarray:
    """Where a row is too short, it reads as a word."""
    places = rows.starts[chosen] + column
    return np.where(
        places < rows.starts[chosen + 1], rows.values.take(places, mode="clip"), tokens.WORD
    )


def _named_columns(cells: bytes, sizes: np.ndarray) -> list[int] | None:
    """Where a line of column names puts x, y and z, given the sizes of some rows of points."""
    for line in cells[:4096].splitlines():
        names = xyz_cells.names(line)
        # Between spaces, a name of two words would shift the others. R leaves out the first name.
        fits = np.any(sizes <= len(names) if b"|" in line else sizes == len(names))
        if fits and {b"x", b"y", b"z"} <= set(names):
            return [names.index(axis) for axis in (b"x", b"y", b"z")]
    return None


def _first_columns(finite: np.ndarray) -> list[int]:
    """The three after the labels: where most rows of `finite` first have three numbers."""
    runs = finite[:, :-2] & finite[:, 1:-1] & finite[:, 2:]
    first = int(np.bincount(runs[runs.any(axis=1)].argmax(axis=1), minlength=1).argmax())
    return [first, first + 1, first + 2]


def _point_rows(rows: tokens.Rows, columns: list[int]) -> np.ndarray:
    """Titles, column names and counts are left out. A broken line among the points is refused."""
    every = np.arange(len(rows))
    numbers = np.sum([_column(rows, every, k) != tokens.WORD for k in columns], axis=0)
    points = np.flatnonzero(numbers == 3)
    if not len(points):
        raise refusals.not_a("a list of x, y and z")
    broken = numbers == 2
    broken[-1] |= numbers[-1] < 3 and rows.values[rows.starts[-2]] != tokens.WORD
    broken[: points[0]] = False
    if broken.any():
        raise rows.fault(int(broken.argmax()))
    return points


def _is_running_number(rows: tokens.Rows, points: np.ndarray, column: int) -> bool:
    """Surveyors and data frames put a point's number before it. Deleted points leave gaps."""
    if len(points) < 4 or (_column(rows, points, column + 3) == tokens.WORD).any():
        return False
    numbers, following = _column(rows, points, column), _column(rows, points, column + 1)
    steps = np.diff(numbers)
    rising = (steps == 1).all() or ((steps > 0).all() and (following % 1 > 0).any())
    return bool(rising and (numbers % 1 == 0).all())


def _normals(rows: tokens.Rows, points: np.ndarray, firsts: range) -> np.ndarray | None:
    """The three further columns that hold unit vectors; others are colours or intensities."""
    for first in firsts:
        sample = rows.values[rows.starts[points[:100], None] + np.arange(first, first + 3)]
        if (np.abs(np.linalg.norm(sample.clip(-2, 2), axis=1) - 1) < 0.02).all():
            return rows.table(points, 3, first)
    return None


def _colours(rows: tokens.Rows, points: np.ndarray, firsts: range) -> np.ndarray | None:
    """The last three further columns that each hold bytes. An intensity comes before them."""
    for first in reversed(firsts):
        sample = rows.values[
            rows.starts[points[:: len(points) // _SAMPLE + 1], None] + np.arange(first, first + 3)
        ]
        # Normals along the axes, and a scanner's classes and counts of returns, are small.
        if (sample == sample.clip(0, 255).round()).all() and (sample.max(0) > _LARGEST_CLASS).all():
            with colouring.if_valid():
                return colouring.to_bytes(rows.table(points, 3, first) / 255)
    return None
