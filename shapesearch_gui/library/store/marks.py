"""What the user says about entries: tags, rejected suggestions, favourites and removal."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy as np

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.geometry.readers.sources import SHAPE_DIGITS
from shapesearch_gui.library import paths
from shapesearch_gui.library.records import Filter
from shapesearch_gui.library.store.schema import REMOVED
from shapesearch_gui.library.store.sql import (
    AMONG,
    REVISION,
    Connection,
    id_list,
    integers,
    put_setting,
    setting,
)

# Of a row `e` of entries.
MARKED = """(e.favourite OR e.hidden OR EXISTS (SELECT 1 FROM tags WHERE entry = e.id)
    OR (SELECT up FROM contents WHERE id = e.content) NOT NULL)"""
# A rejection holds the start of a hash, which outlasts a change of materials: see `SAME_SHAPE`.
_REJECTED = """SELECT c.id FROM rejections r CROSS JOIN contents c
    ON c.hash >= r.hash AND c.hash < r.hash || 'g' WHERE tag = ?"""
_MARKINGS = "markings"  # how many revisions changed only tags or favourites


def edition(db: Connection) -> int:
    """Grows with each change to the library, except those of tags and favourites."""
    return setting(db, "revision") - (setting(db, _MARKINGS) or 0)


def clean_tag(tag: str) -> str:
    return unicodedata.normalize("NFC", " ".join(paths.shown(tag).replace("\0", "").split()))


def valid_tag(tag: str) -> str:
    if not clean_tag(tag):
        raise LibraryError("A tag cannot be empty.")
    return clean_tag(tag)


def conditions(where: Filter) -> list[tuple[str, list[object]]]:
    """The SQL terms over `entries` for `untagged` and `candidates_for`, each with its values."""
    untagged = "NOT EXISTS (SELECT 1 FROM tags WHERE entry = id{})"
    terms: list[tuple[str, list[object]]] = [(untagged.format(""), [])] if where.untagged else []
    if where.candidates_for is not None:
        lacking = untagged.format(" AND tag = ?")
        tag = clean_tag(where.candidates_for)
        terms.append((f"{lacking} AND content NOT IN ({_REJECTED})", [tag, tag]))
    return terms


def tag_counts(db: Connection) -> dict[str, int]:
    """Hidden entries are few, and taking them off spares a visit to each of the others."""
    counts = Counter(dict(db.execute("SELECT tag, count(*) FROM tags GROUP BY tag")))
    hidden = "SELECT tag, count(*) FROM entries CROSS JOIN tags ON entry = id WHERE hidden != 0"
    counts -= Counter(dict(db.execute(f"{hidden} GROUP BY tag")))
    return {tag: counts[tag] for tag in sorted(counts, key=paths.sort_name)}


def add_tag(db: Connection, ids: Iterable[int], tag: str) -> None:
    sql = f"INSERT OR IGNORE INTO tags SELECT id, ? FROM entries WHERE id {AMONG}"
    _mark(db, sql, valid_tag(tag), ids)


def remove_tag(db: Connection, ids: Iterable[int], tag: str) -> None:
    _mark(db, f"DELETE FROM tags WHERE tag = ? AND entry {AMONG}", clean_tag(tag), ids)


def reject(db: Connection, ids: Iterable[int], tag: str, rejected: bool) -> None:
    """Keep the tag from being suggested for these entries' bytes, or allow it again."""
    held = f"""substr(hash, 1, {SHAPE_DIGITS})
        FROM entries e JOIN contents c ON c.id = content WHERE e.id {AMONG}"""
    if rejected:
        _mark(db, f"INSERT OR IGNORE INTO rejections SELECT ?, {held}", valid_tag(tag), ids)
    else:
        sql = f"DELETE FROM rejections WHERE tag = ? AND hash IN (SELECT {held})"
        _mark(db, sql, clean_tag(tag), ids)


def rejected_contents(db: Connection, tag: str) -> np.ndarray:
    return integers(db, _REJECTED, clean_tag(tag))


def rejections(db: Connection) -> dict[str, list[str]]:
    """For each tag, the hashes that it is not to be suggested for."""
    sql = "SELECT tag, json_group_array(hash) FROM rejections GROUP BY tag"
    return {tag: json.loads(hashes) for tag, hashes in db.execute(sql)}


def add_rejections(db: Connection, tag: str, hashes: Iterable[str]) -> None:
    rows = ((tag, digest) for digest in hashes)
    db.executemany("INSERT OR IGNORE INTO rejections VALUES (?, ?)", rows)


def set_favourite(db: Connection, ids: Iterable[int], favourite: bool) -> None:
    _mark(db, f"UPDATE entries SET favourite = ? WHERE id {AMONG}", favourite, ids)


def remove(db: Connection, ids: Iterable[int]) -> int:
    sql = f"UPDATE entries SET hidden = {REMOVED} WHERE id {AMONG} AND NOT hidden"
    return db.execute(sql, (id_list(ids),)).rowcount


def restore(db: Connection, ids: Iterable[int]) -> None:
    chosen = (id_list(ids),)
    db.execute(f"UPDATE entries SET hidden = 0 WHERE id {AMONG}", chosen)
    db.execute(
        f"""UPDATE contents SET revision = {REVISION}
        WHERE id IN (SELECT content FROM entries WHERE id {AMONG})""",
        chosen,
    )


def note_marking(db: Connection) -> None:
    """Keep the `edition` as it is. Call it once, in a transaction that changes only marks."""
    put_setting(db, _MARKINGS, (setting(db, _MARKINGS) or 0) + 1)


def _mark(db: Connection, sql: str, mark: object, ids: Iterable[int]) -> None:
    """It must be all that its transaction does."""
    if db.execute(sql, (mark, id_list(ids))).rowcount:
        note_marking(db)
