"""Draws GVCNN's cameras in a viewport, and animates moving to one. This loads VTK."""

import numpy as np
from PySide6.QtCore import QEasingCurve, QPointF, QVariantAnimation
from scipy.spatial.transform import Rotation, Slerp

from shapesearch_gui.descriptors.explanation.groups import DISTANCE, ViewGroups
from shapesearch_gui.gui.inspectors.layers import VISIBLE, ViewportLayers
from shapesearch_gui.gui.viewer.layers import cells
from shapesearch_gui.gui.viewer.viewport import Viewport
from shapesearch_gui.gui.viewer.vtk_scene import HOME, VtkScene
from shapesearch_gui.rendering.palettes import group_colour, rgb

FLIGHT_MS = 450
_FRAMED = DISTANCE * 1.13  # the radius that holds the cameras and their labels
_ANGLE = 30  # degrees that the viewport sees at home
_BLOCKING = 0.98  # the cosine to the line of sight from which a camera would hide the model
_REACH = 0.35  # of a click, around a camera


def zoom_out(plotter: VtkScene) -> None:
    """Reset the viewport's zoom at once, without animation."""
    plotter.camera.SetViewAngle(_ANGLE)


class CameraLayers(ViewportLayers):
    """The cameras around a model, each in the colour of its group."""

    def __init__(self, viewport: Viewport) -> None:
        super().__init__(viewport)
        self._positions = self._turned = np.empty((0, 3))
        self._chosen: int | None = None
        self.flight = QVariantAnimation(self.plotter, startValue=0.0, endValue=1.0)
        self.flight.setDuration(FLIGHT_MS)
        self.flight.setEasingCurve(QEasingCurve.Type.InOutCubic)
        self.flight.valueChanged.connect(self._fly)
        self._watch = self.plotter.renderer.AddObserver(
            "StartEvent", self._hide_blocking_cameras, 1
        )

    def show(self, model: ViewGroups, chosen: int | None, flown_to: int | None) -> None:
        """Draw the cameras. The model is turned to show its view `chosen` to camera `flown_to`."""
        self.clear()
        turn = np.eye(3)
        if chosen is not None and flown_to is not None:
            turn = model.cameras[flown_to].basis.T @ model.cameras[chosen].basis
        self.frame(_FRAMED, turn=turn)
        self._positions, self._chosen = model.positions, chosen
        self._turned = self._positions @ turn.T
        colours = [group_colour(level) for level in model.levels]
        for view, (colour, faces) in enumerate(zip(colours, model.pyramids, strict=True)):
            self.draw(f"camera {view}", cells(faces), colour)
            self.badge(self._positions[view] * 1.06, str(view + 1), colour)
        self.draw("sight", cells(model.sight_lines, np.array([rgb(c) for c in colours])), "", 0.5)
        self.plotter.update()

    def pick(self, position: QPointF) -> int | None:
        """The view whose camera is at this place on the screen, if any."""
        seen = np.flatnonzero([badge.GetVisibility() for badge in self.badges])
        found = self.nearest(position, self._positions[seen], np.full(len(seen), _REACH))
        return None if found is None else int(seen[found])

    def fly(self, basis: np.ndarray, close: bool) -> None:
        """Animate the viewport to a `Camera.basis`. With `close`, zoom in on the model."""
        camera = self.plotter.camera
        self.flight.stop()
        self._turn = Slerp((0, 1), Rotation.from_matrix([self.basis(), basis]))
        angle = _ANGLE * VISIBLE / _FRAMED if close else _ANGLE
        start = (*camera.focal_point, camera.distance, camera.view_angle)
        self._ends = np.array([start, (0, 0, 0, np.linalg.norm(HOME), angle)])
        self.flight.start()

    def remove(self) -> None:
        self.flight.stop()
        self.flight.deleteLater()
        self.plotter.renderer.RemoveObserver(self._watch)
        super().remove()

    def _fly(self, part: float) -> None:
        *focus, distance, angle = (1 - part, part) @ self._ends
        _, up, back = self._turn(part).as_matrix()
        camera = self.plotter.camera
        camera.SetFocalPoint(*focus)
        camera.SetPosition(*focus + distance * back)
        camera.SetViewUp(*up)
        camera.SetViewAngle(angle)
        self.plotter.update()

    def _hide_blocking_cameras(self, *_: object) -> None:
        """Hide any camera in front of the model, or all when looking through the chosen one."""
        ahead = self._turned @ self.basis()[2] / DISTANCE > _BLOCKING
        alone = self._chosen is not None and bool(ahead[self._chosen])
        self.actors["sight"].SetVisibility(not alone)
        for view, badge in enumerate(self.badges):
            badge.SetVisibility(not alone)
            self.actors[f"camera {view}"].SetVisibility(not alone and not ahead[view])
