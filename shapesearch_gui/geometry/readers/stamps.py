"""A file's stamp: a text that changes whenever its bytes may have.

Tools restore the time of writing, so the stamp also holds the time of the last change of any kind.
"""

import os
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice

_THREADS, _AT_ONCE = 16, 256
_READ_ATTRIBUTES = 0x80  # an access that downloads no cloud file, and hinders no other program
_SHARE_ALL = 7


def stamp(path: str | os.PathLike[str], status: os.stat_result) -> str:
    """The stamp of the file whose status this is."""
    changed: float = status.st_ctime_ns
    if sys.platform == "win32":
        changed = _changed_on_windows(os.fspath(path))
    return f"{status.st_size} {status.st_mtime_ns} {changed}"


def stamped(
    files: Iterable[tuple[str, os.stat_result]],
) -> Iterator[tuple[str, os.stat_result, str]]:
    """Add each file's stamp. Windows asks for many at once, since each may wait for a share."""
    files = iter(files)
    with ThreadPoolExecutor(_THREADS, "stamp") as pool:
        while some := list(islice(files, _AT_ONCE)):
            if sys.platform == "win32":
                yield from pool.map(lambda found: (*found, stamp(*found)), some)
            else:
                yield from ((path, status, stamp(path, status)) for path, status in some)


def _changed_on_windows(path: str) -> float:
    """There `st_ctime` is the time of creation, and only an open handle tells that of change."""
    import win32file

    opening = (_READ_ATTRIBUTES, _SHARE_ALL, None, win32file.OPEN_EXISTING, 0, None)
    try:
        with closing(win32file.CreateFile(path, *opening)) as handle:
            times = win32file.GetFileInformationByHandleEx(handle, win32file.FileBasicInfo)
    except win32file.error:
        return 0  # Reading the file names the cause.
    return times["ChangeTime"].timestamp()
