"""ZIP archives, read in place, and single models that are zipped or gzipped."""

import copy
import gzip
import io
import lzma
import os
import zipfile
import zlib
from typing import IO

from shapesearch_gui.geometry.readers import encoding, limits, refusals
from shapesearch_gui.geometry.readers.archives.base import Archive, ArchiveFile

_FAULTS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError, OverflowError)
_PIECE_BYTES = 1 << 22
_ENCRYPTED, _IN_UTF8 = 1, 1 << 11  # bits of a member's flags
_DEFLATE64 = 9  # the method that Windows uses for large ZIP files


class Zip(Archive):
    def __init__(self, stream: IO[bytes]) -> None:
        try:
            self._zip = zipfile.ZipFile(stream)
        except (*_FAULTS, NotImplementedError) as error:
            # The table of contents comes last, so it is what an unfinished download lacks.
            stream.seek(0)
            begun = stream.read(2) == b"PK"
            raise refusals.cut_short() if begun else refusals.not_a("a ZIP archive") from error
        infos = self._zip.infolist()
        entries = (
            ArchiveFile(
                number, info.file_size, info.compress_size, bool(info.flag_bits & _ENCRYPTED)
            )
            for number, info in enumerate(infos)
        )
        super().__init__(zip(_decoded(infos), entries, strict=True))

    def _unpack(self, name: str) -> bytes:
        info = self._zip.infolist()[self.files[name].number]
        try:
            if info.compress_type == _DEFLATE64:
                return self._inflate64(info)
            with self._zip.open(info) as stream:
                # Asking for a size keeps a member that understates its own from unpacking further.
                return stream.read(info.file_size + 1)
        except RuntimeError as error:
            raise refusals.unusual_compression() from error
        except (*_FAULTS, OSError) as error:
            raise refusals.damaged(f"{name} cannot be unpacked") from error

    def _inflate64(self, info: zipfile.ZipInfo) -> bytes:
        """`zipfile` lacks this method, so we ask it for the packed bytes as a stored member."""
        import inflate64

        raw, inflater, content = copy.copy(info), inflate64.Inflater(), bytearray()
        raw.compress_type, raw.file_size = zipfile.ZIP_STORED, info.compress_size
        del raw.CRC
        with self._zip.open(raw) as stream:
            # Small steps, since a few bytes may stand for 64 kB.
            while len(content) <= info.file_size and (piece := stream.read(4096)):
                content += inflater.inflate(piece)
        if len(content) != info.file_size or zlib.crc32(content) != info.CRC:
            raise zipfile.BadZipFile
        return bytes(content)


def unwrapped(data: bytes) -> bytes:
    """The content of a model that is stored gzipped or alone in a ZIP; other data as it is."""
    if data.startswith(b"PK\3\4"):
        archive = Zip(io.BytesIO(data))
        if not archive.files:
            raise refusals.no_geometry()
        return archive.read(max(archive.files, key=lambda name: archive.files[name].size))
    if not data.startswith(b"\x1f\x8b"):
        return data
    pieces, size = [], 0
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            while piece := stream.read(_PIECE_BYTES):
                limits.check_bytes(size := size + len(piece))
                limits.check_expansion(len(data), size)
                pieces.append(piece)
    except EOFError as error:
        raise refusals.cut_short() from error
    except (zlib.error, gzip.BadGzipFile):  # the latter is an OSError, yet no fault of the disk
        pieces.clear()
    if not pieces:
        raise refusals.damaged("it cannot be unpacked")
    return b"".join(pieces)


def _decoded(infos: list[zipfile.ZipInfo]) -> list[str]:
    """The names. `zipfile` reads those that are not marked as UTF-8 in code page 437."""
    raw = {
        info: info.orig_filename.encode("cp437")
        for info in infos
        if not (info.flag_bits & _IN_UTF8 or info.orig_filename.isascii())
        and info.filename == info.orig_filename.replace(os.sep, "/")  # else an extra field had it
    }
    names = dict(zip(raw, encoding.decoded(list(raw.values())), strict=True)) if raw else {}
    return [names.get(info, info.filename) for info in infos]
