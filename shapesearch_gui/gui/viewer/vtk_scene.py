"""The OpenGL half of a viewport. Importing this is slow: `Viewport` does it in a job."""

import pyvista
import vtkmodules.vtkViewsContext2D  # noqa: F401 (else pyvista imports it late, on the GUI thread)
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QWidget
from pyvistaqt import QtInteractor
from vtkmodules.vtkRenderingCore import vtkActor, vtkPolyDataMapper

from shapesearch_gui.gui.viewer.vtk_mesh import VtkMesh

HOME = (2.07, -2.96, 1.61)  # the thumbnails' direction, and far enough to see the unit sphere
LIGHTS = (((-1.2, 2.2, 1.6), 0.72), ((2, 0.2, 1), 0.22), ((0, 0, 1), 0.18))  # camera's x, y, z
_TURNS = {  # degrees of azimuth and elevation
    Qt.Key.Key_Left: (15, 0),
    Qt.Key.Key_Right: (-15, 0),
    Qt.Key.Key_Up: (0, -15),
    Qt.Key.Key_Down: (0, 15),
}
_ZOOMS = {Qt.Key.Key_Plus: 1.2, Qt.Key.Key_Equal: 1.2, Qt.Key.Key_Minus: 1 / 1.2}


class VtkScene(QtInteractor):
    """A pyvista plotter with one model in it. Call `update` after a change: it draws once."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, multi_samples=4, auto_update=False, lighting="none")
        for position, intensity in LIGHTS:
            self.add_light(
                pyvista.Light(position=position, light_type="camera light", intensity=intensity)
            )
        self.setAcceptDrops(False)  # They are the window's.
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        # The actors stay and their data changes, so that no shader is compiled twice.
        self.model_actor, self.crease_actor = vtkActor(), vtkActor()
        for actor in (self.model_actor, self.crease_actor):
            mapper = vtkPolyDataMapper()
            mapper.SetInputData(pyvista.PolyData())
            mapper.ScalarVisibilityOff()
            actor.SetMapper(mapper)
            actor.PickableOff()
            self.renderer.AddActor(actor)
        skin = self.model_actor.GetProperty()
        skin.SetAmbient(0.36)
        skin.SetDiffuse(0.72)
        skin.SetSpecular(0.06)
        skin.SetSpecularPower(30)
        skin.SetPointSize(2.5 * self.devicePixelRatioF())
        self.crease_actor.GetProperty().LightingOff()
        self.crease_actor.GetProperty().SetLineWidth(self.devicePixelRatioF())
        self.renderer.AddObserver("StartEvent", self._fit)
        self.reset_view()

    def show_surface(self, surface: VtkMesh) -> None:
        self.model_actor.GetMapper().SetInputDataObject(surface.mesh)
        self.crease_actor.GetMapper().SetInputDataObject(surface.creases)
        self.update()

    def tint(self, background: str, colour: str, opacity: float) -> None:
        rgb = pyvista.Color(colour).float_rgb
        self.renderer.SetBackground(pyvista.Color(background).float_rgb)
        self.model_actor.GetProperty().SetColor(*rgb)
        self.model_actor.GetProperty().SetOpacity(opacity)
        self.model_actor.SetVisibility(opacity > 0)
        self.crease_actor.GetProperty().SetColor([0.5 * channel for channel in rgb])
        self.crease_actor.SetVisibility(opacity == 1)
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
            self.camera.Azimuth(_TURNS[key][0])
            self.camera.Elevation(_TURNS[key][1])
            self.camera.OrthogonalizeViewUp()
        elif key in _ZOOMS:
            self.camera.Dolly(_ZOOMS[key])
        elif key == Qt.Key.Key_Home:
            self.reset_view()
        else:
            event.ignore()
        self.update()
