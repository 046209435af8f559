"""Shapes as VTK data. Importing this is slow, and so is calling it: do both in a job."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyvista
from vtkmodules.vtkFiltersCore import vtkFeatureEdges, vtkPolyDataNormals, vtkStaticCleanPolyData

CREASE = 35  # degrees between faces, above which an edge is drawn sharp
SMOOTH_LIMIT = 200_000  # faces; those of a finer mesh are too small to see, so flat shading does
CREASE_LIMIT = 6_000  # more lines than this are the noise of a scan, and would hide it


@dataclass(frozen=True)
class Surface:
    mesh: pyvista.PolyData
    creases: pyvista.PolyData


def polydata(vertices: np.ndarray, faces: np.ndarray) -> pyvista.PolyData:
    """A mesh, or points if there are no faces, with its vertices in the order given."""
    points: Any = np.ascontiguousarray(vertices, np.float32)
    if not len(faces):
        return pyvista.PolyData(points)
    return pyvista.PolyData.from_regular_faces(points, faces, deep=True)


def surface(vertices: np.ndarray, faces: np.ndarray) -> Surface:
    """Shaded smoothly between its creases."""
    mesh = polydata(vertices, faces)
    if not 0 < len(faces) <= SMOOTH_LIMIT:
        mesh.GetBounds()  # VTK keeps them, which spares the GUI thread the pass.
        return Surface(mesh, pyvista.PolyData())
    welded = vtkStaticCleanPolyData()
    welded.SetInputData(mesh)
    welded.ConvertPolysToLinesOff()
    shaded = vtkPolyDataNormals()
    shaded.SetInputConnection(welded.GetOutputPort())
    shaded.SetFeatureAngle(CREASE)
    # Shading splits the mesh along its creases, which leaves them as its boundaries.
    edges = vtkFeatureEdges()
    edges.SetInputConnection(shaded.GetOutputPort())
    edges.ExtractAllEdgeTypesOff()
    edges.BoundaryEdgesOn()
    edges.ColoringOff()
    edges.Update()
    creases = pyvista.PolyData(edges.GetOutput())
    few = creases.n_cells <= 2 * CREASE_LIMIT
    return Surface(pyvista.PolyData(shaded.GetOutput()), creases if few else pyvista.PolyData())
