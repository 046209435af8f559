"""A comparison drawn in the viewports. Importing this loads VTK: do it in a job."""

from dataclasses import dataclass

import numpy as np
import pyvista
from vtkmodules.vtkRenderingCore import vtkActor, vtkPolyDataMapper

from shapesearch_gui.geometry.alignment.difference import AlignedShape, Comparison
from shapesearch_gui.geometry.pose import Pose
from shapesearch_gui.gui.duplicates.legend import colours_of
from shapesearch_gui.gui.theme import colours
from shapesearch_gui.gui.viewer.viewport import Viewport
from shapesearch_gui.gui.viewer.vtk_mesh import polydata

_GHOST = 0.55  # opacity: where two surfaces coincide, both colours must show


@dataclass(frozen=True)
class Meshes:
    """The two models of a comparison, coloured by distance."""

    query: pyvista.PolyData
    selected: pyvista.PolyData


def build(comparison: Comparison, pose: Pose, top: float) -> Meshes:
    """Make both meshes in the query's pose, coloured from 0 to `top`, and fitted to the view."""
    sides = comparison.reference, comparison.other
    posed = [pose.apply(side.vertices) for side in sides]
    reach = max(float(np.linalg.norm(points, axis=1).max()) for points in posed)

    def mesh(side: AlignedShape, points: np.ndarray) -> pyvista.PolyData:
        made = polydata(points / reach, side.faces)
        shares = np.zeros(len(points)) if side.distances is None else side.distances / top
        made.point_data["colour"] = colours_of(shares)
        made.GetBounds()  # VTK keeps them, which spares the GUI thread the pass.
        return made

    return Meshes(*map(mesh, sides, posed))


class Overlay:
    """Draws a comparison in both viewports in place of their models, until `remove`."""

    def __init__(self, meshes: Meshes, query: Viewport, selected: Viewport, overlaid: bool) -> None:
        self._viewports = query, selected
        self._actors: list[tuple[Viewport, vtkActor]] = []
        if overlaid:
            self._add(query, meshes.query, colours().query)
            self._add(selected, meshes.query, colours().query, _GHOST)
            self._add(selected, meshes.selected, colours().accent, _GHOST)
        else:
            self._add(query, meshes.query)
            self._add(selected, meshes.selected)
        for viewport in self._viewports:
            viewport.set_opacity(0)

    def remove(self) -> None:
        for viewport, actor in self._actors:
            if viewport.plotter is not None:
                viewport.plotter.renderer.RemoveActor(actor)
        for viewport in self._viewports:
            viewport.set_opacity(1)

    def _add(
        self, viewport: Viewport, mesh: pyvista.PolyData, colour: str = "", opacity: float = 1
    ) -> None:
        if viewport.plotter is None:
            return
        mapper, actor = vtkPolyDataMapper(), vtkActor()
        mapper.SetInputData(mesh)
        mapper.SetColorModeToDirectScalars()
        mapper.SetScalarVisibility(not colour)
        actor.SetMapper(mapper)
        skin = actor.GetProperty()
        skin.DeepCopy(viewport.plotter.model_actor.GetProperty())
        skin.SetOpacity(opacity)
        if colour:
            skin.SetColor(*pyvista.Color(colour).float_rgb)
        else:  # Flatter light keeps the colours close to the legend's.
            skin.SetAmbient(0.45)
            skin.SetDiffuse(0.58)
        viewport.plotter.renderer.AddActor(actor)
        self._actors.append((viewport, actor))
