"""Widgets for choosing one of a few things."""

from collections.abc import Iterable, Mapping

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QButtonGroup, QComboBox, QSizePolicy, QWidget

from shapesearch_gui.gui.settings import DEVICES
from shapesearch_gui.gui.theme import ink, scaled_font
from shapesearch_gui.gui.widgets import STRETCH, column, label, row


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
        for position, card in enumerate(cards):
            self._group.addButton(card, position)
            line.setStretch(position, 1)
        self.setLayout(line)
        self.choose(current)
        self._group.idClicked.connect(lambda position: self.chosen.emit(self._keys[position]))

    @property
    def current(self) -> str:
        return self._keys[self._group.checkedId()] if self._group.checkedButton() else ""

    def choose(self, key: str) -> None:
        self._group.setExclusive(False)
        for position, card in enumerate(self._group.buttons()):
            card.setChecked(self._keys[position] == key)
        self._group.setExclusive(True)


class DeviceBox(QComboBox):
    """A menu of devices. It offers a GPU once one has been found, or if that is `current`."""

    def __init__(self, current: str) -> None:
        super().__init__()
        self.setAccessibleName("Device")
        self.offer(["auto", "cpu", current])
        self.setCurrentIndex(self.findData(current))

    def offer(self, devices: Iterable[str]) -> None:
        for device in devices:
            if self.findData(device) < 0:
                self.addItem(DEVICES[device], device)
