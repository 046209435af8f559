"""Reading entries: filtered, sorted and in pages."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.library import folders, paths, setups
from shapesearch_gui.library.catalogue import AMONG, Connection, id_list, integers, scalar
from shapesearch_gui.library.marks import clean_tag
from shapesearch_gui.library.records import Entry, Filter, Problem, Sort, Status
from shapesearch_gui.library.schema import REMOVED

_MANY = 20_000
_ORDERS = {"name": "sort_name", "date": "modified", "size": "size", "faces": "faces"}
_SIDES = ("max(x, y, z)", "x + y + z - max(x, y, z) - min(x, y, z)", "min(x, y, z)")
_ENTRIES = """SELECT e.id, path, content, hash, size, modified, kind, vertices, e.faces, area,
    x, y, z, unit, up, favourite, offline,
    (SELECT json_group_array(tag) FROM tags WHERE entry = e.id)
    FROM (SELECT * FROM entries WHERE {}) e JOIN contents c ON c.id = content"""


def condition(db: Connection, where: Filter, few: bool = False) -> tuple[str, list[object]]:
    """The filter as SQL over `entries`. With `few`, it suits testing rows that are found by id."""
    terms = [f"hidden != 0 AND hidden = {REMOVED}" if where.removed else "hidden = 0"]
    values: list[object] = []
    for word in paths.folded(where.name).split():
        terms.append("instr(folded_name, ?)")
        values.append(word)
    if where.folder:
        terms.append(f"+{paths.WITHIN}" if few else paths.WITHIN)
        values += paths.span(folders.locate(db, Path(where.folder))[0])
    if where.tag is not None:
        tagged = "EXISTS (SELECT 1 FROM tags WHERE entry = id AND tag = ?)"
        terms.append(tagged if few else "id IN (SELECT entry FROM tags WHERE tag = ?)")
        values.append(clean_tag(where.tag))
    if where.favourite:
        terms.append("+favourite" if few else "favourite")
    if where.about:
        if len(where.about) > len(_SIDES):
            raise LibraryError("A size has at most three sides.")
        sides = " AND ".join(f"{side} BETWEEN ? AND ?" for side in _SIDES[: len(where.about)])
        sized = f"EXISTS (SELECT 1 FROM contents c WHERE c.id = content AND {sides})"
        terms.append(sized if few else f"content IN (SELECT id FROM contents WHERE {sides})")
        for side in sorted(where.about, reverse=True):
            values += [side * (1 - where.tolerance), side * (1 + where.tolerance)]
    return " AND ".join(terms), values


def count(db: Connection, where: Filter, limit: int | None = None) -> int:
    terms, values = condition(db, where)
    rows = f"{_source(where)} WHERE {terms}"
    if limit:
        rows = f"(SELECT 1 FROM {rows} LIMIT {limit})"
    return scalar(db, f"SELECT count(*) FROM {rows}", *values)


def ids(
    db: Connection,
    where: Filter,
    sort: Sort,
    descending: bool,
    offset: int = 0,
    limit: int | None = None,
) -> np.ndarray:
    if sort not in _ORDERS:
        raise LibraryError(f"Sort by one of {', '.join(_ORDERS)}, not by {sort!r}.")
    indexed = where == Filter() or (where == Filter(name=where.name) and sort == "name")
    if not indexed and not where.removed and count(db, where, _MANY) == _MANY:
        # SQLite would visit each row at random; two passes over indexes are ten times quicker.
        ordered = ids(db, Filter(), sort, descending)
        return ordered[np.isin(ordered, _unordered(db, where))][offset:][:limit]
    terms, values = condition(db, where)
    way = "DESC" if descending else "ASC"
    sql = f"""SELECT id FROM {_source(where)} WHERE {terms}
        ORDER BY {_ORDERS[sort]} {way}, id {way} LIMIT ? OFFSET ?"""
    return _many_ids(db, sql, *values, -1 if limit is None else limit, offset)


def contents(db: Connection, where: Filter) -> np.ndarray:
    """The distinct contents of the matching entries."""
    terms, values = condition(db, where)
    sql = f"SELECT DISTINCT content FROM {_source(where)} WHERE {terms}"
    return integers(db, sql, *values)


def passing(db: Connection, candidates: np.ndarray, where: Filter) -> np.ndarray:
    """Those of the contents that have a matching entry, in their order."""
    terms, values = condition(db, where, few=True)
    sql = f"""SELECT content FROM entries INDEXED BY entries_by_content
        WHERE content {AMONG} AND {terms}"""
    return candidates[np.isin(candidates, integers(db, sql, id_list(candidates), *values))]


def by_id(db: Connection, wanted: Iterable[int]) -> list[Entry]:
    order = [int(entry) for entry in wanted]
    found = {entry.id: entry for entry in _select(db, f"id {AMONG}", id_list(order))}
    return [found[entry] for entry in order if entry in found]


def by_content(db: Connection, wanted: Iterable[int], where: Filter) -> list[Entry]:
    terms, values = condition(db, where, few=True)
    found = _select(db, f"content {AMONG} AND {terms}", id_list(wanted), *values)
    return sorted(found, key=lambda entry: (entry.offline, str(entry.path)))


def at(db: Connection, path: Path) -> Entry | None:
    for spelling in paths.spellings(path):
        if found := _select(db, "path = ? AND hidden = 0", paths.encode(spelling)):
            return found[0]
    return None


def thumbnail(db: Connection, content: int) -> bytes | None:
    return scalar(db, "SELECT image FROM thumbnails WHERE content = ?", content)


def problems(db: Connection) -> list[Problem]:
    rows = db.execute("SELECT path, reason FROM problems ORDER BY path")
    return [Problem(paths.decode(path), reason) for path, reason in rows]


def status(db: Connection) -> Status:
    stored = setups.stored(db)
    return Status(
        models=count(db, Filter()),
        offline=scalar(db, "SELECT count(*) FROM entries WHERE offline AND hidden = 0"),
        problems=scalar(db, "SELECT count(*) FROM problems"),
        weights=stored.current.weights,
        methods=tuple(stored.current.fingerprints),
        up=stored.current.up,
        previous_weights=stored.previous.weights if stored.previous else None,
        next_weights=stored.next.weights if stored.next else None,
    )


def _source(where: Filter) -> str:
    """The index of names holds the names too, and is far quicker to read than the table."""
    only_names = bool(where.name) and where == Filter(name=where.name)
    return "entries INDEXED BY entries_by_name" if only_names else "entries"


def _unordered(db: Connection, where: Filter) -> np.ndarray:
    """The ids that match, and perhaps hidden ones: the index of paths does not know those."""
    terms, values = condition(db, where)
    if where.folder and where == Filter(folder=where.folder):
        terms = paths.WITHIN
    return _many_ids(db, f"SELECT id FROM {_source(where)} WHERE {terms}", *values)


def _many_ids(db: Connection, sql: str, *values: object) -> np.ndarray:
    """One string is several times quicker to fetch than a million rows, and needs no GIL."""
    listed = scalar(db, f"SELECT group_concat(id) FROM ({sql})", *values)
    return np.fromstring(listed or "", np.int64, sep=",")


def _select(db: Connection, terms: str, *values: object) -> list[Entry]:
    return [_entry(*row) for row in db.execute(_ENTRIES.format(terms), values)]


def _entry(number: int, path: bytes, *rest: Any) -> Entry:
    *plain, x, y, z, unit, up, favourite, offline, tags = rest
    content, digest, size, modified, kind, vertices, faces, area = plain
    return Entry(
        id=number,
        path=paths.decode(path),
        name=paths.shown(os.fsdecode(path.rpartition(paths.SEPARATOR)[2])),
        content=content,
        hash=digest,
        size=size,
        modified=modified,
        kind=kind,
        vertices=vertices,
        faces=faces,
        area=area,
        extents=(x, y, z),
        unit=unit,
        up=up,
        favourite=bool(favourite),
        tags=tuple(json.loads(tags)) if tags != "[]" else (),
        offline=bool(offline),
    )
