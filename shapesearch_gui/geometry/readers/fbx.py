"""FBX 2011 and later, binary and text, read by Assimp."""

import re
from pathlib import Path
from typing import Any

import assimp_py
import numpy as np

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import refusals, scene, sources
from shapesearch_gui.geometry.readers.encoding import narrow
from shapesearch_gui.geometry.readers.scene import Node
from shapesearch_gui.geometry.shape import Shape

_BINARY = b"Kaydara FBX Binary"
_OLDEST_VERSION = 7100
# The global scale brings the file's unit to metres.
_STEPS = assimp_py.Process_Triangulate | assimp_py.Process_GlobalScale
# The names by which game engines know collision hulls and coarser levels of detail
_STAND_IN = re.compile(r"U(CX|BX|CP|SP)_.*|.*_LOD0*[1-9]\d*", re.IGNORECASE)


def read(data: bytes, path: Path) -> Shape:
    data = _checked(data)
    # Assimp takes only a file, and picks its reader by the name.
    with sources.scratch() as folder:
        (folder / "model.fbx").write_bytes(data)
        try:
            model = assimp_py.import_file(str(folder / "model.fbx"), _STEPS)
        except (RuntimeError, ValueError) as error:
            if re.search("out of (range|bounds)|end of file", str(error)):
                raise refusals.cut_short() from error
            if re.search("no mesh|: *$", str(error), re.IGNORECASE):
                raise refusals.no_geometry() from error
            raise refusals.damaged("its FBX data is not valid") from error
    parts = scene.gather(_part(mesh) for mesh in model.meshes)
    names = [node.name for node in _walk(model.root_node) if node.mesh_indices]
    only_stand_ins = all(_STAND_IN.fullmatch(name) for name in names)

    def expand(node: Any) -> Node[Any]:
        if node is None:
            return Node(children=[(model.root_node, _matrix(model.root_node))])
        shown = only_stand_ins or not _STAND_IN.fullmatch(node.name)
        children = [(child, _matrix(child)) for child in node.children or ()]
        return Node([parts[index] for index in node.mesh_indices or () if shown], children)

    return scene.flatten(None, expand, 1000)


def _checked(data: bytes) -> bytes:
    if data.startswith(_BINARY):
        if len(data) < 27:
            raise refusals.cut_short()
        version = int.from_bytes(data[23:27], "little")
    else:
        data = narrow(data)
        if not (stated := re.search(rb"FBXVersion:\s*(\d{1,9})", data[:65536])):
            raise refusals.not_a("FBX")
        version = int(stated[1])
    if version < _OLDEST_VERSION:
        raise ReadError("This FBX is older than FBX 2011, which is not read. Export it again.")
    return data


def _walk(root: Any) -> list[Any]:
    nodes = [root]
    for node in nodes:
        nodes += node.children or ()
    return nodes


def _part(mesh: Any) -> scene.Part:
    vertices = np.asarray(mesh.vertices).reshape(-1, 3)
    return scene.part(vertices, np.asarray(mesh.indices).reshape(-1, 3))


def _matrix(node: Any) -> np.ndarray:
    return np.array(node.transformation, float)
