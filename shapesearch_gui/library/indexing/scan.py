"""Compare the disk with the database: note what is gone or offline, and list what to read.

The lists live in SQLite's temporary tables, so that memory does not grow with the library.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from shapesearch_gui.errors import ReadError
from shapesearch_gui.files.walk import Bounds, Walk
from shapesearch_gui.geometry.readers import SUFFIXES, sources, unreadable
from shapesearch_gui.library import paths
from shapesearch_gui.library.paths import WITHIN
from shapesearch_gui.library.store import departures, folders, setups
from shapesearch_gui.library.store.database import Database
from shapesearch_gui.library.store.sql import Connection, scalar
from shapesearch_gui.progress import Progress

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
_PAGE = 1000
_READABLE = tuple(SUFFIXES)


@dataclass(frozen=True)
class File:
    """A model on disk that has to be looked at."""

    path: Path
    stamp: str
    size: int
    was_problem: bool = False


class Scan:
    """`now` becomes the `left_at` of the files that are gone."""

    def __init__(self, database: Database, db: Connection, now: float, progress: Progress) -> None:
        self._database, self._db, self._now, self._progress = database, db, now, progress
        self.seen = 0
        self._bounds = Bounds(folders.patterns(db))
        db.executescript(_TABLES)

    def run(self, start: Path, retry: bool) -> None:
        db, span = self._db, paths.span(start)
        rows = db.execute(f"SELECT path, identity FROM mounts WHERE {WITHIN}", span)
        mounts = {os.fsdecode(path): identity for path, identity in rows}
        walk = Walk(self._bounds, mounts, self._progress)
        for table in ("seen", "unread", "away", "flips"):
            db.execute(f"DELETE FROM {table}")
        models = self._models(walk, start)
        while page := list(islice(models, _PAGE)):
            db.execute("BEGIN")
            for path, stamp, size in page:
                if not path.lower().endswith(_READABLE) and (kind := unreadable.kind_of(path)):
                    db.execute(
                        "REPLACE INTO unread VALUES (?, ?)", (paths.encode(path), kind.program)
                    )
                else:
                    db.execute(
                        "REPLACE INTO seen VALUES (?, ?, ?)", (paths.encode(path), stamp, size)
                    )
            db.commit()
            self._progress.advance(len(page))
        if walk.mounts.get(str(start)) and not os.path.exists(start):  # noqa: PTH110
            walk.unreachable[str(start)] = None  # unplugged during the walk
        self._compare(walk, span, retry)
        self._record(walk, start, mounts)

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

    def _models(self, walk: Walk, start: Path) -> Iterator[tuple[str, str, int]]:
        for path, status in walk.files(start):
            stamp = paths.stamp(status)
            if not path.lower().endswith(".zip"):
                yield path, stamp, status.st_size
                continue
            for name, size in self._members(walk, Path(path), stamp, status.st_size):
                if not self._bounds.skips(member := Path(path, name)):
                    yield str(member), stamp, size

    def _members(self, walk: Walk, archive: Path, stamp: str, size: int) -> list[tuple[str, int]]:
        key = paths.encode(archive)
        sql = "SELECT members FROM archives WHERE path = ? AND stamp = ?"
        if known := scalar(self._db, sql, key, stamp):
            return json.loads(known)
        try:
            members = [(str(m.path.relative_to(archive)), m.size) for m in sources.members(archive)]
        except ReadError as error:
            if isinstance(error.__cause__, OSError):
                walk.unreachable[str(archive)] = str(error)
                return []
            members = [("", size)]  # reading the archive as a model will name the cause
        with self._database.write() as db:
            db.execute("REPLACE INTO archives VALUES (?, ?, ?)", (key, stamp, json.dumps(members)))
        return members

    def _compare(self, walk: Walk, span: tuple[bytes, ...], retry: bool) -> None:
        """Only temporary tables are written here, so that nobody waits while this takes long."""
        db = self._db
        db.execute("BEGIN")
        for path, reason in walk.unreachable.items():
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

    def _record(self, walk: Walk, start: Path, known_mounts: dict[str, str]) -> None:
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
            for path in known_mounts.keys() - walk.mounts.keys() - walk.unreachable.keys():
                db.execute("DELETE FROM mounts WHERE path = ?", (paths.encode(path),))
            for path, identity in walk.mounts.items() - known_mounts.items():
                db.execute("REPLACE INTO mounts VALUES (?, ?)", (paths.encode(path), identity))
            folders.note_reach(db, start, offline=str(start) in walk.unreachable)


def _forget_archives(db: Connection, span: tuple[bytes, ...]) -> None:
    """Drop the listings of those whose models have all gone."""
    alive = f"""SELECT 1 FROM seen WHERE {WITHIN}
        UNION ALL SELECT 1 FROM entries WHERE {WITHIN}"""
    for (archive,) in db.execute(f"SELECT path FROM archives WHERE {WITHIN}", span).fetchall():
        if not scalar(db, alive, *paths.span(paths.decode(archive)) * 2):
            db.execute("DELETE FROM archives WHERE path = ?", (archive,))
