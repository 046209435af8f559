"""The process that trains, so that the window never loads torch and outlives any crash of it.

Both ends are here, and neither needs Qt. Calls and Stop travel down the child's standard input,
so Stop needs no signal, and the child ends when that pipe does.
"""

import math
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import IO, Any, TypeVar

from shapesearch_gui.errors import Cancelled, ShapeSearchError, TrainingError
from shapesearch_gui.processes.pipes import detach, launch, listen
from shapesearch_gui.progress import Progress

T = TypeVar("T")
Message = tuple[Any, ...]  # a word, and its arguments
_PROGRAM = f"from {__name__} import serve; serve()"
# torch's threads would spin while they wait for each other, which makes small batches many times
# slower as soon as anything else wants a core.
_ENVIRONMENT = {"OMP_WAIT_POLICY": "passive"}
_POLL_SECONDS = 0.05
_NICENESS = 3  # Searches in the window come first.


class TrainingProcess:
    """Starts at the first call, and stays for the next. One call runs at a time."""

    def __init__(self) -> None:
        self.process: subprocess.Popen[bytes] | None = None
        self._messages: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self._reader: threading.Thread | None = None
        self._closed = False

    def call(
        self,
        function: Callable[..., T],
        *arguments: object,
        progress: Progress,
        on_epoch: Callable[[Any], None] | None = None,
        patience: float = math.inf,
    ) -> T:
        """Run a module's function there, with `progress` and any `on_epoch` as its keywords.

        After a cancel it has `patience` seconds to end by itself. On Linux, the process lives no
        longer than the thread that made the first call.
        """
        progress.check()
        self._start()
        self._send((function, arguments, on_epoch is not None))
        asked_at = None
        while not self._closed:
            if progress.cancelled and asked_at is None:
                asked_at = time.monotonic()
                self._send(None)
            if asked_at is not None and time.monotonic() - asked_at > patience:
                break
            try:
                word, *values = self._messages.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            if word == "returned":
                return values[0]
            if word == "raised":
                raise values[0]
            if word == "died":
                break
            if word == "epoch" and on_epoch:
                on_epoch(*values)
            else:
                with suppress(Cancelled):
                    getattr(progress, word)(*values)
        self.end()
        if self._closed or progress.cancelled:
            raise Cancelled("Cancelled.")
        raise TrainingError(
            "The training process ended unexpectedly, perhaps because the memory ran out. "
            "Any finished epochs are kept."
        )

    def end(self) -> None:
        """Free its memory, also the GPU's. Only between calls; the next one starts it again."""
        if self.process and self.process.stdin and self._reader:
            self.process.kill()
            with suppress(OSError):
                self.process.stdin.close()
            self.process.wait()
            self._reader.join()
        self.process = self._reader = None

    def interrupt(self) -> None:
        """From any thread: make the running call, and every later one, raise `Cancelled` now."""
        self._closed = True

    def _start(self) -> None:
        if self._closed:
            raise Cancelled("Cancelled.")
        if self._reader and self._reader.is_alive():
            return
        self.end()
        self.process, self._messages = launch(_PROGRAM, _ENVIRONMENT), queue.SimpleQueue()
        self._reader = threading.Thread(
            target=_read, args=(self.process.stdout, self._messages), daemon=True
        )
        self._reader.start()

    def _send(self, request: object) -> None:
        assert self.process and self.process.stdin
        with suppress(OSError):  # The reader reports a death.
            self.process.stdin.write(pickle.dumps(request))
            self.process.stdin.flush()


def _read(stream: IO[bytes], messages: "queue.SimpleQueue[Message]") -> None:
    try:
        with stream, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                messages.put(pickle.load(stream))
    finally:
        messages.put(("died",))


class _Relay(Progress):
    """The child's end of the caller's progress."""

    def __init__(self, replies: IO[bytes]) -> None:
        super().__init__()
        self._replies, self._writing = replies, threading.Lock()

    def send(self, *message: object) -> None:
        with self._writing:
            self._replies.write(pickle.dumps(message))
            self._replies.flush()

    def stage(self, title: str, total: int | None = None) -> None:
        super().stage(title, total)
        self.send("stage", title, total)

    def advance(self, steps: int = 1) -> None:
        self.send("advance", steps)
        super().advance(steps)

    def say(self, message: str) -> None:
        self.send("say", message)


def serve() -> None:
    """The child's program."""
    requests, replies = detach()
    if sys.platform != "win32":
        os.nice(_NICENESS)
    calls: queue.SimpleQueue[tuple[Any, _Relay]] = queue.SimpleQueue()

    newest = _Relay(replies)

    def heard(call: object) -> None:
        nonlocal newest
        if call:
            newest = _Relay(replies)
            calls.put((call, newest))
        else:
            newest.cancel()

    listen(requests, heard)
    while True:
        (function, arguments, epochs), relay = calls.get()
        keywords = {"on_epoch": partial(relay.send, "epoch")} if epochs else {}
        try:
            relay.send("returned", function(*arguments, progress=relay, **keywords))
        except ShapeSearchError as error:
            relay.send("raised", error)
        except Exception as error:  # noqa: BLE001 (the boundary: the window must hear of it)
            failure = TrainingError(f"Training failed ({type(error).__name__}: {error}).")
            failure.add_note(traceback.format_exc())
            relay.send("raised", failure)
