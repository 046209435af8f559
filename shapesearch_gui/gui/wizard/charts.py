"""Line charts in the theme's colours."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyqtgraph
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy

from shapesearch_gui.gui.theme import ink, scaled_font, theme


@dataclass(frozen=True)
class Line:
    x: Sequence[float]
    y: Sequence[float]
    colour: str = "accent"
    dashed: bool = False


class Chart(pyqtgraph.PlotWidget):
    def __init__(self, name: str, across: str = "", up: str = "") -> None:
        super().__init__(enableMenu=False)
        self.lines: Sequence[Line] = ()
        self._titles = {"bottom": across, "left": up}
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumHeight(60)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.getPlotItem().layout.setContentsMargins(0, 6, 8, 0)
        for side in self._titles:
            axis = self.getAxis(side)
            axis.setStyle(tickFont=scaled_font(self.font(), 0.8), tickLength=3, maxTickLevel=0)
            axis.enableAutoSIPrefix(False)
        self.getAxis("left").setWidth(46 if up else 30)
        theme().changed.connect(self._paint)
        self._paint()

    def draw(
        self, lines: Sequence[Line], across: tuple[float, float], up: tuple[float, float]
    ) -> None:
        self.lines = lines
        self.setXRange(*across, padding=0.02)
        self.setYRange(*up, padding=0.08)
        self._plot()

    def _paint(self) -> None:
        self.setBackground(ink("canvas"))
        for side, title in self._titles.items():
            axis = self.getAxis(side)
            axis.setPen(ink("line"))
            axis.setTextPen(ink("muted"))
            if title:
                axis.setLabel(title, color=ink("muted").name())
        self._plot()

    def _plot(self) -> None:
        self.clear()
        for line in self.lines:
            style = Qt.PenStyle.DashLine if line.dashed else Qt.PenStyle.SolidLine
            pen = pyqtgraph.mkPen(ink(line.colour), width=2, style=style)
            self.addItem(
                pyqtgraph.PlotCurveItem(list(line.x), list(line.y), pen=pen, antialias=True)
            )
