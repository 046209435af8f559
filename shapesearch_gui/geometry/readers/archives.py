"""ZIP archives, read in place and within the limits."""

import gzip
import io
import lzma
import os
import zipfile
import zlib
from typing import IO

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import encoding, limits, refusals

_FAULTS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError, OverflowError)
_PIECE_BYTES = 1 << 22
_ENCRYPTED, _IN_UTF8 = 1, 1 << 11  # bits of a member's flags


class Archive:
    """The files of a ZIP, under names that have forward slashes and cannot climb out of it."""

    def __init__(self, stream: IO[bytes]) -> None:
        try:
            self._zip = zipfile.ZipFile(stream)
        except (*_FAULTS, NotImplementedError) as error:
            # The table of contents comes last, so it is what an unfinished download lacks.
            stream.seek(0)
            begun = stream.read(2) == b"PK"
            raise refusals.cut_short() if begun else refusals.not_a("a ZIP archive") from error
        infos = self._zip.infolist()
        self.files = _by_path(_decoded(infos), infos)
        self._folded = {encoding.folded(name): name for name in self.files}

    def __contains__(self, name: str) -> bool:
        return name in self.files

    def find(self, name: str) -> str | None:
        """The archive's own spelling of a name, which a reference may give in another case."""
        return name if name in self else self._folded.get(encoding.folded(name))

    def size(self, name: str) -> int:
        """Unpacked, in bytes."""
        return self.files[name].file_size

    def read(self, name: str) -> bytes:
        info = self.files[name]
        if info.flag_bits & _ENCRYPTED:
            raise ReadError("The archive is locked with a password. Unpack it first.")
        limits.check_bytes(info.file_size)
        limits.check_expansion(info.compress_size, info.file_size)
        try:
            with self._zip.open(info) as stream:
                # Asking for a size keeps a member that understates its own from unpacking further.
                return stream.read(info.file_size + 1)
        except RuntimeError as error:
            raise ReadError("The archive has an unusual compression. Unpack it first.") from error
        except (*_FAULTS, OSError) as error:
            raise refusals.damaged(f"{name} cannot be unpacked") from error


def unwrapped(data: bytes) -> bytes:
    """The content of a model that is stored gzipped or alone in a ZIP; other data as it is."""
    if data.startswith(b"PK\3\4"):
        archive = Archive(io.BytesIO(data))
        if not archive.files:
            raise refusals.no_geometry()
        return archive.read(max(archive.files, key=archive.size))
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


def _by_path(names: list[str], infos: list[zipfile.ZipInfo]) -> dict[str, zipfile.ZipInfo]:
    files = {}
    for name, info in zip(names, infos, strict=True):
        # On Windows, a drive's letter would lead out of the archive.
        parts = [os.path.splitdrive(part)[1] for part in name.replace("\\", "/").split("/")]
        if parts[-1] not in ("", ".", ".."):
            files["/".join(part for part in parts if part not in ("", ".", ".."))] = info
    return files
