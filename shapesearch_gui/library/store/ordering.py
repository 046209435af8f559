"""The ids of the entries that pass a filter, sorted, by the way that suits how many they are."""

import numpy as np

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.library.records import EVERYTHING, Filter, Sort
from shapesearch_gui.library.store import filters, marks
from shapesearch_gui.library.store.sql import Connection, integers

_COLUMNS = {"name": "sort_name", "date": "modified", "size": "size", "faces": "faces"}
_FEW = 10_000  # rows that can be visited one by one without a wait


class Ordering:
    """Keeps the whole library's orders, out of which a wide filter then only has to pick."""

    def __init__(self) -> None:
        self._kept: dict[Sort, tuple[int, np.ndarray]] = {}  # each with its `marks.edition`

    def ids(
        self, db: Connection, where: Filter, sort: Sort, descending: bool, limit: int | None
    ) -> np.ndarray:
        if sort not in _COLUMNS:
            raise LibraryError(f"Sort by one of {', '.join(_COLUMNS)}, not by {sort!r}.")
        way = "DESC" if descending else "ASC"
        order = f"ORDER BY {_COLUMNS[sort]} {way}, id {way}"
        if where.removed or (where == EVERYTHING and limit is not None):
            return _sorted(db, where, order, limit)
        matches, size = filters.estimate(db, where), filters.last_id(db)
        bunched = sort == "name" and where.name and matches < size / 4  # under their first word
        if limit is not None and limit * size < matches * _FEW and not bunched:
            if sort == "name" and where == Filter(name=where.name):
                return _sorted(db, where, order, limit, few=True)  # the order's index has the names
            if len(first := _from_the_top(db, where, order, limit)) == limit:
                return first
        edition, kept = marks.edition(db), self._kept.get(sort)
        if not kept or kept[0] != edition:
            if matches < _FEW:
                return _sorted(db, where, order, limit)
            rising = f"ORDER BY {_COLUMNS[sort]}, id"
            self._kept[sort] = kept = edition, _sorted(db, EVERYTHING, rising, None)
        ordered = kept[1][::-1] if descending else kept[1]
        if where == EVERYTHING:
            return ordered.copy()
        passes = np.zeros(size + 1, bool)
        passes[filters.members(db, where)] = True
        return ordered[passes[ordered]][:limit]


def _sorted(
    db: Connection, where: Filter, order: str, limit: int | None, few: bool = False
) -> np.ndarray:
    terms, values = filters.condition(db, where, few)
    sql = f"SELECT id FROM entries WHERE {terms} {order} LIMIT ?"
    return integers(db, sql, *values, -1 if limit is None else limit)


def _from_the_top(db: Connection, where: Filter, order: str, limit: int) -> np.ndarray:
    """Tests the library's first rows in turn, and stops as soon as enough have passed."""
    terms, values = filters.condition(db, where, few=True)
    sql = f"""SELECT id FROM (SELECT id AS top FROM entries WHERE hidden = 0 {order} LIMIT {_FEW})
        CROSS JOIN entries NOT INDEXED ON id = top WHERE {terms} LIMIT ?"""
    return integers(db, sql, *values, limit)
