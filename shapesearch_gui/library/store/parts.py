"""Which files hold which parts. A part is a content of its own, which no entry has."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from shapesearch_gui.geometry.fingerprint import AREA_TOLERANCE, Fingerprint
from shapesearch_gui.library.file_tasks import EDITION
from shapesearch_gui.library.found_parts import FoundPart
from shapesearch_gui.library.records import EVERYTHING, Entry, Filter, IndexedPart
from shapesearch_gui.library.store import contents, filters, listing
from shapesearch_gui.library.store.sql import AMONG, Connection, id_list, integers, scalar

_ROWS = """SELECT file, number, name, count, part, area, longest, middle, shortest, volume, groups
    FROM parts CROSS JOIN contents c ON c.id = part WHERE {} ORDER BY number"""


def link(db: Connection, file: int, found: Sequence[FoundPart], held: Mapping[int, int]) -> None:
    """Record a file's parts. `held` has the content of each that was stored, by its number."""
    release(db, [file])
    db.execute("DELETE FROM parts WHERE file = ?", (file,))
    rows = [
        (file, part.number, held[part.number], part.name, part.count, json.dumps(part.groups))
        for part in found
        if part.number in held
    ]
    db.executemany("INSERT INTO parts VALUES (?, ?, ?, ?, ?, ?)", rows)
    db.execute("UPDATE contents SET part_count = ? WHERE id = ?", (len(rows), file))
    if rows:
        contents.touch(db, [file])


def release(db: Connection, files: Iterable[int]) -> None:
    """Have `prune` look at these files' parts."""
    held = f"SELECT part FROM parts WHERE file {AMONG}"
    db.execute(f"UPDATE contents SET revision = -1 WHERE id IN ({held})", (id_list(files),))


def prune(db: Connection) -> None:
    """Delete those of the new and the released parts that no file holds."""
    doubtful = "contents INDEXED BY contents_by_revision"
    unheld = "NOT EXISTS (SELECT 1 FROM parts WHERE part = id)"
    db.execute(f"DELETE FROM {doubtful} WHERE revision < 0 AND is_part AND {unheld}")
    db.execute(f"UPDATE {doubtful} SET revision = 0 WHERE revision < 0 AND is_part")


def exist(db: Connection) -> bool:
    return bool(scalar(db, "SELECT 1 FROM parts"))


def counts(db: Connection) -> dict[int, int]:
    """How many distinct parts each file has, for the contents that have any."""
    return dict(db.execute("SELECT file, count(*) FROM parts GROUP BY file"))


def of(db: Connection, file: int) -> list[IndexedPart]:
    return [part for _, part in _select(db, "file = ?", file)]


def of_bytes(db: Connection, digest: str) -> list[IndexedPart] | None:
    """The parts of the file with this hash, or None if indexing has not looked for them."""
    file = scalar(db, "SELECT id FROM contents WHERE hash = ? AND edition >= ?", digest, EDITION)
    return of(db, file) if file else None


def fingerprint_of(db: Connection, content: int) -> Fingerprint | None:
    sql = "SELECT faces, area, fingerprint FROM contents WHERE id = ? AND fingerprint NOT NULL"
    row = db.execute(sql, (content,)).fetchone()
    return row and _fingerprint(*row)


def same_part(db: Connection, wanted: Fingerprint) -> int | None:
    """The stored part that is these triangles in some pose."""
    return min(_matching(db, wanted, "parts_by_area", "is_part"), default=None)


def same_files(db: Connection, wanted: Fingerprint) -> list[int]:
    """The contents of the files that are just these triangles."""
    return _matching(db, wanted, "contents_by_area", "NOT is_part")


def holders(db: Connection, part: int, where: Filter) -> list[tuple[Entry, IndexedPart]]:
    """The matching entries that hold a part, whatever their size, each with its record of it."""
    records = dict(reversed(_select(db, "part = ?", part)))  # the first of each file
    found = listing.by_content(db, records, _any_size(where))
    return [(entry, records[entry.content]) for entry in found]


