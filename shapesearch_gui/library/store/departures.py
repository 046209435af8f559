"""Bytes that have left a path, kept with their marks until these find a file again.

Marks are what a person made: tags, favourite, up direction and removed. docs/library.md gives the
rules by which they follow a model. `moves` applies the rules that need the hashes of new files,
and `settle` the rest. A departure is in one of four states:

- `waiting`: its marks belong to no file.
- `replaced`: the same, but they wait for their bytes alone, and not for the path's next file.
- `copied`: they have gone to a copy. The file gets them back if it returns to its own path.
- `edited`: they have stayed at the path. The old bytes get them too if they turn up elsewhere.
"""

import json
import time
from collections import defaultdict
from typing import NamedTuple

from shapesearch_gui.library.store import contents, marks
from shapesearch_gui.library.store.pairing import pair
from shapesearch_gui.library.store.schema import REMOVED
from shapesearch_gui.library.store.sql import SAME_SHAPE, Connection, scalar, shape_span

KEPT_DAYS = 30  # how long a file without marks can turn up again at no cost
ASIDE_DAYS = 7  # how long a moved file may count as the old version of the one at its old path
MARKED = "(tags != '[]' OR favourite OR removed OR up NOT NULL)"  # as in departures_marked
# Entries as rows of departures. Takes `left_at`, `deleted` and `state`; add a WHERE.
_AS_DEPARTURES = """SELECT NULL, e.id, path, hash, size, modified, ?, ?, ?,
    (SELECT json_group_array(tag) FROM tags WHERE entry = e.id) AS tags,
    favourite, hidden AS removed, up
    FROM entries e CROSS JOIN contents c ON c.id = content"""


class Departure(NamedTuple):
    id: int | None
    entry: int | None
    path: bytes
    hash: str
    size: int
    modified: float
    left_at: float
    deleted: bool
    state: str
    tags: str
    favourite: bool
    removed: bool
    up: str | None

    @property
    def marked(self) -> bool:
        return bool(self.tags != "[]" or self.favourite or self.removed or self.up)


class _Holder(NamedTuple):
    """An entry that has a departure's bytes."""

    id: int
    path: bytes
    modified: float


def depart(db: Connection, terms: str, *values: object, at: float, deleted: bool) -> None:
    """Turn the entries `e` that meet the SQL `terms` into departures."""
    sql = f"INSERT INTO departures {_AS_DEPARTURES} WHERE {terms}"
    db.execute(sql, (at, deleted, "waiting", *values))
    db.execute(f"DELETE FROM entries AS e WHERE {terms}", values)


def snapshots(db: Connection, terms: str, *values: object) -> list[Departure]:
    """The entries `e` that meet the SQL `terms`, as they would be if they left now."""
    rows = db.execute(f"{_AS_DEPARTURES} WHERE {terms}", (time.time(), False, "waiting", *values))
    return list(map(Departure._make, rows))


def add(db: Connection, departure: Departure) -> None:
    db.execute(f"REPLACE INTO departures VALUES ({', '.join('?' * len(departure))})", departure)


def add_once(db: Connection, departure: Departure) -> None:
    """Add it unless the same marks already wait for the same file."""
    others = select(db, "path = ? AND +hash = ?", departure.path, departure.hash)
    if all(other._replace(id=None, left_at=departure.left_at) != departure for other in others):
        add(db, departure)


def marked_entries(db: Connection) -> list[Departure]:
    return snapshots(db, marks.MARKED)


def unplaced(db: Connection) -> list[Departure]:
    """The departures whose marks no entry has."""
    return select(db, f"{MARKED} AND state IN ('waiting', 'replaced')")


def drop(db: Connection, departure: Departure) -> None:
    db.execute("DELETE FROM departures WHERE id = ?", (departure.id,))


def select(db: Connection, terms: str, *values: object) -> list[Departure]:
    """The last to leave come first, and of those the ones that were not removed."""
    sql = f"SELECT * FROM departures WHERE {terms} ORDER BY left_at DESC, removed, path"
    return list(map(Departure._make, db.execute(sql, values)))


def count_deleted(db: Connection, at: float) -> int:
    sql = "SELECT count(*) FROM departures WHERE left_at = ? AND deleted AND +state != 'edited'"
    return scalar(db, sql, at)


def waiting_at(db: Connection, path: bytes) -> Departure | None:
    return next(iter(select(db, "path = ? AND +state = 'waiting'", path)), None)


def note_edit(db: Connection, old: Departure) -> None:
    """Keep the marks of bytes that were overwritten, in case they were only moved."""
    if (kept := old._replace(entry=None, removed=False, up=None, state="edited")).marked:
        add(db, kept)


