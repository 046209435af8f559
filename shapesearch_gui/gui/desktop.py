"""Opens models in other programs, and shows them in the file manager."""

import contextlib
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QProcess, QUrl
from PySide6.QtGui import QDesktopServices

from shapesearch_gui.errors import ShapeSearchError
from shapesearch_gui.geometry.readers import sources
from shapesearch_gui.gui.wording import name_of
from shapesearch_gui.library.records import Entry
from shapesearch_gui.locations import cache_folder
from shapesearch_gui.writing import replace_file

DRAG_BYTES = 8_000_000  # a drag cannot wait for more than this to be unpacked


def real_file(entry: Entry) -> Path:
    """The entry's file or, for a model inside an archive, a copy in the cache.

    The copy is read-only, so that nobody saves their work where it would be lost.
    """
    if sources.container(entry.path) == entry.path:
        return entry.path
    copy = cache_folder() / "unpacked" / entry.hash / entry.path.name
    if not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        replace_file(copy, sources.read_bytes(entry.path))
        copy.chmod(0o444)
    return copy


def files_to_drag(entries: Sequence[Entry]) -> list[Path]:
    """The files that a drag hands over. A model that cannot be unpacked at once goes as its ZIP."""
    files, unpacked = [], 0
    for entry in entries:
        file = entry.path if entry.offline else sources.container(entry.path)
        if file != entry.path and (unpacked := unpacked + entry.size) <= DRAG_BYTES:
            with contextlib.suppress(ShapeSearchError, OSError):
                file = real_file(entry)
        files.append(file)
    return list(dict.fromkeys(files))


def on_disk(path: Path) -> Path:
    """The file or folder itself, or the archive that holds it."""
    file = path if path.is_dir() else sources.container(path)
    if not file.exists():
        raise ShapeSearchError(
            f"{name_of(path)} is not there. It has moved, or its drive is absent."
        )
    return file


def reveal(file: Path) -> bool:
    """Show a file in the file manager, and say whether that started."""
    if sys.platform == "win32":
        return QProcess.startDetached("explorer", ["/select,", str(file)])[0]
    if sys.platform == "darwin":
        return QProcess.startDetached("open", ["-R", str(file)])[0]
    return QDesktopServices.openUrl(QUrl.fromLocalFile(file if file.is_dir() else file.parent))


def launch(files: Sequence[Path], program: str = "") -> bool:
    """Open files with a program, or with the system's choice, and say whether that started."""
    if not program:
        opened = [QDesktopServices.openUrl(QUrl.fromLocalFile(file)) for file in files]
        return all(opened)
    if program.endswith(".app"):
        return QProcess.startDetached("open", ["-a", program, *map(str, files)])[0]
    return QProcess.startDetached(program, list(map(str, files)))[0]
