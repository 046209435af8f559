"""glTF 2.0 and GLB: what the default scene shows before any animation, in metres."""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapesearch_gui.geometry.colours import Colours
from shapesearch_gui.geometry.readers import limits, polygons, refusals, scene, skinning
from shapesearch_gui.geometry.readers.gltf import container as gltf_container
from shapesearch_gui.geometry.readers.gltf.container import Json
from shapesearch_gui.geometry.readers.gltf.data import Arrays, extension, item
from shapesearch_gui.geometry.readers.gltf.materials import GltfMaterials
from shapesearch_gui.geometry.readers.scene import IDENTITY, Mesh, Node, SceneGraph

_POINTS, _TRIANGLES, _STRIP, _FAN = 0, 4, 5, 6
_REST = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


class _Key(NamedTuple):
    kind: str  # "scenes", "nodes" or "meshes"
    number: int
    skin: int | None = None
    weights: tuple[float, ...] = ()  # of a mesh's morph targets, if its node gives them


def read(data: bytes, path: Path, detailed: bool) -> SceneGraph:
    document, embedded = gltf_container.unpack(data)
    model = _Model(document, Arrays(document, embedded, path), detailed)
    with refusals.malformed("its glTF description is not valid"), np.errstate(all="ignore"):
        return scene.build(_Key("scenes", document.get("scene") or 0), model.expand, 1000)


class _Model:
    def __init__(self, document: Json, arrays: Arrays, detailed: bool) -> None:
        self._materials = GltfMaterials(document, arrays) if detailed else None
        self._document, self._arrays = document, arrays
        self._nodes: list[Json] = document.get("nodes") or []
        self._joints: dict[int, np.ndarray] = {}  # by skin, which many primitives share

    def expand(self, key: _Key) -> Node[_Key]:
        kind, index, skin, weights = key
        if kind == "scenes":
            return Node(children=self._roots(index))
        owner = item(self._document, kind, index)
        name = str(owner.get("name") or "")
        if kind == "meshes":
            weights = weights or tuple(owner.get("weights") or ())
            meshes = (self._mesh(each, name, skin, weights) for each in owner["primitives"])
            return Node(scene.gather(mesh for mesh in meshes if mesh))
        if (extension(owner, "KHR_node_visibility") or {}).get("visible") is False:
            return Node()
        children = self._placed(owner.get("children") or [])
        if owner.get("mesh") is not None:
            weights = tuple(owner.get("weights") or ())
            mesh = _Key("meshes", owner["mesh"], owner.get("skin"), weights)
            children.append((mesh, self._copies(owner)))
        return Node(children=children, name=name)

    def _roots(self, index: int) -> list[tuple[_Key, np.ndarray]]:
        """A file without a scene is a collection of nodes, or else of meshes."""
        if not self._nodes:
            meshes = range(len(self._document.get("meshes") or []))
            return [(_Key("meshes", mesh), IDENTITY) for mesh in meshes]
        if self._document.get("scenes") and (
            roots := item(self._document, "scenes", index).get("nodes")
        ):
            return self._placed(list(dict.fromkeys(roots)))
        return self._placed([n for n in range(len(self._nodes)) if n not in self._parents])

    def _placed(self, nodes: list[int]) -> list[tuple[_Key, np.ndarray]]:
        return [(_Key("nodes", node), _matrix(self._nodes[node])) for node in nodes]

    def _copies(self, node: Json) -> np.ndarray:
        if not (instancing := extension(node, "EXT_mesh_gpu_instancing")):
            return IDENTITY
        given = {name.lower(): index for name, index in instancing["attributes"].items()}
        arrays = {name: self._arrays.accessor(given[name]) for name in _REST if name in given}
        count = len(self._arrays.accessor(min(given.values())))
        limits.check_placements(count)
        return scene.transforms(*(arrays.get(n, np.tile(r, (count, 1))) for n, r in _REST.items()))

    def _mesh(
        self, primitive: Json, name: str, skin: int | None, weights: tuple[float, ...]
    ) -> Mesh | None:
        mode, attributes = primitive.get("mode", _TRIANGLES), primitive["attributes"]
        if "POSITION" not in attributes or mode not in (_POINTS, _TRIANGLES, _STRIP, _FAN):
            return None
        names = [
            n for n in attributes if n.startswith(("JOINTS_", "WEIGHTS_")) and skin is not None
        ]
        arrays = self._arrays.primitive(primitive, ["POSITION", *names])
        vertices = arrays["POSITION"]
        if vertices.shape[1:] != (3,):
            raise refusals.damaged("its positions are not three-dimensional")
        for target, weight in zip(primitive.get("targets") or (), weights, strict=False):
            if weight and "POSITION" in target:
                vertices = vertices + weight * self._arrays.accessor(target["POSITION"]).astype(
                    float
                )
        if names and skin is not None:
            vertices = self._skinned(vertices, arrays, skin)
        corners = arrays["indices"] if "indices" in arrays else np.arange(len(vertices))
        if mode == _POINTS:
            colours = self._colours(primitive, corners[:, None])
            return Mesh(vertices[corners], None, colours, name, bool(names))
        if mode == _TRIANGLES or extension(primitive, "KHR_draco_mesh_compression"):
            faces = corners[: len(corners) // 3 * 3].reshape(-1, 3)
        else:
            limits.check_counts(faces=len(corners))
            faces = polygons.strip(corners) if mode == _STRIP else polygons.fan(corners)
        return scene.mesh(vertices, faces, self._colours(primitive, faces), name, bool(names))

    def _colours(self, primitive: Json, corners: np.ndarray) -> Colours | None:
        return self._materials.colours(primitive, corners) if self._materials else None

    def _skinned(self, points: np.ndarray, arrays: dict[str, np.ndarray], skin: int) -> np.ndarray:
        """The positions where the skeleton holds them, which also sets their scale."""
        if skin not in self._joints:
            self._joints[skin] = self._pose(item(self._document, "skins", skin))
        sets = [name for name in arrays if name.startswith("JOINTS_")]
        joints = np.hstack([arrays[name] for name in sets])
        weights = np.hstack([arrays[name.replace("JOINTS", "WEIGHTS")] for name in sets])
        rows = np.arange(len(points)).repeat(joints.shape[1])
        influences = np.column_stack([rows, joints.ravel()])
        return skinning.posed(points, self._joints[skin], influences, weights.ravel())

    def _pose(self, skin: Json) -> np.ndarray:
        """(joints, 4, 4), from the mesh into the world."""
        joints = np.array([self._world(joint) for joint in skin["joints"]])
        if "inverseBindMatrices" not in skin:
            return joints
        inverses = self._arrays.accessor(skin["inverseBindMatrices"])[: len(joints)]
        return joints @ inverses.reshape(-1, 4, 4).transpose(0, 2, 1)

    def _world(self, node: int) -> np.ndarray:
        return skinning.into_world(node, self._parents, lambda n: _matrix(self._nodes[n]))

    @cached_property
    def _parents(self) -> dict[int, int]:
        nodes = enumerate(self._nodes)
        return {child: index for index, node in nodes for child in node.get("children") or []}


def _matrix(node: Json) -> np.ndarray:
    if node.get("matrix"):
        matrix = np.array(node["matrix"], float).reshape(4, 4).T
        if node.keys().isdisjoint(_REST) or (matrix != IDENTITY).any():
            return matrix
    if node.keys().isdisjoint(_REST):
        return IDENTITY
    return np.array(
        [*scene.compose(*(node.get(n) or rest for n, rest in _REST.items())), (0, 0, 0, 1)], float
    )
