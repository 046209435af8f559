"""COLLADA: the visual scene, with skinned meshes in their bind pose."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np

from shapesearch_gui.geometry.readers import markup, polygons, refusals, scene, tokens
from shapesearch_gui.geometry.readers.encoding import narrow
from shapesearch_gui.geometry.readers.scene import IDENTITY, Mesh, Node, Scene

_SURFACES = ("triangles", "polylist", "polygons", "tristrips", "trifans")
_TRANSFORMS = ("matrix", "bind_shape_matrix", "translate", "rotate", "scale", "skew", "lookat")
# Exporters reuse an id for a node and its geometry, so each kind is looked up among its own.
_TARGETS = {
    "instance_visual_scene": ("visual_scene",),
    "instance_node": ("node", "visual_scene"),
    "instance_geometry": ("geometry",),
    "instance_controller": ("controller",),
    "skin": ("geometry", "controller"),
    "morph": ("geometry",),
}


def read(data: bytes, path: Path, detailed: bool) -> Scene:
    data = narrow(data)
    if b"COLLADA" not in data[:65536]:
        raise refusals.not_a("COLLADA")
    model = _Model(markup.Document(data, ("float_array", "p", "vcount", "v")))
    with refusals.malformed("its COLLADA description is not valid"), np.errstate(all="ignore"):
        unit = model.root.find("asset/unit")
        metres = 1 if unit is None else tokens.numbers(unit.get("meter") or "1")[0]
        return scene.build(model.root, model.expand, 1000 * metres)


class _Model:
    def __init__(self, document: markup.Document) -> None:
        self._document, self.root = document, document.root
        self._named: dict[str, dict[str | None, Element]] = {}

    def expand(self, element: Element) -> Node[Element]:
        if element is self.root:
            return Node(children=[(top, IDENTITY) for top in self._tops()])
        if element.tag == "geometry":
            return Node(scene.gather(self._parts(element)))
        children = []
        for child in element:
            if child.tag == "node":
                children.append((child, _matrix(child)))
            elif child.tag in _TARGETS and (target := self._target(child)) is not None:
                children.append((target, _matrix(child if child.tag == "skin" else target)))
        return Node(children=children)

    def _tops(self) -> list[Element]:
        chosen = self.root.find("scene/instance_visual_scene")
        scenes = self._ids("visual_scene")
        if chosen is not None and (name := chosen.get("url", "").lstrip("#")) in scenes:
            return [scenes[name]]
        return list(scenes.values())[:1] or list(self.root.iter("geometry"))

    def _target(self, link: Element) -> Element | None:
        url = link.get("url") or link.attrib["source"]
        for name in (url.removeprefix("#"), unquote(url).removeprefix("#")):
            for tag in _TARGETS[link.tag]:
                if name in self._ids(tag):
                    return self._ids(tag)[name]
        if url.partition("#")[0]:
            raise refusals.in_other_files()
        return None  # exporters leave links to the empty meshes that they dropped

    def _ids(self, tag: str) -> dict[str | None, Element]:
        if tag not in self._named:
            self._named[tag] = {}
            for element in self.root.iter(tag):
                self._named[tag].setdefault(element.get("id"), element)
        return self._named[tag]

    def _numbers(self, element: Element | None) -> np.ndarray:
        return tokens.numbers(b"" if element is None else self._document.content(element))

    def _parts(self, geometry: Element) -> Iterator[Mesh]:
        mesh = geometry.find("mesh")
        if mesh is None or mesh.find("vertices") is None:
            return
        vertices = self._positions(mesh)
        surfaces = [child for child in mesh if child.tag in _SURFACES]
        if faces := [f for surface in surfaces for f in self._faces(surface, vertices)]:
            yield scene.mesh(vertices, faces[0] if len(faces) == 1 else np.concatenate(faces))
        elif not surfaces and mesh.find("lines") is None and mesh.find("linestrips") is None:
            yield Mesh(vertices, None)

    def _positions(self, mesh: Element) -> np.ndarray:
        inputs = mesh.findall("vertices")[0].findall("input")
        links = {link.get("semantic"): link.attrib["source"] for link in inputs}
        name = links["POSITION"].removeprefix("#")
        known = {source.get("id"): source for source in mesh.findall("source")}
        name = name if name in known else unquote(name)
        source = known[name] if name in known else self._ids("source")[name]
        array = source.find("float_array")
        values = self._numbers(source.find("int_array") if array is None else array)
        accessor = source.find("technique_common/accessor")
        layout = {} if accessor is None else accessor.attrib
        stride = max(int(layout.get("stride", 3)), 3)
        values = values[int(layout.get("offset", 0)) :]
        return values[: len(values) // stride * stride].reshape(-1, stride)[:, :3]

    def _faces(self, surface: Element, vertices: np.ndarray) -> Iterator[np.ndarray]:
        inputs = surface.findall("input")
        if not inputs:
            return
        offsets = {link.get("semantic"): int(link.get("offset", 0)) for link in inputs}
        step = max(int(link.get("offset", 0)) for link in inputs) + 1

        def corners(element: Element) -> np.ndarray:
            return self._numbers(element).reshape(-1, step)[:, offsets["VERTEX"]]

        lists = [corners(element) for element in surface.findall("p")]
        if surface.tag in ("tristrips", "trifans"):
            yield from map(polygons.strip if surface.tag == "tristrips" else polygons.fan, lists)
        elif lists:
            joined = lists[0] if len(lists) == 1 else np.concatenate(lists)
            if surface.tag == "triangles":
                yield joined.reshape(-1, 3)
            elif surface.tag == "polygons":
                yield polygons.triangulate(vertices, joined, np.array([len(p) for p in lists]))
            else:
                sizes = polygons.integers(self._numbers(surface.find("vcount")))
                yield polygons.triangulate(vertices, joined, sizes)
        for holed in surface.findall("ph"):
            yield polygons.with_holes(vertices, [corners(ring) for ring in holed])


def _matrix(element: Element) -> np.ndarray:
    """The product of an element's transforms, in their order."""
    matrix = IDENTITY
    for child in element:
        if child.tag in _TRANSFORMS:
            step = _transform(child.tag, tokens.numbers(child.text))
            matrix = step if matrix is IDENTITY else matrix @ step
    return matrix


