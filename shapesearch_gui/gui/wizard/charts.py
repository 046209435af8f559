"""Line charts in the theme's colours."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyqtgraph
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from shapesearch_gui.gui.theme import ink, scaled_font, theme
from shapesearch_gui.gui.widgets import column


@dataclass(frozen=True)
class Curve:
    """One line of a chart. `colour` is a role in the theme."""

    x: Sequence[float]
    y: Sequence[float]
    colour: str = "accent"
    dashed: bool = False


class Chart(QWidget):
    """A line chart. Its plot is created late, as creating many at once stalls the window."""

    def __init__(self, name: str, x_axis: str = "", y_axis: str = "") -> None:
        super().__init__()
        self.lines: Sequence[Curve] = ()
        self.plot: pyqtgraph.PlotWidget | None = None
        self._titles = {"bottom": x_axis, "left": y_axis}
        self._ranges = (0.0, 1.0), (0.0, 1.0)
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumHeight(60)
        theme().changed.connect(self._apply_theme)

    def draw(
        self, lines: Sequence[Curve], x_axis: tuple[float, float], y_axis: tuple[float, float]
    ) -> None:
        """Show these curves, over these ranges of the axes."""
        self.lines, self._ranges = lines, (x_axis, y_axis)
        self._draw_curves()

    def showEvent(self, event: QShowEvent) -> None:
        self.build()

    def build(self) -> None:
        """Create the plot now, if it does not exist yet."""
        if self.plot is not None:
            return
        self.plot = plot = pyqtgraph.PlotWidget(enableMenu=False)
        plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        plot.setSizePolicy(self.sizePolicy())
        plot.setMouseEnabled(False, False)
        plot.hideButtons()
        plot.getPlotItem().layout.setContentsMargins(0, 6, 8, 0)
        for side in self._titles:
            axis = plot.getAxis(side)
            axis.setStyle(tickFont=scaled_font(self.font(), 0.8), tickLength=3, maxTickLevel=0)
            axis.enableAutoSIPrefix(False)
        plot.getAxis("left").setWidth(46 if self._titles["left"] else 30)
        self.setLayout(column(plot))
        self._apply_theme()

    def _apply_theme(self) -> None:
        if self.plot is None:
            return
        self.plot.setBackground(ink("canvas"))
        for side, title in self._titles.items():
            axis = self.plot.getAxis(side)
            axis.setPen(ink("line"))
            axis.setTextPen(ink("muted"))
            if title:
                axis.setLabel(title, color=ink("muted").name())
        self._draw_curves()

    def _draw_curves(self) -> None:
        if self.plot is None:
            return
        self.plot.setXRange(*self._ranges[0], padding=0.02)
        self.plot.setYRange(*self._ranges[1], padding=0.08)
        self.plot.clear()
        for line in self.lines:
            style = Qt.PenStyle.DashLine if line.dashed else Qt.PenStyle.SolidLine
            pen = pyqtgraph.mkPen(ink(line.colour), width=2, style=style)
            self.plot.addItem(
                pyqtgraph.PlotCurveItem(list(line.x), list(line.y), pen=pen, antialias=True)
            )
