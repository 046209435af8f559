"""The query's picture, on which the user drags a box to choose the object."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
)
from PySide6.QtWidgets import QWidget

from shapesearch_gui.gui.images import WHOLE, box_in
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.state.query_terms import term_name
from shapesearch_gui.gui.theme import icon, ink
from shapesearch_gui.gui.widgets import ElidedLabel, button, column, label, row, styled
from shapesearch_gui.library.records import Picture
from shapesearch_gui.rendering.pictures import Box

LEAST = 8  # pixels along each side of a box; a smaller drag is a slip of the hand
STEP = 0.05  # of the picture, for each press of an arrow key
ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


class BoxEditor(QWidget):
    """Draws an image, dimmed outside a box that the mouse or the arrow keys set."""

    chosen = Signal(object)  # a `Box`, or None for the whole picture

    def __init__(self) -> None:
        super().__init__()
        self.image: QImage | None = None
        self._box: Box | None = None
        self._draft: Box | None = None  # while the user is changing it
        self._anchor: QPointF | None = None
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName("The query's picture")
        self.setAccessibleDescription(
            "Shift and the arrow keys size a box, the arrow keys move it, and Enter searches."
        )

    def set_picture(self, image: QImage | None, box: Box | None) -> None:
        self.image, self._box = image, box
        self.update()

    @property
    def frame(self) -> QRectF:
        """Where the image is drawn."""
        room = QRectF(self.rect()).adjusted(10, 4, -10, -2)
        size = QSizeF(self.image.size()) if self.image else QSizeF(32, 32)
        if self.image:
            size.scale(room.size(), Qt.AspectRatioMode.KeepAspectRatio)
        frame = QRectF(QPointF(), size)
        frame.moveCenter(room.center())
        return frame

    def paintEvent(self, event: QPaintEvent) -> None:
        frame, box = self.frame, self._draft or self._box
        with QPainter(self) as painter:
            if self.image is None:
                icon("image", "faint").paint(painter, frame.toRect())
                return
            size = (frame.size() * self.devicePixelRatioF()).toSize()
            smooth = Qt.TransformationMode.SmoothTransformation
            painter.drawImage(frame, self.image.scaled(size, mode=smooth))
            outside = QPainterPath()
            outside.addRect(frame)
            outside.addRect(box_in(frame, box))
            painter.fillPath(outside, QColor(0, 0, 0, 140))
            if box or self.hasFocus():
                painter.setPen(QPen(ink("accent"), 3 if self.hasFocus() else 2))
                painter.drawRect(box_in(frame, box))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.image and event.button() == Qt.MouseButton.LeftButton:
            self._anchor = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._anchor is not None:
            frame = self.frame
            part = QRectF(self._anchor, event.position()).normalized().intersected(frame)
            corners = np.array(part.translated(-frame.topLeft()).getCoords())
            large = min(part.width(), part.height()) >= LEAST
            self._draft = _box(corners / ([frame.width(), frame.height()] * 2)) if large else None
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        self._anchor = None
        self._choose()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose()
        elif event.key() in ARROWS:
            start, end = np.reshape(self._draft or self._box or WHOLE, (2, 2))
            step = STEP * np.array(ARROWS[Qt.Key(event.key())])
            if Qt.KeyboardModifier.ShiftModifier in event.modifiers():
                end = np.maximum(end + step, start + STEP)
            else:
                step = step.clip(-start, 1 - end)
                start, end = start + step, end + step
            self._draft = _box(np.concatenate([start, end]))
            self.update()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._draft = None
        self.update()

    def _choose(self) -> None:
        draft, self._draft = self._draft, None
        if draft:
            self.chosen.emit(None if draft == WHOLE else draft)
        self.update()


class PictureView(QWidget):
    """Takes the place of the query's viewport while the query's example is a picture."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.name, self.editor = ElidedLabel(), BoxEditor()
        self.hint = ElidedLabel("Drag a box around the object", "muted")
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.whole = button("Use the whole picture", lambda: session.browsing.set_box(None), "link")
        for foot in (self.hint, self.whole):
            foot.setFixedHeight(self.whole.sizeHint().height())
        head = row(label("QUERY", "caption"), self.name, margins=(12, 10, 12, 2))
        head.setStretch(1, 1)
        body = column(head, self.editor, self.hint, self.whole, spacing=0, margins=(0, 0, 0, 4))
        body.setStretch(1, 1)
        styled(self, "tile").setLayout(body)
        self.setMinimumSize(150, 150)
        self.editor.chosen.connect(session.browsing.set_box)
        for signal in (
            session.location_changed,
            session.selection_changed,
            session.previews.loaded,
        ):
            signal.connect(self._show)
        self.hide()

    def _show(self) -> None:
        picture = self._session.browsing.example
        self.setVisible(isinstance(picture, Picture))
        if isinstance(picture, Picture):
            self.name.setText(term_name(picture))
            self.editor.set_picture(self._session.previews.get(picture), picture.box)
            self.hint.setVisible(picture.box is None)
            self.whole.setVisible(picture.box is not None)


def _box(sides: np.ndarray) -> Box:
    left, top, right, bottom = sides.clip(0, 1).round(4).tolist()
    return left, top, right, bottom
