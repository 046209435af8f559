"""Which entries pass a `Filter`: as SQL, as a number, and as ids."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.library import paths
from shapesearch_gui.library.records import EVERYTHING, Filter
from shapesearch_gui.library.store import folders, marks, name_index, placements
from shapesearch_gui.library.store.marks import clean_tag
from shapesearch_gui.library.store.schema import REMOVED
from shapesearch_gui.library.store.sql import AMONG, Connection, id_list, integers, scalar

_SAMPLE = 400
SIDES = ("longest", "middle", "shortest")  # columns of contents


def condition(db: Connection, where: Filter, few: bool = False) -> tuple[str, list[object]]:
    """The filter as SQL over `entries`. With `few`, it suits testing rows that are found by id."""
    terms = [f"hidden != 0 AND hidden = {REMOVED}" if where.removed else "hidden = 0"]
    values: list[object] = []
    words = paths.folded(where.name).split()
    if indexed := [] if few else name_index.findable(db, words):
        lookup, values = name_index.matching(indexed)
        terms.append(f"id IN ({lookup})")
    for word in words:
        if word not in indexed:
            terms.append("instr(folded_name, ?)")
            values.append(word)
    for word in paths.folded(where.text).split():
        term, more = _holds(db, word) if few else _holders(db, word)
        terms.append(term if few else f"id IN ({term})")
        values += more
    if where.folder:
        terms.append(f"+{paths.WITHIN}" if few else paths.WITHIN)
        values += _span(db, where.folder)
    if where.tag is not None:
        tagged = "EXISTS (SELECT 1 FROM tags WHERE entry = id AND tag = ?)"
        terms.append(tagged if few else "id IN (SELECT entry FROM tags WHERE tag = ?)")
        values.append(clean_tag(where.tag))
    if where.favourite:
        terms.append("+favourite" if few else "favourite")
    if where.about:
        values += [end for ends in bounds(where) for end in ends]
        sides = " AND ".join(f"{side} BETWEEN ? AND ?" for side in SIDES[: len(where.about)])
        exists = f"EXISTS (SELECT 1 FROM contents c WHERE c.id = content AND {sides})"
        listed = (
            f"content IN (SELECT id FROM contents INDEXED BY contents_by_longest WHERE {sides})"
        )
        terms.append(exists if few else listed)
    for term, more in (*marks.conditions(where), *placements.conditions(where, few)):
        terms.append(term)
        values += more
    return " AND ".join(terms), values


def bounds(where: Filter) -> list[tuple[float, float]]:
    """The least and the most that the first of `SIDES` may be."""
    if len(where.about) > len(SIDES):
        raise LibraryError("A size has at most three sides.")
    less, more = 1 - where.tolerance, 1 + where.tolerance
    return [(side * less, side * more) for side in sorted(where.about, reverse=True)]


def count(db: Connection, where: Filter) -> int:
    if where == EVERYTHING:  # SQLite counts a whole table by its pages
        hidden = "SELECT count(*) FROM entries WHERE hidden != 0"
        return scalar(db, f"SELECT (SELECT count(*) FROM entries) - ({hidden})")
    terms, values = condition(db, where)
    return scalar(db, f"SELECT count(*) FROM entries WHERE {terms}", *values)


def last_id(db: Connection) -> int:
    """No fewer than there are entries."""
    return scalar(db, "SELECT coalesce(max(id), 0) FROM entries")


def sample(size: int) -> np.ndarray:
    """A fixed, fair choice among `range(size)`: all of it, if it is short."""
    if size <= _SAMPLE:
        return np.arange(size)
    # Steps of the golden ratio fall in with no pattern in the order of the files.
    return (np.arange(_SAMPLE) * 0.6180339887 % 1 * size).astype(np.int64)


def estimate(db: Connection, where: Filter) -> float:
    """About how many entries match, in a time that does not depend on the library's size."""
    last = last_id(db)
    tried = sample(last) + 1
    terms, values = condition(db, where, few=True)
    sql = f"SELECT count(*) FROM entries NOT INDEXED WHERE id {AMONG} AND {terms}"
    return scalar(db, sql, id_list(tried), *values) * last / max(len(tried), 1)


