"""A confusion matrix: for each class searched with, the classes of the first hits."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from shapesearch_gui.gui.theme import ink, scaled_font
from shapesearch_gui.gui.widgets import tooltip

NAMES = 84  # pixels beside and below the cells
LARGEST_CELL = 52
_Align = Qt.AlignmentFlag


class ConfusionMatrix(QWidget):
    """Paints counts with a row for each query class and a column for each hit class."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.classes: Sequence[str] = ()
        self.counts = np.zeros((0, 0), int)
        self.setAccessibleName(name)
        self.setMouseTracking(True)
        self.setFont(scaled_font(self.font(), 0.88))

    def set(self, classes: Sequence[str], counts: np.ndarray) -> None:
        self.classes, self.counts = classes, counts
        self.update()

    def _layout(self) -> tuple[QPointF, float, int]:
        """The cells' corner, their side, and the room for names: none if they would overlap."""
        count, room = max(len(self.classes), 1), min(self.width(), self.height())
        metrics = self.fontMetrics()
        names = min(max(map(metrics.horizontalAdvance, self.classes), default=0) + 10, NAMES)
        if (room - names) / count < metrics.height() * 0.8:
            names = 0
        side = min((self.width() - names) / count, (self.height() - names) / count, LARGEST_CELL)
        return QPointF((self.width() - side * count + names) / 2, 0), side, names

    def paintEvent(self, event: QPaintEvent) -> None:
        corner, side, names = self._layout()
        count, gap = len(self.classes), min(side / 12, 1.5)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(corner)
            painter.fillRect(QRectF(0, 0, side * count, side * count), ink("tile"))
            for query, hit in np.argwhere(self.counts):
                share = self.counts[query, hit] / self.counts[query].sum()
                colour = QColor(ink("accent" if query == hit else "warning"))
                colour.setAlphaF(0.15 + 0.85 * share)
                cell = QRectF(hit * side, query * side, side, side)
                painter.fillRect(cell.adjusted(gap, gap, -gap, -gap), colour)
                if names:
                    painter.setPen(ink("on_accent" if share > 0.55 else "text"))
                    painter.drawText(cell, _Align.AlignCenter, str(self.counts[query, hit]))
            painter.setPen(ink("muted"))
            for _ in range(2 if names else 0):  # beside the rows, then turned, below the columns
                for place, name in enumerate(self.classes):
                    text = self.fontMetrics().elidedText(
                        name, Qt.TextElideMode.ElideRight, names - 8
                    )
                    box = QRectF(-names, place * side - 4, names - 6, side + 8)
                    painter.drawText(box, _Align.AlignRight | _Align.AlignVCenter, text)
                painter.translate(0, side * count)
                painter.rotate(-90)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        corner, side, _ = self._layout()
        at = (event.position() - corner) / side
        text = ""
        if all(0 <= value < len(self.classes) for value in (at.x(), at.y())):
            query, hit = int(at.y()), int(at.x())
            text = (
                f"{self.counts[query, hit]} of {self.counts[query].sum()} searches with "
                f"“{self.classes[query]}” found “{self.classes[hit]}” first."
            )
        QToolTip.showText(event.globalPosition().toPoint(), tooltip(text), self)
