"""VRML 97, plain or gzipped, parsed by PyVRML97. Exporters ignore its unit, so it has none here."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from vrml import protofunctions
from vrml.node import PrototypedNode
from vrml.vrml97.parser import buildParser

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import colouring, limits, refusals, scene
from shapesearch_gui.geometry.readers.archives.zip import unwrapped
from shapesearch_gui.geometry.readers.colouring import Material
from shapesearch_gui.geometry.readers.encoding import narrow
from shapesearch_gui.geometry.readers.scene import IDENTITY, Node, SceneGraph
from shapesearch_gui.geometry.readers.vrml import geometry as vrml_geometry
from shapesearch_gui.geometry.readers.vrml.lists import LongLists

_NOT_CODE = re.compile(r'#[^\n]*|"(?:[^"\\]|\\.)*+"')
_parser = cache(buildParser)


def read(data: bytes, path: Path, detailed: bool) -> SceneGraph:
    text = "\n".join(
        narrow(unwrapped(data)).decode(errors="replace").strip("\0\x1a \t\r\n").splitlines()
    )
    if text.startswith("#VRML V1"):
        raise ReadError("This is VRML 1.0, which is not read. Export it as VRML 97.")
    if not text.startswith("#VRML"):
        raise refusals.not_a("VRML")
    with refusals.malformed("its VRML description is not valid"):
        images = colouring.Images(path) if detailed else None
        lists = LongLists(text + "\n")
        return scene.build(_parse(lists.text), lambda node: _expand(node, lists, images), None)


def _parse(text: str) -> Any:
    try:
        succeeded, results, end = _parser().parse(text)
        if succeeded and end == len(text):
            return results[1]
    except RecursionError:
        raise limits.too_deep() from None
    except (SyntaxError, NameError):
        pass
    code = _NOT_CODE.sub("", text)
    if code.count("{") > code.count("}"):
        raise refusals.cut_short()
    raise refusals.damaged("its VRML description is not valid")


def _expand(node: Any, lists: LongLists, images: colouring.Images | None) -> Node:
    kind, name = protofunctions.protoName(node), protofunctions.defName(node)
    if kind == "Inline" and len(node.url):
        raise refusals.in_other_files()
    if kind == "Shape":
        material = _material(node.appearance, images) if images else None
        lists.restore(geometry := _resolved(node.geometry))
        mesh = vrml_geometry.mesh(geometry, material)
        return Node([mesh] if mesh else [], name=name)
    children = [_resolved(child) for child in getattr(node, "children", ())]
    if kind == "Switch":
        children = children[node.whichChoice : node.whichChoice + 1] * (node.whichChoice >= 0)
    elif kind == "LOD":
        children = children[:1]
    # Exporters write a shape for each face or colour of a part.
    only_shapes = all(protofunctions.protoName(child) == "Shape" for child in children)
    placed = [(child, _matrix(child)) for child in children if child]
    return Node(children=placed, name=name, is_one_part=only_shapes and len(children) > 1)


def _resolved(node: Any) -> Any:
    """The node that an instance of a PROTO stands for, or any other node itself."""
    while isinstance(node, PrototypedNode) and (body := node.renderedChildren()):
        node = body[0]
    return node


def _matrix(node: Any) -> np.ndarray:
    if protofunctions.protoName(node) != "Transform":
        return IDENTITY
    turn, axes = (vrml_geometry.rotations(r)[0] for r in (node.rotation, node.scaleOrientation))
    matrix = IDENTITY.copy()
    matrix[:3, :3] = turn @ (axes * node.scale) @ axes.T
    matrix[:3, 3] = node.translation + node.center - matrix[:3, :3] @ node.center
    return matrix


def _material(appearance: Any, images: colouring.Images) -> Material:
    appearance = _resolved(appearance)
    for url in getattr(getattr(appearance, "texture", None), "url", ()):
        if texture := images.texture(url):
            return Material(None, texture)
    surface = _resolved(getattr(appearance, "material", None))
    if not hasattr(surface, "diffuseColor"):
        return Material()
    return Material(colouring.rgba([*surface.diffuseColor, 1 - surface.transparency]))
