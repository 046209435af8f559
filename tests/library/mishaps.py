"""Stand-ins for the work of a worker process, which go wrong for files of certain names."""

import ctypes
import os
from pathlib import Path

from shapesearch_gui.geometry import readers
from shapesearch_gui.library import file_tasks
from shapesearch_gui.library.search import index_files

_describe, _write = file_tasks.describe, index_files._write


def describe(identity, *arguments):
    path = identity.path
    if path.stem == "crash":
        os.abort()
    elif path.stem == "hang":
        hang()
    elif path.stem == "vanish":
        path.unlink()
    elif path.stem == "restless":
        path.write_bytes(path.read_bytes() + b"\n")
    elif path.stem == "saved" and path.with_suffix(".next").exists():
        path.with_suffix(".next").replace(path)
    return _describe(identity, *arguments)


def hang(pid_file=None):
    """In compiled code, holding the GIL."""
    if pid_file:
        Path(pid_file).write_text(str(os.getpid()))
    ctypes.PyDLL(None).sleep(600)


def write_on_a_full_disk(*arguments):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        return _write(*arguments)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def noisy(value):
    os.write(1, b"a reader's chatter")
    return 1 / value


def load(path):
    if Path(path).stem == "crash":
        os.abort()
    return readers.load(path)
