"""The small buttons in a viewport's caption, which show only on hover or focus."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QAction, QFocusEvent
from PySide6.QtWidgets import QWidget

from shapesearch_gui.gui.viewer.viewport import Viewport
from shapesearch_gui.gui.widgets import row, styled, tool

_Type = QEvent.Type
_TABBING = (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)


class Strip(QWidget):
    """Each button is also in the context menu and has a shortcut, so Tab passes them by."""

    def __init__(self, viewport: Viewport, actions: Sequence[QAction]) -> None:
        super().__init__(viewport)
        assert viewport.plotter is not None
        self._viewport, self._hovered, self._focused = viewport, False, False
        buttons = [styled(tool(action), "bare") for action in actions]
        for button in buttons:
            button.setIconSize(QSize(16, 16))
            button.setFixedSize(22, 22)
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        # It lies over the end of the caption, so that nothing moves when it shows.
        styled(self, "tile").setLayout(row(*buttons, spacing=0, margins=(4, 0, 0, 0)))
        self.hide()
        viewport.installEventFilter(self)
        viewport.plotter.installEventFilter(self)
        viewport.changed.connect(self._show)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if watched is self._viewport and kind in (_Type.Enter, _Type.Leave):
            self._hovered = kind == _Type.Enter
        elif watched is not self._viewport and isinstance(event, QFocusEvent):
            self._focused = event.gotFocus() and event.reason() in _TABBING
        elif kind != _Type.Resize:
            return False
        self._show()
        return False

    def _show(self) -> None:
        self.adjustSize()
        self.move(self._viewport.width() - self.width() - 6, 5)
        self.setVisible(bool(self._viewport.subject) and (self._hovered or self._focused))
