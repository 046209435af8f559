"""A pool of child processes that work on files, so that a crash or a hang costs one file."""

import sys
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Self, TypeVar

from shapesearch_gui.errors import Cancelled, LibraryError, PassingError, ReadError, WorkerError
from shapesearch_gui.processes.child import ChildEnded, ChildProcess, ChildTimedOut
from shapesearch_gui.processes.server import UnexpectedError
from shapesearch_gui.progress import Progress

T = TypeVar("T")
SECONDS = 600.0
_CRASHED = "The reader crashed. The file may be damaged, or too large for the memory."
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_BLAS = "scipy.linalg.cython_blas"
_early: list[tuple[ChildProcess, threading.Thread]] = []


def start_early(*modules: str) -> None:
    """Have a process import these modules meanwhile. The first pool that needs one takes it."""
    child = ChildProcess(_ONE_THREAD)

    def prepare() -> None:
        with suppress(ChildEnded, UnexpectedError):  # The first real call names the cause.
            child.call(_import_all, modules, progress=Progress())

    _early.append((child, threading.Thread(target=prepare, daemon=True)))
    _early[-1][1].start()


def _import_all(modules: tuple[str, ...]) -> None:
    # numba would import all of SciPy's linear algebra, for `np.convolve`, which we never compile.
    sys.modules[_BLAS] = None  # type: ignore[assignment]
    try:
        import_module("numba.np.arraymath")
    finally:
        del sys.modules[_BLAS]
    for module in modules:
        import_module(module)


def _new_worker() -> ChildProcess:
    try:
        child, preparing = _early.pop()
    except IndexError:
        return ChildProcess(_ONE_THREAD)
    preparing.join()
    return child


def as_read_error(error: UnexpectedError) -> ReadError:
    """One file's surprise must not end the whole job."""
    kind = PassingError if error.passing else ReadError
    failure = kind(f"Reading it failed unexpectedly ({error.summary}).")
    failure.__notes__ = error.__notes__
    return failure


def _end_all(workers: set[ChildProcess]) -> None:
    for worker in list(workers):
        worker.interrupt()
        worker.end()


class Workers:
    """Starts a process whenever a call finds none idle, and keeps it for the next call."""

    def __init__(self) -> None:
        self._all: set[ChildProcess] = set()
        self._idle: list[ChildProcess] = []
        self._lock = threading.Lock()
        self._closing = weakref.finalize(self, _end_all, self._all)

    def call(
        self,
        function: Callable[..., T],
        *arguments: object,
        seconds: float = SECONDS,
        progress: Progress | None = None,
    ) -> T:
        """Run a module's function in a worker, from any thread. A crash is a `ReadError`."""
        # The first death may have been someone else's doing, and the first allowance of time may
        # have gone on compiling, whose results are kept.
        for _ in range(2):
            worker = self._take()
            try:
                return worker.call(
                    function, *arguments, seconds=seconds, progress=progress or Progress()
                )
            except UnexpectedError as error:
                raise as_read_error(error) from None
            except ChildTimedOut:
                cause = f"Reading it took longer than the limit of {seconds:.0f} seconds."
            except ChildEnded:
                cause = _CRASHED
            finally:
                with self._lock:
                    self._idle.append(worker) if worker.alive else self._all.discard(worker)
        if not worker.started:
            raise LibraryError(f"Cannot start a process to read files with {sys.executable}.")
        raise WorkerError(cause)

    def trim(self) -> None:
        """Stop all idle workers but the one last used."""
        with self._lock:
            spare, self._idle = self._idle[:-1], self._idle[-1:]
            self._all.difference_update(spare)
        for worker in spare:
            worker.end()

    def close(self) -> None:
        with self._lock:
            self._closing()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _take(self) -> ChildProcess:
        with self._lock:
            if not self._closing.alive:
                raise Cancelled("Cancelled.")
            worker = self._idle.pop() if self._idle else _new_worker()
            self._all.add(worker)
            return worker
