"""Verdicts on pairs: from the database or from memory if known, else from a worker process."""

import threading
from contextlib import nullcontext, suppress

from shapesearch_gui.errors import LibraryError, PassingError, ReadError
from shapesearch_gui.geometry.alignment.relation import Match
from shapesearch_gui.library.candidate import Candidate
from shapesearch_gui.library.store import verdicts
from shapesearch_gui.library.store.database import Database
from shapesearch_gui.library.verification import alignment_tasks
from shapesearch_gui.processes.workers import Workers
from shapesearch_gui.progress import Progress

_HEAVY = 500_000  # faces in a pair. Such pairs take turns, which bounds the memory.
_REMEMBERED = 5000  # verdicts that the database cannot hold


class PairVerifier:
    """Decides whether pairs are copies. With `revisions` it finds those too, which is slower."""

    def __init__(self, database: Database, workers: Workers, revisions: bool) -> None:
        self._database, self._workers, self._revisions = database, workers, revisions
        self._heavy = threading.Lock()
        self._failed: set[tuple[str, str]] = set()  # a crash is not worth repeating in one run
        # By hashes: for a query from outside the library, and for a library that is read-only.
        self._unstored: dict[tuple[str, str], Match | None] = {}

    def match(self, original: Candidate, other: Candidate, progress: Progress) -> Match | None:
        """How `other` relates to `original`. Raises `ReadError` if it cannot tell. Thread-safe."""
        pair = original.hash, other.hash
        with suppress(KeyError):
            return self._unstored[pair]
        with self._database.read() as db:
            known = verdicts.verdicts_of(db, original.content, self._revisions, other.content)
        if other.content in known:
            return known[other.content]
        if not original.paths or not other.paths or pair in self._failed:
            raise PassingError("The two cannot be compared now.")
        try:
            with self._heavy if original.elements + other.elements > _HEAVY else nullcontext():
                progress.check()
                arguments = original, other, self._revisions
                match = self._workers.call(alignment_tasks.verify, *arguments, progress=progress)
        except ReadError as error:
            if not isinstance(error, PassingError):
                self._failed.add(pair)
            raise
        if not self._save(original, other, match):
            if len(self._unstored) >= _REMEMBERED:
                self._unstored = {}
            self._unstored[pair] = match
        return match

    def _save(self, original: Candidate, other: Candidate, match: Match | None) -> bool:
        if original.content is None:
            return False
        try:
            verdicts.prepare(self._database)
            with verdicts.quietly(self._database) as db:
                verdicts.save_verdict(db, original, other, match, self._revisions)
        except LibraryError:  # a read-only or full disk
            return False
        return True
