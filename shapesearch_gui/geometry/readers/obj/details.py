"""What an OBJ holds besides its shape: objects and groups, and colours from MTL files."""

import re
from pathlib import Path

import numpy as np

from shapesearch_gui.geometry.colours import Colours
from shapesearch_gui.geometry.readers import colouring, polygons, tokens
from shapesearch_gui.geometry.readers.colouring import Material
from shapesearch_gui.geometry.readers.encoding import decoded, narrow

# The options before a map's file name, as in "-s 2 2 1 -clamp on wood.png"
_MAP_OPTIONS = re.compile(r"(?:-\w+(?:\s+(?:[-+.\d]+|on|off|[rgbmlz]))+\s+)*")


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
    library = _library(rows.text, path) if len(names) > 1 else {}
    materials, uv = [library.get(name, Material()) for name in names], None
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


def _library(text: bytes, path: Path) -> dict[str, Material]:
    """The materials of the MTL files that the model names, or else of the one named like it."""
    materials: dict[str, Material] = {}
    lines = tokens.sections(text, "mtllib", np.empty(0))[0][1:]
    for references in (lines, " ".join(lines).split(), [f"{path.stem}.mtl"]):
        for reference in references:
            if data := colouring.read_optional(path, reference.strip('"')):
                folder = reference.replace("\\", "/").rpartition("/")[0]
                materials |= _materials(data, colouring.Images(path), folder)
        if materials:
            break
    return materials


def _materials(data: bytes, images: colouring.Images, folder: str) -> dict[str, Material]:
    blocks: dict[str, dict[str, str]] = {}
    block: dict[str, str] = {}
    for line in decoded(narrow(data).splitlines()):
        keyword, rest = [*line.strip().split(None, 1), "", ""][:2]
        if keyword.lower() == "newmtl":
            block = blocks[rest] = {}
        block[keyword.lower()] = rest
    materials = {}
    for name, block in blocks.items():
        colour = texture = None
        with colouring.if_valid():
            opacity = tokens.numbers(block.get("d", "1"))[0] or 1  # some write 0 for opaque
            colour = colouring.rgba([*np.resize(tokens.numbers(block["kd"])[:3], 3), opacity])
        if file := _MAP_OPTIONS.sub("", block.get("map_kd", ""), 1).strip('"'):
            texture = images.texture(f"{folder}/{file}" if folder else file)
        materials[name] = Material(None if texture else colour, texture)
    return materials
