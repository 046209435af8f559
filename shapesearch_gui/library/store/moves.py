"""Match the files that a scan found with the bytes that have left other paths.

Every file that could affect a mark is hashed first, and only then is anything decided, so the
order of the files does not matter. They are few: bytes that moved have kept their size.
"""

import pickle
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from shapesearch_gui.geometry.readers.sources import SHAPE_DIGITS
from shapesearch_gui.library import paths
from shapesearch_gui.library.file_tasks import File, Identity
from shapesearch_gui.library.store import contents, departures, entries, marks, setups
from shapesearch_gui.library.store.database import Database
from shapesearch_gui.library.store.departures import Departure
from shapesearch_gui.library.store.pairing import pair
from shapesearch_gui.library.store.setups import Setup
from shapesearch_gui.library.store.sql import SAME_SHAPE, Connection, run_script, scalar, shape_span
from shapesearch_gui.progress import Progress

_TABLES = """
DROP TABLE IF EXISTS temp.hashed; DROP TABLE IF EXISTS temp.suspects;
CREATE TEMP TABLE hashed (path BLOB PRIMARY KEY, hash TEXT, found BLOB, origin BLOB);
CREATE INDEX temp.hashed_by_hash ON hashed (hash);
CREATE TEMP TABLE suspects (path BLOB UNIQUE, stamp TEXT, size INTEGER);
"""
# Entries `e` whose path now has other bytes. Their old hash is `c.hash`, the new one `h.hash`.
_OVERWRITTEN = f"""hashed h CROSS JOIN entries e USING (path)
    CROSS JOIN contents c ON c.id = content
    AND substr(c.hash, 1, {SHAPE_DIGITS}) != substr(h.hash, 1, {SHAPE_DIGITS})"""
_RESIZED = 0.05  # the share by which a side of a new version may differ
_PAGE = 500  # files or hashes in a transaction


class _Arrival(NamedTuple):
    path: bytes
    modified: float
    file: File
    identity: Identity


