"""FBX 6 and 7, binary and text: the meshes of the scene, at rest."""

import math
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from shapesearch_gui.geometry.readers import fbx_records, polygons, refusals, scene
from shapesearch_gui.geometry.readers.fbx_records import Record
from shapesearch_gui.geometry.readers.scene import IDENTITY, Mesh, Node, Scene

# The names by which game engines know collision hulls and coarser levels of detail
_STAND_IN = re.compile(rb"(?i)Model::(U(CX|BX|CP|SP)_.*|.*_LOD0*[1-9]\d*)")
_ORDERS = ("xyz", "xzy", "yzx", "yxz", "zxy", "zyx", "xyz")  # the first axis turns first
_SCALES_AFTER_TURNING, _SCALES_AS_A_MATRIX = 0, 1  # what a parent does; 2 is not to scale at all

_Properties = dict[bytes, list[Any]]
_Key = tuple[str, int | bytes]  # "node" or "mesh", and an id, which FBX 6 spells as a name


def read(data: bytes, path: Path, detailed: bool) -> Scene:
    with refusals.malformed("its FBX data is not valid"), np.errstate(all="ignore"):
        root = fbx_records.parse(data)
        if not root.all(b"Connections"):  # they follow the objects
            raise refusals.cut_short()
        objects = root.all(b"Objects")[0]
        settings = [*root.all(b"GlobalSettings"), *objects.all(b"GlobalSettings"), root][0]
        centimetres = _properties(settings).get(b"UnitScaleFactor", [1])[0]
        return scene.build(("node", 0), _Model(root, objects).expand, 10 * centimetres)


class _Model:
    def __init__(self, root: Record, objects: Record) -> None:
        self._objects = {record.values[0]: record for record in objects.children if record.values}
        self._defaults: _Properties = {}
        for kind in (kind for block in root.all(b"Definitions") for kind in block.children):
            if kind.values[:1] == [b"Model"] and kind.children:
                self._defaults = _properties(kind.children[0])
        self._inside: defaultdict[Any, dict[Any, Record]] = defaultdict(dict)
        for link in root.all(b"Connections")[0].children:
            kind, child, parent = link.values[:3]
            if kind == b"OO" and child in self._objects:
                parent = 0 if parent == b"Model::Scene" else parent
                self._inside[parent][child] = self._objects[child]
        meshes = [o for o in objects.all(b"Model") if o.values[-1] == b"Mesh"]
        self._has_originals = not all(map(_stands_in, meshes))

    def expand(self, key: _Key) -> Node[_Key]:
        record = self._objects.get(key[1], Record(b"", [b"", b""]))
        if key[0] == "mesh":
            return Node([_part(record)])
        own = self._defaults | _properties(record)
        inside = self._inside[key[1]]
        models = [n for n in inside if inside[n].name == b"Model"]
        children = [
            (("node", n), _matrix(self._defaults | _properties(inside[n]), own))
            for n in (models[:1] if record.values[-1] == b"LodGroup" else models)
        ]
        if not (self._has_originals and _stands_in(record)):
            # FBX 6 keeps a mesh in its node. The geometric transform does not reach children.
            owners = {n: r for n, r in inside.items() if r.name == b"Geometry"} | {key[1]: record}
            meshes = [n for n in owners if owners[n].all(b"PolygonVertexIndex")]
            children += [(("mesh", n), _geometric(own)) for n in meshes]
        return Node(children=children)


def _stands_in(model: Record) -> bool:
    return bool(_STAND_IN.fullmatch(model.values[-2]))


def _properties(record: Record) -> _Properties:
    blocks = record.all(b"Properties70", b"Properties60")
    entries = (entry for block in blocks for entry in block.children)
    return {entry.values[0]: entry.values[4 if entry.name == b"P" else 3 :] for entry in entries}


def _part(mesh: Record) -> Mesh:
    vertices = mesh.array(b"Vertices").reshape(-1, 3)
    corners = polygons.integers(mesh.array(b"PolygonVertexIndex"))
    if len(corners) and corners[-1] >= 0:
        corners[-1] = ~corners[-1]
    ends = np.flatnonzero(corners < 0)  # each polygon's last index has its bits flipped
    corners[ends] = ~corners[ends]
    return scene.mesh(vertices, polygons.triangulate(vertices, corners, np.diff(ends, prepend=-1)))


def _vector(properties: _Properties, name: bytes) -> np.ndarray:
    rest = float(name.endswith(b"Scaling"))
    return np.array(properties.get(name, [rest] * 3)[:3], float).reshape(3)


def _turn(properties: _Properties, name: bytes, order: str = "xyz") -> np.ndarray:
    """(3, 3) for Euler angles in degrees."""
    matrix, angles = np.eye(3), _vector(properties, name)
    for axis in map("xyz".index, order):
        if angle := math.radians(angles[axis]):
            a, b = (axis + 1) % 3, (axis + 2) % 3
            cos, sin = math.cos(angle), math.sin(angle)
            matrix[a], matrix[b] = (
                cos * matrix[a] - sin * matrix[b],
                sin * matrix[a] + cos * matrix[b],
            )
    return matrix


def _matrix(own: _Properties, parent: _Properties) -> np.ndarray:
    """A node in its parent: scaled about one pivot, turned about another, then moved."""
    turn = _turn(own, b"Lcl Rotation")
    if own.get(b"RotationActive", [1])[0] and not own.get(b"RotationSpaceForLimitOnly", [0])[0]:
        turn = _turn(own, b"Lcl Rotation", _ORDERS[own.get(b"RotationOrder", [0])[0]])
        turn = _turn(own, b"PreRotation") @ turn @ _turn(own, b"PostRotation").T
    scale, outer = _vector(own, b"Lcl Scaling"), _vector(parent, b"Lcl Scaling")
    pivot = _vector(own, b"RotationPivot")
    scaled = _vector(own, b"ScalingOffset") + (1 - scale) * _vector(own, b"ScalingPivot")
    moved = _vector(own, b"Lcl Translation") + _vector(own, b"RotationOffset")
    matrix = IDENTITY.copy()
    matrix[:3, :3], matrix[:3, 3] = turn * scale, moved + pivot + turn @ (scaled - pivot)
    inheritance = own.get(b"InheritType", [_SCALES_AS_A_MATRIX])[0]
    if inheritance != _SCALES_AS_A_MATRIX and outer.all():
        matrix[:3, :3] *= (outer if inheritance == _SCALES_AFTER_TURNING else 1) / outer[:, None]
    return matrix


def _geometric(own: _Properties) -> np.ndarray:
    matrix = IDENTITY.copy()
    matrix[:3, :3] = _turn(own, b"GeometricRotation") * _vector(own, b"GeometricScaling")
    matrix[:3, 3] = _vector(own, b"GeometricTranslation")
    return matrix
