"""Dropping and pasting: a model or a picture searches, and a folder or an archive is added."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QDropEvent, QImage
from PySide6.QtWidgets import QApplication, QFrame, QWidget

from shapesearch_gui.geometry.readers import SUFFIXES
from shapesearch_gui.geometry.readers.sources import is_archive
from shapesearch_gui.gui.controllers.library_jobs import LibraryJobs
from shapesearch_gui.gui.images import picture_of
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.widgets import column, label, styled
from shapesearch_gui.rendering.pictures import is_picture

MOST_FILES = 8  # in one query; more were probably meant to be added
_Type = QEvent.Type


class Drops(QObject):
    """Handles what is dragged over the window or dropped on it, and what is pasted."""

    tiles_dropped = Signal()  # the grid's own selection, outside the grid
    text_pasted = Signal(str)

    def __init__(
        self, window: QWidget, target: QWidget, session: Session, library_jobs: LibraryJobs
    ) -> None:
        """`target` is the pane to light up, which is also where tiles are dragged from."""
        super().__init__(window)
        self._window, self._target, self._session, self._library_jobs = (
            window,
            target,
            session,
            library_jobs,
        )
        self.overlay = styled(QFrame(window), "dropping")
        self._words = label(role="title")
        self._words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.overlay.setLayout(column(self._words))
        self.overlay.hide()
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def take(self, paths: Sequence[Path]) -> None:
        """Add the folders and archives among these paths, and search with the files."""

        def sort(_: object) -> list[Path]:
            return [path for path in paths if is_archive(path.name) or path.is_dir()]

        def act(folders: list[Path]) -> None:
            files = [path for path in paths if path not in folders]
            if folders:
                self._library_jobs.add(folders)
            self._session.browsing.search(*(files if len(files) <= MOST_FILES else files[:1]))
            if len(files) > 1:
                models = [file for file in files if not is_picture(file)]
                step = ("Add them to the library", lambda: self._library_jobs.add(models))
                which = "all" if len(files) <= MOST_FILES else "the first of"
                text = f"Searching with {which} {len(files):,} files."
                self._session.tell(text, step if models else None)

        self._session.jobs.start("files", sort, act)

    def paste(self) -> None:
        """Search with the clipboard's files or picture, or type its text into the search box."""
        data = QApplication.clipboard().mimeData()
        if data and holds_query(data):
            self._take_data(data)
        elif data and (text := " ".join(data.text().split())):
            self.text_pasted.emit(text)
        else:
            self._session.tell("The clipboard holds no picture, file or words to search with.")

    def _take_data(self, data: QMimeData) -> None:
        if paths := _paths(data):
            self.take(paths)
        elif (image := QImage(data.imageData() or QImage())).isNull():
            self._session.warn("That picture cannot be read. Save it, and drop the file here.")
        else:
            search = self._session.browsing.search
            self._session.jobs.start("files", lambda _: picture_of(image), search)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == _Type.DragLeave:
            self.overlay.hide()
        if not isinstance(event, QDropEvent):
            return False
        data = event.mimeData()
        paths, usable = _paths(data), holds_query(data)
        pane = self._target.rect().translated(self._target.mapTo(self._window, QPoint()))
        source = event.source()  # A part from Details is taken as any other file.
        ours = isinstance(source, QWidget) and self._target.isAncestorOf(source)
        # A tile that is let go where it came from was a slip of the hand.
        slip = (
            ours and event.type() != _Type.DragEnter and pane.contains(event.position().toPoint())
        )
        # Accepting a move would tell the source to delete the file.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.setAccepted(usable and not slip)
        if event.type() == _Type.Drop:
            self.overlay.hide()
            if event.isAccepted():
                if ours:
                    self.tiles_dropped.emit()
                else:
                    self._take_data(data)
        elif usable and not ours and event.type() == _Type.DragEnter:
            query = not paths or paths[0].suffix.lower() in SUFFIXES or is_picture(paths[0])
            self._words.setText("Drop to find similar models" if query else "Drop to add")
            self.overlay.setGeometry(pane.adjusted(12, 12, -12, -12))
            self.overlay.raise_()
            self.overlay.show()
        return True


def holds_query(data: QMimeData) -> bool:
    """Whether dragged or copied data has files or a picture."""
    return data.hasImage() or bool(_paths(data))


def _paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
