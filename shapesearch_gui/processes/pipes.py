"""Both ends of a child process that takes pickled requests, and never outlives its parent."""

import ctypes
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from typing import Any, BinaryIO

_PR_SET_PDEATHSIG = 1


def launch(program: str, env: Mapping[str, str]) -> "subprocess.Popen[bytes]":
    """Start Python code that calls `detach`. On Linux it ends with the calling thread."""
    return subprocess.Popen(
        [sys.executable, "-P", "-c", program],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, **env, "PYTHONPATH": os.pathsep.join(sys.path)},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def detach() -> tuple[BinaryIO, BinaryIO]:
    """In the child: take the pipes from and to the parent for ourselves."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "r+b") as nowhere:  # noqa: PTH123
        for stream in (0, 1):  # some libraries print
            os.dup2(nowhere.fileno(), stream)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl+C stops
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    return requests, replies


def listen(requests: BinaryIO, heard: Callable[[Any], None]) -> None:
    """In the child: pass each request on from a thread, and end the process when they end."""

    def pass_on() -> None:
        try:
            while True:
                heard(pickle.load(requests))
        finally:  # The pipe closes when the parent ends, however it ends.
            os._exit(0)

    threading.Thread(target=pass_on, daemon=True).start()
