"""Gives the viewports and their tabs the whole window, for a closer look or an audience."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSplitter, QTabWidget, QWidget

from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.theme import icon
from shapesearch_gui.gui.widgets import row, tool


class Enlarge(QObject):
    """The toggle that hides the other panes.

    `viewer` splits the viewports from the `tabs`, and `others` are the panes beside it.
    """

    def __init__(
        self,
        session: Session,
        action: QAction,
        viewer: QSplitter,
        tabs: QTabWidget,
        others: Sequence[QWidget],
    ) -> None:
        super().__init__(viewer)
        self._action, self._viewer, self._others = action, viewer, others
        self._before = viewer.saveState()
        action.setCheckable(True)
        action.toggled.connect(self._toggle)
        corner = QWidget()
        corner.setLayout(row(tool(action), margins=(0, 2, 10, 2)))
        tabs.setCornerWidget(corner)
        # Hits and warnings appear in the hidden panes.
        session.location_changed.connect(self._leave)
        session.warned.connect(self._leave)
        viewer.window().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Close:  # before the window stores its layout
            self._leave()
        return False

    def _leave(self) -> None:
        self._action.setChecked(False)

    def _toggle(self, large: bool) -> None:
        self._action.setIcon(icon("arrows-in-simple" if large else "arrows-out-simple"))
        if large:
            self._before = self._viewer.saveState()
        for pane in self._others:
            pane.setVisible(not large)
        if large:
            self._viewer.setOrientation(Qt.Orientation.Horizontal)
            self._viewer.setSizes([6600, 3400])
        else:
            self._viewer.restoreState(self._before)
