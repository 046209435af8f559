"""The tool that cuts both models open with a plane."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QSlider

from shapesearch_gui.gui.jobs import Jobs
from shapesearch_gui.gui.viewer.sight import pose_matrix
from shapesearch_gui.gui.viewer.subject import Subject
from shapesearch_gui.gui.viewer.tools.tool import Tool, measured
from shapesearch_gui.gui.viewer.viewport import Viewport
from shapesearch_gui.gui.widgets import ElidedLabel, tool, tooltip
from shapesearch_gui.progress import Progress

if TYPE_CHECKING:
    from pyvista import PolyData

    from shapesearch_gui.geometry.measuring.sections import Section

CAP, OUTLINE = "#e8685a", "#7a2118"
_STEPS = 400  # of the slider
_AXES = {"Side": 0, "Front": 1, "Top": 2}  # of the posed model


@dataclass(frozen=True, eq=False)
class Cut:
    """A model's section, ready to draw."""

    plane: np.ndarray  # (4,) posed
    section: Section
    cap: PolyData
    outline: PolyData


class SectionTool(Tool):
    """The plane stands at the same share of the way through each model."""

    def __init__(self, jobs: Jobs, viewports: Sequence[Viewport], action: QAction) -> None:
        super().__init__(jobs, viewports, action)
        self.cuts: dict[Viewport, Cut] = {}
        self._working: set[Viewport] = set()
        self._sign = 1  # the side of the plane that is cut away
        self.axes = QActionGroup(self)
        for name in _AXES:
            self.small_button("", name, self.axes).setChecked(name == "Front")
        self.place = QSlider(Qt.Orientation.Horizontal)
        self.place.setMaximum(_STEPS)
        self.place.setValue(_STEPS // 2)
        self.place.setSingleStep(4)
        self.place.setPageStep(40)
        self.place.setAccessibleName("Place of the section")
        self.flip = self.small_button("swap", "Keep the other side")
        self.area = ElidedLabel(role="muted")
        self.area.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.area.setFixedWidth(self.fontMetrics().horizontalAdvance("00,000 mm²"))
        self.place.setMinimumWidth(40)
        self.arrange(
            *map(tool, self.axes.actions()), self.place, self.area, tool(self.flip), grows=3
        )

        self.axes.triggered.connect(self._face_the_eye)
        action.toggled.connect(self._face_the_eye)
        self.flip.triggered.connect(self._flip)
        self.place.valueChanged.connect(self._cut_all)

    def forget(self, viewport: Viewport) -> None:
        self.jobs.cancel(self._lane(viewport))
        self._working.discard(viewport)
        self.cuts.pop(viewport, None)
        self.draw()
        self._cut(viewport)

    def draw(self) -> None:
        self.erase()
        self.area.clear()
        for viewport in self.viewports:
            cut = self.cuts.get(viewport)
            if viewport.plotter is not None:
                viewport.plotter.set_cut(cut.plane if cut else None)
            if cut and viewport.plotter is not None and viewport.subject:
                self.area.setToolTip(tooltip(f"The area of the cut through {viewport.name.text()}"))
                from shapesearch_gui.gui.viewer.layers import ON_SURFACE

                layers = self.layers(viewport)
                layers.draw("cap", cut.cap, CAP)
                layers.draw("outline", cut.outline, OUTLINE, size=1.5, lift=ON_SURFACE)
                area, unit = cut.section.area, viewport.subject.shape.unit
                self.area.setText(measured(area, unit, "²") if area and cut.section.closed else "")

    def plane_in_file(self, viewport: Viewport) -> np.ndarray | None:
        """(4,): the points of the file with `plane @ (x, y, z, 1) > 0` are cut away."""
        cut, subject = self.cuts.get(viewport), viewport.subject
        return cut.plane @ pose_matrix(subject.pose) if cut and subject else None

    def _lane(self, viewport: Viewport) -> str:
        return f"section-{viewport.accessibleName()}"

    def _wanted(self) -> tuple[int, int, float]:
        return _AXES[self.axes.checkedAction().text()], self._sign, self.place.value() / _STEPS

    def _face_the_eye(self) -> None:
        """Cut away the side that the camera is on."""
        for viewport in self.viewports:
            if viewport.plotter is not None:
                self._sign = 1 if viewport.plotter.camera.position[self._wanted()[0]] > 0 else -1
        self._cut_all()

    def _flip(self) -> None:
        self._sign = -self._sign
        self._cut_all()

    def _cut_all(self) -> None:
        for viewport in self.viewports:
            self._cut(viewport)

    def _cut(self, viewport: Viewport) -> None:
        """One job at a time, and then another if the plane has moved meanwhile."""
        if not self.on or not (viewport.plotter and viewport.subject) or viewport in self._working:
            return
        wanted = self._wanted()

        def done(cut: Cut) -> None:
            self._working.discard(viewport)
            self.cuts[viewport] = cut
            self.draw()
            if wanted != self._wanted():
                self._cut(viewport)

        def failed(reason: str) -> None:
            self.action.setChecked(False)
            self.jobs.failed.emit(reason)

        self._working.add(viewport)
        work = partial(_make_cut, viewport.subject, *wanted)
        self.jobs.start(self._lane(viewport), work, done, failed)


def _make_cut(subject: Subject, axis: int, sign: int, share: float, _: Progress) -> Cut:
    from shapesearch_gui.geometry.measuring.sections import section
    from shapesearch_gui.gui.viewer.layers import cells

    pose, row = subject.pose, pose_matrix(subject.pose)[axis]
    heights = (subject.shape.vertices @ row[:3] + row[3]).clip(-1, 1)  # Strays lie beyond.
    # A little off the round shares, where faces often lie in the very plane.
    height = heights.min() + np.ptp(heights) * (1e-5 + share * (1 - 3e-5))
    found = section(subject.shape, row[:3], height - row[3])
    plane = sign * np.append(np.eye(3)[axis], -height)
    return Cut(plane, found, cells(pose.apply(found.cap)), cells(pose.apply(found.lines)))
