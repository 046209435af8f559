"""What a pane shows when it has nothing else: what happened, and the next step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from shapesearch_gui.gui.theme import icon, ink
from shapesearch_gui.gui.widgets import STRETCH, button, column, label, row, styled

Step = tuple[str, Callable[[], object]]  # a button's text, and what it does


@dataclass(frozen=True)
class Message:
    """What an empty pane shows: an icon, a title, a text and buttons."""

    glyph: str
    title: str
    text: str = ""
    steps: Sequence[Step] = ()  # the first is the one to suggest
    drop: bool = False  # outline the pane as a place to drop files


class _Emblem(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.glyph = "cube"
        self.setFixedSize(QSize(72, 72))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(ink("tint"))
            painter.drawEllipse(self.rect())
            icon(self.glyph, "accent").paint(painter, self.rect().adjusted(18, 18, -18, -18))


class EmptyState(QWidget):
    """The widget that shows a `Message`."""

    def __init__(self, message: Message | None = None) -> None:
        super().__init__()
        self.title = label(role="title", wrap=True)
        self.text = label(role="muted", wrap=True)
        self.buttons: list[QPushButton] = []
        self._message: Message | None = None
        self._emblem = _Emblem()
        self._steps = row(STRETCH, STRETCH, margins=(0, 10, 0, 0))
        self._frame = styled(QFrame(), "")
        for words in (self.title, self.text):
            words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        emblem = row(STRETCH, self._emblem, STRETCH, margins=(0, 0, 0, 8))
        self.text.setMaximumWidth(70 * self.fontMetrics().averageCharWidth())
        text = row(STRETCH, self.text, STRETCH, spacing=0)
        text.setStretch(1, 100)
        parts = (STRETCH, emblem, self.title, text, self._steps, STRETCH)
        self._frame.setLayout(column(*parts, spacing=10, margins=(28, 0, 28, 24)))
        styled(self, "canvas").setLayout(column(self._frame, margins=(24, 24, 24, 24)))
        if message:
            self.say(message)

    def say(self, message: Message) -> None:
        if message == self._message:
            return
        self._message = message
        self._emblem.glyph = message.glyph
        self.title.setText(message.title)
        self.text.setText(message.text)
        styled(self._frame, "drop" if message.drop else "")
        for old in self.buttons:
            if old.hasFocus():  # Keep it in this pane, for whatever takes its place.
                self.setFocus()
            old.hide()
            old.deleteLater()
        self.buttons = [
            button(text, step, "" if position else "primary")
            for position, (text, step) in enumerate(message.steps)
        ]
        for position, new in enumerate(self.buttons, start=1):
            self._steps.insertWidget(position, new)
        self.update()
