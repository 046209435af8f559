"""Spheres, points, axes and grid in a viewport. Importing this loads VTK: do it in a job."""

from functools import cache

import numpy as np
import pyvista
from PySide6.QtCore import QPointF
from vtkmodules.vtkFiltersModeling import vtkAdaptiveSubdivisionFilter

from shapesearch_gui.descriptors.explanation.sphere_study import SHOWN, SphereStudy
from shapesearch_gui.geometry.pose import Pose
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.gui.inspectors.layers import ViewportLayers
from shapesearch_gui.gui.theme import LIGHT, colours
from shapesearch_gui.gui.viewer.layers import cells
from shapesearch_gui.gui.viewer.vtk_mesh import polydata
from shapesearch_gui.rendering.palettes import AXES, rgb

_MARGIN = 1.02  # around what is framed, for the labels of the axes
_EDGE = 0.09  # the longest edge of a mesh that is to be coloured at its vertices
_MOST_FACES = 150_000  # that cutting may lead to


def subdivided(shape: Shape, pose: Pose) -> pyvista.PolyData:
    """The posed surface, with vertices added inside its large faces to carry colours."""
    mesh = polydata(pose.apply(shape.vertices), shape.faces)
    if not 0 < len(shape.faces) < _MOST_FACES:
        return mesh
    cutter = vtkAdaptiveSubdivisionFilter()
    cutter.SetInputData(mesh)
    cutter.SetMaximumEdgeLength(_EDGE)
    cutter.SetMaximumNumberOfTriangles(_MOST_FACES)
    cutter.Update()
    return pyvista.PolyData(cutter.GetOutput())


def coloured(mesh: pyvista.PolyData, study: SphereStudy, model: int) -> pyvista.PolyData:
    """A copy of the mesh, coloured by how much each region adds to the match."""
    made = mesh.copy(deep=False)
    made.point_data.set_scalars(study.surface_colours(model, np.asarray(mesh.points)), "colour")
    made.GetBounds()  # VTK keeps them, which spares the GUI thread the pass.
    return made


@cache
def _ball() -> tuple[np.ndarray, np.ndarray]:
    ball = pyvista.Icosphere(nsub=3)
    return np.asarray(ball.points), ball.regular_faces


def _balls(centres: np.ndarray, radii: np.ndarray) -> pyvista.PolyData:
    if not len(radii):
        return pyvista.PolyData()
    points, faces = _ball()
    starts = len(points) * np.arange(len(radii))[:, None, None]
    vertices = centres[:, None] + radii[:, None, None] * points
    made = polydata(vertices.reshape(-1, 3), (faces + starts).reshape(-1, 3))
    made.point_data.active_normals = np.tile(points, (len(radii), 1))
    return made


def _enclosing(centres: np.ndarray, radii: np.ndarray) -> tuple[float, np.ndarray]:
    """The radius and centre of nearly the least ball around these balls (Badoiu and Clarkson)."""
    centre = np.zeros(3)
    for step in range(2, 100):
        apart = np.linalg.norm(centres - centre, axis=1) + 1e-9
        far = (apart + radii).argmax()
        centre += (centres[far] - centre) * (1 + radii[far] / apart[far]) / (4 * step)
    return float((np.linalg.norm(centres - centre, axis=1) + radii).max()), centre


class SphereLayers(ViewportLayers):
    """DLAN's points, spheres and chosen grid around a model."""

    def show(
        self,
        study: SphereStudy,
        model: int,
        points: bool,
        outlines: bool,
        heat: pyvista.PolyData | None,
    ) -> None:
        """Draw one model of the study, framed so that all that is drawn is in sight.

        The spheres that add most are as a rule larger than the model, and together they leave it
        small. So without `outlines` only the smallest of the best few is drawn whole, and the rest
        are marked at their centres. `heat` is a coloured surface that replaces the model.
        """
        regions, palette = study.models[model], colours()
        spheres, picked = regions.spheres, bool(study.picks)
        leading = study.leading(model)
        self._shown = np.union1d(leading, study.picks[model : model + 1]).astype(int)
        self._spheres = spheres
        busy = picked or heat is not None
        bubbles = leading if outlines else np.sort(leading[:SHOWN])[: 0 if busy else 1]
        whole = [*bubbles, *study.picks[model : model + 1]]
        corners = (
            regions.box_lines(study.picks[model]).reshape(-1, 3) if picked else spheres.points[:0]
        )
        places = np.vstack([spheres.centres[whole], spheres.points, corners])
        radii = np.full(len(places), 0.04)  # The model reaches a little beyond its samples.
        radii[: len(whole)] = spheres.radii[whole]
        radius, centre = _enclosing(places, radii)
        self.clear()
        self.frame(radius * _MARGIN, centre)
        if heat is not None:
            self.draw("heat", heat, size=2.5)
        if points and not picked:
            self.draw("normals", cells(regions.normal_lines()), palette.muted, 0.45)
            dark = LIGHT.text  # Models are pale in either theme.
            self.draw("points", cells(spheres.points[:, None]), dark, size=1.5)
        # The more there are, the fainter each must be for the model to show through.
        strength = (0.25 if picked else 0.85) * min(1.0, 4 / max(len(bubbles), 1)) ** 0.8
        balls = _balls(spheres.centres[bubbles], spheres.radii[bubbles])
        self.draw("spheres", balls, palette.accent, strength, bubble=True)
        self.draw(
            "centres",
            _balls(spheres.centres[leading], np.full(len(leading), 0.02 if busy else 0.035)),
            palette.accent,
        )
        for sphere in () if outlines else bubbles:
            self.badge(spheres.centres[sphere], str(sphere + 1), LIGHT.accent)
        if picked:
            self._show_pick(study, model, solid=heat is None)
        self.viewport.set_opacity(0 if heat is not None else 0.3 if picked else 1)

    def pick(self, position: QPointF) -> int | None:
        """The sphere at this place on the screen, if any."""
        spheres = self._spheres
        found = self.nearest(position, spheres.centres[self._shown], spheres.radii[self._shown])
        return None if found is None else int(self._shown[found])

    def _show_pick(self, study: SphereStudy, model: int, solid: bool) -> None:
        regions, sphere, palette = study.models[model], study.picks[model], colours()
        spheres, axes = regions.spheres, regions.axis_lines(sphere)
        ball = _balls(spheres.centres[[sphere]], spheres.radii[[sphere]])
        self.draw("chosen", ball, palette.accent, 0.99, bubble=True)
        self.draw("box", cells(regions.box_lines(sphere)), palette.muted)
        self.draw("axes", cells(axes, np.array([rgb(colour) for colour in AXES])), size=2.5)
        for axis, (line, colour) in enumerate(zip(axes, AXES, strict=True)):
            self.badge(line[1], str(axis + 1), colour)
        if solid:
            inside = spheres.points[regions.inside(sphere)]
            faces = regions.cell_faces(sphere).reshape(-1, 4, 3)
            self.draw("inside", cells(inside[:, None]), palette.text, size=2)
            self.draw("cells", cells(faces, study.cell_colours(model).repeat(6, 0)), opacity=0.5)