def count_holders(db: Connection, part: int) -> int:
    sql = """SELECT count(*) FROM entries INDEXED BY entries_by_content
        WHERE hidden = 0 AND content IN (SELECT file FROM parts WHERE part = ?)"""
    return scalar(db, sql, part)


def files_holding(db: Connection, some: Iterable[int], where: Filter) -> np.ndarray:
    """The contents of the matching entries that hold any of these parts."""
    files = integers(db, f"SELECT DISTINCT file FROM parts WHERE part {AMONG}", id_list(some))
    return filters.passing(db, files, _any_size(where))


def passing(db: Connection, candidates: np.ndarray, where: Filter) -> np.ndarray:
    """Those of the contents that are parts of a matching entry. A size is the part's own."""
    terms, values = filters.condition(db, _any_size(where), few=True)
    sized, ends = _sized(where)
    sql = f"""SELECT candidate FROM (SELECT value AS candidate FROM json_each(?))
        WHERE EXISTS (SELECT 1 FROM parts WHERE part = candidate AND EXISTS
            (SELECT 1 FROM entries INDEXED BY entries_by_content WHERE content = file AND {terms}))
        AND EXISTS (SELECT 1 FROM contents WHERE id = candidate AND {sized})"""
    return integers(db, sql, id_list(candidates), *values, *ends)


def matching(db: Connection, files: np.ndarray, where: Filter) -> np.ndarray:
    """All the parts that pass the filter, given the contents of the entries that do."""
    if where.about:
        sized, ends = _sized(where)
        sql = f"SELECT id FROM contents INDEXED BY parts_by_longest WHERE is_part AND {sized}"
        return passing(db, integers(db, sql, *ends), where)
    return held_by(db, files)


def held_by(db: Connection, files: np.ndarray) -> np.ndarray:
    return integers(db, f"SELECT DISTINCT part FROM parts WHERE file {AMONG}", id_list(files))


def by_entry(db: Connection) -> np.ndarray:
    """(2, n): the id of a listed entry over the content of a part that it holds, for all such."""
    sql = """SELECT e.id, part FROM parts CROSS JOIN entries e INDEXED BY entries_by_content
        ON content = file WHERE hidden = 0"""
    return np.fromiter(db.execute(sql), np.dtype((np.int64, 2))).T


def _any_size(where: Filter) -> Filter:
    return replace(where, about=(), tolerance=EVERYTHING.tolerance)


def _sized(where: Filter) -> tuple[str, list[float]]:
    terms = [f"{side} BETWEEN ? AND ?" for side in filters.SIDES[: len(where.about)]]
    return " AND ".join(terms) or "1", [end for ends in filters.bounds(where) for end in ends]


def _matching(db: Connection, wanted: Fingerprint, index: str, kind: str) -> list[int]:
    rows = db.execute(
        f"""SELECT id, faces, area, fingerprint FROM contents INDEXED BY {index}
        WHERE {kind} AND area BETWEEN ? AND ? AND fingerprint NOT NULL""",
        (wanted.area * (1 - AREA_TOLERANCE), wanted.area * (1 + AREA_TOLERANCE)),
    )
    return [content for content, *stored in rows if wanted.matches(_fingerprint(*stored))]


def _fingerprint(faces: int, area: float, numbers: bytes) -> Fingerprint:
    return Fingerprint(faces, area, np.frombuffer(numbers, contents.FLOAT))


def _select(db: Connection, terms: str, *values: object) -> list[tuple[int, IndexedPart]]:
    """Each record with its file's content."""
    found = []
    for file, number, name, count, part, area, x, y, z, volume, listed in db.execute(
        _ROWS.format(terms), values
    ):
        groups = tuple((group, copies) for group, copies in json.loads(listed))
        found.append(
            (file, IndexedPart(number, name, count, part, area, (x, y, z), volume, groups))
        )
    return found
