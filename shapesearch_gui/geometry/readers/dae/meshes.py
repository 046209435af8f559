"""The triangles of a COLLADA mesh, and their colours."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from shapesearch_gui.geometry.colours import Colours
from shapesearch_gui.geometry.readers import colouring, polygons, scene
from shapesearch_gui.geometry.readers.colouring import NONE
from shapesearch_gui.geometry.readers.dae.arrays import DaeLibrary, inputs
from shapesearch_gui.geometry.readers.dae.materials import DaeMaterials
from shapesearch_gui.geometry.readers.scene import Mesh

_SURFACES = ("triangles", "polylist", "polygons", "tristrips", "trifans")


def positions(library: DaeLibrary, mesh: Element) -> np.ndarray:
    return library.table(library.source(mesh, inputs(mesh.find("vertices"))["POSITION"]), 3)


def step(owner: Element) -> int:
    """How many indices an element's list has for each corner."""
    return max(int(link.get("offset", 0)) for link in owner.findall("input")) + 1


def read(
    library: DaeLibrary,
    mesh: Element,
    vertices: np.ndarray,
    materials: DaeMaterials | None,
    bound: dict[str, str],
) -> Mesh | None:
    """None for a mesh of lines. `bound` gives the URL of the material behind each symbol."""
    surfaces = [child for child in mesh if child.tag in _SURFACES]
    faces, colours = [], []
    for surface in (surface for surface in surfaces if inputs(surface)):
        column = int(inputs(surface)["VERTEX"].get("offset", 0))
        for corners in _triangles(library, surface, vertices, column):
            faces.append(corners[..., column])
            found = None
            if materials:
                with colouring.if_valid():
                    symbol = surface.get("material", "")
                    material = materials.find(bound.get(symbol, symbol))
                    found = _colours(library, mesh, surface, corners, material)
            colours.append(found)
    if not faces:
        has_lines = mesh.find("lines") is not None or mesh.find("linestrips") is not None
        return None if surfaces or has_lines else Mesh(vertices, None)
    joined = None
    if any(colours):
        pairs = zip(colours, faces, strict=True)
        joined = colouring.concatenate(
            [c or colouring.filled(None, len(f), 3, NONE) for c, f in pairs]
        )
    return scene.mesh(vertices, faces[0] if len(faces) == 1 else np.concatenate(faces), joined)


def _triangles(
    library: DaeLibrary, surface: Element, vertices: np.ndarray, column: int
) -> Iterator[np.ndarray]:
    """(m, 3, step): all the indices of each triangle's corners. `column` has the vertex's."""
    width = step(surface)
    lists = [library.numbers(element).reshape(-1, width) for element in surface.findall("p")]
    if surface.tag in ("tristrips", "trifans"):
        split = polygons.strip if surface.tag == "tristrips" else polygons.fan
        yield from (corners[split(np.arange(len(corners)))] for corners in lists)
    elif lists:
        joined = lists[0] if len(lists) == 1 else np.concatenate(lists)
        sizes = np.array([len(corners) for corners in lists])
        if surface.tag == "polylist":
            sizes = polygons.integers(library.numbers(surface.find("vcount")))
        if surface.tag == "triangles" or (len(joined) == 3 * len(sizes) and (sizes == 3).all()):
            yield joined.reshape(-1, 3, width)
        else:
            yield joined[polygons.corner_triangles(vertices, joined[:, column], sizes)]
    for holed in surface.findall("ph"):
        rings = [library.numbers(ring).reshape(-1, width) for ring in holed]
        joined = np.concatenate(rings)
        points = vertices[polygons.indices(joined[:, column], len(vertices))]
        yield joined[polygons.with_holes(points, [len(ring) for ring in rings])]


def _colours(
    library: DaeLibrary,
    mesh: Element,
    surface: Element,
    corners: np.ndarray,
    material: colouring.Material,
) -> Colours | None:
    def by_corner(semantic: str, width: int) -> np.ndarray | None:
        """An input's values. One that is listed with the vertices goes by their index."""
        own, shared = inputs(surface), inputs(mesh.find("vertices"))
        if semantic not in own and semantic not in shared:
            return None
        column = int(own.get(semantic, own["VERTEX"]).get("offset", 0))
        values = library.table(library.source(mesh, (shared | own)[semantic]), width)
        return values.take(corners[..., column].astype(int), axis=0, mode="clip")

    uv = by_corner("TEXCOORD", 2) if material.texture else None
    own = by_corner("COLOR", 3) if uv is None else None
    return colouring.paint(
        len(corners), [material], 0, own if own is None else colouring.to_bytes(own), uv
    )
