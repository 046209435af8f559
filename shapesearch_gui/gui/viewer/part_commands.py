"""What can be done with one part of a file: search with it, save it, or drag it out."""

import re
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QMimeData, Qt, QUrl
from PySide6.QtGui import QDrag, QPixmap
from PySide6.QtWidgets import QApplication, QWidget

from shapesearch_gui.geometry.readers.sources import content_hash
from shapesearch_gui.gui.exports import export
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.viewer.subject import part_title
from shapesearch_gui.library.records import PartOf
from shapesearch_gui.locations import cache_folder
from shapesearch_gui.progress import Progress


@dataclass(frozen=True)
class NamedPart:
    """A part of the file at `path`."""

    path: Path
    number: int
    name: str

    @property
    def file_name(self) -> str:
        """A part's name may hold anything, so only its plain characters are kept."""
        words = re.findall(r"[\w-]+(?:\.[\w-]+)*", f"{self.path.stem} - {part_title(self.name)}")
        return " ".join(words).encode()[:150].decode(errors="ignore") + ".stl"


def save_part(parent: QWidget, session: Session, part: NamedPart) -> None:
    """Ask where, and save the part as a file of its own."""

    def write(file: Path) -> str:
        session.library.parts.save(PartOf(part.path, part.number), file)
        return "the part"

    export(parent, session, "Save the part", part.file_name, write)


def dragged_file(session: Session, part: NamedPart, progress: Progress) -> Path:
    """The part as a file in the cache. It is read-only, so that nobody saves their work there."""
    folder = cache_folder() / "unpacked" / content_hash(part.path) / str(part.number)
    file = folder / part.file_name
    if not file.exists():
        folder.mkdir(parents=True, exist_ok=True)
        session.library.parts.save(PartOf(part.path, part.number), file, progress)
        file.chmod(0o444)
    return file


def drag_part(source: QWidget, session: Session, part: NamedPart, picture: QPixmap) -> None:
    """Write the part in a job, and then begin the drag if the button is still held."""

    def ready(file: Path) -> None:
        if Qt.MouseButton.LeftButton not in QApplication.mouseButtons():
            session.tell("The part is ready now. Drag it again.")
            return
        drag, data = QDrag(source), QMimeData()
        data.setUrls([QUrl.fromLocalFile(file)])
        drag.setMimeData(data)
        drag.setPixmap(picture)
        drag.setHotSpot(picture.rect().center())
        drag.exec(Qt.DropAction.CopyAction)

    session.jobs.latest(
        "drag", lambda job: dragged_file(session, part, job), ready, name="Preparing the part"
    )
