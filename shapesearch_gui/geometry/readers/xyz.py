"""XYZ point clouds: a point on each line, as scanners and spreadsheets write them."""

import re
from pathlib import Path

import numpy as np

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import cleaning, refusals, tokens
from shapesearch_gui.geometry.readers.encoding import narrow
from shapesearch_gui.geometry.shape import Shape

_ATOM = re.compile(rb"\s*\d+[ \t]*\r?\n.*\n\s*[A-Z][a-z]?\d*(?:[ \t]+[-+.\deE]+){3}")
_EMPTY_CELL = re.compile(rb"(?<![^|\r\n])(?=\|)|(?<=\|)(?![^\r\n])")
_MOST_COLUMNS = 16  # that are searched for normals


def read(data: bytes, path: Path) -> Shape:
    text = narrow(data)
    if _ATOM.match(text):
        raise ReadError("This is a molecule in chemistry's XYZ format, not a point cloud.")
    cells = _with_one_separator(text)
    rows = tokens.split(cells.replace(b"|", b" "))
    if len(rows) and (rows.sizes == 3).all() and rows.values.max() < tokens.WORD:
        return cleaning.cloud(rows.values.reshape(-1, 3))
    points, first = _point_rows(rows)
    width = min(int(rows.sizes[points].min()), _MOST_COLUMNS)
    columns = _named_columns(cells[: rows.offsets[points[0]]], width)
    if not columns:
        # Surveyors and data frames put a point's number before its coordinates.
        if width > 3 and len(points) > 3 and not first:
            first = int((np.diff(rows.values[rows.starts[points]]) == 1).all())
        columns = [first, first + 1, first + 2]
    positions = np.hstack([rows.table(points, 1, column) for column in columns])
    return cleaning.cloud(positions, _normals(rows, points, range(max(columns) + 1, width - 2)))


def _with_one_separator(text: bytes) -> bytes:
    """Put | between cells, and "nan" in empty ones so that the columns stay in place."""
    if not any(mark in text for mark in b',;|"'):
        return text
    if b'"' in text:  # a comma in a quoted cell marks thousands, or else decimals
        comma = b"" if re.search(rb"\d\.\d", text[-4096:]) else b"."
        text = re.sub(rb'"([^"\r\n]*)"', lambda cell: cell[1].replace(b",", comma), text)
    middle = text[len(text) // 2 :][:2048].splitlines()
    lines = middle[1:-1] if len(middle) > 4 else text[:4096].splitlines()
    # Commas are decimal marks where the lines fall into three numbers without them.
    fields = [len(re.findall(rb"\d[^ \t;|]*", line)) for line in lines if b"," in line]
    marks = b";" if 2 * sum(count >= 3 for count in fields) > len(fields) else b";,"
    text = text.translate(bytes.maketrans(marks, b"|" * len(marks)))
    if any(gap in text for gap in (b"||", b"\n|", b"\r|")):
        text = _EMPTY_CELL.sub(b"nan", text)
    return text


def _point_rows(rows: tokens.Rows) -> tuple[np.ndarray, int]:
    """The rows of points, and whether each begins with a label.

    Titles, column names and counts are left out. A broken line among the points is refused.
    """
    sizes, starts = rows.sizes, rows.starts[:-1]
    is_number = np.append(rows.values != tokens.WORD, [False] * 4)
    a, b, c, d = (is_number[starts + k] & (sizes > k) for k in range(4))
    plain, labelled = a & b & c, ~a & b & c & d
    first = int(labelled.sum() > plain.sum())
    whole = labelled if first else plain
    points = np.flatnonzero(whole)
    if not len(points):
        raise refusals.not_a("a list of x, y and z")
    broken = ~whole & (a.astype(np.int8) + b + c > 1)
    broken[-1] |= a[-1] & ~whole[-1]
    broken[: points[0]] = False
    if broken.any():
        raise rows.fault(int(broken.argmax()))
    return points, first


def _named_columns(head: bytes, width: int) -> list[int] | None:
    """Where a line of column names puts x, y and z."""
    for line in reversed(head[-4096:].lower().splitlines()):
        line = re.sub(rb"^\s*(#|//)|\(.*?\)|\[.*?\]", b"", line)
        names = [name.strip() for name in line.split(b"|" if b"|" in line else None)]
        if {b"x", b"y", b"z"} <= set(names) and min(len(names), _MOST_COLUMNS) == width:
            return [names.index(axis) for axis in (b"x", b"y", b"z")]
    return None


def _normals(rows: tokens.Rows, points: np.ndarray, firsts: range) -> np.ndarray | None:
    """The three further columns that hold unit vectors; others are colours or intensities."""
    for first in firsts:
        sample = rows.values[rows.starts[points[:100], None] + np.arange(first, first + 3)]
        if (np.abs(np.linalg.norm(sample.clip(-2, 2), axis=1) - 1) < 0.02).all():
            return rows.table(points, 3, first)
    return None
