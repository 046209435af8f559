"""Lists folders ahead of a walk. On a network share or a cold disk, a listing is mostly waiting."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Generic, TypeVar

from shapesearch_gui.progress import Progress

T = TypeVar("T")
_THREADS = 16
_AHEAD = 48  # folders
_FIRST = 1000  # children of each. The rest are read as they are wanted: they may be a million.
_PATIENCE = 0.05  # seconds of waiting. A warm local disk is quicker without threads.


@dataclass(frozen=True)
class Listing:
    status: os.stat_result
    first: list[os.DirEntry[str]]
    rest: "os._ScandirIterator[str]"  # to be closed


class Prefetcher(Generic[T]):
    """Gives back each folder that is added, with its note and a call that returns its listing.

    The order does not depend on timing. The statuses of `wanted` names are fetched ahead too.
    """

    def __init__(self, wanted: Callable[[str], bool], progress: Progress) -> None:
        self._wanted, self._progress = wanted, progress
        self._added: list[tuple[str, T]] = []
        self._waited = 0.0

    def add(self, folder: str, note: T) -> None:
        self._added.append((folder, note))

    def __iter__(self) -> Iterator[tuple[str, T, Callable[[], Listing]]]:
        pool = ThreadPoolExecutor(_THREADS, "list")
        next_ones: deque[tuple[str, T, Callable[[], Listing]]] = deque()
        try:
            while self._added or next_ones:
                while self._added and len(next_ones) < _AHEAD:
                    folder, note = self._added.pop()
                    if self._waited > _PATIENCE:
                        fetch = partial(self._await, pool.submit(self._list, folder))
                    else:
                        fetch = partial(self._list_here, folder)
                    next_ones.append((folder, note, fetch))
                self._progress.check()
                yield next_ones.popleft()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # a dead share may hold its threads

    def _list_here(self, folder: str) -> Listing:
        """Time off the processor counts as far as it exceeds the time on it."""
        before = time.perf_counter() - 2 * time.thread_time()
        listing = self._list(folder)
        self._waited = max(self._waited + time.perf_counter() - 2 * time.thread_time() - before, 0)
        return listing

    def _await(self, future: Future[Listing]) -> Listing:
        while not wait([future], 0.1).done:
            self._progress.check()
        return future.result()

    def _list(self, folder: str) -> Listing:
        status, rest = os.stat(folder), os.scandir(folder)  # noqa: PTH116
        first = list(islice(rest, _FIRST))
        for child in first:
            if self._wanted(child.name):
                with suppress(OSError):  # The walk meets it again.
                    child.stat()  # which the child remembers
        return Listing(status, first, rest)
