"""Where an FBX puts its nodes, and how blend shapes and skins move a mesh's vertices."""

import math

import numpy as np

from shapesearch_gui.geometry.readers import limits, polygons, skinning
from shapesearch_gui.geometry.readers.fbx.objects import Id, Objects, Properties, vector
from shapesearch_gui.geometry.readers.scene import IDENTITY

_ORDERS = ("xyz", "xzy", "yzx", "yxz", "zxy", "zyx", "xyz")  # the first axis turns first
_SCALES_AS_A_MATRIX, _SKIPS_ITS_SCALE = 1, 2  # what a parent does; with 0 it scales after turning


class FbxPose:
    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._places: dict[Id, tuple[np.ndarray, np.ndarray]] = {0: (IDENTITY, np.eye(3))}

    def of_mesh(self, model: Id) -> np.ndarray:
        """(4, 4), from a model's mesh into the world."""
        return self._place(model)[0] @ _geometric(self._objects.properties(model))

    def morphed(self, vertices: np.ndarray, geometry: Id) -> np.ndarray:
        """The vertices with the blend shapes that are on by default."""
        objects = self._objects
        for deformer in objects.inside(geometry, b"Deformer", b"BlendShape"):
            for channel in objects.inside(deformer, b"Deformer"):
                stored = objects[channel].array(b"DeformPercent")
                percent = (
                    stored[0]
                    if len(stored)
                    else objects.properties(channel).get(b"DeformPercent", [0])[0]
                )
                shapes = objects.inside(channel, b"Geometry") if percent else []
                stops = objects[channel].array(b"FullWeights")  # where each shape is fully on
                if len(stops) != len(shapes):
                    stops = np.linspace(0, 100, len(shapes) + 1)[1:]
                for shape, is_on in zip(shapes, np.eye(len(shapes)), strict=True):
                    rows = polygons.indices(objects[shape].array(b"Indexes"), len(vertices))
                    offsets = objects[shape].array(b"Vertices").reshape(-1, 3)
                    vertices = vertices.copy()
                    vertices[rows] += np.interp(percent, [0, *stops], [0, *is_on]) * offsets
        return vertices

    def skinned(self, vertices: np.ndarray, geometry: Id, model: Id) -> np.ndarray | None:
        """The vertices where their bones hold them in the world, or None without a skin."""
        objects, geometric = self._objects, _geometric(self._objects.properties(model))
        matrices, influences, weights = [self.of_mesh(model)], [], []
        for skin in objects.inside(geometry, b"Deformer", b"Skin")[:1]:
            for cluster in objects.inside(skin, b"Deformer"):
                record, bones = objects[cluster], objects.inside(cluster, b"Model")
                rows, into_bone = record.array(b"Indexes"), record.array(b"Transform")
                shares = record.array(b"Weights")
                if bones and len(into_bone) == 16 and len(shares) == len(rows):
                    valid = (rows >= 0) & (rows < len(vertices))
                    influences.append(
                        np.column_stack([rows, np.full(len(rows), len(matrices))])[valid]
                    )
                    weights.append(shares[valid])
                    matrices.append(
                        self._place(bones[0])[0] @ into_bone.reshape(4, 4).T @ geometric
                    )
        if not weights:
            return None
        return skinning.posed(
            vertices, np.array(matrices), np.vstack(influences), np.hstack(weights)
        )

    def _place(self, model: Id, depth: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """A model's (4, 4) matrix into the world, and the (3, 3) rotation in that matrix."""
        if model not in self._places:
            if depth > limits.SCENE_DEPTH:
                raise limits.too_deep()
            parent, own = self._objects.parents.get(model, 0), self._objects.properties(model)
            outer, outer_turn = self._place(parent, depth + 1)
            local, turn = _local(own)
            matrix = outer @ local
            inheritance = own.get(b"InheritType", [_SCALES_AS_A_MATRIX])[0]
            if parent and inheritance != _SCALES_AS_A_MATRIX:
                inherited = outer_turn.T @ outer[:3, :3]  # the scaling of all the ancestors
                parents_own = vector(self._objects.properties(parent), b"Lcl Scaling")
                if inheritance == _SKIPS_ITS_SCALE and parents_own.all():
                    inherited = inherited / parents_own
                matrix[:3, :3] = outer_turn @ turn @ inherited * vector(own, b"Lcl Scaling")
            self._places[model] = matrix, outer_turn @ turn
        return self._places[model]


def _turn(properties: Properties, name: bytes, order: str = "xyz") -> np.ndarray:
    """(3, 3) for Euler angles in degrees."""
    matrix, angles = np.eye(3), vector(properties, name)
    for axis in map("xyz".index, order):
        if angle := math.radians(angles[axis]):
            a, b = (axis + 1) % 3, (axis + 2) % 3
            cos, sin = math.cos(angle), math.sin(angle)
            matrix[a], matrix[b] = (
                cos * matrix[a] - sin * matrix[b],
                sin * matrix[a] + cos * matrix[b],
            )
    return matrix


def _local(own: Properties) -> tuple[np.ndarray, np.ndarray]:
    """A node in its parent, and its rotation alone.

    It is scaled about one pivot, turned about another, and then moved.
    """
    turn = _turn(own, b"Lcl Rotation")
    if own.get(b"RotationActive", [1])[0] and not own.get(b"RotationSpaceForLimitOnly", [0])[0]:
        turn = _turn(own, b"Lcl Rotation", _ORDERS[own.get(b"RotationOrder", [0])[0]])
        turn = _turn(own, b"PreRotation") @ turn @ _turn(own, b"PostRotation").T
    scale, pivot = vector(own, b"Lcl Scaling"), vector(own, b"RotationPivot")
    scaled = vector(own, b"ScalingOffset") + (1 - scale) * vector(own, b"ScalingPivot")
    moved = vector(own, b"Lcl Translation") + vector(own, b"RotationOffset")
    matrix = IDENTITY.copy()
    matrix[:3, :3], matrix[:3, 3] = turn * scale, moved + pivot + turn @ (scaled - pivot)
    return matrix, turn


def _geometric(own: Properties) -> np.ndarray:
    """What moves a node's mesh but not its children."""
    matrix = IDENTITY.copy()
    matrix[:3, :3] = _turn(own, b"GeometricRotation") * vector(own, b"GeometricScaling")
    matrix[:3, 3] = vector(own, b"GeometricTranslation")
    return matrix
