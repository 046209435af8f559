"""Indexing on a Dask cluster whose workers see the same files under the same paths."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shapesearch_gui.descriptors.inference.availability import Availability
from shapesearch_gui.errors import LibraryError, PassingError, ShapeSearchError
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.library import file_tasks
from shapesearch_gui.library.engine import Engine
from shapesearch_gui.library.file_tasks import Description, File, Identity
from shapesearch_gui.library.indexing.local_executor import T, embed
from shapesearch_gui.library.store.setups import Setup
from shapesearch_gui.progress import Progress

if TYPE_CHECKING:
    from shapesearch_gui.descriptors.inference.embedder import Embedder
    from shapesearch_gui.descriptors.weights.sets import Weights


class DaskExecutor:
    """Dask reruns the work of a worker that is lost. Only this process writes the library."""

    def __init__(self, address: str, setup: Setup, weights: "Weights") -> None:
        try:
            from distributed import Client
        except ImportError:
            raise LibraryError("A scheduler needs Dask: pip install distributed") from None
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise LibraryError(f"Cannot reach the Dask scheduler at {address}: {error}") from error
        if not (threads := sum(self._client.nthreads().values())):
            self._client.close()
            raise LibraryError(f"The Dask scheduler at {address} has no workers.")
        self._executor = self._client.get_executor(pure=False)
        self._setup, self.weights = setup, weights
        self.threads = self.batch = 1
        self.readers = 4 * threads

    def check(
        self, methods: Sequence[str], progress: Progress, download: bool = True
    ) -> Availability:
        asked = self._submit(_check, self._setup, methods, download)
        while not wait([asked], 0.1).done:
            progress.check()
        return asked.result()

    def load(self, methods: Sequence[str], progress: Progress) -> None:
        """Each worker loads the networks when it first needs them."""

    def identify(self, file: File) -> Future[Identity]:
        return self._submit(_identify, file.path, file.effort)

    def describe(
        self, file: File, source: Identity | Shape, up: str, methods: Sequence[str], draw: bool
    ) -> Future[Description]:
        return self._submit(_describe, self._setup, source, up, methods, draw, file.effort)

    def embed(self, batch: list[Description]) -> Future[list[Description]]:
        raise AssertionError("`describe` has embedded them")

    def call(self, function: Callable[..., T], *arguments: object) -> Future[T]:
        return self._submit(_call, function, *arguments)

    def adjust_readers(self, networks_idle: bool) -> None:
        """The scheduler spreads the work."""

    def close(self) -> None:
        self._executor.shutdown(wait=False)
        self._client.close()

    def _submit(self, function: Callable[..., Any], *arguments: object) -> Future[Any]:
        outer: Future[Any] = Future()

        def settle(inner: Future[Any]) -> None:
            error = None if inner.cancelled() else inner.exception()
            if isinstance(error, ShapeSearchError):
                outer.set_exception(error)
            elif error or inner.cancelled():
                cause = f"{type(error).__name__}: {error}" if error else "it dropped our work"
                outer.set_exception(LibraryError(f"The cluster failed ({cause}). Nothing is lost."))
            else:
                outer.set_result(inner.result())

        self._executor.submit(function, *arguments).add_done_callback(settle)
        return outer


# The rest runs on the cluster. Readers get processes of their own there too.


@cache
def _engine() -> Engine:
    return Engine()


def _embedder(setup: Setup) -> "Embedder":
    return _engine().embedder(_engine().weights(setup))


def _check(setup: Setup, methods: Sequence[str], download: bool) -> Availability:
    return _embedder(setup).check(methods, Progress(), download)


def _call(function: Callable[..., T], *arguments: object) -> T:
    return _engine().workers.call(function, *arguments)


def _identify(path: Path, size: int) -> Identity:
    try:
        return _engine().workers.call(
            file_tasks.identify, path, seconds=file_tasks.time_limit(size)
        )
    except file_tasks.Vanished:
        raise PassingError("A worker of the cluster cannot see this file.") from None


def _describe(
    setup: Setup, source: Identity | Shape, up: str, methods: Sequence[str], draw: bool, size: int
) -> Description:
    embedder = _embedder(setup)
    for missing in embedder.check(methods, Progress()).missing:
        raise PassingError(f"The machine that read it lacks {missing.title}.")
    arguments = source, embedder.weights.select(methods), up, draw
    described = _engine().workers.call(
        file_tasks.describe, *arguments, seconds=file_tasks.time_limit(size)
    )
    return embed(embedder, [described])[0]
