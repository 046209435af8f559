"""The program that a child process runs: take a call from standard input, answer, and repeat."""

import ctypes
import faulthandler
import gc
import math
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from functools import partial
from typing import BinaryIO, NamedTuple

from shapesearch_gui.errors import ShapeSearchError
from shapesearch_gui.progress import MissingDescriptor, Progress

_PR_SET_PDEATHSIG = 1
# New objects between searches for garbage. At Python's 700, imports take a fifth longer.
_YOUNG = 50_000


class Request(NamedTuple):
    call: bytes  # a pickled function and its arguments
    arrays: list[pickle.PickleBuffer]  # of those arguments
    seconds: float
    callbacks: tuple[str, ...] | None  # keywords that are relayed, beside `progress`


class UnexpectedError(Exception):
    """A function raised an error that is not one of ours. Its traceback is the note."""

    def __init__(self, summary: str, passing: bool) -> None:
        super().__init__(summary, passing)
        self.summary = summary
        self.passing = passing  # The cause lies with the machine or the moment.

    @classmethod
    def of(cls, error: Exception) -> "UnexpectedError":
        passing = isinstance(error, OSError | ImportError | MemoryError)
        wrapped = cls(f"{type(error).__name__}: {error}", passing)
        wrapped.add_note("".join(traceback.format_exception(error)))
        return wrapped


class _RelayedProgress(Progress):
    """The child's end of the caller's progress."""

    def __init__(self, replies: BinaryIO) -> None:
        super().__init__()
        self._replies, self._writing = replies, threading.Lock()

    def send(self, *message: object) -> None:
        data = pickle.dumps(message, protocol=5)
        with self._writing:
            self._replies.write(data)
            self._replies.flush()

    def stage(self, title: str, total: int | None = None) -> None:
        super().stage(title, total)
        self.send("stage", title, total)

    def advance(self, steps: int = 1) -> None:
        self.send("advance", steps)
        super().advance(steps)

    def say(self, message: str) -> None:
        self.send("say", message)

    def lacks(self, missing: MissingDescriptor) -> None:
        self.send("lacks", missing)


def serve(niceness: int) -> None:
    gc.set_threshold(_YOUNG)
    requests, replies = _take_pipes()
    if niceness and sys.platform != "win32":
        os.nice(niceness)
    calls: queue.SimpleQueue[tuple[Request, _RelayedProgress]] = queue.SimpleQueue()

    def listen() -> None:
        newest = Progress()
        try:
            while True:
                if request := pickle.load(requests):
                    calls.put((request, newest := _RelayedProgress(replies)))
                    del request  # It may be large.
                else:
                    newest.cancel()
        finally:  # The pipe closes when the parent ends, however it ends.
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    _RelayedProgress(replies).send("returned", "ready")
    while True:
        _answer(*calls.get())
        gc.collect(0)  # A few objects may hold a large mesh.


def _answer(request: Request, relay: _RelayedProgress) -> None:
    if math.isfinite(request.seconds):
        # This timer needs no GIL, so it also ends an orphan that hangs in compiled code.
        faulthandler.dump_traceback_later(2 * request.seconds + 10, exit=True)
    keywords: dict[str, object] = {}
    if request.callbacks is not None:
        keywords = {name: partial(relay.send, name) for name in request.callbacks}
        keywords["progress"] = relay
    try:
        function, arguments = pickle.loads(request.call, buffers=request.arrays)
        relay.send("returned", function(*arguments, **keywords))
    except ShapeSearchError as error:
        relay.send("raised", error)
    except Exception as error:  # noqa: BLE001 (the boundary: the parent must hear of it)
        relay.send("raised", UnexpectedError.of(error))
    faulthandler.cancel_dump_traceback_later()


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Keep the pipes from and to the parent away from libraries that print."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "r+b") as nowhere:  # noqa: PTH123
        for stream in (0, 1):
            os.dup2(nowhere.fileno(), stream)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl+C stops
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    return requests, replies
