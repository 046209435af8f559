"""Compare what a scan saw with the entries: note what is gone or offline, and list what to read.

The lists live in SQLite's temporary tables, so that memory does not grow with the library.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shapesearch_gui.geometry.readers import SUFFIXES, unreadable
from shapesearch_gui.library import paths
from shapesearch_gui.library.file_tasks import File
from shapesearch_gui.library.paths import WITHIN
from shapesearch_gui.library.store import departures, folders, setups
from shapesearch_gui.library.store.database import Database
from shapesearch_gui.library.store.sql import Connection, scalar

_TABLES = """
DROP TABLE IF EXISTS temp.seen; DROP TABLE IF EXISTS temp.away; DROP TABLE IF EXISTS temp.work;
DROP TABLE IF EXISTS temp.flips; DROP TABLE IF EXISTS temp.asked;
DROP TABLE IF EXISTS temp.unread;
CREATE TEMP TABLE unread (path BLOB PRIMARY KEY, program TEXT) WITHOUT ROWID;
CREATE TEMP TABLE asked (path BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TEMP TABLE seen (path BLOB PRIMARY KEY, stamp TEXT, size INTEGER) WITHOUT ROWID;
CREATE TEMP TABLE away (path BLOB PRIMARY KEY, reason TEXT) WITHOUT ROWID;
CREATE TEMP TABLE flips (id INTEGER PRIMARY KEY, gone INTEGER, offline INTEGER);
-- `known` is 0 for a new path, 1 for an entry's and 2 for a problem's.
CREATE TEMP TABLE work (known INTEGER, path BLOB, stamp TEXT, size INTEGER,
    PRIMARY KEY (known, path)) WITHOUT ROWID;
"""
Unreachable = dict[str, str | None]  # paths, each with the reason if it is a problem
_PAGE = 1000
_READABLE = tuple(SUFFIXES)


class ScanTables:
    """`now` becomes the `left_at` of the files that are gone."""

    def __init__(self, database: Database, db: Connection, now: float) -> None:
        self._database, self._db, self._now = database, db, now
        self.seen = 0
        db.executescript(_TABLES)

    def patterns(self) -> dict[Path, tuple[str, ...]]:
        return folders.patterns(self._db)

    def begin(self, start: Path) -> dict[str, str]:
        """Start on one folder, and return the drives that the last scan found there."""
        for table in ("seen", "unread", "away", "flips"):
            self._db.execute(f"DELETE FROM {table}")
        sql = f"SELECT path, identity FROM mounts WHERE {WITHIN}"
        rows = self._db.execute(sql, paths.span(start))
        return {os.fsdecode(path): identity for path, identity in rows}

    def add_seen(self, files: list[tuple[str, str, int]]) -> None:
        """Each is a path, a stamp and a size."""
        seen, unread = [], []
        for path, stamp, size in files:
            if not path.lower().endswith(_READABLE) and (kind := unreadable.kind_of(path)):
                unread.append((paths.encode(path), kind.program))
            else:
                seen.append((paths.encode(path), stamp, size))
        self._db.execute("BEGIN")
        self._db.executemany("INSERT OR IGNORE INTO seen VALUES (?, ?, ?)", seen)
        self._db.executemany("INSERT OR IGNORE INTO unread VALUES (?, ?)", unread)
        self._db.commit()

    @contextmanager
    def only_for_moves(self) -> Iterator[None]:
        """Of the work that is found inside this block, keep only the files that `Moves` hashed."""
        self._db.executescript("DELETE FROM asked; INSERT INTO asked SELECT path FROM work")
        yield
        self._db.execute(
            """DELETE FROM work WHERE path NOT IN (SELECT path FROM asked)
            AND path NOT IN (SELECT path FROM hashed)"""
        )

    @property
    def total(self) -> int:
        return scalar(self._db, "SELECT count(*) FROM work")

    def work(self) -> Iterator[File]:
        """The files to take in: new paths first, and known problems last."""
        sql = "SELECT * FROM work WHERE (known, path) > (?, ?) ORDER BY known, path LIMIT ?"
        last = (-1, b"")
        while page := self._db.execute(sql, (*last, _PAGE)).fetchall():
            for known, path, stamp, size in page:
                yield File(paths.decode(path), stamp, size, was_problem=known == 2)
            last = page[-1][:2]

    def archive_members(self, archive: Path, stamp: str) -> list[tuple[str, int]] | None:
        """The names and sizes that were saved for the archive, if it is unchanged."""
        sql = "SELECT members FROM archives WHERE path = ? AND stamp = ?"
        known = scalar(self._db, sql, paths.encode(archive), stamp)
        return known and json.loads(known)

    def save_archive_members(
        self, archive: Path, stamp: str, members: list[tuple[str, int]]
    ) -> None:
        with self._database.write() as db:
            row = paths.encode(archive), stamp, json.dumps(members)
            db.execute("REPLACE INTO archives VALUES (?, ?, ?)", row)

    def compare(self, start: Path, unreachable: Unreachable, retry: bool) -> None:
        """Only temporary tables are written here, so that nobody waits while this takes long."""
        db, span = self._db, paths.span(start)
        db.execute("BEGIN")
        for path, reason in unreachable.items():
            for table in ("entries", "departures", "unreadable"):
                db.execute(
                    f"INSERT OR IGNORE INTO away SELECT path, NULL FROM {table} WHERE {WITHIN}",
                    paths.span(path),
                )
            if reason:
                db.execute("REPLACE INTO away VALUES (?, ?)", (paths.encode(path), reason))
        companions = "SELECT * FROM companions WHERE model >= ? AND model < ?"
        for model, file, stamp in db.execute(companions, span[:2]):
            if paths.stamp_now(paths.decode(file)) != stamp:
                db.execute(
                    "INSERT OR IGNORE INTO work SELECT 1, * FROM seen WHERE path = ?", (model,)
                )
        db.execute(
            f"""INSERT INTO flips SELECT id, NOT (here OR away), away FROM (
                SELECT id, offline, path IN (SELECT path FROM seen) AS here,
                    path IN (SELECT path FROM away) AS away
                FROM entries WHERE {WITHIN})
            WHERE NOT (here OR away) OR away != offline""",
            span,
        )
        db.execute(
            """INSERT OR IGNORE INTO work SELECT iif(p.path NOT NULL, 2, e.id NOT NULL), s.*
            FROM seen s LEFT JOIN entries e USING (path) LEFT JOIN problems p USING (path)
            WHERE CASE WHEN p.path IS NOT NULL THEN ? OR p.stamp != s.stamp
                ELSE e.stamp IS NOT s.stamp END""",
            (retry,),
        )
        self.seen += scalar(db, "SELECT count(*) FROM seen")
        db.commit()

    def record(
        self,
        start: Path,
        unreachable: Unreachable,
        known_mounts: dict[str, str],
        mounts: dict[str, str],
    ) -> None:
        """Write what `compare` has found to the library."""
        span = paths.span(start)
        with self._database.write(self._db) as db:
            gone = "e.id IN (SELECT id FROM flips WHERE gone)"
            departures.depart(db, gone, at=self._now, deleted=True)
            db.execute(
                f"""UPDATE departures SET deleted = 1 WHERE {WITHIN} AND NOT deleted
                AND path NOT IN (SELECT path FROM seen) AND path NOT IN (SELECT path FROM away)""",
                span,
            )
            db.execute(
                """UPDATE entries SET offline = NOT offline
                WHERE id IN (SELECT id FROM flips WHERE NOT gone)"""
            )
            if scalar(db, "SELECT 1 FROM flips WHERE NOT gone AND NOT offline"):
                setups.unsettle(db)  # they may have been away during a change of weights
            db.execute(
                f"""DELETE FROM problems WHERE {WITHIN} AND path NOT IN (SELECT path FROM seen)
                AND path NOT IN (SELECT path FROM away WHERE reason NOT NULL)""",
                span,
            )
            db.execute(
                """REPLACE INTO problems SELECT path, '', reason FROM away WHERE reason NOT NULL
                EXCEPT SELECT * FROM problems"""
            )
            db.execute(
                f"""DELETE FROM unreadable WHERE {WITHIN} AND path NOT IN (SELECT path FROM unread)
                AND path NOT IN (SELECT path FROM away)""",
                span,
            )
            db.execute("INSERT OR IGNORE INTO unreadable SELECT * FROM unread")
            if scalar(db, "SELECT 1 FROM flips WHERE gone"):
                _forget_archives(db, span)
            for path in known_mounts.keys() - mounts.keys() - unreachable.keys():
                db.execute("DELETE FROM mounts WHERE path = ?", (paths.encode(path),))
            for path, identity in mounts.items() - known_mounts.items():
                db.execute("REPLACE INTO mounts VALUES (?, ?)", (paths.encode(path), identity))
            folders.note_reach(db, start, offline=str(start) in unreachable)


def _forget_archives(db: Connection, span: tuple[bytes, ...]) -> None:
    """Drop the listings of those whose models have all gone."""
    alive = f"""SELECT 1 FROM seen WHERE {WITHIN}
        UNION ALL SELECT 1 FROM entries WHERE {WITHIN}"""
    for (archive,) in db.execute(f"SELECT path FROM archives WHERE {WITHIN}", span).fetchall():
        if not scalar(db, alive, *paths.span(paths.decode(archive)) * 2):
            db.execute("DELETE FROM archives WHERE path = ?", (archive,))