def give(db: Connection, departure: Departure, entry: int, same_file: bool) -> None:
    """Add the departure's marks to an entry's own. "Removed" stays with one file."""
    tags = [(entry, tag) for tag in json.loads(departure.tags)]
    db.executemany("INSERT OR IGNORE INTO tags VALUES (?, ?)", tags)
    if departure.favourite:
        db.execute("UPDATE entries SET favourite = 1 WHERE id = ?", (entry,))
    if departure.removed and same_file:
        db.execute(f"UPDATE entries SET hidden = {REMOVED} WHERE id = ?", (entry,))
    if departure.up:
        # A correction turns all files with these bytes, so it must not reach another model's.
        sql = """SELECT c.id FROM entries e JOIN contents c ON c.id = content
            WHERE e.id = ? AND up IS NULL AND hash != ?
            AND NOT EXISTS (SELECT 1 FROM entries WHERE content = c.id AND id != e.id)"""
        if content := scalar(db, sql, entry, departure.hash):
            contents.correct_later(db, content, departure.up)


def note_move(db: Connection, departure: Departure, newest_entry: int) -> None:
    """Remember the path that a marked file has just left."""
    if departure.marked and departure.entry:
        row = departure.entry, departure.path, time.time(), newest_entry
        db.execute("REPLACE INTO recent_moves VALUES (?, ?, ?, ?)", row)


def settle(db: Connection) -> None:
    """Give waiting marks to the same bytes elsewhere or, failing that, to their path's new file.

    It depends on the tables alone, so a run that was cut short loses nothing.
    """
    by_hash = defaultdict(list)
    for departure in select(db, f"{MARKED} AND state IN ('waiting', 'replaced', 'edited')"):
        by_hash[departure.hash].append(departure)
    for digest, left in by_hash.items():
        for departure in _pass_to_copies(db, digest, left):
            if departure.state == "waiting":
                _pass_to_successor(db, departure)


def expire(db: Connection) -> list[str]:
    """Forget old departures whose marks, if any, an entry has. Returns their hashes."""
    now = time.time()
    db.execute("DELETE FROM recent_moves WHERE moved_at < ?", (now - ASIDE_DAYS * 86400,))
    old = f"FROM departures WHERE left_at < ? AND (state = 'edited' OR NOT {MARKED})"
    before = (now - KEPT_DAYS * 86400,)
    hashes = [digest for (digest,) in db.execute(f"SELECT hash {old}", before)]
    db.execute(f"DELETE FROM duplicate_dismissed_files WHERE entry IN (SELECT entry {old})", before)
    db.execute(f"DELETE {old}", before)
    return hashes


def _pass_to_copies(db: Connection, digest: str, left: list[Departure]) -> list[Departure]:
    """Returns the departures that found no entry with their bytes."""
    sql = f"""SELECT e.id, path, modified, hidden, offline FROM contents c
        CROSS JOIN entries e ON content = c.id WHERE {SAME_SHAPE} ORDER BY hash != ?, path"""
    rows = db.execute(sql, (*shape_span(digest), digest)).fetchall()
    at_path = {row[1]: row[0] for row in rows}
    elsewhere = []
    for departure in left:
        if departure.path not in at_path:
            elsewhere.append(departure)
            continue
        if departure.state != "edited":  # Else an edit was undone, and the entry has the marks.
            give(db, departure, at_path[departure.path], same_file=not departure.deleted)
        drop(db, departure)
    listed = [row for row in rows if not row[3]]
    heirs = [_Holder(*row[:3]) for row in [row for row in listed if not row[4]] or listed]
    for departure, heir in pair(elsewhere, heirs, share=True):
        give(db, departure, heir.id, same_file=False)
        if departure.state == "edited":
            drop(db, departure)
        else:
            add(db, departure._replace(state="copied"))
    return [] if heirs else elsewhere


def _pass_to_successor(db: Connection, departure: Departure) -> None:
    """The successor lies at the departure's path, or where it was until it was moved aside."""
    if entry := scalar(db, "SELECT id FROM entries WHERE path = ?", departure.path):
        give(db, departure, entry, same_file=not departure.deleted)
    elif entry := scalar(
        db,
        """SELECT id FROM recent_moves JOIN entries USING (path)
        WHERE entry = ? AND id > newest_entry""",
        departure.entry,
    ):
        give(db, departure, entry, same_file=False)
    else:
        return
    drop(db, departure)
    note_edit(db, departure)
