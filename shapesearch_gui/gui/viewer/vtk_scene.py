"""The OpenGL half of a viewport. Importing this is slow: `Viewport` does it in a job."""

import numpy as np
import pyvista
import vtkmodules.vtkViewsContext2D  # noqa: F401 (else pyvista imports it late, on the GUI thread)
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QWidget
from pyvistaqt import QtInteractor
from vtkmodules.vtkCommonDataModel import vtkPlane, vtkPlaneCollection
from vtkmodules.vtkCommonMath import vtkMatrix4x4
from vtkmodules.vtkRenderingCore import vtkActor, vtkPolyDataMapper

from shapesearch_gui.gui.viewer.look import Look
from shapesearch_gui.gui.viewer.vtk_mesh import VtkMesh

HOME = (2.07, -2.96, 1.61)  # the thumbnails' direction, and far enough to see the unit sphere
LIGHTS = (((-1.2, 2.2, 1.6), 0.72), ((2, 0.2, 1), 0.22), ((0, 0, 1), 0.18))  # camera's x, y, z
_CLAY, _PAINT = (0.36, 0.72), (0.55, 0.62)  # ambient and diffuse: flatter light keeps colours true
_TURNS = {  # degrees of azimuth and elevation
    Qt.Key.Key_Left: (15, 0),
    Qt.Key.Key_Right: (-15, 0),
    Qt.Key.Key_Up: (0, -15),
    Qt.Key.Key_Down: (0, 15),
}
_ZOOMS = {Qt.Key.Key_Plus: 1.2, Qt.Key.Key_Equal: 1.2, Qt.Key.Key_Minus: 1 / 1.2}


