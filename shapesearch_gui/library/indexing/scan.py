"""Walk a folder and its archives, and tell the scan's tables what is there."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from shapesearch_gui.errors import ReadError
from shapesearch_gui.files.walk import Bounds, Walk
from shapesearch_gui.geometry.readers import sources
from shapesearch_gui.geometry.readers.stamps import stamped
from shapesearch_gui.library.store.scan_tables import ScanTables
from shapesearch_gui.progress import Progress

_PAGE = 1000


def scan_folder(tables: ScanTables, start: Path, retry: bool, progress: Progress) -> None:
    """Note what is gone or offline below `start`, and add what is new to the tables' work."""
    bounds, mounts = Bounds(tables.patterns()), tables.begin(start)
    walk = Walk(bounds, mounts, progress)
    models = _models(tables, bounds, walk, start)
    while page := list(islice(models, _PAGE)):
        tables.add_seen(page)
        progress.advance(len(page))
    if walk.mounts.get(str(start)) and not os.path.exists(start):  # noqa: PTH110
        walk.unreachable[str(start)] = None  # unplugged during the walk
    tables.compare(start, walk.unreachable, retry)
    tables.record(start, walk.unreachable, mounts, walk.mounts)


def _models(
    tables: ScanTables, bounds: Bounds, walk: Walk, start: Path
) -> Iterator[tuple[str, str, int]]:
    """Each model's path, stamp and size."""
    for path, status, stamp in stamped(walk.files(start)):
        if not sources.is_archive(path):
            yield path, stamp, status.st_size
            continue
        for name, size in _members(tables, walk, Path(path), stamp, status.st_size):
            if not bounds.skips(member := Path(path, name)):
                yield str(member), stamp, size


def _members(
    tables: ScanTables, walk: Walk, archive: Path, stamp: str, size: int
) -> list[tuple[str, int]]:
    if (known := tables.archive_members(archive, stamp)) is not None:
        return known
    try:
        members = [(str(m.path.relative_to(archive)), m.size) for m in sources.members(archive)]
    except ReadError as error:
        if isinstance(error.__cause__, OSError):
            walk.unreachable[str(archive)] = str(error)
            return []
        members = [("", size)]  # reading the archive as a model will name the cause
    tables.save_archive_members(archive, stamp, members)
    return members
