"""Where indexing runs: readers in worker processes, and the networks in threads beside them."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, Protocol

from shapesearch_gui.descriptors.inference.device import cores
from shapesearch_gui.library import file_tasks
from shapesearch_gui.library.engine import Engine
from shapesearch_gui.library.file_tasks import Description, Identity
from shapesearch_gui.library.indexing.scan import File
from shapesearch_gui.progress import Progress

if TYPE_CHECKING:
    from shapesearch_gui.descriptors.inference.embedder import Embedder
    from shapesearch_gui.descriptors.weights.sets import Weights

_PATIENCE = 1.0  # seconds that the networks may go hungry before more readers are started


class Executor(Protocol):
    """The three steps of a file's work. `describe` may embed as well."""

    weights: "Weights"
    readers: int  # how many calls of `identify` and `describe` to run at once
    threads: int  # and how many of `embed`
    batch: int

    def load(self, progress: Progress) -> tuple[str, ...]:
        """Get the networks ready, and return the descriptors that are usable."""

    def identify(self, file: File) -> Future[Identity]: ...

    def describe(self, file: File, identity: Identity, up: str) -> Future[Description]: ...

    def embed(self, batch: list[Description]) -> Future[list[Description]]: ...

    def pace(self, hungry: bool) -> None:
        """Hear whether the networks are waiting for the readers."""

    def close(self) -> None: ...


class LocalExecutor:
    """Starts few readers, since each costs a second to start, and more when they fall behind."""

    def __init__(self, engine: Engine, weights: "Weights") -> None:
        self.weights = weights
        self._engine = engine
        self._cores = cores()
        self.readers = 1 + self._cores // 4
        self.threads = self.batch = 1
        self._fed = time.monotonic() + 2  # the first reader has yet to start
        self._stop = Progress()
        self._reading = ThreadPoolExecutor(max(self._cores, 2), "read")
        self._networks: tuple[Embedder, ThreadPoolExecutor] | None = None

    def load(self, progress: Progress) -> tuple[str, ...]:
        if not self._networks:
            embedder = self._engine.embedder(self.weights, progress, retry=True)
            self.threads, self.batch = embedder.threads, embedder.batch
            self._networks = embedder, ThreadPoolExecutor(self.threads, "embed")
            self._fed = time.monotonic() + 1
        return tuple(self._networks[0].methods)

    def identify(self, file: File) -> Future[Identity]:
        return self._read(file, file_tasks.identify, file.path)

    def describe(self, file: File, identity: Identity, up: str) -> Future[Description]:
        return self._read(file, file_tasks.describe, identity, self.weights.config, up)

    def embed(self, batch: list[Description]) -> Future[list[Description]]:
        assert self._networks
        embedder, threads = self._networks
        return threads.submit(embed, embedder, batch)

    def pace(self, hungry: bool) -> None:
        now = time.monotonic()
        if not hungry:
            self._fed = max(self._fed, now)
        elif now - self._fed > _PATIENCE:
            self.readers = min(2 * self.readers, max(self._cores, 2))
            self._fed = now + 1

    def close(self) -> None:
        self._stop.cancel()
        if self._networks:
            self._networks[1].shutdown(cancel_futures=True)
        self._reading.shutdown(cancel_futures=True)
        self._engine.index_workers.trim()

    def _read(self, file: File, function: Callable[..., Any], *arguments: object) -> Future[Any]:
        call, seconds = self._engine.index_workers.call, file_tasks.time_limit(file.size)
        return self._reading.submit(
            call, function, *arguments, seconds=seconds, progress=self._stop
        )


def embed(embedder: "Embedder", batch: list[Description]) -> list[Description]:
    vectors = embedder.embed([described.inputs for described in batch if described.inputs])
    return [described.embedded(found) for described, found in zip(batch, vectors, strict=True)]
