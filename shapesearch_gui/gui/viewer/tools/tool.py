"""The base of the 3D view's tools."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QToolButton, QWidget

from shapesearch_gui.gui.jobs import Jobs
from shapesearch_gui.gui.theme import icon, theme
from shapesearch_gui.gui.viewer.sight import Sight
from shapesearch_gui.gui.viewer.viewport import Viewport
from shapesearch_gui.gui.widgets import row, styled, tool
from shapesearch_gui.gui.wording import length

if TYPE_CHECKING:
    from shapesearch_gui.gui.viewer.layers import Layers


def sight_of(viewport: Viewport) -> Sight:
    """The camera of a viewport that shows a model."""
    plotter, subject = viewport.plotter, viewport.subject
    assert plotter is not None and subject is not None
    return Sight.of(plotter.projection(), subject.pose, plotter.width(), plotter.height())


def measured(value: float, unit: str | None, power: str = "") -> str:
    """Write a length with its unit if the file has one, or with a `power` an area."""
    return f"{length(value)} {unit}{power}" if unit else length(value)


def ring(centre: np.ndarray, plane: np.ndarray) -> np.ndarray:
    """The lines (n, 2, k) of a circle whose two radii are the rows of `plane`."""
    angles = np.linspace(0, 2 * np.pi, 65)
    points = centre + np.column_stack([np.cos(angles), np.sin(angles)]) @ plane
    return np.stack([points[:-1], points[1:]], axis=1)


class Tool(QWidget):
    """A tool, and its bar under the viewports. It is on while its `action` is ticked."""

    def __init__(self, jobs: Jobs, viewports: Sequence[Viewport], action: QAction) -> None:
        super().__init__()
        self.jobs, self.viewports, self.action = jobs, viewports, action
        self._layers: dict[Viewport, Layers] = {}
        styled(self, "tile").hide()
        action.setCheckable(True)
        action.toggled.connect(self._toggled)
        theme().changed.connect(self.draw)
        for viewport in viewports:
            viewport.changed.connect(partial(self.forget, viewport))

    # For subclasses to implement

    def forget(self, viewport: Viewport) -> None:
        """Drop what was done in a viewport: it has another model, or the tool was switched."""
        raise NotImplementedError

    def draw(self) -> None:
        """Update the layers and the bar."""
        raise NotImplementedError

    # For subclasses to call

    @property
    def on(self) -> bool:
        return self.action.isChecked()

    def arrange(self, *controls: QWidget, grows: int) -> None:
        """Lay out the bar. The control at `grows` takes the spare width."""
        close = self.small_button("x", "Put the tool away (Esc)")
        close.triggered.connect(lambda: self.action.setChecked(False))
        bar = row(*controls, tool(close), spacing=2, margins=(8, 3, 6, 3))
        bar.setStretch(grows, 1)
        self.setLayout(bar)
        for control in self.findChildren(QToolButton):
            control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            if not control.icon().isNull():  # The bar must fit the narrowest pane.
                styled(control, "bare").setFixedSize(26, 26)

    def small_button(self, glyph: str, text: str, group: QActionGroup | None = None) -> QAction:
        action = QAction(icon(glyph), text, self) if glyph else QAction(text, self)
        if group:
            action.setCheckable(True)
            group.addAction(action)
        return action

    def layers(self, viewport: Viewport) -> Layers:
        """This tool's layers in a viewport that shows a model."""
        if viewport not in self._layers:
            from shapesearch_gui.gui.viewer.layers import Layers

            assert viewport.plotter is not None
            self._layers[viewport] = Layers(viewport.plotter)
            viewport.plotter.placed.connect(self.draw)
        return self._layers[viewport]

    def erase(self) -> None:
        """Hide all of this tool's layers, until they are drawn again."""
        for viewport, layers in self._layers.items():
            if viewport.plotter is not None:
                layers.clear()
                viewport.plotter.update()

    def _toggled(self, on: bool) -> None:
        focused = self.isAncestorOf(self.window().focusWidget() or self.window())
        if focused and not on:  # Else the focus would move to whatever comes next.
            next(
                (one.plotter for one in self.viewports if one.plotter and one.subject), self
            ).setFocus()
        self.setVisible(on)
        for viewport in self.viewports:
            self.forget(viewport)
