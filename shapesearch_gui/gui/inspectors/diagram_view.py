"""Paints a `Diagram` in the theme's colours, and reports clicks on it."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QHelpEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QTransform,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from shapesearch_gui.gui.theme import ink
from shapesearch_gui.gui.widgets import tooltip
from shapesearch_gui.rendering.diagram import Bitmap, Box, Diagram, Hotspot, Polygon, Rect, Text

MARGIN = 16  # at each side; the scroll bar lies within it
_FONT = 13  # the pixel size of the font that diagrams are laid out for
_ALIGN = {
    "left": Qt.AlignmentFlag.AlignLeft,
    "center": Qt.AlignmentFlag.AlignHCenter,
    "right": Qt.AlignmentFlag.AlignRight,
}
PAGE_STEPS = {Qt.Key.Key_PageUp: -1, Qt.Key.Key_PageDown: 1}
_STEPS = PAGE_STEPS | {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class DiagramView(QAbstractScrollArea):
    """A scrolling widget that shows one diagram."""

    clicked = Signal(int, int)  # a `Hotspot.target`
    stepped = Signal(int)  # by a key: back or on

    def __init__(self, name: str) -> None:
        super().__init__()
        self.diagram = Diagram()
        self._lay_out: Callable[[float, float], Diagram] = lambda *_: Diagram()
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAutoFillBackground(False)
        self.viewport().setMouseTracking(True)
        self.verticalScrollBar().setSingleStep(20)

    def display(self, lay_out: Callable[[float, float], Diagram]) -> None:
        """Show the diagram that `lay_out(width, height)` makes, now and after each resize."""
        self._lay_out = lay_out
        self._fill()

    def place_of(self, rect: Rect) -> QRectF:
        """Map a rectangle of the diagram to the viewport."""
        return self._transform().mapRect(QRectF(*rect))

    def reveal(self, target: tuple[int, int]) -> None:
        """Scroll to the first hotspot with this target, unless one of them is visible."""
        places = [self.place_of(s.rect) for s in self.diagram.hotspots if s.target == target]
        if places and not any(0 <= p.top() <= self.height() - p.height() for p in places):
            bar, below = self.verticalScrollBar(), max(places[0].bottom() + 20 - self.height(), 0)
            bar.setValue(round(bar.value() + min(below, places[0].top() - 40)))

    def _zoom(self) -> float:
        return max(self.fontInfo().pixelSize() / _FONT, 1)

    def _transform(self) -> QTransform:
        moved = QTransform.fromTranslate(MARGIN, -self.verticalScrollBar().value())
        return moved.scale(self._zoom(), self._zoom())

    def _fill(self) -> None:
        zoom, room = self._zoom(), self.height() - 4
        self.diagram = self._lay_out((self.width() - 2 * MARGIN) / zoom, room / zoom)
        self.verticalScrollBar().setRange(0, max(int(self.diagram.height * zoom) - room, 0))
        self.verticalScrollBar().setPageStep(room)
        words = (mark.text for mark in self.diagram.marks if isinstance(mark, Text))
        self.setAccessibleDescription(". ".join(words))
        self.viewport().update()

    def _hotspot_at(self, position: QPointF) -> Hotspot | None:
        at = self._transform().inverted()[0].map(position)
        return next(
            (hotspot for hotspot in self.diagram.hotspots if hotspot.rect.holds(at.x(), at.y())),
            None,
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fill()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        hotspot = self._hotspot_at(event.position())
        if hotspot and hotspot.target and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(*hotspot.target)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        hotspot, shapes = self._hotspot_at(event.position()), Qt.CursorShape
        hand = hotspot and hotspot.target
        self.viewport().setCursor(shapes.PointingHandCursor if hand else shapes.ArrowCursor)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _STEPS:
            self.stepped.emit(_STEPS[Qt.Key(event.key())])
        else:
            super().keyPressEvent(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            hotspot = self._hotspot_at(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), tooltip(hotspot.tip if hotspot else ""), self)
            return True
        return super().viewportEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        hints = QPainter.RenderHint
        with QPainter(self.viewport()) as painter:
            painter.setRenderHints(hints.Antialiasing | hints.SmoothPixmapTransform)
            painter.setTransform(self._transform())
            for mark in self.diagram.marks:
                if isinstance(mark, Box):
                    _box(painter, mark)
                elif isinstance(mark, Polygon):
                    _polygon(painter, mark)
                elif isinstance(mark, Text):
                    _text(painter, mark, self.font())
                else:
                    _picture(painter, mark, self._zoom() * self.devicePixelRatioF())


def _colour(name: str) -> QColor:
    return QColor(name) if name.startswith("#") else ink(name)


def _box(painter: QPainter, box: Box) -> None:
    painter.setPen(QPen(_colour(box.stroke), box.line) if box.stroke else Qt.PenStyle.NoPen)
    painter.setBrush(_colour(box.fill) if box.fill else Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(QRectF(*box.rect), box.radius, box.radius)


def _polygon(painter: QPainter, mark: Polygon) -> None:
    colour = _colour(mark.fill)
    colour.setAlphaF(mark.opacity)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawPolygon([QPointF(*corner) for corner in mark.corners])


def _text(painter: QPainter, mark: Text, base: QFont) -> None:
    font = QFont(base)
    font.setPixelSize(round(mark.size))
    font.setWeight(QFont.Weight.DemiBold if mark.bold else QFont.Weight.Normal)
    text = QFontMetricsF(font).elidedText(mark.text, Qt.TextElideMode.ElideMiddle, mark.rect.width)
    painter.setFont(font)
    painter.setPen(_colour(mark.colour))
    flags = _ALIGN[mark.align] | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
    painter.drawText(QRectF(*mark.rect), flags, text)


def _picture(painter: QPainter, mark: Bitmap, density: float) -> None:
    pixels = np.ascontiguousarray(mark.pixels)
    kind = QImage.Format.Format_Grayscale8 if pixels.ndim == 2 else QImage.Format.Format_RGB888
    image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], kind)
    place = QRectF(*mark.rect)
    # The painter's own scaling skips pixels, and thin parts would break up.
    size, smooth = (place.size() * density).toSize(), Qt.TransformationMode.SmoothTransformation
    painter.drawImage(place, image.scaled(size, mode=smooth))
