"""Things drawn over a model, each under a name. Importing this loads VTK: do it in a job."""

from typing import Any

import numpy as np
import pyvista
from PySide6.QtCore import QPointF
from vtkmodules.vtkRenderingCore import vtkActor, vtkPolyDataMapper, vtkTextActor

from shapesearch_gui.gui.viewer.viewport import Viewport
from shapesearch_gui.rendering.palettes import legible_on, rgb

VISIBLE = 1.02  # the radius of the ball that a viewport shows whole, from any side, until zoomed

# A soap bubble: clear where it faces the eye, so that the model shows, and strong at its rim.
_BUBBLE = """//VTK::Light::Impl
  float rim = 1.0 - abs(dot(normalize(normalVCVSOutput), normalize(vertexVC.xyz)));
  gl_FragData[0].a *= 0.05 + 0.95 * pow(rim, 4.0);
"""


def cells(corners: np.ndarray, colours: np.ndarray | None = None) -> pyvista.PolyData:
    """Make a mesh of (n, k, 3): points if k is 1, lines if 2, else faces.

    `colours` is (n, 3) uint8.
    """
    count, size, _ = corners.shape
    if not count:
        return pyvista.PolyData()
    links = np.column_stack([np.full(count, size), np.arange(count * size).reshape(count, size)])
    kind: dict[str, Any] = {{1: "verts", 2: "lines"}.get(size, "faces"): links.ravel()}
    made = pyvista.PolyData(corners.reshape(-1, 3).astype(np.float32), **kind)
    if colours is not None:
        made.point_data["colour"] = colours.repeat(size, 0)
    return made


class ViewportLayers:
    """Named actors and labels that are drawn over the model in one viewport."""

    def __init__(self, viewport: Viewport) -> None:
        assert viewport.plotter is not None
        self.viewport, self.plotter = viewport, viewport.plotter
        self.actors: dict[str, vtkActor] = {}
        self.badges: list[vtkTextActor] = []
        self._matrix = np.eye(4)  # from posed coordinates to the viewport's

    def frame(
        self, radius: float, centre: np.ndarray | None = None, turn: np.ndarray | None = None
    ) -> None:
        """Move and scale the model and its layers so that a ball just fills the viewport.

        `turn` (3, 3) also rotates them. The two viewports share a camera, so that stays put.
        Call this before adding badges.
        """
        self._matrix[:3, :3] = VISIBLE / radius * (np.eye(3) if turn is None else turn)
        self._matrix[:3, 3] = 0 if centre is None else -self._matrix[:3, :3] @ centre
        for actor in (self.plotter.model_actor, self.plotter.crease_actor, *self.actors.values()):
            actor.SetUserMatrix(pyvista.vtkmatrix_from_array(self._matrix))

    def draw(
        self,
        name: str,
        data: pyvista.PolyData,
        colour: str = "",
        opacity: float = 1,
        size: float = 1,
        bubble: bool = False,
    ) -> None:
        """Show `data` as the layer `name`.

        Without a `colour`, it has its own colours. `size` is that of points and lines, in pixels.
        """
        if name not in self.actors:
            self.actors[name] = actor = vtkActor()
            mapper = vtkPolyDataMapper()
            mapper.SetColorModeToDirectScalars()
            actor.SetMapper(mapper)
            actor.SetUserMatrix(pyvista.vtkmatrix_from_array(self._matrix))
            if bubble:
                shader = actor.GetShaderProperty()
                shader.AddFragmentShaderReplacement("//VTK::Light::Impl", True, _BUBBLE, False)
            self.plotter.renderer.AddActor(actor)
        actor, style = self.actors[name], self.actors[name].GetProperty()
        actor.GetMapper().SetInputDataObject(data)
        actor.GetMapper().SetScalarVisibility(not colour)
        actor.VisibilityOn()
        style.SetColor(*rgb(colour or "#ffffff") / 255)
        style.SetOpacity(opacity)
        # Mostly ambient light, so that a colour still reads against its legend.
        style.SetLighting(data.GetNumberOfPolys() > 0)
        style.SetAmbient(0.9 if bubble else 0.55)
        style.SetDiffuse(0.15 if bubble else 0.5)
        style.SetBackfaceCulling(bubble)
        style.SetPointSize(size * self.plotter.devicePixelRatioF())
        style.SetLineWidth(size * self.plotter.devicePixelRatioF())

    def badge(self, place: np.ndarray, text: str, colour: str) -> None:
        """Add a label at a point. The model never hides it."""
        badge = vtkTextActor()
        badge.SetInput(f" {text} ")
        badge.GetPositionCoordinate().SetCoordinateSystemToWorld()
        badge.GetPositionCoordinate().SetValue(*self._matrix[:3] @ (*place, 1))
        letters = badge.GetTextProperty()
        letters.SetFontSize(11)
        letters.BoldOn()
        letters.SetColor(*rgb(legible_on(colour)) / 255)
        letters.SetBackgroundColor(*rgb(colour) / 255)
        letters.SetBackgroundOpacity(1)
        letters.SetJustificationToCentered()
        letters.SetVerticalJustificationToCentered()
        self.plotter.renderer.AddActor(badge)
        self.badges.append(badge)

    def clear(self) -> None:
        """Hide all layers. The actors stay, so that their shaders are not compiled again."""
        for actor in self.actors.values():
            actor.VisibilityOff()
        while self.badges:
            self.plotter.renderer.RemoveActor(self.badges.pop())

    def remove(self) -> None:
        """Remove all layers, and restore the model's size and opacity."""
        self.clear()
        for actor in self.actors.values():
            self.plotter.renderer.RemoveActor(actor)
        self.frame(VISIBLE)
        self.viewport.set_opacity(1)

    def basis(self) -> np.ndarray:
        """The viewport's camera, as `Camera.basis` gives one."""
        return pyvista.array_from_vtkmatrix(self.plotter.camera.GetViewTransformMatrix())[:3, :3]

    def on_screen(self, points: np.ndarray) -> np.ndarray:
        """Project posed points (n, 3) to the widget's pixels (n, 2)."""
        width, height, camera = self.plotter.width(), self.plotter.height(), self.plotter.camera
        camera.SetUseHorizontalViewAngle(width < height)  # as for drawing this viewport
        matrix = camera.GetCompositeProjectionTransformMatrix(width / height, -1, 1)
        rows = np.dot(pyvista.array_from_vtkmatrix(matrix), self._matrix)
        x, y, _, w = rows[:, :3] @ points.T + rows[:, 3:]
        return np.column_stack([(1 + x / w) * width / 2, (1 - y / w) * height / 2])

    def nearest(self, position: QPointF, centres: np.ndarray, radii: np.ndarray) -> int | None:
        """Of the balls under a place on the screen, the one whose centre is closest to it."""
        flat = self.on_screen(centres)
        across = self.basis()[0] @ self._matrix[:3, :3]
        rims = self.on_screen(centres + radii[:, None] * across / np.linalg.norm(across))
        apart = np.linalg.norm(flat - (position.x(), position.y()), axis=1)
        under = np.flatnonzero(apart <= np.linalg.norm(rims - flat, axis=1))
        return int(under[apart[under].argmin()]) if len(under) else None
