"""COLLADA: what the visual scene shows, with skins and morphs in their saved pose."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from shapesearch_gui.geometry.readers import refusals, scene, skinning, tokens
from shapesearch_gui.geometry.readers.dae import meshes as dae_meshes
from shapesearch_gui.geometry.readers.dae.arrays import DaeLibrary, inputs, names
from shapesearch_gui.geometry.readers.dae.materials import DaeMaterials
from shapesearch_gui.geometry.readers.encoding import narrow
from shapesearch_gui.geometry.readers.scene import IDENTITY, Mesh, Node, SceneGraph

_TRANSFORMS = ("matrix", "bind_shape_matrix", "translate", "rotate", "scale", "skew", "lookat")
_TARGETS = {
    "instance_node": ("node", "visual_scene"),
    "instance_geometry": ("geometry",),
    "instance_controller": ("controller",),
    "skin": ("geometry", "controller"),
    "morph": ("geometry",),
}
_VISIBILITY = ("visibility", "visible")  # as Maya, 3ds Max and Blender write it in <extra>


class _Key(NamedTuple):
    element: Element  # the root, a scene, a node, a geometry or a controller
    materials: tuple[tuple[str, str], ...] = ()  # the URL that each symbol is bound to
    skeletons: tuple[str, ...] = ()  # the URLs of the nodes under which a skin's joints lie


def read(data: bytes, path: Path, detailed: bool) -> SceneGraph:
    data = narrow(data)
    if b"COLLADA" not in data[:65536]:
        raise refusals.not_a("COLLADA")
    library = DaeLibrary(data)
    model = _Model(library, DaeMaterials(library, path) if detailed else None)
    with refusals.malformed("its COLLADA description is not valid"), np.errstate(all="ignore"):
        unit = library.root.find("asset/unit")
        metres = 1 if unit is None else tokens.numbers(unit.get("meter") or "1")[0]
        return scene.build(_Key(library.root), model.expand, 1000 * metres)


class _Model:
    def __init__(self, library: DaeLibrary, materials: DaeMaterials | None) -> None:
        self._library, self._materials = library, materials

    def expand(self, key: _Key) -> Node[_Key]:
        element = key.element
        if element is self._library.root:
            return Node(children=[(_Key(top), IDENTITY) for top in self._tops()])
        if element.tag in ("geometry", "controller"):
            return Node(list(self._meshes(key)))
        children = []
        for child in element:
            if child.tag == "node":
                children.append((_Key(child), _matrix(child)))
            elif child.tag in _TARGETS and (target := self._target(child)) is not None:
                bindings = child.iter("instance_material")
                materials = tuple((b.get("symbol", ""), b.get("target", "")) for b in bindings)
                skeletons = tuple((s.text or "").strip() for s in child.findall("skeleton"))
                children.append((_Key(target, materials, skeletons), _matrix(target)))
        shown = [child for child in children if _is_visible(child[0].element)]
        return Node(children=shown, name=element.get("name", "") if element.tag == "node" else "")

    def _tops(self) -> list[Element]:
        chosen = self._library.root.find("scene/instance_visual_scene")
        scenes = self._library.ids("visual_scene")
        if chosen is not None and (name := chosen.get("url", "").lstrip("#")) in scenes:
            return [scenes[name]]
        return list(scenes.values())[:1] or list(self._library.root.iter("geometry"))

    def _target(self, link: Element) -> Element | None:
        url = link.get("url") or link.attrib["source"]
        found = self._library.find(url, *_TARGETS[link.tag])
        if found is None and url.partition("#")[0]:
            raise refusals.in_other_files()
        return found  # exporters leave links to the empty meshes that they dropped

    def _meshes(self, key: _Key) -> Iterator[Mesh]:
        """The mesh of a geometry, or of the one that a skin, a morph or both deform."""
        geometry: Element | None = key.element
        deformers = {}
        for tag in ("skin", "morph"):
            if geometry is not None and (deformer := geometry.find(tag)) is not None:
                deformers[tag], geometry = deformer, self._target(deformer)
        if geometry is not None and geometry.find("brep") is not None:
            raise refusals.nurbs("COLLADA file")
        if geometry is None or (mesh := geometry.find("mesh[vertices]")) is None:
            return
        vertices, in_world = dae_meshes.positions(self._library, mesh), False
        if "morph" in deformers:
            vertices = self._morphed(vertices, deformers["morph"])
        if "skin" in deformers:
            vertices, in_world = self._skinned(vertices, deformers["skin"], key.skeletons)
        bound = dict(key.materials)
        if found := dae_meshes.read(self._library, mesh, vertices, self._materials, bound):
            yield replace(found, name=geometry.get("name", ""), in_world=in_world)

    def _morphed(self, base: np.ndarray, morph: Element) -> np.ndarray:
        library, links, vertices = self._library, inputs(morph.find("targets")), base
        if not {"MORPH_TARGET", "MORPH_WEIGHT"} <= links.keys():
            return base
        weights = library.table(library.source(morph, links["MORPH_WEIGHT"]), 1)[:, 0]
        targets = names(library.source(morph, links["MORPH_TARGET"]))
        for name, weight in zip(targets, weights, strict=False):
            if weight and (target := library.find(name, "geometry")) is not None:
                moved = dae_meshes.positions(library, target.findall("mesh")[0])
                vertices = vertices + weight * (moved - base * (morph.get("method") != "RELATIVE"))
        return vertices

    def _skinned(
        self, vertices: np.ndarray, skin: Element, skeletons: tuple[str, ...]
    ) -> tuple[np.ndarray, bool]:
        """The posed vertices, and whether joints have placed them in the world."""
        library, bind = self._library, _matrix(skin)
        vertices = vertices @ bind[:3, :3].T + bind[:3, 3]
        links, table = inputs(skin.find("joints")), skin.find("vertex_weights")
        if table is None or not {"JOINT", "INV_BIND_MATRIX"} <= links.keys():
            return vertices, False
        roots = [root for url in skeletons if (root := library.find(url, "node")) is not None]
        nodes = [node for root in (library.root, *roots) for node in root.iter("node")]
        known = {node.get(key): node for key in ("name", "id", "sid") for node in nodes}
        joints = names(library.source(skin, links["JOINT"]))
        inverses = library.table(library.source(skin, links["INV_BIND_MATRIX"]), 16)
        counts = library.numbers(table.find("vcount")).astype(int)
        if not joints or set(joints) - known.keys() or len(inverses) != len(joints):
            return vertices, False
        worlds = np.array([skinning.into_world(known[j], self._parents, _matrix) for j in joints])
        matrices = np.concatenate([worlds @ inverses.reshape(-1, 4, 4), IDENTITY[None]])
        columns = inputs(table)
        rows = library.numbers(table.find("v")).astype(int).reshape(-1, dae_meshes.step(table))
        if len(counts) != len(vertices) or counts.sum() != len(rows):
            return vertices, False
        chosen, picked = (rows[:, int(columns[n].get("offset", 0))] for n in ("JOINT", "WEIGHT"))
        weights = library.table(library.source(skin, columns["WEIGHT"]), 1)[picked, 0]
        chosen = np.where(chosen < 0, len(joints), chosen)  # -1 stands for the bind shape
        influences = np.column_stack([np.arange(len(counts)).repeat(counts), chosen])
        return skinning.posed(vertices, matrices, influences, weights), True

    @cached_property
    def _parents(self) -> dict[Element, Element]:
        return {child: node for node in self._library.root.iter("node") for child in node}


def _is_visible(element: Element) -> bool:
    extras = element.iterfind("extra/technique/*") if element.get("type") != "JOINT" else ()
    settings = (setting for setting in extras if setting.tag in _VISIBILITY)
    return all((s.text or "").strip().lower() not in ("0", "0.000000", "false") for s in settings)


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
