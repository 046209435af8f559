"""What the user says about entries: tags, favourites and removal."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.library import paths
from shapesearch_gui.library.catalogue import (
    AMONG,
    REVISION,
    Connection,
    id_list,
    put_setting,
    setting,
)
from shapesearch_gui.library.schema import REMOVED

MARKED = "(favourite OR id IN (SELECT entry FROM tags))"  # of a row of entries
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


def remove(db: Connection, ids: Iterable[int]) -> None:
    db.execute(f"UPDATE entries SET hidden = hidden | {REMOVED} WHERE id {AMONG}", (id_list(ids),))


def restore(db: Connection, ids: Iterable[int]) -> None:
    chosen = (id_list(ids),)
    db.execute(f"UPDATE entries SET hidden = hidden & ~{REMOVED} WHERE id {AMONG}", chosen)
    db.execute(
        f"""UPDATE contents SET revision = {REVISION}
        WHERE id IN (SELECT content FROM entries WHERE id {AMONG})""",
        chosen,
    )


def inherit(db: Connection, heir: int, source: int) -> None:
    db.execute("INSERT OR IGNORE INTO tags SELECT ?, tag FROM tags WHERE entry = ?", (heir, source))
    db.execute(
        """UPDATE entries SET favourite = 1
        WHERE id = ? AND (SELECT favourite FROM entries WHERE id = ?)""",
        (heir, source),
    )


def _mark(db: Connection, sql: str, mark: object, ids: Iterable[int]) -> None:
    """It must be all that its transaction does."""
    if db.execute(sql, (mark, id_list(ids))).rowcount:
        put_setting(db, _MARKINGS, (setting(db, _MARKINGS) or 0) + 1)
