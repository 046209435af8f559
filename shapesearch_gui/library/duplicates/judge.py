"""Verdicts on pairs: from the catalogue if it has one, else from a worker process."""

import threading
from contextlib import nullcontext

from shapesearch_gui.errors import PassingError, ReadError
from shapesearch_gui.geometry.alignment.relation import Match
from shapesearch_gui.library.duplicates import store, tasks
from shapesearch_gui.library.duplicates.records import Model
from shapesearch_gui.library.library import Library
from shapesearch_gui.progress import Progress

_HEAVY = 500_000  # faces in a pair. Such pairs take turns, which bounds the memory.


class Judge:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._heavy = threading.Lock()
        self._failed: set[tuple[str, str]] = set()  # a crash is not worth repeating in one run

    def match(self, original: Model, copy: Model, progress: Progress) -> Match | None:
        """Raises `ReadError` when it cannot tell. Any thread may ask."""
        catalogue = self._library.catalogue
        with catalogue.read() as db:
            known, match = store.verdict(db, original, copy)
        if known:
            return match
        pair = original.hash, copy.hash
        if not original.paths or not copy.paths or pair in self._failed:
            raise PassingError("The two cannot be compared now.")
        # These workers are not the ones that a search waits for.
        workers = self._library.engine.index_workers
        try:
            with self._heavy if original.elements + copy.elements > _HEAVY else nullcontext():
                progress.check()
                match = workers.call(tasks.verify, original, copy, progress=progress)
        except ReadError as error:
            if not isinstance(error, PassingError):
                self._failed.add(pair)
            raise
        with store.quietly(catalogue) as db:
            store.save_verdict(db, original, copy, match)
        return match
