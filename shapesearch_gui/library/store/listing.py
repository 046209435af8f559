"""Reading entries, problems and the status as records."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from shapesearch_gui.geometry.readers.unreadable import KINDS
from shapesearch_gui.library import paths
from shapesearch_gui.library.records import EVERYTHING, Entry, Filter, Problem, Status, Unreadable
from shapesearch_gui.library.store import filters, setups
from shapesearch_gui.library.store.sql import AMONG, Connection, id_list, scalar

_ENTRIES = """SELECT e.id, path, content, hash, size, modified, kind, vertices, e.faces, area,
    x, y, z, longest, middle, shortest, volume, part_count, plate_count, unit, up, favourite,
    offline, (SELECT json_group_array(tag) FROM tags WHERE entry = e.id)
    FROM (SELECT * FROM entries WHERE {}) e JOIN contents c ON c.id = content"""


def by_id(db: Connection, wanted: Iterable[int]) -> list[Entry]:
    order = [int(entry) for entry in wanted]
    found = {entry.id: entry for entry in _select(db, f"id {AMONG}", id_list(order))}
    return [found[entry] for entry in order if entry in found]


def paths_of(db: Connection, wanted: Iterable[int]) -> list[str]:
    sql = "SELECT e.path FROM json_each(?) CROSS JOIN entries e ON e.id = value"
    return [os.fsdecode(path) for (path,) in db.execute(sql, (id_list(wanted),))]


def by_content(db: Connection, wanted: Iterable[int], where: Filter) -> list[Entry]:
    terms, values = filters.condition(db, where, few=True)
    found = _select(db, f"content {AMONG} AND {terms}", id_list(wanted), *values)
    return sorted(found, key=lambda entry: (entry.offline, str(entry.path)))


def at(db: Connection, path: Path) -> Entry | None:
    for spelling in paths.spellings(path):
        if found := _select(db, "path = ? AND hidden = 0", paths.encode(spelling)):
            return found[0]
    return None


def hash_at(db: Connection, path: bytes) -> str | None:
    sql = "SELECT hash FROM entries JOIN contents c ON c.id = content WHERE path = ?"
    return scalar(db, sql, path)


def stamps(db: Connection, entry: Entry) -> tuple[str, dict[Path, str]]:
    """The stamp that the entry's file had when it was indexed, and those of its companions."""
    sql = "SELECT path, stamp FROM companions WHERE model = ?"
    rows = db.execute(sql, (paths.encode(entry.path),))
    companions = {paths.decode(path): stamp for path, stamp in rows}
    return scalar(db, "SELECT stamp FROM entries WHERE id = ?", entry.id), companions


def embedded(db: Connection, where: Filter, setup: setups.Setup) -> list[tuple[int, bytes]]:
    """The content and path of each matching entry that has the setup's embeddings, by path."""
    terms, values = filters.condition(db, where)
    sql = f"SELECT content, path FROM entries e WHERE {terms} AND {setups.embedded_with(setup)}"
    return db.execute(f"{sql} ORDER BY path", values).fetchall()


def count_offline_without(db: Connection, where: Filter, used: list[setups.Setup]) -> int:
    """Count the matching offline entries that none of these setups has embedded."""
    terms, values = filters.condition(db, where, few=True)
    sql = f"""SELECT count(*) FROM entries e INDEXED BY entries_offline WHERE offline AND {terms}
        AND NOT ({" OR ".join(map(setups.embedded_with, used))})"""
    return scalar(db, sql, *values)


def thumbnail(db: Connection, content: int, clay: bool = False) -> bytes | None:
    image = "coalesce(clay, image)" if clay else "image"
    return scalar(db, f"SELECT {image} FROM thumbnails WHERE content = ?", content)


def problems(db: Connection) -> list[Problem]:
    rows = db.execute("SELECT path, reason FROM problems ORDER BY path")
    return [Problem(paths.decode(path), reason) for path, reason in rows]


def unreadable(db: Connection) -> list[Unreadable]:
    exports = {kind.program: kind.export for kind in KINDS.values()}
    sql = "SELECT program, count(*), min(path) FROM unreadable GROUP BY 1 ORDER BY 2 DESC, 1"
    return [
        Unreadable(program, files, exports[program], paths.decode(example))
        for program, files, example in db.execute(sql)
        if program in exports  # Else a later release reads it, and the next scan will.
    ]


def status(db: Connection) -> Status:
    stored = setups.stored(db)
    return Status(
        models=filters.count(db, EVERYTHING),
        offline=scalar(db, "SELECT count(*) FROM entries WHERE offline AND hidden = 0"),
        problems=scalar(db, "SELECT count(*) FROM problems"),
        weights=stored.current.weights,
        methods=tuple(stored.current.fingerprints),
        up=stored.current.up,
        previous_weights=stored.previous.weights if stored.previous else None,
        next_weights=stored.next.weights if stored.next else None,
        unreadable=scalar(db, "SELECT count(*) FROM unreadable"),
    )


def _select(db: Connection, terms: str, *values: object) -> list[Entry]:
    return [_entry(*row) for row in db.execute(_ENTRIES.format(terms), values)]


def _entry(number: int, path: bytes, *rest: Any) -> Entry:
    content, digest, size, modified, kind, vertices, faces, area, x, y, z, *more = rest
    longest, middle, shortest, volume, parts, plates, unit, up, favourite, offline, tags = more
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
        sides=(longest, middle, shortest),
        volume=volume,
        parts=parts,
        plates=plates,
    )
