"""Lines at fixed pixels over a scene. Importing this loads VTK: do it in a job."""

import numpy as np
from vtkmodules.vtkRenderingCore import vtkActor2D, vtkPolyDataMapper2D

from shapesearch_gui.gui.viewer.layers import cells
from shapesearch_gui.gui.viewer.vtk_scene import VtkScene
from shapesearch_gui.rendering.palettes import rgb


class ScreenLines:
    """VTK draws them, since Qt cannot paint over a native OpenGL window."""

    def __init__(self, plotter: VtkScene) -> None:
        self._plotter, self._mapper, self._actor = plotter, vtkPolyDataMapper2D(), vtkActor2D()
        self._actor.SetMapper(self._mapper)
        self._actor.VisibilityOff()
        plotter.renderer.AddViewProp(self._actor)

    def draw(self, lines: np.ndarray, colour: str) -> None:
        """Show lines (n, 2, 2), in the widget's pixels, in place of the last ones."""
        if not len(lines) and not self._actor.GetVisibility():
            return
        ratio = self._plotter.devicePixelRatioF()
        x, y = lines[..., 0], self._plotter.height() - lines[..., 1]
        self._mapper.SetInputData(cells(np.stack([x, y, 0 * x], axis=2) * ratio))
        self._actor.GetProperty().SetColor(*rgb(colour) / 255)
        self._actor.GetProperty().SetLineWidth(1.5 * ratio)
        self._actor.SetVisibility(len(lines) > 0)
        self._plotter.update()
