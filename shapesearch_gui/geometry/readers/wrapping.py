"""Records whose numbers run on over line ends, or share lines, as OFF and PLY allow."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from shapesearch_gui.geometry.readers.tokens import Rows

Layout = tuple[int, Sequence[bool]]  # a count of records, and which of their fields are lists


def as_records(rows: Rows, layouts: Sequence[Layout]) -> Rows:
    """A row for each record, if the lines are not that and the numbers fit the layouts exactly."""
    records = sum(count for count, _ in layouts)
    if len(rows) == records or records > len(rows.values):
        return rows
    parts = [np.zeros(1, np.int64)]
    for count, lists in layouts:
        if count:
            parts.append(_ends(rows.values, parts[-1][-1], count, np.array(lists, bool)))
    starts = np.concatenate(parts)
    if starts[-1] != len(rows.values):
        return rows
    lines = np.searchsorted(rows.starts[:-1], starts[:-1], "right") - 1
    return Rows(rows.text, rows.values, starts, rows.keywords[lines], rows.offsets[lines])


@njit(cache=True, nogil=True)
def _ends(values: np.ndarray, at: int, count: int, lists: np.ndarray) -> np.ndarray:
    """Where each record ends. From one that does not fit, that is past the values."""
    ends = np.full(count, len(values) + 1)
    for record in range(count):
        for is_list in lists:
            if at >= len(values) or (is_list and not 0 <= values[at] < len(values)):
                return ends
            at += 1 + (int(values[at]) if is_list else 0)
        ends[record] = at
    return ends
