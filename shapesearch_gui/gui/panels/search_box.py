"""The one text field, for names, folder names, tags and looks."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QLineEdit

from shapesearch_gui.gui.drops import holds_query
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.theme import icon

LONGEST = 300  # characters; SigLIP reads only the first 64 tokens


class SearchBox(QLineEdit):
    """Filters by its text as that is typed, and makes it the query's words on Enter."""

    left = Signal()  # the user is done typing, and wants the grid

    def __init__(self, session: Session, paste: QAction) -> None:
        super().__init__(clearButtonEnabled=True, maxLength=LONGEST)
        self._session, self._paste = session, paste
        self.setAccessibleName("Search")
        self.setToolTip(
            "Typing finds names, folder names and tags.\nEnter adds what looks like the words."
        )
        self.addAction(icon("magnifying-glass", "muted"), QLineEdit.ActionPosition.LeadingPosition)
        self.setAcceptDrops(False)  # The window takes a dropped file, which Qt would type here.
        self.setMinimumWidth(170)
        self.setMaximumWidth(440)
        self.textChanged.connect(self._typed)
        session.location_changed.connect(self._show)
        self._show()

    def type_in(self, text: str) -> None:
        """Take the focus, and add text that was typed or pasted elsewhere."""
        self.setFocus()
        self.setText(self.text() + text)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        pasted = (
            event.matches(QKeySequence.StandardKey.Paste) and QApplication.clipboard().mimeData()
        )
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.text().strip():
            self._session.browsing.submit_text()
        elif event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.left.emit()
        # Office programs offer copied text as a picture too.
        elif pasted and holds_query(pasted) and (pasted.hasUrls() or not pasted.hasText()):
            self._paste.trigger()
        else:
            super().keyPressEvent(event)

    def _typed(self, text: str) -> None:
        if text != self._session.location.where.text:
            self._session.browsing.type_text(text)

    def _show(self) -> None:
        query, text = self._session.location.query, self._session.location.where.text
        adding = query and not query.only_words
        self.setPlaceholderText("Add words" if adding else "Search by name or by looks")
        if self.text() != text:
            self.setText(text)
