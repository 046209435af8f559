"""Run functions in a child process that reports progress, can be stopped, and ends with its parent.

multiprocessing is not used: it cannot stop one call, and it imports the caller's main module
again in each process, which is slow and breaks scripts that have no `if __name__` guard.
"""

import math
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Self, TypeVar

from shapesearch_gui.errors import Cancelled
from shapesearch_gui.processes.server import Request
from shapesearch_gui.progress import Progress

T = TypeVar("T")
_PROGRAM = "from shapesearch_gui.processes.server import serve; serve({})"
_POLL_SECONDS = 0.05
_START_SECONDS = 600.0


class ChildEnded(Exception):
    """The process died, or could not be started."""


class ChildTimedOut(ChildEnded):
    """The call ran past its limit, and the process was ended."""


class ChildProcess:
    """Starts at the first call, and stays for the next. One call runs at a time.

    A call raises what the function raised if that is a `ShapeSearchError`, else `UnexpectedError`.
    """

    def __init__(self, environment: Mapping[str, str] = {}, niceness: int = 0) -> None:
        self.process: subprocess.Popen[bytes] | None = None
        self.thread: threading.Thread | None = None
        self.started = False  # whether the process has ever been ready for a call
        self._environment, self._niceness = environment, niceness
        self._messages: queue.SimpleQueue[tuple[Any, ...]] = queue.SimpleQueue()
        self._interrupted = False

    @property
    def alive(self) -> bool:
        return bool(self.thread and self.thread.is_alive())

    def call(
        self,
        function: Callable[..., T],
        *arguments: object,
        progress: Progress,
        seconds: float = math.inf,
        relay: Mapping[str, Callable[..., object]] | None = None,
        patience: float = 0,
    ) -> T:
        """Run a module's function in the child.

        With `relay`, the function also gets the keyword `progress`, and a keyword for each of the
        callbacks, all of which act here. After a cancel it has `patience` seconds to end by itself.
        """
        progress.check()
        # Arrays go straight to the pipe. Copying a large mesh would hold the GIL, and a window.
        arrays: list[pickle.PickleBuffer] = []
        call = pickle.dumps((function, arguments), 5, buffer_callback=arrays.append)
        try:
            if not self.alive:
                self._start()
                self._wait(_START_SECONDS, progress, {}, 0)
                self.started = True
            self._send(Request(call, arrays, seconds, None if relay is None else tuple(relay)))
            word, value = self._wait(seconds, progress, relay or {}, patience)
        except BaseException:
            self.end()
            raise
        if word == "raised":
            raise value
        return value

    def end(self) -> None:
        """Stop the process, and free its memory. The next call starts another."""
        process, thread = self.process, self.thread
        if process and process.stdin:
            process.kill()
            with suppress(OSError):
                process.stdin.close()
            with suppress(subprocess.TimeoutExpired):  # a dead share can hold a process for long
                process.wait(5)
        if thread:
            thread.join(5)
        self.process = self.thread = None

    def interrupt(self) -> None:
        """From any thread: make the running call, and every later one, raise `Cancelled` now."""
        self._interrupted = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    def _start(self) -> None:
        self.end()
        if self._interrupted:
            raise Cancelled("Cancelled.")
        launched, self._messages = threading.Event(), queue.SimpleQueue()
        # Linux kills the process when the thread that started it ends, so that thread is its own.
        self.thread = threading.Thread(
            target=self._launch_and_read, args=(launched, self._messages), daemon=True
        )
        self.thread.start()
        launched.wait()

    def _launch_and_read(self, launched: threading.Event, messages: queue.SimpleQueue) -> None:
        try:
            with suppress(EOFError, OSError, pickle.UnpicklingError):
                self.process = process = subprocess.Popen(
                    [sys.executable, "-P", "-c", _PROGRAM.format(self._niceness)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env={
                        **os.environ,
                        **self._environment,
                        "PYTHONPATH": os.pathsep.join(sys.path),
                    },
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
                launched.set()
                assert process.stdout
                with process.stdout as stream:
                    while True:
                        messages.put(pickle.load(stream))
        finally:
            launched.set()
            messages.put(("ended",))

    def _send(self, request: Request | None) -> None:
        """None asks the running call to stop."""
        if (process := self.process) and process.stdin:
            with suppress(OSError, ValueError):  # The reading thread reports a death.
                pickle.dump(request, process.stdin, protocol=5)
                process.stdin.flush()

    def _wait(
        self,
        seconds: float,
        progress: Progress,
        callbacks: Mapping[str, Callable[..., object]],
        patience: float,
    ) -> tuple[str, Any]:
        # Counting polls, not reading the clock, forgives the time that the machine slept.
        waited, asked_at = 0.0, None
        while waited < seconds:
            if progress.cancelled and asked_at is None:
                asked_at = waited
                self._send(None)
            if self._interrupted or (asked_at is not None and waited >= asked_at + patience):
                raise Cancelled("Cancelled.")
            try:
                word, *values = self._messages.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                waited += _POLL_SECONDS
                continue
            if word in ("returned", "raised"):
                return word, values[0]
            if word == "ended":
                progress.check()
                raise ChildEnded
            with suppress(Cancelled):
                (callbacks.get(word) or getattr(progress, word))(*values)
        raise ChildTimedOut