def members(db: Connection, where: Filter) -> np.ndarray:
    """The ids that match, and perhaps hidden ones, in no order and perhaps repeated.

    Each field is asked on its own, since then its index answers without a visit to any row.
    """
    words = paths.folded(where.name).split()
    found = []
    if words and name_index.findable(db, words) == words:
        lookup, values = name_index.matching(words)
        found.append(integers(db, lookup, *values))
        where = replace(where, name="")
    for word in paths.folded(where.text).split():
        lookup, values = _holders(db, word)
        found.append(integers(db, lookup, *values))
    if where.folder:
        sql = f"SELECT id FROM entries WHERE {paths.WITHIN}"
        found.append(integers(db, sql, *_span(db, where.folder)))
    if where.tag is not None:
        found.append(integers(db, "SELECT entry FROM tags WHERE tag = ?", clean_tag(where.tag)))
    where = replace(where, text="", folder=None, tag=None)
    if where != EVERYTHING or not found:
        terms, values = condition(db, where)
        found.append(integers(db, f"SELECT id FROM entries WHERE {terms}", *values))
    for other in found[1:]:
        found[0] = found[0][np.isin(found[0], other)]
    return found[0]


def contents(db: Connection, where: Filter) -> np.ndarray:
    """The distinct contents of the matching entries, in rising order."""
    terms, values = condition(db, where)
    if where == EVERYTHING:  # SQLite would take an index that sends it to each row
        terms = "+hidden = 0"
    found = np.sort(integers(db, f"SELECT content FROM entries WHERE {terms}", *values))
    return found[np.diff(found, prepend=0) > 0]


def passing(db: Connection, candidates: np.ndarray, where: Filter) -> np.ndarray:
    """Those of the contents that have a matching entry, in their order."""
    terms, values = condition(db, where, few=True)
    sql = f"""SELECT content FROM entries INDEXED BY entries_by_content
        WHERE content {AMONG} AND {terms}"""
    return candidates[np.isin(candidates, integers(db, sql, id_list(candidates), *values))]


def _holders(db: Connection, word: str) -> tuple[str, list[object]]:
    """A query for the entries that have the word in their name, a folder's name or a tag."""
    named, values = "SELECT id FROM entries WHERE hidden = 0 AND instr(folded_name, ?)", [word]
    lookup, arguments = (
        name_index.matching([word]) if name_index.findable(db, [word]) else (named, values)
    )
    sql = f"""{lookup} UNION ALL SELECT entry FROM tags WHERE tag {AMONG}
        UNION ALL SELECT e.id FROM directories d CROSS JOIN entries e ON directory = d.id
        WHERE instr(folded_names, ?)"""
    return sql, [*arguments, _tags_holding(db, word), word]


def _holds(db: Connection, word: str) -> tuple[str, list[object]]:
    """The same as a test of one entry."""
    sql = f"""(instr(folded_name, ?)
        OR instr((SELECT folded_names FROM directories d WHERE d.id = directory), ?)
        OR EXISTS (SELECT 1 FROM tags WHERE entry = id AND +tag {AMONG}))"""
    return sql, [word, word, _tags_holding(db, word)]


def _tags_holding(db: Connection, word: str) -> str:
    """As a JSON list. The query hops from each tag to the next, however many entries have it."""
    rows = db.execute(
        """WITH RECURSIVE known (name) AS (SELECT min(tag) FROM tags UNION ALL
            SELECT (SELECT min(tag) FROM tags WHERE tag > name) FROM known WHERE name NOT NULL)
        SELECT name FROM known WHERE name NOT NULL"""
    )
    return json.dumps([tag for (tag,) in rows if word in paths.folded(tag)])


def _span(db: Connection, folder: Path) -> tuple[bytes, ...]:
    return paths.span(folders.locate(db, Path(folder))[0])
