"""ZIP archives, read in place and within the limits."""

import lzma
import zipfile
import zlib
from typing import IO

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import limits, refusals

_FAULTS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError, OverflowError)
_ENCRYPTED = 1  # a bit of a member's flags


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
        self.files: dict[str, zipfile.ZipInfo] = {}
        for info in self._zip.infolist():
            parts = info.filename.replace("\\", "/").split("/")
            if parts[-1] not in ("", ".", ".."):
                self.files["/".join(p for p in parts if p not in ("", ".", ".."))] = info
        self._folded = {name.casefold(): name for name in self.files}

    def find(self, name: str) -> str | None:
        """The archive's own spelling of a name, which a reference may give in another case."""
        return name if name in self.files else self._folded.get(name.casefold())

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
