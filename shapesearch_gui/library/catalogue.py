"""The SQLite database that is a library's truth: opening it, transactions, and its errors."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import msgspec
import numpy as np

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.library import schema
from shapesearch_gui.library.places import DATABASE

if TYPE_CHECKING:
    from filelock import BaseFileLock

Connection = sqlite3.Connection
AMONG = "IN (SELECT value FROM json_each(?))"  # takes `id_list(...)`, of any length
REVISION = "(SELECT value FROM settings WHERE key = 'revision')"  # of this transaction
BUSY_SECONDS = 120
CHECKED_BYTES = 256 << 20  # reading every page of a larger database would hold up each rescan


def id_list(ids: Iterable[int]) -> str:
    listed = ids.tolist() if isinstance(ids, np.ndarray) else [int(i) for i in ids]
    return msgspec.json.encode(listed).decode()


def scalar(db: Connection, sql: str, *arguments: object) -> Any:
    """The first column of the first row, or None."""
    row = db.execute(sql, arguments).fetchone()
    return row and row[0]


def integers(db: Connection, sql: str, *arguments: object) -> np.ndarray:
    """The one column of a query. As a string it comes several times quicker than as rows."""
    listed = scalar(db, f"WITH found (n) AS ({sql}) SELECT group_concat(n) FROM found", *arguments)
    return np.fromstring(listed or "", np.int64, sep=",")


def setting(db: Connection, key: str) -> Any:
    return scalar(db, "SELECT value FROM settings WHERE key = ?", key)


def put_setting(db: Connection, key: str, value: object) -> None:
    db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (key, value))


class Catalogue:
    """Lends a connection for each transaction, so that any thread may read or write."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.file = folder / DATABASE
        self._idle: list[Connection] = []
        self._lock = threading.Lock()
        self._closed = self._checked = False
        if sqlite3.sqlite_version_info < (3, 34):
            raise LibraryError(
                f"ShapeSearch needs SQLite 3.34 or later. This Python has {sqlite3.sqlite_version}."
            )
        with self.explained():
            if not self.file.exists():
                self._create()
        try:
            self._check_format()
        except LibraryError:
            self.close()
            raise

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A consistent view. It neither waits for a writer nor holds one up."""
        with self.connection() as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def write(self, held: Connection | None = None) -> Iterator[Connection]:
        """A transaction that is committed whole or not at all. Keep it short."""
        with nullcontext(held) if held else self.connection() as db:
            try:
                db.execute("BEGIN IMMEDIATE")
                db.execute("UPDATE settings SET value = value + 1 WHERE key = 'revision'")
                before = db.total_changes
                yield db
                if db.total_changes != before:
                    db.commit()
            finally:
                db.rollback()

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """A connection outside any transaction. What is left uncommitted is rolled back."""
        with self._lock:
            db = self._idle.pop() if self._idle else None
        try:
            db = db or self._connect()
            yield db
        except sqlite3.Error as error:
            raise self._explain(error) from error
        finally:
            if db:
                db.rollback()
                with self._lock:
                    if self._closed:
                        db.close()
                    else:
                        self._idle.append(db)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn a failure to write in the library's folder into a `LibraryError`."""
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise self._explain(error) from error

    def indexing_lock(self) -> "BaseFileLock":
        """Held by whoever indexes or builds Annoy. The system frees it if they are killed."""
        from filelock import FileLock

        return FileLock(self.folder / "index.lock")

    def revision(self) -> int:
        with self.connection() as db:
            return setting(db, "revision")

    def extend(self, part: str, version: int, statements: Sequence[str]) -> None:
        """Create the tables of a part that keeps its own, unless they are there."""
        key = f"version of {part}"
        with self.read() as db:
            found = setting(db, key)
        if found is None:
            with self.write() as db:
                if setting(db, key) is None:
                    for statement in statements:
                        db.execute(statement)
                    put_setting(db, key, version)
        elif found > version:
            raise self._newer()

    def check_pages(self) -> None:
        """Look for damage, once, before a job writes much."""
        if self._checked or self.file.stat().st_size > CHECKED_BYTES:
            return
        with self.read() as db:
            if scalar(db, "PRAGMA quick_check(1)") != "ok":
                raise self._damaged()
        self._checked = True

    def close(self) -> None:
        with self._lock:
            self._closed = True
            while self._idle:
                self._idle.pop().close()

    def _connect(self) -> Connection:
        if self._closed:
            raise LibraryError(f"The library in {self.folder} has been closed.")
        db = sqlite3.connect(
            # Not `as_uri`, which makes a host of a Windows share's name. SQLite takes no hosts.
            f"file:{quote(bytes(self.file), safe='')}?mode=rw",
            BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        db.execute("PRAGMA foreign_keys = ON")
        db.execute("PRAGMA synchronous = NORMAL")  # a power cut loses the last commits at most
        db.execute("PRAGMA cache_size = -16000")  # KiB
        return db

    def _create(self) -> None:
        """The file gets its name only when whole, so one without our header is never ours."""
        from filelock import FileLock

        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / "create.lock"):
            if self.file.exists():
                return
            draft = self.file.with_suffix(".new")
            draft.unlink(missing_ok=True)
            with closing(sqlite3.connect(draft, isolation_level=None)) as db:
                db.executescript(
                    f"""PRAGMA journal_mode = MEMORY; BEGIN; {schema.TABLES}
                    PRAGMA application_id = {schema.APPLICATION_ID};
                    PRAGMA user_version = {schema.VERSION};
                    COMMIT; PRAGMA journal_mode = WAL;"""
                )
            draft.replace(self.file)

    def _check_format(self) -> None:
        with self.read() as db:
            if scalar(db, "PRAGMA application_id") != schema.APPLICATION_ID:
                raise self._damaged()
            if scalar(db, "PRAGMA user_version") > schema.VERSION:
                raise self._newer()
            setting(db, "revision")

    def _damaged(self) -> LibraryError:
        return LibraryError(
            f"{self.file} is damaged, or is not a ShapeSearch library. It has been left as it is. "
            "Restore it from a backup, or move it away and add your folders again."
        )

    def _newer(self) -> LibraryError:
        return LibraryError(
            f"The library in {self.folder} was made by a newer release of ShapeSearch. "
            "It has been left as it is. Update ShapeSearch to open it."
        )

    def _explain(self, error: OSError | sqlite3.Error) -> LibraryError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return self._damaged()
        if code == sqlite3.SQLITE_BUSY:
            return LibraryError(f"Another program keeps the library in {self.folder} locked.")
        cause = getattr(error, "strerror", None) or error
        if isinstance(error, OSError) or code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            return LibraryError(
                f"Cannot write the library in {self.folder}: {cause}. Nothing is lost. "
                "Check that the disk has room and that you may write there, and try again."
            )
        return LibraryError(f"Cannot use the library in {self.folder}: {cause}.")
