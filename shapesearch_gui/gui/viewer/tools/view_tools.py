"""Gives the two viewports their tools, their context menu and their strips."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, QPoint, Qt, Signal
from PySide6.QtGui import QAction, QCursor
from PySide6.QtWidgets import QMenu, QTabWidget, QWidget

from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.theme import colours, icon
from shapesearch_gui.gui.viewer.opengl import has_opengl
from shapesearch_gui.gui.viewer.tools.measuring import MeasureTool
from shapesearch_gui.gui.viewer.tools.painting import PaintTool
from shapesearch_gui.gui.viewer.tools.pointer import Pointer
from shapesearch_gui.gui.viewer.tools.sectioning import SectionTool
from shapesearch_gui.gui.viewer.tools.strip import Strip
from shapesearch_gui.gui.viewer.tools.tool import Tool, sight_of
from shapesearch_gui.gui.viewer.viewport import Viewport
from shapesearch_gui.gui.viewer.viewport_pair import NO_OPENGL, ViewportPair

if TYPE_CHECKING:
    from shapesearch_gui.gui.viewer.tools.screen_lines import ScreenLines

_MENU = ("paint", "measure", "section", None, "true_scale", "clay", None, "home", "enlarge")
_CROSS = 7 * np.array([[[-1, 0], [1, 0]], [[0, -1], [0, 1]]])


class ViewTools(QObject):
    """The tools work beside the `details` tab. The other `tabs` draw on the models themselves."""

    region_chosen = Signal(object, object)  # a model's path, and a region of it as a `Shape`
    menu_made = Signal(object, object)  # a viewport, and its context menu to add to

    def __init__(
        self,
        session: Session,
        pair: ViewportPair,
        actions: dict[str, QAction],
        tabs: QTabWidget,
        details: QWidget,
    ) -> None:
        super().__init__(pair)
        self._session, self._pair, self._actions = session, pair, actions
        self._tabs, self._details = tabs, details
        self._guides: dict[Viewport, tuple[Pointer, ScreenLines]] = {}
        viewports = pair.selected, pair.query
        self.paint = PaintTool(session.jobs, viewports, actions["paint"])
        self.section = SectionTool(session.jobs, viewports[::-1], actions["section"])
        self.measure = MeasureTool(session.jobs, viewports, actions["measure"], self.section)
        self._tools = self.paint, self.measure, self.section
        for one in self._tools:
            pair.add_bar(one)
            one.action.toggled.connect(partial(self._toggled, one))
        for viewport in viewports:
            viewport.started.connect(partial(self._equip, viewport))
        actions["true_scale"].setCheckable(True)
        actions["true_scale"].setChecked(session.settings.true_scale)
        actions["true_scale"].toggled.connect(pair.set_true_scale)
        self.paint.chosen.connect(self.region_chosen)
        self.paint.guides_changed.connect(self._draw_guides)
        tabs.currentChanged.connect(self._tab_changed)

    def put_away(self) -> bool:
        """For Esc: switch off one tool, or else let go of a chosen part. False if there is none."""
        for one in self._tools:
            if one.on and one.isVisible():
                one.action.setChecked(False)
                return True
        return self._details.isVisible() and self._pair.highlights.let_go()

    def _equip(self, viewport: Viewport) -> None:
        from shapesearch_gui.gui.viewer.tools.screen_lines import ScreenLines

        assert viewport.plotter is not None
        pointer = Pointer(viewport.plotter)
        self._guides[viewport] = pointer, ScreenLines(viewport.plotter)
        self.paint.watch(viewport, pointer)
        self.measure.watch(viewport, pointer)
        pointer.clicked.connect(partial(self._clicked, viewport))
        pointer.cross_moved.connect(self._draw_guides)
        pointer.menu_asked.connect(partial(self._show_menu, viewport))
        more = QAction(icon("dots-three"), "More", self)
        more.triggered.connect(lambda: self._show_menu(viewport, QCursor.pos()))
        Strip(viewport, [*(one.action for one in self._tools), more])

    def _toggled(self, tool: Tool, on: bool) -> None:
        if on and not has_opengl():
            tool.action.setChecked(False)
            self._session.warn(NO_OPENGL)
        elif on:
            self._tabs.setCurrentWidget(self._details)
            for other in self._tools:
                if other is not tool and self.paint in (tool, other):
                    other.action.setChecked(False)
            shown = [one.plotter for one in tool.viewports if one.plotter and one.subject]
            if shown and not any(plotter.hasFocus() for plotter in shown):
                shown[0].setFocus()
        self._pair.display.set_solid(any(one.on for one in self._tools))

    def _tab_changed(self) -> None:
        lent = self._tabs.currentWidget() is not self._details
        for one in self._tools if lent else ():
            one.action.setChecked(False)
        self._pair.display.lend(lent)

    def _clicked(self, viewport: Viewport, pixel: np.ndarray) -> None:
        if viewport.subject and self._details.isVisible() and not any(t.on for t in self._tools):
            self._pair.highlights.pick(viewport, sight_of(viewport), pixel)

    def _draw_guides(self) -> None:
        for viewport, (pointer, lines) in self._guides.items():
            guides = self.paint.guides(viewport, pointer.cross)
            if pointer.cross is not None:
                guides.append(pointer.cross + _CROSS)
            if viewport.plotter is not None:
                lines.draw(np.vstack([np.empty((0, 2, 2)), *guides]), colours().text)

    def _show_menu(self, viewport: Viewport, point: QPoint) -> None:
        menu = QMenu(self._pair)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.menu_made.emit(viewport, menu)
        for key in _MENU:
            menu.addAction(self._actions[key]) if key else menu.addSeparator()
        menu.popup(point)
