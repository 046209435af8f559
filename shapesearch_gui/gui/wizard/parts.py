"""Small widgets that the wizard's pages share."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import (
    QAbstractButton,
    QButtonGroup,
    QFrame,
    QHeaderView,
    QLayout,
    QMessageBox,
    QProgressBar,
    QSizePolicy,
    QTreeWidget,
    QWidget,
)

from shapesearch_gui.gui.theme import icon, ink, scaled_font
from shapesearch_gui.gui.widgets import STRETCH, column, label, row, styled


class Page(QWidget):
    changed = Signal()  # whatever decides which of the wizard's buttons apply
    step = ""  # its name in the wizard's list
    title = ""
    text = ""

    def enter(self) -> None:
        """Called each time that the page comes up."""


class Choice(QAbstractButton):
    """A radio button as a card, with a sentence on what it means."""

    def __init__(self, title: str, text: str) -> None:
        super().__init__()
        self.setText(title)
        self.setAccessibleDescription(text)
        self.setCheckable(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        name = label(title)
        name.setFont(scaled_font(self.font(), 1, bold=True))
        words = label(text, "muted", wrap=True)
        self._middle = 10 + name.sizeHint().height() / 2
        self.setLayout(column(name, words, STRETCH, spacing=2, margins=(34, 10, 10, 10)))

    def paintEvent(self, event: QPaintEvent) -> None:
        on, dot = self.isChecked(), QPointF(18, self._middle)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(ink("text" if self.hasFocus() else "accent" if on else "line"))
            painter.setBrush(ink("tint" if on else "hover" if self.underMouse() else "canvas"))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
            painter.setPen(QPen(ink("accent"), 4) if on else QPen(ink("faint"), 1.3))
            painter.setBrush(ink("canvas"))
            painter.drawEllipse(dot, *[5 if on else 6.3] * 2)


class Choices(QWidget):
    """A row of cards, each with a key, a title and a sentence."""

    chosen = Signal(str)  # also when it was chosen already

    def __init__(self, options: Mapping[str, tuple[str, str]], current: str = "") -> None:
        super().__init__()
        self._keys, self._group = list(options), QButtonGroup(self)
        cards = [Choice(*words) for words in options.values()]
        line = row(*cards, spacing=10)
        for place, card in enumerate(cards):
            self._group.addButton(card, place)
            line.setStretch(place, 1)
        self.setLayout(line)
        self.choose(current)
        self._group.idClicked.connect(lambda place: self.chosen.emit(self._keys[place]))

    @property
    def current(self) -> str:
        return self._keys[self._group.checkedId()] if self._group.checkedButton() else ""

    def choose(self, key: str) -> None:
        self._group.setExclusive(False)
        for place, card in enumerate(self._group.buttons()):
            card.setChecked(self._keys[place] == key)
        self._group.setExclusive(True)


class Glyph(QWidget):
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


class Bar(QProgressBar):
    def __init__(self) -> None:
        super().__init__(textVisible=False)

    def fill(self, done: float, total: float | None) -> None:
        """With no total, it only shows that something is happening."""
        self.setRange(0, 1000 if total else 0)
        self.setValue(round(1000 * min(max(done / total, 0), 1)) if total else 0)


def card(layout: QLayout) -> QFrame:
    made = styled(QFrame(), "card")
    made.setLayout(layout)
    return made


def table(*headers: str, stretch: int = 0) -> QTreeWidget:
    """Flat rows. The column `stretch` takes the room that the others leave."""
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
    return card(column(widget, margins=(5, 4, 5, 5)))


def pixmap_of(file: bytes) -> QPixmap:
    made = QPixmap()
    made.loadFromData(file)
    return made


def confirm(
    parent: QWidget, question: str, text: str, verb: str, then: Callable[[], object]
) -> None:
    """Ask before something that cannot be undone. It runs no event loop of its own."""
    box = QMessageBox(parent)
    box.setWindowTitle(verb)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{question}\n\n{text}")
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.addButton(verb, QMessageBox.ButtonRole.DestructiveRole).clicked.connect(lambda: then())
    box.setDefaultButton(box.addButton("Cancel", QMessageBox.ButtonRole.RejectRole))
    box.open()
