"""The tool that paints or boxes a region of a model, to search with."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QAction, QActionGroup, QCursor, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QCheckBox, QSizePolicy, QSlider

from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.gui.jobs import Jobs
from shapesearch_gui.gui.theme import LIGHT
from shapesearch_gui.gui.viewer.tools.pointer import Pointer
from shapesearch_gui.gui.viewer.tools.tool import Tool, ring, sight_of
from shapesearch_gui.gui.viewer.viewport import Viewport
from shapesearch_gui.gui.widgets import button, tool
from shapesearch_gui.progress import Progress

if TYPE_CHECKING:
    from pyvista import PolyData

    from shapesearch_gui.gui.viewer.tools.region import Region

LANE = "paint"
_LEAST_BOX = 3  # pixels along each side
_JOINED = 20  # pixels


class PaintTool(Tool):
    """One region, on the model in either viewport."""

    chosen = Signal(object, object)  # the model's path, and the region as a `Shape`
    guides_changed = Signal()

    def __init__(self, jobs: Jobs, viewports: Sequence[Viewport], action: QAction) -> None:
        super().__init__(jobs, viewports, action)
        self.region: Shape | None = None
        self._viewport: Viewport | None = None  # that holds the region
        self._canvas: list[Region] = []  # empty until a job has made it
        self._strokes: list[dict] = []  # the fields of those that wait for the job
        self._working = False
        self._mesh: PolyData | None = None
        self._start: np.ndarray | None = None  # of the stroke that is being made
        self._end = np.zeros(2)
        self._pointers: dict[Viewport, Pointer] = {}

        kinds = QActionGroup(self)
        self.brush = self.small_button("paint-brush", "Brush", kinds)
        self.box = self.small_button("selection", "Box", kinds)
        self.brush.setToolTip("Brush: drag to paint. The right button turns the model.")
        self.box.setToolTip("Box: drag around a region. The right button turns the model.")
        self.brush.setChecked(True)
        self.eraser = self.small_button("eraser", "Erase")
        self.eraser.setCheckable(True)
        self.radius = QSlider(Qt.Orientation.Horizontal)
        self.radius.setRange(3, 60)
        self.radius.setValue(14)
        self.radius.setAccessibleName("Size of the brush")
        self.radius.setToolTip("Size of the brush")
        self.radius.setMinimumWidth(24)
        self.through = QCheckBox("Through")
        self.through.setToolTip("Also take what is hidden behind")
        self.through.setMinimumWidth(24)
        self.clear = self.small_button("trash", "Clear the region")
        self.search = button("Find this region", self._choose, "primary")
        self.search.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        modes = map(tool, (self.brush, self.box, self.eraser))
        self.arrange(*modes, self.radius, self.through, tool(self.clear), self.search, grows=3)
        self.layout().setStretch(4, 1)  # type: ignore[union-attr]

        self.clear.triggered.connect(self._clear)
        kinds.triggered.connect(self._mode_changed)
        self.radius.valueChanged.connect(self._mode_changed)
        action.toggled.connect(self._mode_changed)
        self.draw()

    def watch(self, viewport: Viewport, pointer: Pointer) -> None:
        self._pointers[viewport] = pointer
        pointer.pressed.connect(partial(self._press, viewport))
        pointer.dragged.connect(self._drag)
        pointer.released.connect(self._release)
        pointer.tapped.connect(partial(self._tap, viewport))
        self._mode_changed()

    def guides(self, viewport: Viewport, cross: np.ndarray | None) -> list[np.ndarray]:
        """Lines (n, 2, 2) on the screen: the box being drawn, or the brush at the keys' `cross`."""
        if self.on and self.brush.isChecked() and cross is not None:
            return [ring(cross, self.radius.value() * np.eye(2))]
        if self._start is None or viewport is not self._viewport or self.brush.isChecked():
            return []
        (left, top), (right, bottom) = self._start, self._end if cross is None else cross
        corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
        return [np.stack([corners, np.roll(corners, 1, axis=0)], axis=1)]

    def forget(self, viewport: Viewport) -> None:
        if viewport is self._viewport:
            self._clear()

    def draw(self) -> None:
        self.erase()
        self.search.setEnabled(self.region is not None)
        self.clear.setEnabled(self.region is not None)
        if self._viewport and self._viewport.plotter and self._mesh is not None:
            from shapesearch_gui.gui.viewer.layers import ON_SURFACE

            layers = self.layers(self._viewport)
            layers.draw("region", self._mesh, LIGHT.accent, size=3.5, lift=ON_SURFACE)
            layers.plotter.update()

    def _clear(self) -> None:
        self.jobs.cancel(LANE)
        self._viewport = self._start = self._mesh = self.region = None
        self._canvas, self._strokes, self._working = [], [], False
        self.guides_changed.emit()
        self.draw()

    def _mode_changed(self) -> None:
        brush, self._start = self.brush.isChecked(), None
        self.radius.setVisible(brush)
        self.through.setVisible(not brush)
        for viewport, pointer in self._pointers.items():
            pointer.drawing = self.on
            if viewport.plotter is not None and self.on:
                cross = QCursor(Qt.CursorShape.CrossCursor)
                viewport.plotter.setCursor(self._brush_cursor() if brush else cross)
            elif viewport.plotter is not None:
                viewport.plotter.unsetCursor()
        self.guides_changed.emit()

    def _brush_cursor(self) -> QCursor:
        radius, ratio = self.radius.value(), self.devicePixelRatioF()
        side = round((2 * radius + 4) * ratio)
        picture = QPixmap(side, side)
        picture.setDevicePixelRatio(ratio)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for colour, width in ((Qt.GlobalColor.white, 3), (Qt.GlobalColor.black, 1)):
                painter.setPen(QPen(colour, width))
                painter.drawEllipse(QPointF(radius + 2, radius + 2), radius, radius)
        return QCursor(picture)

    def _press(self, viewport: Viewport, pixel: np.ndarray) -> None:
        if viewport is not self._viewport:
            self._clear()
        self._viewport, self._start = viewport, pixel
        self._drag(pixel)

    def _drag(self, pixel: np.ndarray) -> None:
        self._end = pixel
        if self._start is not None and self.brush.isChecked():
            self._add(radius=self.radius.value())
            self._start = pixel
        self.guides_changed.emit()

    def _release(self, pixel: np.ndarray) -> None:
        self._drag(pixel)
        if self._start is not None and np.abs(pixel - self._start).min() >= _LEAST_BOX:
            self._add(through=self.through.isChecked())
        self._start = None
        self.guides_changed.emit()

    def _tap(self, viewport: Viewport, pixel: np.ndarray) -> None:
        """Space dabs with the brush, or sets a box's first corner and then its second."""
        begun = self._start is not None and viewport is self._viewport
        if not begun:
            self._press(viewport, pixel)
        if begun or self.brush.isChecked():
            self._release(pixel)

    def _add(self, **kind: float) -> None:
        assert self._viewport is not None
        path = {"sight": sight_of(self._viewport), "start": self._start, "end": self._end}
        stroke = path | kind | {"erase": self.eraser.isChecked()}
        last = self._strokes[-1] if self._strokes else None
        # Short steps that wait become one, so that a large model keeps up with the mouse.
        if last and last["end"] is self._start and math.dist(last["start"], self._end) < _JOINED:
            last["end"] = self._end
        else:
            self._strokes.append(stroke)
        if not self._working:
            self._work()

    def _work(self) -> None:
        """Apply the strokes that wait, and draw the region once for them all."""
        assert self._viewport is not None and self._viewport.subject is not None
        subject, canvas, strokes = self._viewport.subject, self._canvas, self._strokes
        self._strokes, self._working = [], True

        def work(progress: Progress) -> tuple[Shape | None, PolyData | None]:
            from shapesearch_gui.gui.viewer.tools.region import Region, Stroke
            from shapesearch_gui.gui.viewer.vtk_mesh import polydata

            if not canvas:
                canvas.append(Region(subject.shape))
            for fields in strokes:
                progress.check()
                canvas[0].apply(Stroke(**fields))
            region = canvas[0].shape()
            if region is None:
                return None, None
            return region, polydata(subject.pose.apply(region.vertices), region.faces)

        def done(outcome: tuple[Shape | None, PolyData | None]) -> None:
            (self.region, self._mesh), self._working = outcome, False
            self.draw()
            if self._strokes:
                self._work()

        def failed(reason: str) -> None:
            self._clear()
            self.jobs.failed.emit(reason)

        self.jobs.start(LANE, work, done, failed)

    def _choose(self) -> None:
        if self._working:  # The last strokes count too.
            self.jobs.start(LANE, lambda _: None, lambda _: self._choose())
        elif self.region and self._viewport and self._viewport.subject:
            path, region = self._viewport.subject.path, self.region
            self.action.setChecked(False)
            self.chosen.emit(path, region)
