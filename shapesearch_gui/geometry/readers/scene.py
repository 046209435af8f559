"""What every reader returns: a scene of nested, reused meshes. It flattens into one shape."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from shapesearch_gui.geometry.colours import Colours
from shapesearch_gui.geometry.readers import cleaning, colouring, limits, polygons, refusals
from shapesearch_gui.geometry.shape import Shape

Key = TypeVar("Key", bound=Hashable)
IDENTITY = np.eye(4)


@dataclass(frozen=True)
class Mesh:
    """Triangles or points as the file has them, before cleaning."""

    vertices: np.ndarray  # (n, 3)
    faces: np.ndarray | None  # (m, 3), or None for points
    colours: Colours | None = None
    name: str = ""  # used when the nodes that share the mesh have different names, or none
    in_world: bool = False  # a skin follows its joints, not the node that holds it
    normals: np.ndarray | None = None  # (n, 3), for points


@dataclass(frozen=True)
class Node(Generic[Key]):
    """Meshes, which make one part, and other nodes.

    A child is placed by a (4, 4) matrix, or by (copies, 4, 4) of them.
    """

    meshes: Sequence[Mesh] = ()
    children: Sequence[tuple[Key, np.ndarray]] = ()
    name: str = ""
    colour: tuple[int, ...] | None = None  # for all below that has no colour of its own
    plate: int | None = None
    is_one_part: bool = False  # its children are not parts in their own right


@dataclass(frozen=True)
class SceneGraph:
    nodes: dict[Any, Node]  # children before their parents
    root: Hashable
    millimetres: float | None  # in its unit, if it has one
    plates: Sequence[str] = ()
    whole: Mesh | None = None  # the one mesh of a file whose nodes only divide it

    @property
    def unit(self) -> cleaning.Unit:
        return None if self.millimetres is None else "mm"

    @property
    def has_faces(self) -> bool:
        meshes = (mesh for node in self.nodes.values() for mesh in node.meshes)
        return any(mesh.faces is not None and len(mesh.faces) for mesh in meshes)


def mesh(
    vertices: np.ndarray,
    faces: np.ndarray,
    colours: Colours | None = None,
    name: str = "",
    in_world: bool = False,
) -> Mesh:
    """A mesh with checked indices, which takes from a shared vertex list only what it uses."""
    faces = polygons.indices(faces, len(vertices))
    if len(vertices) > faces.size:
        vertices = vertices[faces.ravel()]
        faces = np.arange(faces.size, dtype=np.int32).reshape(-1, 3)
    return Mesh(vertices, faces, colours, name, in_world)


def single(whole: Mesh, names: Sequence[str] = (), numbers: np.ndarray | None = None) -> SceneGraph:
    """The scene of a file that is one mesh without a unit.

    If the file divides the mesh into parts, `numbers` gives each face's index into `names`.
    """
    if whole.faces is None or numbers is None or not len(numbers):
        return SceneGraph({None: Node([whole])}, None, None, whole=whole)
    order = np.argsort(numbers, kind="stable")
    nodes: dict[int | None, Node] = {}
    for rows in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1):
        used, faces = np.unique(whole.faces[rows], return_inverse=True)
        used = polygons.indices(used, len(whole.vertices))
        colours = whole.colours.take(rows) if whole.colours else None
        piece = mesh(whole.vertices[used], faces.reshape(-1, 3), colours)
        nodes[len(nodes)] = Node([piece], name=names[numbers[rows[0]]])
        limits.check_placements(len(nodes))
    nodes[None] = Node(children=[(key, IDENTITY) for key in nodes])
    return SceneGraph(nodes, None, None, whole=whole)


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


def transforms(translations: ArrayLike, rotations: ArrayLike, scales: ArrayLike) -> np.ndarray:
    """(copies, 4, 4) from (copies, 3), (copies, 4) quaternions as x y z w, and (copies, 3)."""
    columns = [np.asarray(values, float).T for values in (translations, rotations, scales)]
    matrices = np.tile(IDENTITY, (columns[0].shape[1], 1, 1))
    matrices[:, :3] = np.moveaxis(compose(*columns), 2, 0)
    return matrices


def gather(meshes: Iterable[Mesh]) -> list[Mesh]:
    """List meshes as they are made, and stop as soon as they pass the limits."""
    listed, faces, vertices = [], 0, 0
    for each in meshes:
        faces += 0 if each.faces is None else len(each.faces)
        vertices += len(each.vertices)
        limits.check_counts(faces, vertices)
        listed.append(each)
    return listed


def build(root: Any, expand: Callable[[Key], Node[Key]], millimetres: float | None) -> SceneGraph:
    """The scene under `root`, given how many millimetres its unit is.

    Each node is expanded once however often it is used, and the copies are counted against the
    limits before any is made.
    """
    if millimetres is not None and not 0 < millimetres < np.inf:
        raise refusals.damaged("its unit is not a length")
    nodes: dict[Key, Node[Key]] = {}
    _visit(root, expand, nodes, {}, [0, 0])
    return SceneGraph(nodes, root, millimetres)


def flatten(scene: SceneGraph, coloured: bool = False) -> Shape:
    """Every copy of every mesh in its place. Points count only when there is no surface."""
    if whole := scene.whole:
        colours = whole.colours if coloured else None
        if whole.faces is None:
            return cleaning.cloud(whole.vertices, whole.normals, colours=colours)
        return cleaning.mesh(whole.vertices, whole.faces, colours=colours)
    world = np.diag([scene.millimetres or 1] * 3 + [1.0])[None]
    matrices, placed = {scene.root: [world]}, []
    with np.errstate(all="ignore"):
        for key, node in reversed(scene.nodes.items()):
            uses = matrices.pop(key)
            here = uses[0] if len(uses) == 1 else np.concatenate(uses)
            placed += [(m, world if m.in_world else here) for m in node.meshes if len(m.vertices)]
            for child, local in node.children:
                if local is not IDENTITY:
                    local = (here[:, None] @ local).reshape(-1, 4, 4)
                matrices.setdefault(child, []).append(here if local is IDENTITY else local)
        shown = [n for n, (m, _) in enumerate(placed) if m.faces is not None] or range(len(placed))
        vertices, faces = concatenate([placed[n] for n in shown])
    colours = None
    if coloured and any(
        node.colour or any(m.colours for m in node.meshes) for node in scene.nodes.values()
    ):
        fills = _inherited_colours(scene)
        colours = colouring.concatenate([_copied(placed[n][0], fills[n]) for n in shown])
    if len(faces):
        return cleaning.mesh(vertices, faces, scene.unit, colours)
    return cleaning.cloud(vertices, None, scene.unit, colours)


def _inherited_colours(scene: SceneGraph) -> list[np.ndarray]:
    """For each mesh that `flatten` places, (copies, 4) uint8: the colour of the nodes above."""
    inherited, found = {scene.root: [np.zeros((1, 4), np.uint8)]}, []
    for key, node in reversed(scene.nodes.items()):
        here = np.concatenate(inherited.pop(key))
        if node.colour:
            here[:] = node.colour
        found += [here[:1] if m.in_world else here for m in node.meshes if len(m.vertices)]
        for child, local in node.children:
            inherited.setdefault(child, []).append(here.repeat(local.size // 16, axis=0))
    return found


def _copied(mesh: Mesh, fills: np.ndarray) -> Colours:
    """The colours of a mesh's copies, each of which has its fill where the mesh has none."""
    rows, width = (len(mesh.vertices), 1) if mesh.faces is None else (len(mesh.faces), 3)
    own = mesh.colours or colouring.filled(None, rows, width, colouring.NONE)
    if len(fills) > 1:
        own = own.take(np.tile(np.arange(rows), len(fills)))
    if not fills.any():
        return own
    blank = own.corners[..., 3:] == 0
    return replace(own, corners=np.where(blank, fills.repeat(rows, axis=0)[:, None], own.corners))


def concatenate(placed: Sequence[tuple[Mesh, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """The vertices and faces of meshes, each copied by its (copies, 4, 4) matrices."""
    vertex_count = sum(len(m.vertices) * len(at) for m, at in placed)
    face_count = sum(len(m.faces) * len(at) for m, at in placed if m.faces is not None)
    limits.check_counts(face_count, vertex_count)
    vertices, faces = np.empty((vertex_count, 3)), np.empty((face_count, 3), np.int32)
    vertex = face = 0
    for m, at in placed:
        corners = faces[:0] if m.faces is None else m.faces
        points, matrices = cleaning.doubles(m.vertices), cleaning.doubles(at)
        _place(points, corners, matrices, vertices, vertex, faces, face)
        vertex, face = vertex + len(at) * len(points), face + len(at) * len(corners)
    return vertices, faces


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
    totals[0] += sum(len(p.faces) for p in node.meshes if p.faces is not None)
    totals[1] += sum(len(p.vertices) for p in node.meshes)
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
