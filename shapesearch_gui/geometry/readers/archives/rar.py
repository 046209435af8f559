"""RAR archives, through the UnRAR library. Those in several volumes are read from the first."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from unrar.cffi import unrarlib
from unrar.cffi.rarfile import RarInfo

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import refusals
from shapesearch_gui.geometry.readers.archives.base import ArchiveFile
from shapesearch_gui.geometry.readers.archives.cache import CachedArchive, Output

_CONTINUED, _CONTINUES, _ENCRYPTED, _SOLID = 1, 2, 4, 16  # bits of a member's flags
_COPIES = (4, 5)  # a hard link, and an identical file that is stored once
_LONGEST_NAME = 2048
_END_OF_ARCHIVE = 10
_LATER_VOLUME = re.compile(r"(?i)(.*\.part)(0*(?:[2-9]|[1-9]\d+))(\.rar)")


class Rar(CachedArchive):
    """`on_disk` gives the archive as a real file, which UnRAR needs."""

    def __init__(self, on_disk: Callable[[], AbstractContextManager[str]], version: str) -> None:
        self._on_disk = on_disk
        with on_disk() as file:
            pieces, copies = ([], {}) if _has_first_volume(Path(file)) else _list(Path(file))
        size = sum(piece.compress_size for piece in pieces)
        is_solid = any(piece.flag_bits & _SOLID for piece in pieces)
        files = [p for p in pieces if not p.is_dir() and not p.flag_bits & _CONTINUED]
        self._names = [f.filename for f in files]
        entries = {
            f.filename: ArchiveFile(number, f.file_size, size, bool(f.flag_bits & _ENCRYPTED))
            for number, f in enumerate(files)
        }
        entries |= {
            name: entries[original] for name, original in copies.items() if original in entries
        }
        super().__init__(entries.items(), size, is_solid, version)

    def _extract(self, wanted: dict[str, ArchiveFile], output: Output) -> None:
        failures: list[OSError] = []

        def write(data: bytes) -> None:
            try:
                output.write(data)
            except OSError as error:  # which cannot be raised through UnRAR
                failures.append(error)

        left = {self._names[entry.number]: entry for entry in wanted.values()}
        with (
            self._on_disk() as file,
            _errors(),
            unrarlib.RarArchive.open_for_processing(file) as rar,
        ):
            for header in rar.iterate_headers():
                if entry := left.pop(header.FileNameW, None):
                    output.begin(entry)
                    header.test(write)
                else:
                    header.skip()
                if failures:
                    raise failures[0]
                if not left:
                    return
        raise refusals.cut_short()


def _has_first_volume(file: Path) -> bool:
    if not (match := _LATER_VOLUME.fullmatch(file.name)):
        return False
    return file.with_name(f"{match[1]}{'1'.zfill(len(match[2]))}{match[3]}").exists()


def _list(file: Path) -> tuple[list[RarInfo], dict[str, str]]:
    """The members, one that is split over volumes once for each; and the originals of copies."""
    with file.open("rb") as stream:
        if stream.read(6) != b"Rar!\x1a\x07":
            raise refusals.not_a("a RAR archive")
    pieces, copies, original = [], {}, unrarlib.ffi.new("wchar_t[]", _LONGEST_NAME)
    with _errors(), unrarlib.RarArchive.open_for_metadata(file) as rar:
        while True:  # The binding's own loop hides why the list ends.
            header = unrarlib.RarHeader(rar, data := unrarlib.RARHeaderDataEx())
            data.RedirName, data.RedirNameSize = original, _LONGEST_NAME
            if code := unrarlib.RARReadHeaderEx(rar.handle, data):
                break
            if data.RedirType in _COPIES:
                copies[header.FileNameW] = unrarlib.ffi.string(original)
            if not data.RedirType:
                pieces.append(RarInfo(header))
            header.skip()
    if code in (unrarlib.FLAGS_MISSING_PASSWORD, unrarlib.FLAGS_BAD_PASSWORD):
        raise refusals.locked()
    if pieces and (pieces[0].flag_bits & _CONTINUED or pieces[-1].flag_bits & _CONTINUES):
        raise ReadError("The archive has several volumes, and one is missing.")
    is_single = not any(piece.flag_bits & _CONTINUES for piece in pieces)
    lacks_bytes = is_single and sum(piece.compress_size for piece in pieces) > file.stat().st_size
    if code != _END_OF_ARCHIVE or lacks_bytes:
        raise refusals.cut_short()
    return pieces, copies


@contextmanager
def _errors() -> Iterator[None]:
    try:
        yield
    except unrarlib.BadRarPassword as error:
        raise refusals.locked() from error
    except unrarlib.BadRarFile as error:
        raise refusals.damaged("the archive cannot be unpacked") from error
