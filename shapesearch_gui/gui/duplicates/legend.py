"""The colours that stand for distances, and the bar that explains them."""

import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from shapesearch_gui.gui.theme import ink

# From touching to farthest. Lightness falls after the first step, which suits colour-blind eyes.
_STOPS = np.array([0, 0.12, 0.45, 0.75, 1])
_COLOURS = np.array(
    [(176, 196, 222), (250, 226, 120), (244, 146, 50), (214, 52, 48), (122, 16, 70)]
)


def colours_of(shares: np.ndarray) -> np.ndarray:
    """The colours, as (n, 3) bytes, of distances given as shares of the scale."""
    channels = [np.interp(shares, _STOPS, channel) for channel in _COLOURS.T]
    return np.column_stack(channels).astype(np.uint8)


class Legend(QWidget):
    """A colour bar with the distances that its colours stand for."""

    def __init__(self) -> None:
        super().__init__()
        self.ticks: tuple[str, ...] = ()  # the start, the middle and the end
        self.setFixedHeight(self.fontMetrics().height() + 16)

    def set_ticks(self, *ticks: str) -> None:
        self.ticks = ticks
        self.setAccessibleName(f"Distances from {ticks[0]} to {ticks[-1]}")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        ramp = QLinearGradient(0, 0, self.width(), 0)
        for stop, colour in zip(_STOPS.tolist(), _COLOURS.tolist(), strict=True):
            ramp.setColorAt(stop, QColor(*colour))
        align = Qt.AlignmentFlag
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(ramp)
            painter.drawRoundedRect(QRect(0, 0, self.width(), 12), 4, 4)
            painter.setPen(ink("muted"))
            places = (align.AlignLeft, align.AlignHCenter, align.AlignRight)
            for text, position in zip(self.ticks, places, strict=False):
                painter.drawText(self.rect(), position | align.AlignBottom, text)
