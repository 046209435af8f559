"""What the user says about entries: tags, favourites and removal."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.library import paths
from shapesearch_gui.library.store.schema import REMOVED
from shapesearch_gui.library.store.sql import (
    AMONG,
    REVISION,
    Connection,
    id_list,
    put_setting,
    setting,
)

# Of a row `e` of entries.
MARKED = """(e.favourite OR e.hidden OR EXISTS (SELECT 1 FROM tags WHERE entry = e.id)
    OR (SELECT up FROM contents WHERE id = e.content) NOT NULL)"""
_MARKINGS = "markings"  # how many revisions changed only tags or favourites


def edition(db: Connection) -> int:
    """Grows with each change to the library, except those of tags and favourites."""
    return setting(db, "revision") - (setting(db, _MARKINGS) or 0)


def clean_tag(tag: str) -> str:
    return unicodedata.normalize("NFC", " ".join(paths.shown(tag).replace("\0", "").split()))


def tag_counts(db: Connection) -> dict[str, int]:
    """Hidden entries are few, and taking them off spares a visit to each of the others."""
    counts = Counter(dict(db.execute("SELECT tag, count(*) FROM tags GROUP BY tag")))
    hidden = "SELECT tag, count(*) FROM entries CROSS JOIN tags ON entry = id WHERE hidden != 0"
    counts -= Counter(dict(db.execute(f"{hidden} GROUP BY tag")))
    return {tag: counts[tag] for tag in sorted(counts, key=paths.sort_name)}


def add_tag(db: Connection, ids: Iterable[int], tag: str) -> None:
    if not clean_tag(tag):
        raise LibraryError("A tag cannot be empty.")
    sql = f"INSERT OR IGNORE INTO tags SELECT id, ? FROM entries WHERE id {AMONG}"
    _mark(db, sql, clean_tag(tag), ids)


def remove_tag(db: Connection, ids: Iterable[int], tag: str) -> None:
    _mark(db, f"DELETE FROM tags WHERE tag = ? AND entry {AMONG}", clean_tag(tag), ids)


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


def _mark(db: Connection, sql: str, mark: object, ids: Iterable[int]) -> None:
    """It must be all that its transaction does."""
    if db.execute(sql, (mark, id_list(ids))).rowcount:
        put_setting(db, _MARKINGS, (setting(db, _MARKINGS) or 0) + 1)
