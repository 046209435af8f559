"""Where indexing runs: readers in worker processes, and the networks in threads beside them."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from shapesearch_gui.descriptors.inference.availability import Availability
from shapesearch_gui.descriptors.inference.device import cores
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.library import file_tasks
from shapesearch_gui.library.engine import Engine
from shapesearch_gui.library.file_tasks import Description, File, Identity
from shapesearch_gui.progress import Progress

if TYPE_CHECKING:
    from shapesearch_gui.descriptors.inference.embedder import Embedder
    from shapesearch_gui.descriptors.weights.sets import Weights

T = TypeVar("T")
_PATIENCE = 1.0  # seconds that the networks may be idle before more readers are started


class Executor(Protocol):
    """The three steps of a file's work. `describe` may embed as well."""

    weights: "Weights"
    readers: int  # how many calls of `identify` and `describe` to run at once

    @property
    def threads(self) -> int:
        """How many calls of `embed` to run at once."""

    @property
    def batch(self) -> int:
        """How many shapes to give each."""

    def check(
        self, methods: Sequence[str], progress: Progress, download: bool = True
    ) -> Availability:
        """Say which of these descriptors can be used, after any download that they need."""

    def load(self, methods: Sequence[str], progress: Progress) -> None:
        """Get these networks ready."""

    def identify(self, file: File) -> Future[Identity]: ...

    def describe(
        self, file: File, source: Identity | Shape, up: str, methods: Sequence[str], draw: bool
    ) -> Future[Description]: ...

    def embed(self, batch: list[Description]) -> Future[list[Description]]: ...

    def call(self, function: Callable[..., T], *arguments: object) -> Future[T]:
        """Run a module's function in a reader's process."""

    def adjust_readers(self, networks_idle: bool) -> None:
        """Start more readers if the networks have been idle for a second."""

    def close(self) -> None: ...


class LocalExecutor:
    """Starts few readers, since each costs a second to start, and more when they fall behind."""

    def __init__(self, engine: Engine, weights: "Weights") -> None:
        self.weights = weights
        self._engine = engine
        self._cores = cores()
        self.readers = min(self._cores, 2 + self._cores // 4)
        self._busy_until = time.monotonic() + 2  # the first reader has yet to start
        self._stop, self._progress = Progress(), Progress()
        self._reading = ThreadPoolExecutor(max(self._cores, 2), "read")
        self._networks: tuple[Embedder, ThreadPoolExecutor] | None = None

    # These follow the embedder, which may leave a failing GPU for all the cores in mid-run.

    @property
    def threads(self) -> int:
        return self._networks[0].threads if self._networks else 1

    @property
    def batch(self) -> int:
        return self._networks[0].batch if self._networks else 1

    def check(
        self, methods: Sequence[str], progress: Progress, download: bool = True
    ) -> Availability:
        return self._engine.embedder(self.weights).check(methods, progress, download)

    def load(self, methods: Sequence[str], progress: Progress) -> None:
        embedder = self._networks[0] if self._networks else self._engine.embedder(self.weights)
        embedder.load(methods, progress)
        self._progress = progress
        if not self._networks:
            self._networks = embedder, ThreadPoolExecutor(self._cores, "embed")
        self._busy_until = time.monotonic() + 1

    def identify(self, file: File) -> Future[Identity]:
        return self._read(file, file_tasks.identify, file.path)

    def describe(
        self, file: File, source: Identity | Shape, up: str, methods: Sequence[str], draw: bool
    ) -> Future[Description]:
        return self._read(file, file_tasks.describe, source, self.weights.select(methods), up, draw)

    def embed(self, batch: list[Description]) -> Future[list[Description]]:
        assert self._networks
        embedder, threads = self._networks
        future = threads.submit(embed, embedder, batch)
        future.add_done_callback(lambda _: embedder.report(self._progress))
        return future

    def call(self, function: Callable[..., T], *arguments: object) -> Future[T]:
        call = self._engine.index_workers.call
        return self._reading.submit(call, function, *arguments, progress=self._stop)

    def adjust_readers(self, networks_idle: bool) -> None:
        now = time.monotonic()
        if not networks_idle:
            self._busy_until = max(self._busy_until, now)
        elif now - self._busy_until > _PATIENCE:
            self.readers = min(2 * self.readers, max(self._cores, 2))
            self._busy_until = now + 1

    def close(self) -> None:
        self._stop.cancel()
        if self._networks:
            self._networks[1].shutdown(cancel_futures=True)
        self._reading.shutdown(cancel_futures=True)
        self._engine.index_workers.trim()

    def _read(self, file: File, function: Callable[..., Any], *arguments: object) -> Future[Any]:
        call, seconds = self._engine.index_workers.call, file_tasks.time_limit(file.effort)
        return self._reading.submit(
            call, function, *arguments, seconds=seconds, progress=self._stop
        )


def embed(embedder: "Embedder", batch: list[Description]) -> list[Description]:
    vectors = embedder.embed([described.inputs for described in batch if described.inputs])
    return [described.embedded(found) for described, found in zip(batch, vectors, strict=True)]