class VtkScene(QtInteractor):
    """A pyvista plotter with one model in it. Call `update` after a change: it draws once."""

    placed = Signal()  # `matrix` is new

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, multi_samples=4, auto_update=False, lighting="none")
        for position, intensity in LIGHTS:
            self.add_light(
                pyvista.Light(position=position, light_type="camera light", intensity=intensity)
            )
        self.setAcceptDrops(False)  # They are the window's.
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.matrix = np.eye(4)  # from posed coordinates to the camera's world
        self.cut: np.ndarray | None = (
            None  # (4,): posed points with `cut @ (x, y, z, 1) > 0` are gone
        )
        self._placement, self._plane, self._planes = (
            vtkMatrix4x4(),
            vtkPlane(),
            vtkPlaneCollection(),
        )
        # The actors stay and their data changes, so that no shader is compiled twice.
        self.model_actor, self.crease_actor = self._new_surface(*_CLAY), self.new_actor(cut=True)
        self.skin_actors: list[vtkActor] = []
        self._textured = False
        self._look = Look()
        self.crease_actor.GetProperty().LightingOff()
        self.crease_actor.GetProperty().SetLineWidth(self.devicePixelRatioF())
        self.renderer.AddObserver("StartEvent", self._fit)
        self.reset_view()

    def new_actor(self, cut: bool = False) -> vtkActor:
        """Add an empty actor that moves with the model. With `cut`, a section cuts it too."""
        mapper, actor = vtkPolyDataMapper(), vtkActor()
        mapper.SetInputData(pyvista.PolyData())
        mapper.SetColorModeToDirectScalars()
        mapper.ScalarVisibilityOff()
        if cut:
            mapper.SetClippingPlanes(self._planes)
        actor.SetMapper(mapper)
        actor.SetUserMatrix(self._placement)
        actor.PickableOff()
        self.renderer.AddActor(actor)
        return actor

    def show_surface(self, surface: VtkMesh) -> None:
        self.model_actor.GetMapper().SetInputDataObject(surface.mesh)
        self.crease_actor.GetMapper().SetInputDataObject(surface.creases)
        while len(self.skin_actors) > len(surface.skins):
            self.renderer.RemoveActor(self.skin_actors.pop())
        while len(self.skin_actors) < len(surface.skins):
            self.skin_actors.append(self._new_surface(*_PAINT))
        for actor, skin in zip(self.skin_actors, surface.skins, strict=True):
            actor.GetMapper().SetInputDataObject(skin.mesh)
            actor.GetMapper().ScalarVisibilityOn()
            actor.SetTexture(skin.texture)  # type: ignore[arg-type]
        self._textured = any(skin.texture is not None for skin in surface.skins)
        self.tint(self._look)

    def tint(self, look: Look) -> None:
        self._look = look
        rgb = pyvista.Color(look.clay).float_rgb
        coloured = bool(self.skin_actors) and look.coloured and look.opacity == 1
        self.renderer.SetBackground(pyvista.Color(look.background).float_rgb)
        self.model_actor.GetProperty().SetColor(*rgb)
        self.model_actor.GetProperty().SetOpacity(look.opacity)
        self.model_actor.SetVisibility(look.opacity > 0 and not coloured)
        for actor in self.skin_actors:
            actor.SetVisibility(coloured)
        self.crease_actor.GetProperty().SetColor([0.5 * channel for channel in rgb])
        self.crease_actor.GetMapper().SetScalarVisibility(coloured)
        self.crease_actor.SetVisibility(look.opacity == 1 and not (coloured and self._textured))
        self.update()

    def place(self, matrix: np.ndarray) -> None:
        """Move and scale the model, and all that is drawn on it."""
        if not np.array_equal(matrix, self.matrix):
            self.matrix = matrix
            self._placement.DeepCopy(matrix.ravel().tolist())
            self.set_cut(self.cut)
            self.placed.emit()

    def set_cut(self, cut: np.ndarray | None) -> None:
        """Hide what lies beyond a plane, or with None nothing."""
        if (cut is None) != (self.cut is None):
            self._planes.RemoveAllItems()
            if cut is not None:
                self._planes.AddItem(self._plane)
        self.cut = cut
        if cut is not None:
            plane = cut @ np.linalg.inv(self.matrix)
            plane /= np.linalg.norm(plane[:3])
            self._plane.SetNormal(*-plane[:3])
            self._plane.SetOrigin(*-plane[3] * plane[:3])
        self.update()

    def projection(self) -> np.ndarray:
        """(3, 4): takes a posed point to its pixel (x, y, 1) in this widget, times its depth."""
        width, height = self.width(), self.height()
        self.camera.SetUseHorizontalViewAngle(width < height)  # as for drawing this viewport
        matrix = self.camera.GetCompositeProjectionTransformMatrix(width / height, -1, 1)
        x, y, _, w = np.dot(pyvista.array_from_vtkmatrix(matrix), self.matrix)
        return np.array([(w + x) * width / 2, (w - y) * height / 2, w])

    def turn(self, azimuth: float, elevation: float) -> None:
        """Move the camera around the model, by degrees."""
        self.camera.Azimuth(azimuth)
        self.camera.Elevation(elevation)
        self.camera.OrthogonalizeViewUp()
        self.update()

    def reset_view(self) -> None:
        self.camera.SetFocalPoint(0, 0, 0)
        self.camera.SetPosition(*HOME)
        self.camera.SetViewUp(0, 0, 1)
        self.camera.SetViewAngle(30)
        self.camera.is_set = True  # Else pyvista moves it whenever a mesh is added.
        self.update()

    def follow(self, other: "VtkScene") -> None:
        """Share one camera with `other`."""
        self.renderer.camera = camera = other.camera
        seen = None

        def moved(*_: object) -> None:
            # Drawing changes the clipping range, and that must not ask for more drawing.
            nonlocal seen
            now = (camera.position, camera.focal_point, camera.up, camera.view_angle)
            if now != seen:
                seen = now
                self.update()
                other.update()

        self._link = (camera, camera.AddObserver("ModifiedEvent", moved))

    def close(self) -> None:  # type: ignore[override]
        if link := self.__dict__.pop("_link", None):
            link[0].RemoveObserver(link[1])
        super().close()

    def _new_surface(self, ambient: float, diffuse: float) -> vtkActor:
        actor = self.new_actor(cut=True)
        skin = actor.GetProperty()
        skin.SetAmbient(ambient)
        skin.SetDiffuse(diffuse)
        skin.SetSpecular(0.06)
        skin.SetSpecularPower(30)
        skin.SetPointSize(2.5 * self.devicePixelRatioF())
        return actor

    def _fit(self, *_: object) -> None:
        """Before each frame, since the camera may have been left set for another scene."""
        self.camera.SetUseHorizontalViewAngle(self.width() < self.height())
        self.renderer.ResetCameraClippingRange()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.reset_view()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """In place of VTK's keys, some of which close the plotter or turn on stereo."""
        key = Qt.Key(event.key())
        if key in _TURNS:
            self.turn(*_TURNS[key])
        elif key in _ZOOMS:
            self.camera.Dolly(_ZOOMS[key])
        elif key == Qt.Key.Key_Home:
            self.reset_view()
        else:
            event.ignore()
        self.update()
