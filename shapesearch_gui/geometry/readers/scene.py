"""Scenes of nested, reused parts, flattened into one shape."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numba import njit

from shapesearch_gui.geometry.readers import cleaning, limits, polygons, refusals
from shapesearch_gui.geometry.shape import Shape

Key = TypeVar("Key", bound=Hashable)
IDENTITY = np.eye(4)


@dataclass(frozen=True)
class Part:
    vertices: np.ndarray  # (n, 3)
    faces: np.ndarray | None  # (m, 3), or None for points
    in_world: bool = False  # a skin follows its joints, not the node that holds it


@dataclass(frozen=True)
class Node(Generic[Key]):
    """Parts, and other nodes, each placed by a (4, 4) matrix or by (copies, 4, 4) of them."""

    parts: Sequence[Part] = ()
    children: Sequence[tuple[Key, np.ndarray]] = ()


def part(vertices: np.ndarray, faces: np.ndarray, in_world: bool = False) -> Part:
    """A part with checked indices, which takes from a shared vertex list only what it uses."""
    faces = polygons.indices(faces, len(vertices))
    if len(vertices) > faces.size:
        vertices = vertices[faces.ravel()]
        faces = np.arange(faces.size, dtype=np.int32).reshape(-1, 3)
    return Part(vertices, faces, in_world)


def compose(translation: Iterable, rotation: Iterable, scale: Iterable) -> np.ndarray:
    """The top three rows of T R S, R a quaternion. A component may be an array, one per copy."""
    (tx, ty, tz), (x, y, z, w), (sx, sy, sz) = translation, rotation, scale
    s = 2 / (x * x + y * y + z * z + w * w + 1e-300)
    return np.array(
        [
            [
                (1 - s * (y * y + z * z)) * sx,
                s * (x * y - z * w) * sy,
                s * (x * z + y * w) * sz,
                tx,
            ],
            [
                s * (x * y + z * w) * sx,
                (1 - s * (x * x + z * z)) * sy,
                s * (y * z - x * w) * sz,
                ty,
            ],
            [
                s * (x * z - y * w) * sx,
                s * (y * z + x * w) * sy,
                (1 - s * (x * x + y * y)) * sz,
                tz,
            ],
        ]
    )


def gather(parts: Iterable[Part]) -> list[Part]:
    """List parts as they are made, and stop as soon as they pass the limits."""
    listed, faces, vertices = [], 0, 0
    for each in parts:
        faces += 0 if each.faces is None else len(each.faces)
        vertices += len(each.vertices)
        limits.check_counts(faces, vertices)
        listed.append(each)
    return listed


def flatten(root: Any, expand: Callable[[Key], Node[Key]], millimetres: float) -> Shape:
    """The shape of the scene under `root`, given how many millimetres its unit is.

    Each node is expanded once however often it is used, and the copies are counted against the
    limits before any is made.
    """
    if not 0 < millimetres < np.inf:
        raise refusals.damaged("its unit is not a length")
    nodes: dict[Key, Node[Key]] = {}  # children before their parents
    _visit(root, expand, nodes, {}, [0, 0])
    matrices = {root: [np.diag([millimetres] * 3 + [1.0])[None]]}
    world = matrices[root][0]
    placed = []
    with np.errstate(all="ignore"):
        for key, node in reversed(nodes.items()):
            uses = matrices.pop(key)
            here = uses[0] if len(uses) == 1 else np.concatenate(uses)
            placed += [(p, world if p.in_world else here) for p in node.parts if len(p.vertices)]
            for child, local in node.children:
                if local is not IDENTITY:
                    local = (here[:, None] @ local).reshape(-1, 4, 4)
                matrices.setdefault(child, []).append(here if local is IDENTITY else local)
        return join(placed)


def join(placed: Sequence[tuple[Part, np.ndarray]]) -> Shape:
    """One shape of parts and their (copies, 4, 4) matrices into millimetres.

    Points count only when there is no surface.
    """
    placed = [(p, at) for p, at in placed if p.faces is not None] or placed
    vertex_count = sum(len(p.vertices) * len(at) for p, at in placed)
    face_count = sum(len(p.faces) * len(at) for p, at in placed if p.faces is not None)
    limits.check_counts(face_count, vertex_count)
    vertices, faces = np.empty((vertex_count, 3)), np.empty((face_count, 3), np.int32)
    vertex = face = 0
    for p, at in placed:
        corners = faces[:0] if p.faces is None else p.faces
        _place(
            cleaning.doubles(p.vertices),
            corners,
            cleaning.doubles(at),
            vertices,
            vertex,
            faces,
            face,
        )
        vertex, face = vertex + len(at) * len(p.vertices), face + len(at) * len(corners)
    if face_count:
        return cleaning.mesh(vertices, faces, "mm")
    return cleaning.cloud(vertices, unit="mm")


def _visit(
    key: Key,
    expand: Callable[[Key], Node[Key]],
    nodes: dict[Key, Node[Key]],
    sizes: dict[Key, int | None],
    totals: list[int],
    depth: int = 0,
) -> int:
    """Expand what lies under `key`, and count its placements."""
    if key in sizes:
        if (known := sizes[key]) is None:
            raise refusals.damaged("a part of its scene contains itself")
        return known
    if depth > limits.SCENE_DEPTH:
        raise limits.too_deep()
    sizes[key] = None
    node = expand(key)
    totals[0] += sum(len(p.faces) for p in node.parts if p.faces is not None)
    totals[1] += sum(len(p.vertices) for p in node.parts)
    limits.check_counts(*totals)
    size = 1
    for child, local in node.children:
        size += local.size // 16 * _visit(child, expand, nodes, sizes, totals, depth + 1)
    limits.check_placements(size)
    nodes[key], sizes[key] = node, size
    return size


@njit(cache=True, nogil=True)
def _place(
    points: np.ndarray,
    corners: np.ndarray,
    matrices: np.ndarray,
    vertices: np.ndarray,
    vertex: int,
    faces: np.ndarray,
    face: int,
) -> None:
    """Write a copy for each matrix into `vertices` and `faces`, from the given rows."""
    for m in matrices:
        for i in range(len(corners)):
            for k in range(3):
                faces[face + i, k] = corners[i, k] + vertex
        for i in range(len(points)):
            x, y, z = points[i, 0], points[i, 1], points[i, 2]
            for k in range(3):
                vertices[vertex + i, k] = m[k, 0] * x + m[k, 1] * y + m[k, 2] * z + m[k, 3]
        vertex, face = vertex + len(points), face + len(corners)
