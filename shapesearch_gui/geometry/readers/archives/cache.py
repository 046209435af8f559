"""Archives whose members cannot be read one by one: 7z and RAR.

In a solid archive a member is reached only by unpacking all before it. So the first read unpacks
every model into a folder of the cache, where all processes find them.
"""

import hashlib
import os
import shutil
import time
from abc import abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import limits, refusals
from shapesearch_gui.geometry.readers.archives.base import Archive, ArchiveFile
from shapesearch_gui.geometry.readers.formats import ARCHIVE_SUFFIXES, SUFFIXES
from shapesearch_gui.locations import cache_folder

_KEPT_BYTES = 500_000_000  # of archives that are not in use, the last used first
_IN_USE_SECONDS = 300
_BATCH_BYTES = 200_000_000  # unpacked in one pass from an archive that is not solid
_WANTED = (*SUFFIXES, *ARCHIVE_SUFFIXES, ".bin", ".mtl", ".png", ".jpg", ".jpeg")
_FAULT = "fault"  # the file that holds the cause, once a solid archive has proved damaged


class Output:
    """Writes members into a folder, one after another. A file appears only once it is whole."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._draft = folder, folder / "draft"
        self._stream: BinaryIO | None = None
        self._entry = ArchiveFile(0, 0, 0, False)

    def begin(self, entry: ArchiveFile) -> None:
        """Start a member. The one before it has then passed its checksum."""
        self.finish()
        self._stream, self._entry = self._draft.open("wb"), entry

    def write(self, data: bytes | bytearray) -> None:
        if self._stream and self._stream.tell() <= self._entry.size:  # it may understate its size
            self._stream.write(data)

    def finish(self, keep: bool = True) -> None:
        if stream := self._stream:
            self._stream, is_whole = None, stream.tell() == self._entry.size
            stream.close()
            if keep and is_whole:
                self._draft.replace(self._folder / str(self._entry.number))
            self._draft.unlink(missing_ok=True)


class CachedArchive(Archive):
    """`version` is a text that changes with the archive's path or content."""

    def __init__(
        self, entries: Iterable[tuple[str, ArchiveFile]], size: int, is_solid: bool, version: str
    ) -> None:
        super().__init__(entries)
        if is_solid:
            limits.check_expansion(size, sum(entry.size for entry in self.files.values()))
        self._is_solid, self._key = is_solid, hashlib.sha256(ascii(version).encode()).hexdigest()

    @abstractmethod
    def _extract(self, wanted: dict[str, ArchiveFile], output: Output) -> None:
        """Unpack some members in one pass. Raises `ReadError` if the archive is at fault."""

    def _unpack(self, name: str) -> bytes:
        folder = _home() / self._key
        file = folder / str(self.files[name].number)
        with suppress(FileNotFoundError):
            return _use(file)
        _home().mkdir(mode=0o700, parents=True, exist_ok=True)
        trim()
        with _lock(folder):
            folder.mkdir(exist_ok=True)
            if not file.exists() and not (folder / _FAULT).exists():
                cause = self._pass(self._batch(name, folder), folder)
                if cause and self._is_solid:
                    (folder / _FAULT).write_text(cause, "utf-8")
                elif not file.exists():  # another member may have stopped the pass
                    cause = self._pass({name: self.files[name]}, folder)
                if cause and not file.exists():
                    raise ReadError(cause)
            if file.exists():
                return _use(file)
            if (folder / _FAULT).exists():
                raise ReadError((folder / _FAULT).read_text("utf-8"))
            raise refusals.damaged(f"{name} cannot be unpacked")

    def _batch(self, name: str, folder: Path) -> dict[str, ArchiveFile]:
        """The member, and the others that will probably be asked for."""
        batch, size, present = {name: self.files[name]}, 0, {f.name for f in folder.iterdir()}
        for other, entry in self.files.items():
            is_allowed = entry.size <= limits.FILE_BYTES and limits.expands_fairly(
                entry.packed, entry.size
            )
            is_needed = other.lower().endswith(_WANTED) and str(entry.number) not in present
            if is_allowed and is_needed and not entry.is_locked:
                size += entry.size
                if self._is_solid or size <= _BATCH_BYTES:
                    batch[other] = entry
        return batch

    def _pass(self, wanted: dict[str, ArchiveFile], folder: Path) -> str:
        """Unpack what can be, and return the cause if that is not all."""
        output = Output(folder)
        try:
            self._extract(wanted, output)
            output.finish()
        except ReadError as error:
            if isinstance(error.__cause__, OSError):
                raise
            return str(error)
        finally:
            output.finish(keep=False)
        return ""


def trim(in_use_seconds: float = _IN_USE_SECONDS) -> None:
    """Delete unpacked archives beyond the cache's size, but for those used in the last seconds."""
    with suppress(OSError):  # the cache may not exist, and another process may be trimming it
        folders = [(f.stat().st_mtime, f) for f in _home().iterdir() if f.is_dir()]
        total = 0
        for used, folder in sorted(folders, reverse=True):
            total += sum(file.stat().st_size + 4096 for file in folder.iterdir())
            if total > _KEPT_BYTES and time.time() - used >= in_use_seconds:
                with suppress(Timeout), _lock(folder).acquire(blocking=False):
                    shutil.rmtree(folder, ignore_errors=True)


def _home() -> Path:
    return cache_folder() / "archives"


def _lock(folder: Path) -> FileLock:
    """Archives share 256 locks, because a lock's file cannot be deleted safely."""
    return FileLock(folder.with_name(f"{folder.name[:2]}.lock"))


def _use(file: Path) -> bytes:
    os.utime(file.parent)
    return file.read_bytes()
