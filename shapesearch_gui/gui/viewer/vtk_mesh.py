"""Shapes as VTK data. Importing this is slow, and so is calling it: do both in a job."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyvista

from shapesearch_gui.geometry.colours import Colours, Texture

CREASE = 50  # degrees between two faces, above which their edge is drawn as a line
CREASED_FACES = 60_000  # a finer mesh shows its form without lines
MOST_CREASES = 6_000  # more are the noise of a scan, and would hide it
_TEXELS, _TEXTURE_SIDE = 16_000_000, 2048  # for all of a model's textures, and for one
_PALETTE_SIDE = 128  # A smaller image is a palette or pixel art, which must not be blurred.
_FAINTEST = 64  # of 255: clear glass still shows
# Grey to add to a colour, by its brightest channel. Pure black would show no form.
_LIFTS = (85 * np.linspace(1, 0, 256) ** 3).astype(np.uint8)


@dataclass(frozen=True)
class Skin:
    """Those faces of a model that share a texture, or have none, in their own colours."""

    mesh: pyvista.PolyData
    texture: pyvista.Texture | None = None


@dataclass(frozen=True)
class VtkMesh:
    """A model's surface and its sharp edges, ready for VTK. Without colours it has no `skins`."""

    mesh: pyvista.PolyData
    creases: pyvista.PolyData
    skins: tuple[Skin, ...] = ()


def polydata(vertices: np.ndarray, faces: np.ndarray) -> pyvista.PolyData:
    """A mesh, or points if there are no faces, with its vertices in the order given."""
    points: Any = np.ascontiguousarray(vertices, np.float32)
    if not len(faces):
        return pyvista.PolyData(points)
    return pyvista.PolyData.from_regular_faces(points, faces, deep=True)


def surface(
    vertices: np.ndarray,
    faces: np.ndarray,
    normals: np.ndarray | None = None,
    colours: Colours | None = None,
    clay: str = "white",
) -> VtkMesh:
    """Build the `VtkMesh` of a mesh or a cloud. Where `colours` has none, `clay` stands in."""
    mesh, lines = _shaded(vertices, faces, normals), pyvista.PolyData()
    rgba = None
    if colours:
        rgba = colours.corners.copy()
        rgba[rgba[:, 0, 3] == 0] = pyvista.Color(clay).int_rgba
        rgba[..., 3] = np.maximum(rgba[..., 3], _FAINTEST)
        rgba[..., :3] += _LIFTS[rgba[..., :3].max(axis=2, keepdims=True)]
    if 0 < len(faces) <= CREASED_FACES:
        ends, beside = _creases(vertices, faces)
        if 0 < len(ends) <= MOST_CREASES:
            lines = pyvista.line_segments_from_points(ends.reshape(-1, 3))
            if rgba is not None:
                lines.point_data["colour"] = _ink(rgba[beside, 0, :3]).repeat(2, 0)
    if colours is None or rgba is None:
        return VtkMesh(mesh, lines)
    return VtkMesh(mesh, lines, _skins(vertices, faces, normals, colours, rgba))


def _ink(rgb: np.ndarray) -> np.ndarray:
    """The colour of a line on each colour: darker, but lighter on what is nearly black."""
    return np.where(rgb.max(axis=1, keepdims=True) < 100, rgb + 35.0, 0.6 * rgb).astype(np.uint8)


def _skins(
    vertices: np.ndarray,
    faces: np.ndarray,
    normals: np.ndarray | None,
    colours: Colours,
    rgba: np.ndarray,
) -> tuple[Skin, ...]:
    """One for each texture. What is translucent goes apart, since VTK draws it less exactly."""
    if not len(faces):
        cloud = _shaded(vertices, faces, None)
        cloud.point_data["colour"] = rgba[:, 0, :3].copy()
        return (Skin(cloud),)
    numbers = (
        np.full(len(faces), -1) if colours.texture_numbers is None else colours.texture_numbers
    )
    used = np.unique(numbers[numbers >= 0]).tolist()
    side = min(_TEXTURE_SIDE, math.isqrt(_TEXELS // max(len(used), 1)))
    textures = {number: _texture(colours.textures[number], side) for number in used}
    kinds = 2 * numbers + (rgba[..., 3] < 255).any(axis=1)
    order = np.argsort(kinds, kind="stable")
    skins = []
    for rows in np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1):
        number, translucent = divmod(int(kinds[rows[0]]), 2)
        texture = textures.get(number)
        uv = None if texture is None or colours.uv is None else colours.uv[rows]
        own, index = np.unique(faces[rows], return_inverse=True)
        shading = None if normals is None else normals[rows]
        tints = rgba[rows, :, : 3 + translucent]
        skins.append(
            Skin(_shaded(vertices[own], index.reshape(-1, 3), shading, tints, uv), texture)
        )
    return tuple(skins)


def _texture(texture: Texture, side: int) -> pyvista.Texture | None:
    pixels = texture.fitted(side)
    if pixels is None:
        return None
    made = pyvista.Texture(pixels[..., :3] if (pixels[..., 3] == 255).all() else pixels)
    made.interpolate = made.mipmap = max(pixels.shape) > _PALETTE_SIDE
    made.RepeatOn()
    made.IsTranslucent()  # VTK keeps the answer.
    return made


def _shaded(
    vertices: np.ndarray,
    faces: np.ndarray,
    normals: np.ndarray | None,
    tints: np.ndarray | None = None,
    uv: np.ndarray | None = None,
) -> pyvista.PolyData:
    """A mesh with values for each corner, (m, 3, k). A vertex is doubled only where they differ."""
    given = {"normal": normals, "colour": tints, "uv": uv}
    values = {name: a.reshape(faces.size, -1) for name, a in given.items() if a is not None}
    corners = faces.ravel()
    sources = np.zeros(len(vertices), np.int64)  # the corner whose values each vertex takes
    sources[corners] = np.arange(len(corners))
    differs = np.zeros(len(corners), bool)
    for name, array in values.items():
        for column in array.T:
            shared = column[sources][corners]
            differs |= np.abs(column - shared) > 1e-3 if name == "normal" else column != shared
    extra, index = np.flatnonzero(differs), corners.astype(np.int64)
    index[extra] = len(vertices) + np.arange(len(extra))
    mesh = polydata(np.vstack([vertices, vertices[corners[extra]]]), index.reshape(-1, 3))
    for name, array in values.items():
        mesh.point_data.set_array(array[np.append(sources, extra)], name)
    data = mesh.GetPointData()
    data.SetActiveNormals("normal")
    data.SetActiveScalars("colour")
    data.SetActiveTCoords("uv")
    mesh.GetBounds()  # VTK keeps them, which spares the GUI thread the pass.
    return mesh


def creases(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Find the ends of each sharp edge, as (n, 2, 3), whether or not the mesh is welded."""
    return _creases(vertices, faces)[0]


def _creases(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Also gives a face beside each."""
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
    sharp = one[flatness < np.cos(np.radians(CREASE))]
    return vertices[edges[sharp]], np.flatnonzero(solid)[sharp // 3]
