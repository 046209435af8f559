"""Dropping on the window: a file searches, and a folder or an archive is added."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFrame, QWidget

from shapesearch_gui.geometry.readers import SUFFIXES
from shapesearch_gui.gui.controllers.library_jobs import LibraryJobs
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.widgets import column, label, styled

_Type = QEvent.Type


class Drops(QObject):
    """Handles what is dragged over the window or dropped on it."""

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
            return [path for path in paths if path.suffix.lower() == ".zip" or path.is_dir()]

        def act(folders: list[Path]) -> None:
            files = [path for path in paths if path not in folders]
            if folders:
                self._library_jobs.add(folders)
            if files:
                self._session.browsing.search(files[0])
            if len(files) > 1:
                step = ("Add them to the library", lambda: self._library_jobs.add(files))
                self._session.tell(f"Searching with the first of {len(files):,} files.", step)

        self._session.jobs.start("files", sort, act)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == _Type.DragLeave:
            self.overlay.hide()
        if not isinstance(event, QDropEvent):
            return False
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        pane = self._target.rect().translated(self._target.mapTo(self._window, QPoint()))
        ours = event.source() is not None
        # A tile that is let go where it came from was a slip of the hand.
        slip = (
            ours and event.type() != _Type.DragEnter and pane.contains(event.position().toPoint())
        )
        # Accepting a move would tell the source to delete the file.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.setAccepted(bool(paths) and not slip)
        if event.type() == _Type.Drop:
            self.overlay.hide()
            if event.isAccepted():
                if ours and self._session.selected:
                    self._session.browsing.search(self._session.selected.path)
                else:
                    self.take(paths)
        elif paths and not ours and event.type() == _Type.DragEnter:
            model = paths[0].suffix.lower() in SUFFIXES
            self._words.setText("Drop to find similar models" if model else "Drop to add")
            self.overlay.setGeometry(pane.adjusted(12, 12, -12, -12))
            self.overlay.raise_()
            self.overlay.show()
        return True
