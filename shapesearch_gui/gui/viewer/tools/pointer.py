"""Turns the mouse and the keyboard of a viewport into clicks and strokes."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QApplication

from shapesearch_gui.gui.viewer.picture_view import ARROWS

if TYPE_CHECKING:
    from shapesearch_gui.gui.viewer.vtk_scene import VtkScene

_STEP = 6  # pixels, for each press of an arrow key
_TURN = 0.6  # degrees a pixel
_LEFT, _RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
_Type = QEvent.Type


class Pointer(QObject):
    """Watches one scene. Its signals carry a pixel, as an array.

    With the keyboard, Shift and the arrows move a `cross`, and Space clicks there.
    """

    clicked = Signal(object)
    pressed, dragged, released = Signal(object), Signal(object), Signal(object)  # while `drawing`
    tapped = Signal(object)  # Space, while `drawing`
    cross_moved = Signal()
    menu_asked = Signal(QPoint)  # a global position

    def __init__(self, plotter: VtkScene) -> None:
        super().__init__(plotter)
        self._plotter = plotter
        self.drawing = False  # The left button draws, and the right one turns the model.
        self.cross: np.ndarray | None = None
        self._press: QPointF | None = None  # until the mouse moves away from it
        self._last = QPointF()
        self._held: Qt.MouseButton | None = None  # a button that VTK was not told of
        plotter.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent):
            return self._mouse(event)
        if isinstance(event, QContextMenuEvent):  # The mouse's waits, since it may be a drag.
            if event.reason() != QContextMenuEvent.Reason.Mouse:
                self.menu_asked.emit(self._plotter.mapToGlobal(self._plotter.rect().center()))
            return True
        if event.type() == _Type.KeyPress and isinstance(event, QKeyEvent):
            return self._key(event)
        if event.type() == _Type.FocusOut:
            self._move_cross(None)
        return False

    def _mouse(self, event: QMouseEvent) -> bool:
        position, button = event.position(), event.button()
        pixel, moved = np.array([position.x(), position.y()]), position - self._last
        self._last = position
        near = QApplication.startDragDistance() / 2
        if self._press is not None and (position - self._press).manhattanLength() > near:
            self._press = None
        if event.type() in (_Type.MouseButtonPress, _Type.MouseButtonDblClick):
            self._press = position if event.type() == _Type.MouseButtonPress else None
            self._move_cross(None)
            sliding = Qt.KeyboardModifier.ShiftModifier in event.modifiers()
            self._held = (
                button if self.drawing and button in (_LEFT, _RIGHT) and not sliding else None
            )
            if self._held == _LEFT:
                self.pressed.emit(pixel)
        elif event.type() == _Type.MouseMove and self._held == _LEFT:
            self.dragged.emit(pixel)
        elif event.type() == _Type.MouseMove and self._held == _RIGHT:
            self._plotter.turn(-_TURN * moved.x(), _TURN * moved.y())
        elif event.type() == _Type.MouseButtonRelease:
            held, still, self._held, self._press = self._held, self._press is not None, None, None
            if held == _LEFT:
                self.released.emit(pixel)
            elif still and button == _LEFT:
                self.clicked.emit(pixel)
            elif still and button == _RIGHT:
                self.menu_asked.emit(event.globalPosition().toPoint())
            return held is not None
        return self._held is not None

    def _key(self, event: QKeyEvent) -> bool:
        size = np.array([self._plotter.width(), self._plotter.height()])
        cross = size / 2 if self.cross is None else self.cross
        if event.key() == Qt.Key.Key_Space:
            self._move_cross(cross)
            (self.tapped if self.drawing else self.clicked).emit(cross)
        elif event.key() in ARROWS and Qt.KeyboardModifier.ShiftModifier in event.modifiers():
            self._move_cross((cross + _STEP * np.array(ARROWS[Qt.Key(event.key())])).clip(0, size))
        else:
            return False
        return True

    def _move_cross(self, cross: np.ndarray | None) -> None:
        if cross is not None or self.cross is not None:
            self.cross = cross
            self.cross_moved.emit()
