"""What all kinds of archive have in common: names, sizes and limits."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import NamedTuple

from shapesearch_gui.geometry.readers import encoding, limits, refusals


class ArchiveFile(NamedTuple):
    number: int  # its position in the archive
    size: int  # unpacked, in bytes
    packed: int  # the bytes that it is unpacked from, which a solid archive's members share
    is_locked: bool


class Archive(ABC):
    """The files of an archive, under names that have forward slashes and cannot climb out of it."""

    def __init__(self, entries: Iterable[tuple[str, ArchiveFile]]) -> None:
        self.files = {path: entry for name, entry in entries if (path := member_path(name))}
        self._folded = {encoding.folded(name): name for name in self.files}

    def __contains__(self, name: str) -> bool:
        return name in self.files

    def find(self, name: str) -> str | None:
        """The archive's own spelling of a name, which a reference may give in another case."""
        return name if name in self else self._folded.get(encoding.folded(name))

    def read(self, name: str) -> bytes:
        entry = self.files[name]
        if entry.is_locked:
            raise refusals.locked()
        limits.check_bytes(entry.size)
        limits.check_expansion(entry.packed, entry.size)
        return self._unpack(name)

    @abstractmethod
    def _unpack(self, name: str) -> bytes: ...


def member_path(name: str) -> str:
    """A member's name as a path inside its archive. That of a folder is empty."""
    # On Windows, a drive's letter would lead out of the archive.
    parts = [os.path.splitdrive(part)[1] for part in name.replace("\\", "/").split("/")]
    if parts[-1] in ("", ".", ".."):
        return ""
    return "/".join(part for part in parts if part not in ("", ".", ".."))
