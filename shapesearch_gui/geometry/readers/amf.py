"""AMF, plain or zipped: its objects, placed by its constellations.

assimp reads only the first volume of an object, so this uses our XML reader, as 3MF does.
"""

import re
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from shapesearch_gui.geometry.readers import colouring, limits, markup, refusals, scene, tokens
from shapesearch_gui.geometry.readers.archives.zip import unwrapped
from shapesearch_gui.geometry.readers.colouring import Material, Rgba
from shapesearch_gui.geometry.readers.encoding import narrow
from shapesearch_gui.geometry.readers.scene import IDENTITY, Mesh, Node, SceneGraph
from shapesearch_gui.geometry.readers.units import MILLIMETRES

# How Slic3r and PrusaSlicer mark the volumes that do not print
_HELPER = re.compile(rb'slic3r\.modifier">\s*1|slic3r\.volume_type">(?!\s*ModelPart)')


def read(data: bytes, path: Path, detailed: bool) -> SceneGraph:
    text = narrow(unwrapped(data))
    if b"<amf" not in text[:65536]:
        raise refusals.not_a("AMF")
    document = markup.Document(text, ("vertices", "volume"))
    with refusals.malformed("its AMF description is not valid"):
        unit = MILLIMETRES[document.root.get("unit", "millimeter").lower()]
        return scene.build(document.root, _Objects(document, detailed).expand, unit)


class _Objects:
    def __init__(self, document: markup.Document, detailed: bool) -> None:
        self._document, self._detailed, root = document, detailed, document.root
        self._materials = {material.get("id"): material for material in root.findall("material")}
        self._owners = [*root.findall("constellation"), *root.findall("object")]
        self._by_id = {owner.get("id"): owner for owner in self._owners}

    def expand(self, element: Element) -> Node[Element]:
        if element is self._document.root:
            placed = {self._by_id[use.get("objectid")] for use in element.iter("instance")}
            return Node(children=[(top, IDENTITY) for top in self._owners if top not in placed])
        name = (element.findtext("metadata[@type='name']") or "").strip()
        if element.tag == "object":
            meshes = [self._mesh(mesh) for mesh in element.findall("mesh")]
            return Node(meshes, name=name, colour=_colour(element))
        uses = element.findall("instance")
        return Node(
            children=[(self._by_id[u.get("objectid")], _matrix(u)) for u in uses], name=name
        )

    def _mesh(self, mesh: Element) -> Mesh:
        points = self._document.content(mesh.findall("vertices")[0])
        vertices, pieces, materials = (
            _table(points, "x", "y", "z"),
            [np.empty((0, 3))],
            [Material()],
        )
        for volume in mesh.findall("volume"):
            content = self._document.content(volume)
            if not _HELPER.search(content):
                pieces.append(_table(content, "v1", "v2", "v3"))
                materials.append(
                    Material(self._volume_colour(volume, content) if self._detailed else None)
                )
        faces = np.concatenate(pieces)
        numbers = np.arange(len(pieces)).repeat([len(piece) for piece in pieces])
        colours = None
        if self._detailed:
            with colouring.if_valid():
                own = colouring.to_bytes(_table(points, "r", "g", "b"))
                by_vertex = own[faces.astype(int)] if len(own) == len(vertices) else None
                colours = colouring.paint(len(faces), materials, numbers, by_vertex)
        return scene.mesh(vertices, faces, colours)

    def _volume_colour(self, volume: Element, content: bytes) -> Rgba | None:
        with colouring.if_valid():
            return colouring.rgba(_table(content.partition(b"<triangle")[0], "r", "g", "b")[0])
        return _colour(self._materials.get(volume.get("materialid"), Element("")))


def _table(content: bytes, *tags: str) -> np.ndarray:
    """(rows, tags): the numbers in all the elements with these tags."""
    limits.check_counts(vertices=content.count(b"<%s>" % tags[0].encode()))
    texts = (re.findall(rb"<%s>([^<]*)" % tag.encode(), content) for tag in tags)
    return np.column_stack([tokens.numbers(b" ".join(column)) for column in texts])


def _colour(owner: Element) -> Rgba | None:
    with colouring.if_valid():  # it may be missing, or a formula
        return colouring.rgba([float(owner.findtext(f"color/{channel}", "")) for channel in "rgb"])
    return None


def _matrix(use: Element) -> np.ndarray:
    def vector(prefix: str, default: str) -> np.ndarray:
        return tokens.numbers(" ".join(use.findtext(prefix + axis) or default for axis in "xyz"))

    # PrusaSlicer, which alone writes mirrors, gives its angles in radians.
    turn = Rotation.from_euler("xyz", vector("r", "0"), degrees=use.find("mirrorx") is None)
    scale = vector("scale", use.findtext("scale") or "1") * vector("mirror", "1")
    return scene.transforms([vector("delta", "0")], [turn.as_quat()], [scale])[0]
