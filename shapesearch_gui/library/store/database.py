"""Open, create and upgrade a library's SQLite database, run transactions, and explain failures."""

import hashlib
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.library import paths
from shapesearch_gui.library.store import migrations, name_index, schema
from shapesearch_gui.library.store.sql import Connection as Connection
from shapesearch_gui.library.store.sql import scalar, setting
from shapesearch_gui.locations import DATABASE, cache_folder
from shapesearch_gui.writing import drafting

if TYPE_CHECKING:
    from filelock import BaseFileLock

BUSY_SECONDS = 120
CHECKED_BYTES = 256 << 20  # reading every page of a larger database would hold up each rescan


class Database:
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
        self.read_only = not (os.access(folder, os.W_OK) and os.access(self.file, os.W_OK))
        try:
            if self._format() < migrations.VERSION:
                with self.explained():
                    self._upgrade_a_copy() if self.read_only else self._upgrade()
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

        if self.read_only:
            raise self._unwritable()
        return FileLock(self.folder / "index.lock")

    def revision(self) -> int:
        with self.connection() as db:
            return setting(db, "revision")

    def check_pages(self) -> None:
        """Look for damage, once, before a job writes much."""
        if self._checked or self.file.stat().st_size > CHECKED_BYTES:
            return
        with self.read() as db:
            if scalar(db, "PRAGMA quick_check(1)") != "ok":
                raise self._damaged()
        self._checked = True

    def close(self) -> None:
        self._closed = True
        self._disconnect()

    def _disconnect(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def _connect(self) -> Connection:
        if self._closed:
            raise LibraryError(f"The library in {self.folder} has been closed.")
        mode = "ro" if self.read_only else "rw"
        if self.read_only and not Path(f"{self.file}-wal").exists():
            mode += "&immutable=1"  # or SQLite would try to create its log
        db = sqlite3.connect(
            # Not `as_uri`, which makes a host of a Windows share's name. SQLite takes no hosts.
            f"file:{quote(bytes(self.file), safe='')}?mode={mode}",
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
                    PRAGMA user_version = {migrations.VERSION};"""
                )
                name_index.create(db)
                db.commit()
                db.execute("PRAGMA journal_mode = WAL")
            draft.replace(self.file)

    def _format(self) -> int:
        with self.read() as db:
            if scalar(db, "PRAGMA application_id") != schema.APPLICATION_ID:
                raise self._damaged()
            if (version := migrations.version_of(db)) > migrations.VERSION:
                raise self._newer()
            setting(db, "revision")
        return version

    def _upgrade(self) -> None:
        """Back the database up, and migrate it. Programs that open it meanwhile wait."""
        from filelock import FileLock

        with FileLock(self.folder / "create.lock"):
            if (version := self._format()) == migrations.VERSION:
                return
            indexing = self.indexing_lock()
            try:
                indexing.acquire(timeout=0)
            except TimeoutError:
                raise LibraryError(
                    f"An earlier release of ShapeSearch is indexing the library in {self.folder}. "
                    "Close it, and try again."
                ) from None
            try:
                self.check_pages()
                with self.connection() as db:
                    migrations.copy_database(db, migrations.backup_file(self.file, version))
                    migrations.migrate(db)
            finally:
                indexing.release()

    def _upgrade_a_copy(self) -> None:
        """A read-only library of an earlier format is read through a migrated copy in the cache."""
        folder = cache_folder() / "upgraded" / hashlib.sha256(bytes(self.file)).hexdigest()[:16]
        copy = folder / f"{migrations.VERSION} {paths.stamp_now(self.file)}.db"
        if not copy.exists():
            folder.mkdir(parents=True, exist_ok=True)
            for outdated in folder.glob("*.db"):
                outdated.unlink()
            with drafting(copy) as draft, self.connection() as db:
                migrations.copy_database(db, draft)
                with closing(sqlite3.connect(draft, isolation_level=None)) as copied:
                    migrations.migrate(copied)
        self._disconnect()
        self.file = copy

    def _damaged(self) -> LibraryError:
        return LibraryError(
            f"{self.file} is damaged, or is not a ShapeSearch library. It has been left as it is. "
            "Restore it from a backup, or move it away and add your folders again."
        )

    def _unwritable(self) -> LibraryError:
        return LibraryError(
            f"The library in {self.folder} is read-only. It can be searched, but not changed."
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
        if code == sqlite3.SQLITE_READONLY:
            return self._unwritable()
        if code == sqlite3.SQLITE_BUSY:
            return LibraryError(f"Another program keeps the library in {self.folder} locked.")
        cause = getattr(error, "strerror", None) or error
        if isinstance(error, OSError) or code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            return LibraryError(
                f"Cannot write the library in {self.folder}: {cause}. Nothing is lost. "
                "Check that the disk has room and that you may write there, and try again."
            )
        return LibraryError(f"Cannot use the library in {self.folder}: {cause}.")
