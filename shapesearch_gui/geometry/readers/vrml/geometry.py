"""Meshes from VRML's geometry nodes, as ISO/IEC 14772-1 defines them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation
from vrml import protofunctions

from shapesearch_gui.geometry.colours import Colours
from shapesearch_gui.geometry.readers import (
    colouring,
    limits,
    polygons,
    primitives,
    refusals,
    scene,
)
from shapesearch_gui.geometry.readers.colouring import Material
from shapesearch_gui.geometry.readers.primitives import Arrays
from shapesearch_gui.geometry.readers.scene import Mesh

_Y = 1  # the axis of round solids


def mesh(node: Any, material: Material | None) -> Mesh | None:
    """None for lines and text. Without a `material`, colours are left out."""
    kind = protofunctions.protoName(node) if node else ""
    if kind.startswith("Nurbs"):
        raise refusals.nurbs("VRML file")
    if kind == "PointSet" and node.coord:
        return Mesh(np.reshape(node.coord.point, (-1, 3)), None)
    if kind == "IndexedFaceSet" and node.coord:
        return _face_set(node, material)
    if kind not in _BUILDERS:
        return None
    vertices, faces = _BUILDERS[kind](node)
    return scene.mesh(
        vertices, faces, colouring.paint(len(faces), [material]) if material else None
    )


def rotations(values: ArrayLike) -> np.ndarray:
    """(n, 3, 3) from rows of an axis and an angle."""
    rows = np.array(values, float).reshape(-1, 4)
    return Rotation.from_rotvec(_unit(rows[:, :3]) * rows[:, 3:]).as_matrix()


def _face_set(node: Any, material: Material | None) -> Mesh:
    vertices, listed = np.reshape(node.coord.point, (-1, 3)), np.ravel(node.coordIndex).astype(int)
    places = np.flatnonzero(listed >= 0)  # -1 ends a polygon
    polygon_of = np.cumsum(listed < 0)[places]
    slots = polygons.corner_triangles(vertices, listed[places], np.bincount(polygon_of))
    faces, colours = listed[places[slots]], None
    if material:
        with colouring.if_valid():
            colours = _face_colours(node, material, faces, places[slots], polygon_of[slots])
    return scene.mesh(vertices, faces, colours)


def _face_colours(
    node: Any, material: Material, faces: np.ndarray, places: np.ndarray, polygon_of: np.ndarray
) -> Colours | None:
    uv = own = None
    if material.texture and node.texCoord:
        rows = np.ravel(node.texCoordIndex)[places] if len(node.texCoordIndex) else faces
        uv = np.reshape(node.texCoord.point, (-1, 2))[rows]
    elif node.color:
        rows, slots = (faces, places) if node.colorPerVertex else (polygon_of, polygon_of)
        rows = np.ravel(node.colorIndex)[slots] if len(node.colorIndex) else rows
        own = colouring.to_bytes(np.reshape(node.color.color, (-1, 3)))[rows]
    return colouring.paint(len(faces), [material], 0, own, uv)


def _round(low: float, high: float, height: float, parts: tuple[bool, bool, bool]) -> Arrays:
    """A cylinder or a cone, with those of its bottom, side and top that `parts` asks for."""
    profile = [(0, -height / 2), (low, -height / 2), (high, height / 2), (0, height / 2)]
    vertices, faces = primitives.revolved(profile, _Y)
    return vertices, faces.reshape(3, -1, 3)[np.array(parts, bool)].reshape(-1, 3)


def _elevation_grid(node: Any) -> Arrays:
    limits.check_counts(faces=2 * node.xDimension * node.zDimension)
    heights = np.ravel(node.height)[: node.xDimension * node.zDimension]
    heights = heights.reshape(node.zDimension, node.xDimension)
    z, x = np.indices(heights.shape)
    return primitives.grid(np.stack([x * node.xSpacing, heights, z * node.zSpacing], axis=-1))


def _extrusion(node: Any) -> Arrays:
    """A cross-section that is scaled and turned at each point of a spine."""
    spine, section = np.reshape(node.spine, (-1, 3)), np.reshape(node.crossSection, (-1, 2))
    limits.check_counts(faces=2 * len(spine) * len(section))
    steps = np.arange(len(spine))
    scales = np.reshape(node.scale, (-1, 2)).take(steps, axis=0, mode="clip")
    turns = _frames(spine.astype(float)) @ rotations(node.orientation).take(
        steps, axis=0, mode="clip"
    )
    flat = np.insert(scales[:, None] * section, 1, 0, axis=2)  # (spine, section, 3)
    vertices, sides = primitives.grid(spine[:, None] + flat @ turns.transpose(0, 2, 1))
    ring = np.arange(len(section) - np.array_equal(section[0], section[-1]))
    caps = [ring[::-1]] * bool(node.beginCap) + [ring + len(vertices) - len(section)] * bool(
        node.endCap
    )
    ends = [polygons.triangulate(vertices, cap, np.array([len(cap)])) for cap in caps]
    return vertices, np.concatenate([sides, *ends])


def _frames(spine: np.ndarray) -> np.ndarray:
    """(n, 3, 3): axes whose y runs along the spine and whose z stands on the plane of its bend."""
    is_closed = len(spine) > 2 and np.array_equal(spine[0], spine[-1])
    before = np.vstack([spine[-2 if is_closed else 0], spine[:-1]])
    after = np.vstack([spine[1:], spine[1 if is_closed else -1]])
    y = _continued(_unit(after - before), (0, 1, 0))
    z = np.cross(_unit(after - spine), _unit(before - spine))
    z[np.linalg.norm(z, axis=1) < 1e-6] = 0
    straight = Rotation.align_vectors(y[:1], [(0, 1, 0)])[0].apply((0, 0, 1))
    z = _continued(_unit(z), straight)
    z[1:] *= np.cumprod(np.where((z[1:] * z[:-1]).sum(axis=1) < 0, -1, 1))[:, None]
    return np.stack([np.cross(y, z), y, z], axis=2)


def _continued(vectors: np.ndarray, default: ArrayLike) -> np.ndarray:
    """Each zero vector replaced by the last other one before it, or else the first after it."""
    known = np.flatnonzero(vectors.any(axis=1))
    if not len(known):
        return np.tile(np.array(default, float), (len(vectors), 1))
    return vectors[
        known[np.maximum(np.searchsorted(known, np.arange(len(vectors)), "right") - 1, 0)]
    ]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)


_BUILDERS = {
    "Box": lambda node: primitives.box(node.size),
    "Sphere": lambda node: primitives.revolved(primitives.capsule(node.radius), _Y),
    "Cone": lambda node: _round(node.bottomRadius, 0, node.height, (node.bottom, node.side, False)),
    "Cylinder": lambda n: _round(n.radius, n.radius, n.height, (n.bottom, n.side, n.top)),
    "ElevationGrid": _elevation_grid,
    "Extrusion": _extrusion,
}
