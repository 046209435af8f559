"""Small widgets that the wizard's pages share."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import (
    QFrame,
    QHeaderView,
    QLayout,
    QTreeWidget,
    QWidget,
)

from shapesearch_gui.gui.theme import icon
from shapesearch_gui.gui.widgets import column, styled


class Page(QWidget):
    """The base of the wizard's pages."""

    changed = Signal()  # The wizard's buttons may need to change.
    step = ""  # its name in the wizard's list
    title = ""
    text = ""

    def enter(self) -> None:
        """Called each time that the page is shown."""


class Icon(QWidget):
    """An icon that follows the theme."""

    def __init__(self, name: str = "info", colour: str = "accent", side: int = 20) -> None:
        super().__init__()
        self.setFixedSize(QSize(side, side))
        self.set(name, colour)

    def set(self, name: str, colour: str) -> None:
        self._icon = icon(name, colour)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())


def card(layout: QLayout) -> QFrame:
    """A frame with a border and a background, around a layout."""
    made = styled(QFrame(), "card")
    made.setLayout(layout)
    return made


def table(*headers: str, stretch: int = 0) -> QTreeWidget:
    """A table without nested rows. The column `stretch` takes the spare width."""
    made = QTreeWidget()
    made.setHeaderLabels(list(headers))
    made.setRootIsDecorated(False)
    made.setUniformRowHeights(True)
    made.setAccessibleName(headers[0])
    made.setTextElideMode(Qt.TextElideMode.ElideMiddle)
    made.header().setStretchLastSection(False)
    made.header().setSectionsMovable(False)
    made.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    made.header().setSectionResizeMode(stretch, QHeaderView.ResizeMode.Stretch)
    return made


def framed(widget: QWidget) -> QFrame:
    """A card around one widget."""
    return card(column(widget, margins=(5, 4, 5, 5)))


def pixmap_of(file: bytes) -> QPixmap:
    made = QPixmap()
    made.loadFromData(file)
    return made
