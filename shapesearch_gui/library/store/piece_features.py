"""The local features for search with a piece: a cache in a database of its own, keyed by hash."""

import hashlib
import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.geometry.pieces.layout import LEADING, VERSION, Features
from shapesearch_gui.library.store.database import BUSY_SECONDS, Database
from shapesearch_gui.library.store.sql import Connection, id_list, integers, scalar
from shapesearch_gui.locations import cache_folder
from shapesearch_gui.writing import drafting

SHAPE = np.dtype(
    [("id", np.int64), ("content", np.int64), ("part", int), ("rung", int), ("span", float)]
)
_TABLES = """
CREATE TABLE IF NOT EXISTS shapes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    hash TEXT NOT NULL,
    part INTEGER NOT NULL,   -- 0 is the whole file
    parts INTEGER NOT NULL,  -- how many the library knew it to have
    rung INTEGER NOT NULL,
    span REAL NOT NULL,
    UNIQUE (hash, part)
);
-- A record is stored in two, so that the first pass over a large library reads a sixth of it.
CREATE TABLE IF NOT EXISTS heads (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS tails (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL);
CREATE TRIGGER IF NOT EXISTS forget AFTER DELETE ON shapes BEGIN
    DELETE FROM heads WHERE id = old.id;
    DELETE FROM tails WHERE id = old.id;
END;
"""


class CacheLost(LibraryError):
    """The features were damaged, or were deleted while in use. Making them again mends it."""


@dataclass(frozen=True)
class Described:
    """One file's features: first the whole's, then each part's."""

    hash: str
    parts: int
    features: Sequence[Features]


@dataclass(frozen=True)
class FeatureCache:
    """It holds no connection, so any thread or process may use it."""

    file: Path

    @classmethod
    def of(cls, database: Database) -> "FeatureCache":
        """That of a read-only library lies in the user's cache folder."""
        name = f"pieces-{VERSION}.db"
        if not database.read_only:
            return cls(database.folder / name)
        key = hashlib.sha256(bytes(database.folder)).hexdigest()[:16]
        return cls(cache_folder() / "pieces" / key / name)

    @property
    def in_use(self) -> bool:
        """Whether the features were ever made in full. They are then kept up to date."""
        if not self.file.exists():
            return False
        with self._connected() as db:
            return bool(scalar(db, "PRAGMA user_version"))

    def create(self, library: Path | None) -> None:
        """Make sure of the tables, starting from a read-only `library`'s own if it has them."""
        with self._explained():
            if not self.file.exists():
                self.file.parent.mkdir(parents=True, exist_ok=True)
                for outdated in self.file.parent.glob("pieces-*.db*"):
                    if not outdated.name.startswith(self.file.name):
                        outdated.unlink(missing_ok=True)
                own = library / self.file.name if library else self.file
                if own != self.file and own.exists():
                    with drafting(self.file) as draft:
                        shutil.copyfile(own, draft)
        with self._connected() as db:
            db.executescript(_TABLES)

    def mark_in_use(self) -> None:
        if not self.in_use:
            with self._connected() as db:
                db.execute("PRAGMA user_version = 1")

    def listing(self, contents: dict[str, tuple[int, int]]) -> tuple[np.ndarray, list[str]]:
        """The SHAPEs of these contents, and the hashes that are stored for nothing.

        `contents` gives each hash's id and number of parts.
        """
        found, unused = [], []
        with self._connected() as db:
            rows = db.execute("SELECT id, hash, part, parts, rung, span FROM shapes")
            for number, digest, part, parts, rung, span in rows:
                content, wanted = contents.get(digest, (0, -1))
                if parts == wanted:
                    found.append((number, content, part, rung, span))
                elif not part:
                    unused.append(digest)
        return np.array(found, SHAPE), unused

    def add(self, files: Iterable[Described]) -> None:
        """Store them all or none. Another program may have stored some meanwhile."""
        with self._connected() as db:
            db.execute("BEGIN IMMEDIATE")
            for file in files:
                db.execute(
                    "DELETE FROM shapes WHERE hash = ? AND parts != ?", (file.hash, file.parts)
                )
                for part, one in enumerate(file.features):
                    row = file.hash, part, file.parts, one.rung, one.span
                    added = db.execute(
                        "INSERT OR IGNORE INTO shapes VALUES (NULL, ?, ?, ?, ?, ?)", row
                    )
                    if added.rowcount:
                        head, tail = one.record[: LEADING.itemsize], one.record[LEADING.itemsize :]
                        db.execute("INSERT INTO heads VALUES (?, ?)", (added.lastrowid, head))
                        db.execute("INSERT INTO tails VALUES (?, ?)", (added.lastrowid, tail))
            db.commit()

    def forget(self, hashes: Iterable[str]) -> None:
        with self._connected() as db:
            db.execute("BEGIN IMMEDIATE")
            db.executemany("DELETE FROM shapes WHERE hash = ?", ((digest,) for digest in hashes))
            db.commit()

    def records(self, ids: np.ndarray, dtype: np.dtype) -> np.ndarray:
        """These shapes' whole records or, if `dtype` is LEADING, their first parts."""
        columns, tails = "heads.bytes, tails.bytes", "CROSS JOIN tails ON tails.id = value"
        if dtype == LEADING:
            columns, tails = "heads.bytes", ""
        sql = f"SELECT {columns} FROM json_each(?) CROSS JOIN heads ON heads.id = value {tails}"
        with self._connected() as db:
            data = b"".join([part for row in db.execute(sql, (id_list(ids),)) for part in row])
        if len(data) != len(ids) * dtype.itemsize:
            raise CacheLost("The library changed during the search. Try again.")
        return np.frombuffer(data, dtype)

    def sample(self, count: int) -> np.ndarray:
        """Some shapes' leading parts. The order of the hashes is stable, and as good as random."""
        with self._connected() as db:
            ids = integers(db, "SELECT id FROM shapes WHERE part = 0 ORDER BY hash LIMIT ?", count)
        return self.records(ids, LEADING)

    @contextmanager
    def _connected(self) -> Iterator[Connection]:
        with self._explained():
            db = sqlite3.connect(self.file, BUSY_SECONDS, isolation_level=None)
            with closing(db):
                yield db

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                self.file.unlink(missing_ok=True)
                raise CacheLost(
                    f"{self.file} was damaged. Search again, to make it anew."
                ) from error
            cause = getattr(error, "strerror", None) or error
            raise LibraryError(
                f"Cannot use {self.file}: {cause}. Nothing is lost. "
                "Check that the disk has room and that you may write there, and try again."
            ) from error


def hashes(db: Connection) -> dict[str, int]:
    """The library's contents that some entry has, removed or not."""
    sql = (
        "SELECT hash, id FROM contents c WHERE EXISTS (SELECT 1 FROM entries WHERE content = c.id)"
    )
    return dict(db.execute(sql))
