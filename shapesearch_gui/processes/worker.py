"""The program that a worker process runs: take a call from standard input, answer, repeat."""

import faulthandler
import pickle
import queue
import traceback

from shapesearch_gui.errors import PassingError, ReadError, ShapeSearchError
from shapesearch_gui.processes.pipes import detach, listen

Call = tuple[bytes, list[pickle.PickleBuffer]]  # a pickled function and arguments, and their arrays


def serve() -> None:
    requests, replies = detach()
    calls: queue.SimpleQueue[tuple[float, Call]] = queue.SimpleQueue()
    listen(requests, calls.put)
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


def _answer(call: Call) -> bytes:
    try:
        function, arguments = pickle.loads(call[0], buffers=call[1])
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
