"""What an OBJ holds besides its shape: objects and groups, and colours from MTL files."""

from functools import partial
from pathlib import Path

import numpy as np

from shapesearch_gui.geometry.colours import Colours
from shapesearch_gui.geometry.readers import colouring, polygons, sources, tokens
from shapesearch_gui.geometry.readers.colouring import Material
from shapesearch_gui.geometry.readers.obj import mtl


def parts(text: bytes, offsets: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The parts' names and each face's part: its object, or else its group."""
    objects = tokens.sections(text, "o", offsets)
    if np.ptp(objects[1]):
        return objects
    groups = tokens.sections(text, "g", offsets)
    return groups if np.ptp(groups[1]) or not objects[1][0] else objects


def vertex_colours(rows: tokens.Rows, vertex_rows: np.ndarray) -> np.ndarray | None:
    """(n, 4) uint8, if each vertex is followed by its red, green and blue."""
    with colouring.if_valid():
        values = rows.table(vertex_rows, 3, 3)
        if values.min() >= 0:  # otherwise they are normals
            return colouring.from_numbers(values)
    return None


def face_colours(
    rows: tokens.Rows, face_rows: np.ndarray, slots: np.ndarray, own: np.ndarray | None, path: Path
) -> Colours | None:
    """The colours of the triangles, whose corners are at `slots` among all faces' corners."""
    sizes = rows.sizes[face_rows]
    names, numbers = tokens.sections(rows.text, "usemtl", rows.offsets[face_rows])
    read, images = partial(sources.read_optional, path), colouring.Images(path)
    blocks = mtl.library(rows.text, path, read)[0] if len(names) > 1 else {}
    materials, uv = [_material(blocks.get(name, {}), images) for name in names], None
    if any(material.texture for material in materials):
        with colouring.if_valid():
            uv = _texture_coordinates(rows.text, sizes)[slots]
    return colouring.paint(len(slots), materials, polygons.per_triangle(numbers, sizes), own, uv)


def _texture_coordinates(text: bytes, sizes: np.ndarray) -> np.ndarray:
    """(corners, 2). With slashes as spaces, a corner is one, two or three numbers."""
    rows = tokens.split(text.replace(b"//", b" 0 ").replace(b"/", b" "), ("vt", "f", "fo"))
    points, faces = np.flatnonzero(rows.keywords == 0), np.flatnonzero(rows.keywords > 0)
    table = np.vstack([(0, 0), rows.table(points, 2)])
    widths = (rows.sizes[faces] // np.maximum(sizes, 1)).repeat(sizes)
    within = np.arange(sizes.sum()) - (np.cumsum(sizes) - sizes).repeat(sizes)
    places = rows.starts[faces].repeat(sizes) + within * widths + 1
    chosen = polygons.integers(np.where(widths > 1, rows.values.take(places, mode="clip"), 0))
    chosen += np.where(chosen < 0, np.searchsorted(points, faces).repeat(sizes) + 1, 0)
    return table.take(chosen, axis=0, mode="clip")


def _material(block: mtl.Block, images: colouring.Images) -> Material:
    if (file := block.get("map_kd")) and (texture := images.texture(file, "map_d" not in block)):
        return Material(None, texture)
    with colouring.if_valid():
        opacity = tokens.numbers(block.get("d", "1"))[0] or 1  # some write 0 for opaque
        return Material(colouring.rgba([*np.resize(tokens.numbers(block["kd"])[:3], 3), opacity]))
    return Material()
