"""The program that a worker process runs: take a call from standard input, answer, repeat."""

import ctypes
import faulthandler
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from contextlib import suppress
from typing import BinaryIO

from shapesearch_gui.errors import ReadError, ShapeSearchError

_PR_SET_PDEATHSIG = 1


class PassingError(ReadError):
    """A failure that lies with the machine, the disk or the moment, and not with the file."""


def detach() -> tuple[BinaryIO, BinaryIO]:
    """Take the pipes from and to the parent for ourselves, and end when the parent does."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "r+b") as nowhere:  # noqa: PTH123
        for stream in (0, 1):  # some readers print
            os.dup2(nowhere.fileno(), stream)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl+C stops
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    return requests, replies


def serve() -> None:
    requests, replies = detach()
    calls: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, calls), daemon=True).start()
    reply = pickle.dumps((True, "ready"))
    while True:
        replies.write(reply)
        replies.flush()
        del reply
        seconds, call = calls.get()
        # This timer needs no GIL, so it also ends an orphan that hangs in compiled code.
        faulthandler.dump_traceback_later(2 * seconds + 10, exit=True)
        reply = _answer(call)
        faulthandler.cancel_dump_traceback_later()


def _listen(requests: BinaryIO, calls: "queue.SimpleQueue[tuple[float, bytes]]") -> None:
    """The pipe closes when the parent ends, however it ends."""
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            calls.put(pickle.load(requests))
    os._exit(0)


def _answer(call: bytes) -> bytes:
    try:
        function, arguments = pickle.loads(call)
        return pickle.dumps((True, function(*arguments)), protocol=5)
    except ShapeSearchError as error:
        return pickle.dumps((False, error))
    except Exception as error:  # noqa: BLE001 (one file's surprise must not end the whole job)
        return pickle.dumps((False, unexpected(error)))


def unexpected(error: Exception) -> ReadError:
    kind = PassingError if isinstance(error, OSError | ImportError | MemoryError) else ReadError
    failure = kind(f"Reading it failed unexpectedly ({type(error).__name__}: {error}).")
    failure.add_note("".join(traceback.format_exception(error)))
    return failure
