"""Processes that run calls with a time limit, so that a crash or a hang costs one file.

multiprocessing is not used: it cannot stop one call, and it imports the caller's main module
again in each process, which is slow and breaks scripts that have no `if __name__` guard.
"""

import pickle
import queue
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self, TypeVar

from shapesearch_gui.errors import Cancelled, LibraryError, WorkerError
from shapesearch_gui.processes.pipes import launch
from shapesearch_gui.processes.worker import Call
from shapesearch_gui.progress import Progress

T = TypeVar("T")
SECONDS = 600.0
_POLL_SECONDS = 0.05
_PROGRAM = "from shapesearch_gui.processes.worker import serve; serve()"
_CRASHED = "The reader crashed. The file may be damaged, or too large for the memory."
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class _Lost(Exception):
    """The process died, or ran out of time."""


class _Worker:
    def __init__(self) -> None:
        self._replies: queue.SimpleQueue[tuple[bool, Any] | None] = queue.SimpleQueue()
        self._process: subprocess.Popen[bytes] | None = None
        self._ready = False
        started = threading.Event()
        # Linux kills the process when the thread that started it ends, so that thread is its own.
        self._thread = threading.Thread(target=self._attend, args=(started,), daemon=True)
        self._thread.start()
        started.wait()

    def _attend(self, started: threading.Event) -> None:
        try:
            with suppress(EOFError, OSError, pickle.UnpicklingError):
                self._process = launch(_PROGRAM, _ONE_THREAD)
                started.set()
                assert self._process.stdout
                with self._process.stdout as stream:
                    while True:
                        self._replies.put(pickle.load(stream))
        finally:
            started.set()
            self._replies.put(None)

    def ask(self, call: Call, seconds: float, progress: Progress) -> tuple[bool, Any]:
        if not self._ready:
            self._wait(SECONDS, progress)
            self._ready = True
        assert self._process and self._process.stdin
        try:
            pickle.dump((seconds, call), self._process.stdin, protocol=5)
            self._process.stdin.flush()
        except (OSError, ValueError):
            raise _Lost(_CRASHED) from None
        return self._wait(seconds, progress)

    def _wait(self, seconds: float, progress: Progress) -> tuple[bool, Any]:
        # Counting polls, not reading the clock, forgives the time that the machine slept.
        for _ in range(round(seconds / _POLL_SECONDS)):
            progress.check()
            with suppress(queue.Empty):
                if reply := self._replies.get(timeout=_POLL_SECONDS):
                    return reply
                raise _Lost(_CRASHED)
        raise _Lost(f"Reading it took longer than the limit of {seconds:.0f} seconds.")

    @property
    def started(self) -> bool:
        return self._ready

    @property
    def alive(self) -> bool:
        return self._thread.is_alive()

    def stop(self) -> None:
        if self._process and self._process.stdin:
            self._process.kill()
            with suppress(OSError):
                self._process.stdin.close()
            with suppress(subprocess.TimeoutExpired):  # a dead share can hold a process for long
                self._process.wait(5)
        self._thread.join(5)


def _stop_all(workers: set[_Worker]) -> None:
    for worker in list(workers):
        worker.stop()


class Workers:
    """Starts a process whenever a call finds none idle, and keeps it for the next call."""

    def __init__(self) -> None:
        self._all: set[_Worker] = set()
        self._idle: list[_Worker] = []
        self._lock = threading.Lock()
        self._closing = weakref.finalize(self, _stop_all, self._all)

    def call(
        self,
        function: Callable[..., T],
        *arguments: object,
        seconds: float = SECONDS,
        progress: Progress | None = None,
    ) -> T:
        """Run a module's function in a worker, from any thread. A crash is a `ReadError`."""
        # Arrays go straight to the pipe. Copying a large mesh would hold the GIL, and a window.
        arrays: list[pickle.PickleBuffer] = []
        call = pickle.dumps((function, arguments), 5, buffer_callback=arrays.append), arrays
        # The first death may have been someone else's doing, and the first allowance of time may
        # have gone on compiling, whose results are kept.
        for _ in range(2):
            worker = self._take()
            try:
                succeeded, value = worker.ask(call, seconds, progress or Progress())
            except BaseException as error:
                self._drop(worker)
                if isinstance(error, _Lost):
                    cause = str(error)
                    continue
                raise
            with self._lock:
                self._idle.append(worker)
            if succeeded:
                return value
            raise value
        if not worker.started:
            raise LibraryError(f"Cannot start a process to read files with {sys.executable}.")
        raise WorkerError(cause)

    def trim(self) -> None:
        """Stop all idle workers but the one last used."""
        with self._lock:
            spare, self._idle = self._idle[:-1], self._idle[-1:]
        for worker in spare:
            self._drop(worker)

    def close(self) -> None:
        with self._lock:
            self._closing()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _take(self) -> _Worker:
        with self._lock:
            if not self._closing.alive:
                raise Cancelled("Cancelled.")
            while self._idle:
                if (worker := self._idle.pop()).alive:
                    return worker
                self._drop(worker)
            worker = _Worker()
            self._all.add(worker)
            return worker

    def _drop(self, worker: _Worker) -> None:
        worker.stop()
        self._all.discard(worker)
