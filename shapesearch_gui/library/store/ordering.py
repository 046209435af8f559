"""The ids of the entries that pass a filter, sorted, by the way that suits how many they are."""

import numpy as np

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.library.records import EVERYTHING, Filter, Sort
from shapesearch_gui.library.store import filters, marks, placements, visible
from shapesearch_gui.library.store.sql import Connection, integers

_OF_ENTRIES = {"name": "sort_name", "date": "modified", "size": "size", "faces": "faces"}
# The columns of the index `contents_by_<sort>`.
_OF_CONTENTS = {"longest": filters.SIDES} | {
    column: (column,) for column in ("middle", "shortest", "volume", "area")
}
_UNINDEXED = {"similarity": placements.PLACE}
_FEW = 10_000  # rows that can be visited one by one without a wait
_KEPT = 3  # orders, of 8 MB each at a million entries


class Ordering:
    """Keeps the whole library's orders, out of which a wide filter then only has to pick."""

    def __init__(self) -> None:
        self._kept: dict[Sort, tuple[int, np.ndarray]] = {}  # each with its `marks.edition`

    def ids(
        self, db: Connection, where: Filter, sort: Sort, descending: bool, limit: int | None
    ) -> np.ndarray:
        if sort not in (sorts := (*_OF_ENTRIES, *_OF_CONTENTS, *_UNINDEXED)):
            raise LibraryError(f"Sort by one of {', '.join(sorts)}, not by {sort!r}.")
        order = _order(sort, descending)
        stops_early = limit is not None and sort not in _UNINDEXED
        if where == EVERYTHING and stops_early:
            return integers(db, f"{_everything(sort, order)} LIMIT ?", limit)
        if where.removed:
            return _sorted(db, where, sort, order, limit)
        matches, size = filters.estimate(db, where), filters.last_id(db)
        bunched = sort == "name" and where.name and matches < size / 4  # under their first word
        if limit and stops_early and limit * size < matches * _FEW and not bunched:
            if sort == "name" and where == Filter(name=where.name):
                return _sorted(db, where, sort, order, limit, few=True)  # the index has the names
            if len(first := _from_the_top(db, where, sort, order, limit)) == limit:
                return first
        edition, kept = marks.edition(db), self._kept.get(sort)
        if not kept or kept[0] != edition:
            if matches < _FEW:
                return _sorted(db, where, sort, order, limit)
            kept = edition, _all_rising(db, sort)
            self._kept = dict([*self._kept.items(), (sort, kept)][-_KEPT:])
        ordered = kept[1][::-1] if descending else kept[1]
        if where == EVERYTHING:
            return ordered[:limit].copy()
        passes = np.zeros(size + 1, bool)
        passes[filters.members(db, where)] = True
        return ordered[passes[ordered]][:limit]


def _order(sort: Sort, descending: bool) -> str:
    """Over `entries` and, for a measure, their contents `c`."""
    terms = _OF_ENTRIES | _UNINDEXED
    columns = (*_OF_CONTENTS[sort], "c.id") if sort in _OF_CONTENTS else (terms[sort],)
    way = " DESC" * descending
    return f"ORDER BY {', '.join(column + way for column in (*columns, 'entries.id'))}"


def _everything(sort: Sort, order: str) -> str:
    """A query for all listed ids, which follows the order's index and so can stop early."""
    if sort in _OF_ENTRIES:
        return f"SELECT id FROM entries WHERE hidden = 0 {order}"
    return f"""SELECT entries.id FROM contents c INDEXED BY contents_by_{sort}
        CROSS JOIN entries INDEXED BY entries_by_content ON content = c.id
        WHERE hidden = 0 {order}"""


def _all_rising(db: Connection, sort: Sort) -> np.ndarray:
    if sort in _OF_ENTRIES:
        return integers(db, f"{_everything(sort, _order(sort, False))} LIMIT -1")
    # Reading two indexes through is several times quicker than joining them row by row.
    ids, contents = visible.entries_and_contents(db)
    if sort in _UNINDEXED:
        ranked, places = placements.places(db)
    else:
        sql = f"SELECT id FROM contents ORDER BY {', '.join(_OF_CONTENTS[sort])}, id LIMIT -1"
        places = np.arange(len(ranked := integers(db, sql)))
    ranks = np.full(
        max(ranked.max(initial=0), contents.max(initial=0)) + 1, places.max(initial=0) + 1
    )
    ranks[ranked] = places
    return ids[np.argsort(ranks[contents] * (ids.max(initial=0) + 1) + ids)]


def _sorted(
    db: Connection, where: Filter, sort: Sort, order: str, limit: int | None, few: bool = False
) -> np.ndarray:
    terms, values = filters.condition(db, where, few)
    rows = f"entries WHERE {terms}"
    if sort in _OF_CONTENTS:
        rows = f"(SELECT id, content FROM {rows}) entries CROSS JOIN contents c ON c.id = content"
    sql = f"SELECT entries.id FROM {rows} {order} LIMIT ?"
    return integers(db, sql, *values, -1 if limit is None else limit)


def _from_the_top(db: Connection, where: Filter, sort: Sort, order: str, limit: int) -> np.ndarray:
    """Tests the library's first rows in turn, and stops as soon as enough have passed."""
    terms, values = filters.condition(db, where, few=True)
    sql = f"""SELECT id FROM (SELECT id AS top FROM ({_everything(sort, order)} LIMIT {_FEW}))
        CROSS JOIN entries NOT INDEXED ON id = top WHERE {terms} LIMIT ?"""
    return integers(db, sql, *values, limit)
