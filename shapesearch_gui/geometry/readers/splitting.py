"""Turn a `SceneGraph` into a `Model`: its distinct parts, each with all its placements."""

import hashlib
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.parts import Model, Part, Placement
from shapesearch_gui.geometry.readers import cleaning, colouring, scene
from shapesearch_gui.geometry.readers.colouring import NONE, Rgba
from shapesearch_gui.geometry.readers.scene import IDENTITY, Mesh, Node, SceneGraph
from shapesearch_gui.geometry.shape import Shape


@dataclass(frozen=True)
class _Use:
    """One route from the scene's root to a node, and what the node inherits along it."""

    matrices: np.ndarray  # (copies, 4, 4)
    names: tuple[str, ...] = ()
    plate: int | None = None
    colour: Rgba | None = None


def split(whole: SceneGraph, file_name: str) -> Model:
    """`file_name` names the part of a file that has only one, and no name for it."""
    if whole.whole and len(whole.nodes) == 1:  # one mesh, which need not be copied
        only = scene.flatten(whole, coloured=True)
        return Model(only, (Part(file_name, only, (Placement(IDENTITY, (), None, only.colours),)),))
    # Flattening checks the limits. It may overwrite the one mesh of a simple file, so that waits.
    shape = None if whole.whole else scene.flatten(whole, coloured=True)
    uses: dict[Hashable, list[_Use]] = {}
    with np.errstate(all="ignore"):
        for key, use in _uses(whole, whole.root, whole.millimetres or 1, stop_at_parts=True):
            uses.setdefault(key, []).append(use)
        parts = [part for key in uses if (part := _part(whole, whole.nodes[key], uses[key], key))]
    shape = shape or scene.flatten(whole, coloured=True)
    parts = _merged([part for part in parts if part.shape.kind == shape.kind])
    for number, part in enumerate(parts):
        if not part.name:
            parts[number] = replace(part, name=f"Part {number + 1}" if parts[1:] else file_name)
    return Model(shape, tuple(parts), tuple(whole.plates))


def _uses(
    whole: SceneGraph, top: Hashable, scale: float, stop_at_parts: bool
) -> Iterator[tuple[Hashable, _Use]]:
    """Each use of a node with geometry under `top`, in the file's order."""
    pending = [(top, _Use(np.diag([scale, scale, scale, 1.0])[None]))]
    while pending:
        key, use = pending.pop()
        node = whole.nodes[key]
        plate = use.plate if node.plate is None else node.plate
        use = _Use(use.matrices, use.names, plate, node.colour or use.colour)
        is_part = node.is_one_part and stop_at_parts
        if node.meshes or is_part:
            yield key, use
        names = (*use.names, node.name) if node.name else use.names
        for child, local in () if is_part else reversed(node.children):
            matrices = (use.matrices[:, None] @ local).reshape(-1, 4, 4)
            pending.append((child, _Use(matrices, names, use.plate, use.colour)))


def _part(whole: SceneGraph, node: Node, uses: list[_Use], key: Hashable) -> Part | None:
    meshes = _meshes_under(whole, key) if node.is_one_part else list(node.meshes)
    meshes = [mesh for mesh in meshes if mesh.faces is not None and len(mesh.faces)] or [
        mesh for mesh in meshes if mesh.faces is None
    ]
    if not meshes:
        return None
    matrices = np.concatenate([use.matrices for use in uses])
    if meshes[0].in_world:
        matrices[:] = np.diag([whole.millimetres or 1] * 3 + [1.0])
    shown = _have_area(matrices)  # animations hide a copy by scaling it to nothing
    uses = list(compress((use for use in uses for _ in use.matrices), shown))  # one for each copy
    if not uses:
        return None
    stretch = _stretch(matrices[shown.argmax()])
    try:
        shape = _cleaned(meshes, stretch, whole.unit)
    except ReadError:  # it has no area, so the whole shape lacks it too
        return None
    tinted = {
        colour: colouring.filled(shape.colours, *_size(shape), colour) if colour else shape.colours
        for colour in {use.colour for use in uses}
    }
    # A mesh without a name of its own goes by that of the nodes which hold it.
    holders = {use.names[-1] if use.names else "" for use in uses}
    name = node.name or (len(holders) > 1 and meshes[0].name) or min(holders) or meshes[0].name
    placements = (
        Placement(matrix, use.names if node.name else use.names[:-1], use.plate, tinted[use.colour])
        for use, matrix in zip(uses, matrices[shown] @ np.linalg.inv(stretch), strict=True)
    )
    return Part(name, replace(shape, colours=tinted[uses[0].colour]), tuple(placements))


