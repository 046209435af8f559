"""Shapes as VTK data. Importing this is slow, and so is calling it: do both in a job."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyvista

CREASE = 50  # degrees between two faces, above which their edge is drawn as a line
CREASED_FACES = 60_000  # a finer mesh shows its form without lines
MOST_CREASES = 6_000  # more are the noise of a scan, and would hide it


@dataclass(frozen=True)
class VtkMesh:
    """A model's surface and its sharp edges, ready for VTK.

    It is shaded flat, as the thumbnails are, so that winding and stored normals do not matter.
    """

    mesh: pyvista.PolyData
    creases: pyvista.PolyData


def polydata(vertices: np.ndarray, faces: np.ndarray) -> pyvista.PolyData:
    """A mesh, or points if there are no faces, with its vertices in the order given."""
    points: Any = np.ascontiguousarray(vertices, np.float32)
    if not len(faces):
        return pyvista.PolyData(points)
    return pyvista.PolyData.from_regular_faces(points, faces, deep=True)


def surface(vertices: np.ndarray, faces: np.ndarray) -> VtkMesh:
    """Build the `VtkMesh` of a mesh or a point cloud."""
    mesh, lines = polydata(vertices, faces), pyvista.PolyData()
    mesh.GetBounds()  # VTK keeps them, which spares the GUI thread the pass.
    if (
        0 < len(faces) <= CREASED_FACES
        and 0 < len(ends := creases(vertices, faces)) <= MOST_CREASES
    ):
        lines = pyvista.line_segments_from_points(ends.reshape(-1, 3))
    return VtkMesh(mesh, lines)


def creases(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Find the ends of each sharp edge, as (n, 2, 3), whether or not the mesh is welded."""
    order = np.lexsort(vertices.T)
    same = np.empty(len(vertices), np.int64)  # a number shared by the vertices at one place
    same[order] = np.append(0, np.diff(vertices[order], axis=0).any(1).cumsum())
    a, b, c = vertices[faces.T]
    normals = np.cross(b - a, c - a)
    lengths = np.linalg.norm(normals, axis=1)
    solid = lengths > 1e-12
    normals = normals[solid] / lengths[solid, None]
    edges = faces[solid][:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)  # edge e lies on face e // 3
    keys = np.sort(same[edges], axis=1) @ [len(vertices), 1]
    order = np.argsort(keys)
    shared = np.flatnonzero(np.diff(keys[order]) == 0)
    one, other = order[shared], order[shared + 1]
    flatness = np.abs((normals[one // 3] * normals[other // 3]).sum(1))
    return vertices[edges[one[flatness < np.cos(np.radians(CREASE))]]]