class Moves:
    """Takes the files that have moved off the work of `ScanTables`, on the scan's connection.

    `now` is the `left_at` of what this run has found gone. If a folder was just `located`, its
    departures have their new paths already.
    """

    def __init__(self, database: Database, db: Connection, now: float, located: bool) -> None:
        self._database, self._db, self._now, self._located = database, db, now, located
        self.counts: Counter[str] = Counter()
        run_script(db, _TABLES)

    def find_suspects(self) -> int:
        """Count the files that have yet to be hashed before a decision."""
        db = self._db
        db.execute("DELETE FROM suspects")
        return db.execute(
            f"""INSERT OR IGNORE INTO suspects SELECT path, stamp, size FROM work w
            WHERE path NOT IN (SELECT path FROM hashed) AND (
                EXISTS (SELECT 1 FROM entries WHERE path = w.path)
                OR EXISTS (SELECT 1 FROM departures WHERE path = w.path)
                OR EXISTS (SELECT 1 FROM departures WHERE size = w.size)
                OR size IN (SELECT e.size FROM work CROSS JOIN entries e USING (path))
                OR size IN (SELECT size FROM entries WHERE hidden != 0)
                OR size IN (SELECT size FROM entries e WHERE hidden = 0
                    AND size IN (SELECT size FROM work) AND {marks.MARKED}))"""
        ).rowcount

    def suspects(self) -> Iterator[File]:
        sql, last = "SELECT rowid, * FROM suspects WHERE rowid > ? ORDER BY rowid LIMIT ?", 0
        while page := self._db.execute(sql, (last, _PAGE)).fetchall():
            yield from (File(paths.decode(path), stamp, size) for _, path, stamp, size in page)
            last = page[-1][0]

    def note(self, hashed: Iterable[tuple[File, Identity]]) -> None:
        for found in hashed:
            row = paths.encode(found[0].path), found[1].hash, pickle.dumps(found)
            self._db.execute("REPLACE INTO hashed VALUES (?, ?, ?, NULL)", row)

    def may_cross_folders(self) -> bool:
        """Whether marks may be on their way to or from a folder that was not scanned."""
        unfound = "hash NOT IN (SELECT hash FROM hashed)"
        return bool(
            scalar(
                self._db,
                f"""SELECT 1 FROM departures WHERE left_at = ? AND {departures.MARKED} AND {unfound}
                UNION ALL SELECT 1 FROM {_OVERWRITTEN} WHERE {marks.MARKED} AND c.{unfound}
                UNION ALL SELECT 1 FROM contents c CROSS JOIN entries e ON content = c.id
                WHERE hash IN (SELECT hash FROM hashed) AND {marks.MARKED} AND NOT offline
                    AND path NOT IN (SELECT path FROM hashed)""",
                self._now,
            )
        )

    def apply(self, setup: Setup, progress: Progress) -> dict[str, str]:
        """Move the entries, and return the up directions that new bytes inherit, by hash."""
        db = self._db
        with self._database.write(db):
            # The others were edited, and keep their rows until their new bytes are embedded.
            displaced = f"""e.id IN (SELECT e.id FROM {_OVERWRITTEN}
                WHERE c.hash IN (SELECT hash FROM hashed) OR h.hash IN (SELECT hash FROM contents)
                OR h.hash IN (SELECT hash FROM departures))"""
            departures.depart(db, displaced, at=self._now, deleted=False)
        newest = scalar(db, "SELECT seq FROM sqlite_sequence WHERE name = 'entries'") or 0
        sql, last = "SELECT DISTINCT hash FROM hashed WHERE hash > ? ORDER BY hash LIMIT ?", ""
        while page := db.execute(sql, (last, _PAGE)).fetchall():
            progress.check()
            with self._database.write(db):
                for (last,) in page:
                    self._place(last, setup, newest)
        with self._database.write(db):
            self._tell_others_from_versions()
            departures.settle(db)
        return dict(
            db.execute(
                f"""SELECT h.hash, up FROM {_OVERWRITTEN} WHERE up NOT NULL
                UNION ALL SELECT h.hash, up FROM hashed h CROSS JOIN departures d USING (path)
                    WHERE up NOT NULL AND +state = 'waiting'
                UNION ALL SELECT hash, up FROM hashed h CROSS JOIN departures d USING (hash)
                    WHERE up NOT NULL"""
            )
        )

    def _place(self, digest: str, setup: Setup, newest: int) -> None:
        """Give entries to those files with this hash that are old ones at new paths."""
        db, arrivals = self._db, {}
        content = contents.find(db, digest, setup)
        sql = """SELECT path, found, id FROM hashed LEFT JOIN entries USING (path)
            WHERE hash = ? ORDER BY path"""
        for path, found, entry in db.execute(sql, (digest,)).fetchall():
            file, identity = pickle.loads(found)
            if not entry:
                arrivals[path] = _Arrival(path, identity.modified, file, identity)
            elif content and content.complete:  # Only its dates have changed.
                self._done(path, entries.link(db, file, identity, content.id))
        if not arrivals:
            return
        # A file may have left its materials behind, or have found others.
        terms = f"""{SAME_SHAPE} AND +state != 'edited' AND (hash = ? OR hash NOT IN
            (SELECT hash FROM hashed WHERE path NOT IN (SELECT path FROM entries)))"""
        left = departures.select(db, terms, *shape_span(digest), digest)
        for departure, arrival in self._pairs(digest, left, arrivals):
            if departure.path != arrival.path:
                # Whatever was at the new path before is another file.
                db.execute("UPDATE departures SET deleted = 1 WHERE path = ?", (arrival.path,))
                db.execute(
                    "UPDATE hashed SET origin = ? WHERE path = ?", (departure.path, arrival.path)
                )
                departures.note_move(db, departure, newest)
            if not content and (old := contents.find(db, departure.hash, setup)):
                unread = replace(arrival.identity, stamp="")  # It stays among the work.
                entries.revive(db, departure, arrival.file, unread, old.id, True)
                continue
            if not content:  # Marks that were imported wait at the path until it is embedded.
                here = departure._replace(path=arrival.path, deleted=False, state="waiting")
                departures.add(db, here)
                continue
            entries.revive(db, departure, arrival.file, arrival.identity, content.id, True)
            stayed = (departure.path == arrival.path and not self._located) or not departure.id
            self._done(arrival.path, "added" if stayed else "moved")
            if not content.complete:
                setups.unsettle(db)

    def _pairs(
        self, digest: str, left: list[Departure], free: dict[bytes, _Arrival]
    ) -> Iterator[tuple[Departure, _Arrival]]:
        """The last to leave choose first. Files on an absent drive come before older departures."""
        runs = [list(run) for _, run in groupby(left, lambda departure: departure.left_at)]
        # The drive may have been renamed. If it is only unplugged, its entries keep their marks.
        terms = f"{SAME_SHAPE} AND offline ORDER BY path"
        absent = departures.snapshots(self._db, terms, *shape_span(digest))
        if any(entry.marked for entry in absent):
            latest = bool(left) and left[0].left_at == self._now
            runs.insert(latest, [entry._replace(entry=None) for entry in absent])
        for run in runs:
            returned = [departure for departure in run if departure.state == "copied"]
            for departure in returned:
                if departure.path in free:
                    yield departure, free.pop(departure.path)
            waiting = [departure for departure in run if departure.state != "copied"]
            for departure, arrival in pair(waiting, list(free.values())):
                if not departure.id and _name(departure.path) != _name(arrival.path):
                    departure = departure._replace(removed=False)
                yield departure, free.pop(arrival.path)

    def _tell_others_from_versions(self) -> None:
        """A file that was moved onto a path is a new version of the one that was there, unless
        it is part of a row of renamed files, or has tags of its own and another size.
        """
        sides = " OR ".join(f"abs(new.{s} - old.{s}) > {_RESIZED} * old.{s}" for s in "xyz")
        self._db.execute(
            f"""UPDATE departures SET state = 'replaced' WHERE id IN (
                SELECT d.id FROM hashed mover CROSS JOIN departures d USING (path)
                JOIN entries e USING (path) JOIN contents new ON new.id = content
                JOIN contents old ON old.hash = d.hash
                WHERE mover.origin NOT NULL AND +state = 'waiting' AND (
                    EXISTS (SELECT 1 FROM hashed WHERE path = mover.origin AND origin NOT NULL)
                    OR EXISTS (SELECT 1 FROM tags WHERE entry = e.id) AND ({sides})))"""
        )

    def _done(self, path: bytes, outcome: str) -> None:
        self._db.execute("DELETE FROM work WHERE known IN (0, 1, 2) AND path = ?", (path,))
        self.counts[outcome] += 1


def _name(path: bytes) -> bytes:
    return path.rpartition(paths.SEPARATOR)[2]