def _meshes_under(whole: SceneGraph, top: Hashable) -> list[Mesh]:
    """All that lies under a node, moved into its axes."""
    meshes = []
    for key, use in _uses(whole, top, 1, stop_at_parts=False):
        for mesh in whole.nodes[key].meshes:
            colours = mesh.colours
            if use.colour:
                colours = colouring.filled(colours, *_size(mesh), use.colour)
            moved = (mesh.vertices @ matrix[:3, :3].T + matrix[:3, 3] for matrix in use.matrices)
            meshes += [Mesh(vertices, mesh.faces, colours) for vertices in moved]
    return meshes


def _size(geometry: Mesh | Shape) -> tuple[int, int]:
    """The rows of its colours, and the corners in each."""
    if geometry.faces is None or (isinstance(geometry, Shape) and geometry.kind == "points"):
        return len(geometry.vertices), 1
    return len(geometry.faces), 3


def _have_area(matrices: np.ndarray) -> np.ndarray:
    """Which of some matrices leave a surface some area: those of rank two or three."""
    lengths = np.linalg.svd(np.nan_to_num(matrices[:, :3, :3]), compute_uv=False)
    return np.isfinite(matrices).all(axis=(1, 2)) & (lengths[:, 1] > 1e-12 * lengths[:, 0])


def _stretch(matrix: np.ndarray) -> np.ndarray:
    """The (4, 4) scaling that `matrix` applies before it turns and moves."""
    _, lengths, axes = np.linalg.svd(matrix[:3, :3])
    stretch = IDENTITY.copy()
    if np.ptp(lengths) < 1e-6 * lengths[0]:  # rounding must not make equal copies differ
        stretch[:3, :3] *= float(f"{lengths[0]:.6g}")
    else:
        stretch[:3, :3] = axes.T * np.maximum(lengths, 1e-9 * lengths[0]) @ axes
    return stretch


def _cleaned(meshes: list[Mesh], stretch: np.ndarray, unit: cleaning.Unit) -> Shape:
    checked = [m if m.faces is None else scene.mesh(m.vertices, m.faces) for m in meshes]
    vertices, faces = scene.concatenate([(mesh, stretch[None]) for mesh in checked])
    colours = None
    if any(mesh.colours for mesh in meshes):
        pieces = [mesh.colours or colouring.filled(None, *_size(mesh), NONE) for mesh in meshes]
        colours = colouring.concatenate(pieces)
    if len(faces):
        return cleaning.mesh(vertices, faces, unit, colours)
    return cleaning.cloud(vertices, meshes[0].normals if len(meshes) == 1 else None, unit, colours)


def _merged(parts: list[Part]) -> list[Part]:
    """Parts of the same name and geometry as one. Many exporters write each copy in full."""
    alike: dict[tuple[str, bytes], list[Part]] = {}
    for part in parts:
        digest = hashlib.sha256(part.shape.vertices.tobytes() + part.shape.faces.tobytes())
        alike.setdefault((part.name, digest.digest()), []).append(part)
    return [
        replace(copies[0], placements=tuple(p for copy in copies for p in copy.placements))
        for copies in alike.values()
    ]
