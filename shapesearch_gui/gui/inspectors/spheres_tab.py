"""The Spheres tab: DLAN's spheres of interest, their grids, and their parts in a match."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QSlider, QSpinBox

from shapesearch_gui.descriptors.dlan.descriptor import DlanDescriptor
from shapesearch_gui.descriptors.dlan.layout import CHANNELS
from shapesearch_gui.descriptors.explanation.sphere_diagram import lay_out_spheres
from shapesearch_gui.descriptors.explanation.sphere_study import SHOWN, SphereStudy, channel_title
from shapesearch_gui.gui.inspectors.inspector import Inspector
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.viewer.opengl import has_opengl
from shapesearch_gui.gui.viewer.subject import Subject
from shapesearch_gui.gui.viewer.viewport import Viewport
from shapesearch_gui.gui.widgets import button, label, row
from shapesearch_gui.gui.wording import name_of

if TYPE_CHECKING:
    from shapesearch_gui.descriptors.explanation.explainer import Explainer

Answer = tuple[SphereStudy, list[Any]]  # and the coloured surfaces, if they were asked for


class SpheresTab(Inspector):
    """The inspector for DLAN."""

    kind, title = "spheres", "Spheres"
    hint = "Select a model to see the spheres through which DLAN reads its surface."

    def __init__(self, session: Session, query: Viewport, selected: Viewport) -> None:
        super().__init__(session, query, selected)
        self.study: SphereStudy | None = None
        self._heats: list[Any] = []
        self.shown = QSlider(Qt.Orientation.Horizontal)
        self.shown.setValue(SHOWN)
        self.shown.setAccessibleName("Spheres shown")
        self.shown.setToolTip("How many spheres to mark: those that add most")
        self.shown_label = label(role="muted")
        self.shown_label.setMinimumWidth(self.fontMetrics().horizontalAdvance("Top 100"))
        self.points = button("Points", self._choose_points)
        self.points.setToolTip("Show the oriented points that DLAN samples")
        self.match = button("Match", self._choose_match)
        self.match.setToolTip("Colour both surfaces by how much each region adds to the match")
        self.outlines = button("Outlines", self.redraw)
        self.outlines.setToolTip("Draw all the marked spheres whole. They leave the model smaller.")
        for toggle in (self.outlines, self.points, self.match):
            toggle.setCheckable(True)
        self.points.setChecked(True)
        self.sphere = QSpinBox(prefix="Sphere ")
        self.sphere.setSpecialValueText("No sphere")
        self.sphere.setWrapping(True)
        self.sphere.setKeyboardTracking(False)
        self.sphere.setAccessibleName("Chosen sphere")
        self.channel = QComboBox()
        self.channel.addItems([channel_title(channel) for channel in range(len(CHANNELS))])
        self.channel.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.channel.setAccessibleName("POD channel")
        self.channel.setToolTip("The POD channel that colours the grid")
        above = row(self.shown, self.shown_label, self.outlines, self.points, self.match, spacing=4)
        below = row(self.sphere, self.channel, self.save_button, spacing=6)
        above.setStretch(0, 1)
        below.setStretch(1, 1)
        self.arrange(above, below)

        self.shown.valueChanged.connect(self.redraw)
        self.channel.currentIndexChanged.connect(self._choose_channel)
        self.sphere.valueChanged.connect(self._choose_number)

    def task(self) -> Callable[[Explainer, Sequence[Subject]], Answer]:
        drawing, heat = has_opengl(), self.match.isChecked()

        def work(explainer: Explainer, subjects: Sequence[Subject]) -> Answer:
            key = explainer.weights.fingerprints.get(DlanDescriptor.name)
            models = [
                self.cached(s, key, partial(explainer.regions, name_of(s.path), s.shape, s.pose))
                for s in subjects
            ]
            study = SphereStudy.of(explainer.weights, models)
            if not drawing:
                return study, []
            from shapesearch_gui.gui.inspectors.sphere_layers import coloured, subdivided

            wanted = subjects if heat and study.match else ()

            def cut(subject: Subject) -> Any:
                return subdivided(explainer.described_part(subject.shape), subject.pose)

            meshes = [self.cached(s, "mesh", partial(cut, s)) for s in wanted]
            return study, [coloured(mesh, study, model) for model, mesh in enumerate(meshes)]

        return work

    def take(self, answer: Answer) -> None:
        self.study, self._heats = answer
        for control in (self.shown, self.sphere):
            control.blockSignals(True)
            control.setMaximum(self.count())
            control.blockSignals(False)
        self.outlines.setEnabled(has_opengl())
        self.points.setEnabled(has_opengl())
        self.match.setEnabled(has_opengl() and self.study.match is not None)

    def count(self) -> int:
        return len(self.study.models[0]) if self.study else 0

    def draw(self) -> None:
        assert self.study is not None
        channel, chosen = self.channel.currentIndex(), self.chosen
        self.study = replace(
            self.study, score=self.score, shown=self.shown.value(), chosen=chosen, channel=channel
        )
        self.shown_label.setText(f"Top {self.shown.value()}")
        self.sphere.blockSignals(True)
        self.sphere.setValue(chosen[1] + 1 if chosen else 0)
        self.sphere.blockSignals(False)
        heated = bool(self._heats) and self.match.isChecked()
        self.diagram_view.display(partial(lay_out_spheres, self.study, heat=heated))
        if has_opengl():
            from shapesearch_gui.gui.inspectors.sphere_layers import SphereLayers

            for model in range(len(self.subjects)):
                heat = self._heats[model] if heated else None
                layers = self.overlay(model, SphereLayers)
                layers.show(
                    self.study, model, self.points.isChecked(), self.outlines.isChecked(), heat
                )

    def choose(self, model: int, index: int | None) -> None:
        if self.chosen is None:  # The grid opens at the top.
            self.diagram_view.verticalScrollBar().setValue(0)
        super().choose(model, index)

    def step(self, steps: int) -> None:
        """Begin at the sphere that adds most."""
        if self.study and self.chosen is None and steps > 0:
            self.choose(*self.study.suggested)
        else:
            super().step(steps)

    def figure_content(self) -> SphereStudy | None:
        return self.study

    def _choose_number(self, number: int) -> None:
        self.choose(self.chosen[0] if self.chosen else 0, number - 1 if number else None)

    def _choose_channel(self) -> None:
        """Select a sphere if none is, since a channel is shown on a sphere's grid."""
        assert self.study is not None
        self.choose(*(self.chosen or self.study.suggested))

    def _choose_points(self) -> None:
        if self.points.isChecked():
            self.match.setChecked(False)  # The points would hide the colours.
        self.redraw()

    def _choose_match(self) -> None:
        self.points.setChecked(not self.match.isChecked())
        self.refresh()
