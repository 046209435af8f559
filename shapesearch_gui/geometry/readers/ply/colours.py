"""The colours of a PLY file: by vertex, by face, from a texture, or of Gaussian splats."""

from pathlib import Path

import numpy as np

from shapesearch_gui.geometry.colours import Colours
from shapesearch_gui.geometry.readers import colouring, polygons, references
from shapesearch_gui.geometry.readers.colouring import Material
from shapesearch_gui.geometry.readers.ply.records import Column

_RGB = [("red", "green", "blue"), ("diffuse_red", "diffuse_green", "diffuse_blue"), ("r", "g", "b")]
_SPLAT = ("f_dc_0", "f_dc_1", "f_dc_2")
_UV = [("s", "t"), ("u", "v"), ("texture_u", "texture_v")]
PROPERTIES = (*(name for names in (*_RGB, _SPLAT, *_UV) for name in names), "texcoord", "texnumber")
_FIRST_HARMONIC = 0.28209479  # the constant spherical harmonic, in which splats store colour

Columns = dict[str, Column]


def of_records(columns: Columns) -> np.ndarray | None:
    """(records, 4) uint8 for vertices or faces, if they have colours."""
    if (values := _table(columns, [_SPLAT])) is not None:
        return colouring.to_bytes(0.5 + _FIRST_HARMONIC * values)
    values = _table(columns, _RGB)
    return None if values is None else colouring.from_numbers(values)


def of_faces(
    vertex: Columns, face: Columns, lists: Column, slots: np.ndarray, data: bytes, path: Path
) -> Colours | None:
    """The colours of the triangles, whose corners are at `slots` in the faces' `lists`."""
    triangles, own = polygons.integers(lists.values)[slots], None
    images = colouring.Images(path)
    files = references.ply_textures(data)
    materials = [Material(None, images.texture(file)) for file in files]
    uv = _table(vertex, _UV)
    uv = None if uv is None else uv[triangles]
    if "texcoord" in face and len(face["texcoord"].values) == 2 * len(lists.values):
        uv = face["texcoord"].values.reshape(-1, 2)[slots]
    if uv is None or not any(material.texture for material in materials):
        if (colours := of_records(face)) is not None:
            own = colouring.of_faces(polygons.per_triangle(colours, lists.sizes)).corners
        elif (colours := of_records(vertex)) is not None:
            own = colours[triangles]
    numbers = face["texnumber"].values if "texnumber" in face else np.zeros(len(lists.sizes))
    return colouring.paint(
        len(slots), materials, polygons.per_triangle(numbers, lists.sizes), own, uv
    )


def _table(columns: Columns, spellings: list) -> np.ndarray | None:
    for names in spellings:
        if all(name in columns for name in names):
            return np.column_stack([columns[name].values for name in names])
    return None
