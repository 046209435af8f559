"""The tool that measures diameters and distances."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction

from shapesearch_gui.geometry.measuring.rays import across
from shapesearch_gui.gui.jobs import Jobs
from shapesearch_gui.gui.theme import LIGHT
from shapesearch_gui.gui.viewer.subject import Subject
from shapesearch_gui.gui.viewer.tools.pointer import Pointer
from shapesearch_gui.gui.viewer.tools.sectioning import SectionTool
from shapesearch_gui.gui.viewer.tools.tool import Tool, measured, ring, sight_of
from shapesearch_gui.gui.viewer.viewport import Viewport
from shapesearch_gui.gui.widgets import label
from shapesearch_gui.gui.wording import length
from shapesearch_gui.progress import Progress

if TYPE_CHECKING:
    from shapesearch_gui.geometry.measuring.cylinders import Cylinder
    from shapesearch_gui.geometry.measuring.distances import Spot
    from shapesearch_gui.gui.viewer.layers import Layers
    from shapesearch_gui.gui.viewer.tools.probe import Probe

LANE = "measure"
HINT = "Click a hole or a shaft, or two places."
SECOND = "Click a second place."
_HALF = 170  # degrees of arc, from which it is told by its diameter and not its radius
_GAP = 0.04  # of the model's radius, between a label and what it names
_BETWEEN = {
    "points": "between the points",
    "faces": "between the faces",
    "edges": "between the edges",
    "axes": "between the axes",
    "axis and face": "from the axis to the face",
}


class MeasureTool(Tool):
    """Each viewport keeps its own last measurement, so that the two models can be compared."""

    def __init__(
        self, jobs: Jobs, viewports: Sequence[Viewport], action: QAction, sections: SectionTool
    ) -> None:
        super().__init__(jobs, viewports, action)
        self._sections = sections
        self._spots: dict[Viewport, list[Spot]] = {}  # the viewport last clicked is last
        self._probes: dict[Viewport, list[Probe]] = {}  # each empty until a job has made it
        self.reading = label(HINT, wrap=True)
        self.reading.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.reading.setAccessibleName("Measurement")
        self.arrange(self.reading, grows=0)

    def watch(self, viewport: Viewport, pointer: Pointer) -> None:
        pointer.clicked.connect(partial(self._click, viewport))

    def forget(self, viewport: Viewport) -> None:
        self._spots.pop(viewport, None)
        self._probes.pop(viewport, None)
        self.draw()

    def draw(self) -> None:
        self.erase()
        self.reading.setText(HINT)
        for viewport, spots in self._spots.items():
            if spots and viewport.plotter is not None and viewport.subject:
                self.reading.setText(_draw(self.layers(viewport), viewport.subject, spots))
                viewport.plotter.update()

    def _click(self, viewport: Viewport, pixel: np.ndarray) -> None:
        if not self.on or (subject := viewport.subject) is None:
            return
        probes, sight = self._probes.setdefault(viewport, []), sight_of(viewport)
        plane, cut = self._sections.plane_in_file(viewport), self._sections.cuts.get(viewport)

        def work(_: Progress) -> Spot | None:
            from shapesearch_gui.gui.viewer.tools.probe import Probe

            if not probes:
                probes.append(Probe(subject.shape))
            return probes[0].spot(sight, pixel, plane, cut.section if cut else None)

        def done(spot: Spot | None) -> None:
            if self._probes.get(viewport) is probes:
                last = self._spots.pop(viewport, [])
                self._spots[viewport] = [*last[: len(last) % 2], spot] if spot else []
                self.draw()

        if not probes:
            self.reading.setText("Measuring…")
        self.jobs.start(LANE, work, done)


def _draw(layers: Layers, subject: Subject, spots: Sequence[Spot]) -> str:
    """Draw one spot, or two and their distance. Returns the reading in words."""
    from shapesearch_gui.geometry.measuring.distances import distance
    from shapesearch_gui.gui.viewer.layers import IN_FRONT, cells

    posed, unit, colour = subject.pose.apply, subject.shape.unit, LIGHT.accent
    lines, readings = [np.empty((0, 2, 3))], []
    points = [spot.point for spot in spots if not spot.cylinder]
    labels = []
    for spot in spots:
        if spot.cylinder and spot.line:
            centre, axis = spot.line
            lines.append(ring(centre, across(axis) * spot.cylinder.diameter / 2))
            short, words = _describe(spot.cylinder, unit)
            labels.append((centre, spot.cylinder.diameter / 2, short))
            readings.append(words)
    if len(spots) == 2 and not (spots[0].cylinder and spots[0].cylinder is spots[1].cylinder):
        span = distance(*spots)
        lines.append(np.array([[span.start, span.end]]))
        points += [span.start, span.end]
        labels = [((span.start + span.end) / 2, 0, length(span.length))]
        readings = [f"{measured(span.length, unit)} {_BETWEEN[span.between]}.", *readings[-1:]]
    layers.draw("lines", cells(posed(np.vstack(lines))), colour, size=2, lift=IN_FRONT)
    layers.draw("ends", cells(posed(np.reshape(points, (-1, 1, 3)))), colour, size=6, lift=IN_FRONT)
    for place, clear, text in labels[-1:]:
        layers.badge(
            posed(place) + layers.basis()[1] * (clear / subject.pose.radius + _GAP),
            text,
            colour,
            True,
        )
    return " ".join(dict.fromkeys(readings)) or SECOND


def _describe(cylinder: Cylinder, unit: str | None) -> tuple[str, str]:
    """A cylinder's label, and its reading in words."""
    if cylinder.sweep < _HALF:
        radius = cylinder.diameter / 2
        return f"R {length(radius)}", f"Radius {measured(radius, unit)}."
    diameter, long = measured(cylinder.diameter, unit), measured(cylinder.length, unit)
    words = f"{cylinder.kind.capitalize()} Ø {diameter}, {long} long."
    return f"Ø {length(cylinder.diameter)}", words
