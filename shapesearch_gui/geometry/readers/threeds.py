"""Autodesk 3DS, through assimp. The format has no unit."""

from pathlib import Path

import assimp_py
import numpy as np

from shapesearch_gui.geometry.readers import colouring, refusals, scene, temporary
from shapesearch_gui.geometry.readers.colouring import Material
from shapesearch_gui.geometry.readers.scene import IDENTITY, Mesh, Node, SceneGraph

_SIGNATURES = (b"MM", b"\x3d\xc2")  # of a model and of a project
_Key = int | tuple[int, ...]  # a node's number, or the meshes that nodes may share


def read(data: bytes, path: Path, detailed: bool) -> SceneGraph:
    if not data.startswith(_SIGNATURES):
        raise refusals.not_a("3DS")
    if int.from_bytes(data[2:6], "little") > len(data):
        raise refusals.cut_short()
    try:
        with temporary.copy(data, ".3ds") as file:
            flags = assimp_py.Process_Triangulate | assimp_py.Process_ValidateDataStructure
            document = assimp_py.import_file(file, flags)
    except (RuntimeError, ValueError) as error:
        raise refusals.damaged("its 3DS data is not valid") from error
    images, nodes = colouring.Images(path) if detailed else None, [document.root_node]

    def expand(key: _Key) -> Node[_Key]:
        if isinstance(key, tuple):
            return Node([_mesh(document, number, images) for number in key])
        node, children = nodes[key], list[tuple[_Key, np.ndarray]]()
        for child in node.children:
            children.append((len(nodes), np.array(child.transformation)))
            nodes.append(child)
        if node.mesh_indices:
            children.append((tuple(node.mesh_indices), IDENTITY))
        return Node(children=children, name=node.name if key else "")

    return scene.build(0, expand, None)  # without the root's matrix, by which assimp turns Y up


def _mesh(document: assimp_py.Scene, number: int, images: colouring.Images | None) -> Mesh:
    stored, colours = document.meshes[number], None
    vertices, faces = (np.array(a).reshape(-1, 3) for a in (stored.vertices, stored.indices))
    if images:
        with colouring.if_valid():
            values, uv, texture = document.materials[stored.material_index], None, None
            if stored.texcoords and (
                files := values["TEXTURES"].get(assimp_py.TextureType_DIFFUSE)
            ):
                texture = images.texture(files[0])
                uv = np.array(stored.texcoords[0]).reshape(len(vertices), -1)[faces, :2]
            is_plain = not texture and not values["NAME"].startswith("%%%")  # assimp's default
            material = Material(
                colouring.rgba(values["COLOR_DIFFUSE"]) if is_plain else None, texture
            )
            colours = colouring.paint(len(faces), [material], 0, None, uv)
    return scene.mesh(vertices, faces, colours)
