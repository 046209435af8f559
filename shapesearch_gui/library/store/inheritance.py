"""Passes the marks of a file that goes to the trash on to the file that is kept in its place."""

import time
from typing import NamedTuple

from shapesearch_gui.library.records import Entry
from shapesearch_gui.library.store import contents, departures
from shapesearch_gui.library.store.sql import Connection, scalar


class Bequest(NamedTuple):
    """The marks that a keeper has gained."""

    keeper: int
    tags: list[str]
    favourite: bool


def bequeath(db: Connection, spare: Entry, keeper: Entry) -> Bequest:
    """Add the spare file's tags and favourite mark to the keeper's."""
    sql = "SELECT tag FROM tags WHERE entry = ? EXCEPT SELECT tag FROM tags WHERE entry = ?"
    tags = [tag for (tag,) in db.execute(sql, (spare.id, keeper.id))]
    sql = "INSERT INTO tags SELECT id, ? FROM entries WHERE id = ?"
    db.executemany(sql, [(tag, keeper.id) for tag in tags])
    favoured = db.execute(
        """UPDATE entries SET favourite = 1 WHERE id = ? AND NOT favourite
        AND (SELECT favourite FROM entries WHERE id = ?)""",
        (keeper.id, spare.id),
    )
    return Bequest(keeper.id, tags, bool(favoured.rowcount))


def revoke(db: Connection, bequest: Bequest) -> None:
    """Undo `bequeath`, since the file has stayed."""
    rows = [(bequest.keeper, tag) for tag in bequest.tags]
    db.executemany("DELETE FROM tags WHERE entry = ? AND tag = ?", rows)
    if bequest.favourite:
        db.execute("UPDATE entries SET favourite = 0 WHERE id = ?", (bequest.keeper,))


def record_trashed(db: Connection, spare: Entry, keeper: Entry, up: str | None) -> None:
    """Take the entry out. If its file is restored from the trash, it gets its marks back.

    `up` is its up direction in the keeper's axes. A correction of the keeper's own comes first.
    """
    if up and scalar(db, "SELECT up IS NULL FROM contents WHERE id = ?", keeper.content):
        contents.correct_later(db, keeper.content, up)
    departures.depart(db, "e.id = ?", spare.id, at=(now := time.time()), deleted=True)
    db.execute(
        f"""UPDATE departures SET state = 'copied'
        WHERE left_at = ? AND entry = ? AND {departures.MARKED}""",
        (now, spare.id),
    )
