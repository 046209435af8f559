"""Things drawn over a model, each under a name. Importing this loads VTK: do it in a job."""

from typing import Any

import numpy as np
import pyvista
from vtkmodules.vtkRenderingCore import vtkActor, vtkTextActor

from shapesearch_gui.gui.viewer.vtk_scene import VtkScene
from shapesearch_gui.rendering.palettes import legible_on, rgb

ON_SURFACE = 0.001  # a `lift` that wins against the surface, yet seldom shows through a wall
IN_FRONT = 0.99  # and one that nothing hides

# A soap bubble: clear where it faces the eye, so that the model shows, and strong at its rim.
_BUBBLE = """//VTK::Light::Impl
  float rim = 1.0 - abs(dot(normalize(normalVCVSOutput), normalize(vertexVC.xyz)));
  gl_FragData[0].a *= 0.05 + 0.95 * pow(rim, 4.0);
"""
_LIFT = """//VTK::PositionVC::Impl
  gl_Position.z = mix(gl_Position.z, -gl_Position.w, {share});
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


class Layers:
    """Named actors and labels that are drawn over the model in one scene, in posed coordinates."""

    def __init__(self, plotter: VtkScene) -> None:
        self.plotter = plotter
        self.actors: dict[str, vtkActor] = {}
        self.badges: list[vtkTextActor] = []

    def draw(
        self,
        name: str,
        data: pyvista.PolyData,
        colour: str = "",
        opacity: float = 1,
        size: float = 1,
        bubble: bool = False,
        lift: float = 0,
        cut: bool = False,
    ) -> None:
        """Show `data` as the layer `name`.

        Without a `colour`, it has its own colours. `size` is that of points and lines, in pixels.
        A layer on the model's surface needs a `lift` towards the eye, as a share of its depth.
        With `cut`, a section cuts the layer too. The last three never change for a name.
        """
        if name not in self.actors:
            self.actors[name] = self.plotter.new_actor(cut)
            shader = self.actors[name].GetShaderProperty()
            if bubble:
                shader.AddFragmentShaderReplacement("//VTK::Light::Impl", True, _BUBBLE, False)
            if lift:
                code = _LIFT.format(share=float(lift))
                shader.AddVertexShaderReplacement("//VTK::PositionVC::Impl", True, code, False)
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

    def badge(self, place: np.ndarray, text: str, colour: str, above: bool = False) -> None:
        """Add a label at a point, or just `above` it. The model never hides it."""
        badge = vtkTextActor()
        badge.SetInput(f" {text} ")
        badge.GetPositionCoordinate().SetCoordinateSystemToWorld()
        badge.GetPositionCoordinate().SetValue(*self.plotter.matrix[:3] @ (*place, 1))
        letters = badge.GetTextProperty()
        letters.SetFontSize(11)
        letters.BoldOn()
        letters.SetColor(*rgb(legible_on(colour)) / 255)
        letters.SetBackgroundColor(*rgb(colour) / 255)
        letters.SetBackgroundOpacity(1)
        letters.SetJustificationToCentered()
        letters.SetVerticalJustificationToCentered()
        if above:
            letters.SetVerticalJustificationToBottom()
        self.plotter.renderer.AddActor(badge)
        self.badges.append(badge)

    def clear(self) -> None:
        """Hide all layers. The actors stay, so that their shaders are not compiled again."""
        for actor in self.actors.values():
            actor.VisibilityOff()
        while self.badges:
            self.plotter.renderer.RemoveActor(self.badges.pop())

    def basis(self) -> np.ndarray:
        """The viewport's camera, as `Camera.basis` gives one."""
        return pyvista.array_from_vtkmatrix(self.plotter.camera.GetViewTransformMatrix())[:3, :3]
