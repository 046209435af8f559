"""What is slow to start, kept between jobs: the networks and the worker processes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from shapesearch_gui.library.store.setups import Setup, open_weights
from shapesearch_gui.processes.workers import Workers
from shapesearch_gui.progress import Progress

if TYPE_CHECKING:
    from shapesearch_gui.descriptors.inference.embedder import Embedder
    from shapesearch_gui.descriptors.weights.sets import Weights
    from shapesearch_gui.library.file_tasks import Description

_KEPT = 2  # the weights in use, and those being switched to


class Engine:
    def __init__(self, device: str = "auto") -> None:
        self.workers = Workers()  # for what a user waits on
        self.index_workers = Workers()  # apart, so that a query finds a warm process idle
        self.recent_queries: dict[tuple[str, ...], Description] = {}
        self._device = device
        self._opened: tuple[Setup, Weights] | None = None
        self._embedders: dict[tuple[str, ...], Embedder] = {}
        self._loading: dict[tuple[str, ...], threading.Lock] = {}

    @property
    def device(self) -> str | None:
        """Where the networks run, once they are loaded."""
        loaded = list(self._embedders.values())
        return loaded[-1].device if loaded else None

    def use_device(self, device: str) -> None:
        """Later jobs run on this device."""
        if device != self._device:
            self._device, self._embedders = device, {}

    def weights(self, setup: Setup) -> "Weights":
        """The setup's weights. Checking their fingerprints takes too long to do for each query."""
        if not self._opened or self._opened[0] != setup or not self._opened[1].folder.is_dir():
            self._opened = setup, open_weights(setup)
        return self._opened[1]

    def embedder(self, weights: "Weights", progress: Progress, retry: bool = False) -> "Embedder":
        """With `retry`, one that had to do without GVCNN's backbone looks for it again."""
        from shapesearch_gui.descriptors.inference.embedder import Embedder

        key = tuple(weights.fingerprint(method) for method in weights.methods)
        with _held(self._loading.setdefault(key, threading.Lock()), progress):
            found = self._embedders.get(key)
            if not found or (retry and len(found.methods) < len(weights.methods)):
                found = Embedder(weights, self._device, progress)
            others = [item for item in list(self._embedders.items()) if item[0] != key]
            self._embedders = dict([*others, (key, found)][-_KEPT:])
            return found

    def close(self) -> None:
        self.workers.close()
        self.index_workers.close()
        self._embedders = {}


@contextmanager
def _held(lock: threading.Lock, progress: Progress) -> Iterator[None]:
    """Another job may hold the lock through a long download, and this one can be cancelled."""
    while not lock.acquire(timeout=0.05):
        progress.check()
    try:
        yield
    finally:
        lock.release()
