"""7z archives, through py7zr."""

import lzma
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import py7zr
from py7zr.exceptions import ArchiveError, PasswordRequired, UnsupportedCompressionMethodError
from py7zr.io import NullIO, Py7zIO, WriterFactory

from shapesearch_gui.geometry.readers import refusals
from shapesearch_gui.geometry.readers.archives.base import ArchiveFile, member_path
from shapesearch_gui.geometry.readers.archives.cache import CachedArchive, Output

_START = struct.Struct("<6s6xQQ4x")  # the signature, and the place and size of the table at the end


class SevenZip(CachedArchive):
    def __init__(self, stream: IO[bytes], version: str) -> None:
        self._stream, size = stream, stream.seek(0, 2)
        stream.seek(0)
        signature, place, length = _START.unpack(stream.read(_START.size).ljust(_START.size))
        if signature != b"7z\xbc\xaf\x27\x1c":
            raise refusals.not_a("a 7z archive")
        if _START.size + place + length > size:
            raise refusals.cut_short()
        with self._opened() as archive:
            is_locked = archive.needs_password()
            files = [f for f in archive.files if not (f.is_directory or f.is_symlink)]
            is_solid = len({id(f.folder) for f in files if f.folder}) < sum(
                bool(f.folder) for f in files
            )
        self._names = {f.id: f.filename for f in files}
        entries = ((f.filename, ArchiveFile(f.id, f.uncompressed, size, is_locked)) for f in files)
        super().__init__(entries, size, is_solid, version)

    def _extract(self, wanted: dict[str, ArchiveFile], output: Output) -> None:
        with self._opened() as archive:
            targets = [self._names[entry.number] for entry in wanted.values()]
            archive.extract(targets=targets, factory=_Writers(wanted, output))

    @contextmanager
    def _opened(self) -> Iterator[py7zr.SevenZipFile]:
        self._stream.seek(0)
        try:
            with py7zr.SevenZipFile(self._stream) as archive:
                yield archive
        except PasswordRequired as error:
            raise refusals.locked() from error
        except UnsupportedCompressionMethodError as error:
            raise refusals.unusual_compression() from error
        except (
            ArchiveError,
            lzma.LZMAError,
            zlib.error,
            struct.error,
            EOFError,
            *refusals.MALFORMED,
        ) as error:
            raise refusals.damaged("the archive cannot be unpacked") from error


class _Writers(WriterFactory):
    def __init__(self, wanted: dict[str, ArchiveFile], output: Output) -> None:
        self._wanted, self._output = wanted, output

    def create(self, filename: str) -> Py7zIO:
        if (entry := self._wanted.get(member_path(filename))) is None:
            return NullIO()
        self._output.begin(entry)
        return _Writer(self._output)


class _Writer(NullIO):
    def __init__(self, output: Output) -> None:
        self._output = output

    def write(self, data: bytes | bytearray) -> int:
        self._output.write(data)
        return len(data)
