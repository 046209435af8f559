"""The View groups tab: GVCNN's views in their groups, and their cameras around the model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QButtonGroup

from shapesearch_gui.descriptors.explanation.group_diagram import lay_out_groups
from shapesearch_gui.descriptors.explanation.groups import RINGS, GroupStudy, ViewGroups
from shapesearch_gui.descriptors.gvcnn.descriptor import GvcnnDescriptor
from shapesearch_gui.gui.inspectors.inspector import Inspector
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.viewer.opengl import has_opengl
from shapesearch_gui.gui.viewer.subject import Subject
from shapesearch_gui.gui.viewer.viewport import Viewport
from shapesearch_gui.gui.widgets import STRETCH, button, row
from shapesearch_gui.gui.wording import name_of

if TYPE_CHECKING:
    from shapesearch_gui.descriptors.explanation.explainer import Explainer
    from shapesearch_gui.gui.inspectors.camera_layers import CameraLayers


class GroupsTab(Inspector):
    """The inspector for GVCNN."""

    kind, title = "groups", "View groups"
    hint = "Select a model to see how GVCNN scores its views and groups them."

    def __init__(self, session: Session, query: Viewport, selected: Viewport) -> None:
        super().__init__(session, query, selected)
        self.models: list[ViewGroups] = []
        self._target: object = None  # the cameras, and the one of them, last flown to
        self.rings = QButtonGroup(self)
        for count in (0, *RINGS):
            choice = button(f"Ring of {count}" if count else "Default", self._choose_ring)
            choice.setCheckable(True)
            choice.setChecked(not count)
            paper = "The paper's cameras. This does not change the search."
            choice.setToolTip(paper if count else "The views that search uses")
            self.rings.addButton(choice, count)
        self.arrange(row(*self.rings.buttons(), STRETCH, self.save_button, spacing=4))

    def task(self) -> Callable[[Explainer, Sequence[Subject]], list[ViewGroups]]:
        drawing, ring = has_opengl(), self.rings.checkedId()

        def work(explainer: Explainer, subjects: Sequence[Subject]) -> list[ViewGroups]:
            if drawing:
                import_module("shapesearch_gui.gui.inspectors.camera_layers")
            key, explain = (
                (explainer.weights.fingerprints.get(GvcnnDescriptor.name), ring),
                explainer.view_groups,
            )
            return [
                self.cached(s, key, partial(explain, name_of(s.path), s.shape, s.pose, ring))
                for s in subjects
            ]

        return work

    def take(self, answer: list[ViewGroups]) -> None:
        self.models = answer

    def count(self) -> int:
        return len(self.models[0].views) if self.models else 0

    def draw(self) -> None:
        study, chosen = self.figure_content(), self.chosen
        self.diagram_view.display(partial(lay_out_groups, study))
        if chosen:
            self.diagram_view.reveal(chosen)
        if has_opengl():
            from shapesearch_gui.gui.inspectors.camera_layers import CameraLayers

            for number, model in enumerate(self.models):
                view = study.picks[number] if chosen else None
                self.overlay(number, CameraLayers).show(model, view, chosen and chosen[1])
            # The user's camera is left alone until there is something else to see.
            aim = (cameras := self.models[0].cameras), chosen and chosen[1]
            if aim != self._target and self.camera_layers:
                self._target = aim
                way = cameras[chosen[1]].basis if chosen else self.models[0].overview_basis
                self.camera_layers.fly(way, close=bool(chosen))

    def choose(self, model: int, index: int | None) -> None:
        if index is not None:
            self._target = None  # A second click on a view flies back to it.
        super().choose(model, index)

    @property
    def camera_layers(self) -> CameraLayers | None:
        """Either viewport's overlay. They share a camera, so either can move it."""
        return next(iter(self.overlays.values()), None)

    def figure_content(self) -> GroupStudy:
        return GroupStudy(tuple(self.models), self.score, self.chosen)

    def leave(self) -> None:
        self._chosen = self._target = None
        for viewport in self.viewports:
            if viewport.plotter is not None:
                from shapesearch_gui.gui.inspectors.camera_layers import zoom_out

                zoom_out(viewport.plotter)
        super().leave()

    def _choose_ring(self) -> None:
        self._chosen = None
        self.refresh()