def _transform(tag: str, values: np.ndarray) -> np.ndarray:
    if tag.endswith("matrix"):
        return values.reshape(4, 4) if len(values) else IDENTITY
    matrix = IDENTITY.copy()
    if tag == "translate":
        matrix[:3, 3] = values
    elif tag == "scale":
        matrix[:3, :3] *= values
    elif tag == "skew":  # points slide along the second axis until the first has turned so far
        turned, slide = (axis / np.linalg.norm(axis) for axis in values[1:].reshape(2, 3))
        lean = np.arcsin(turned @ slide)
        across = (turned - slide * np.sin(lean)) / np.cos(lean)
        shear = np.tan(lean + np.radians(values[0])) - np.tan(lean)
        matrix[:3, :3] += np.nan_to_num(shear * np.outer(slide, across))
    elif tag == "lookat":
        eye, target, up = values.reshape(3, 3)
        right = np.cross(up, eye - target)
        axes = np.column_stack([right, np.cross(eye - target, right), eye - target])
        matrix[:3, :3], matrix[:3, 3] = axes / np.linalg.norm(axes, axis=0), eye
    elif values[3] and values[:3].any():
        half = np.radians(values[3]) / 2
        axis = values[:3] * (np.sin(half) / np.linalg.norm(values[:3]))
        matrix[:3] = scene.compose((0, 0, 0), (*axis.tolist(), np.cos(half)), (1, 1, 1))
    return matrix
