"""Which parts of a file are searched in their own right. `docs/parts.md` states the rules."""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from shapesearch_gui.geometry.bodies import ON_FLOOR, bodies
from shapesearch_gui.geometry.fingerprint import AREA_TOLERANCE
from shapesearch_gui.geometry.parts import Model, Part, Placement
from shapesearch_gui.geometry.sampling import sample_points
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.geometry.topology import rim
from shapesearch_gui.geometry.volume import volume

MOST_PARTS = 200  # distinct ones of a file
_PLAIN_FACES = 12  # a box
_NEARLY_ALL = 0.9  # of the area: a single part with this much is the model itself
_SMALL = 0.01  # of the largest piece's area: only what is smaller can be a crumb
_TINY = 0.001  # the same for a box
_DENSE = 2000  # faces, from which the largest piece may be a scan
_SAME_GRAIN = 0.05  # of the largest piece's faces
_CROWD, _COARSE = 20, 200  # more bodies than this, with fewer faces, are clutter
_FEW, _CRUDE = 5, 50  # and off a plate so are these, or open ones
_SEAMS = 0.25  # of a node's rim: if more is sewn to other nodes, it is a patch of their surface
_SAME_PLACE = 1e-5  # of the longest side
_MIRROR = np.array([-1.0, 1, 1, 1])
_MOST_TRIES = 20  # parts of the same area that a piece is held against
_FIT = 1e-3  # of a part's diagonal: how far a copy's corners may lie from the first's


def searchable_parts(model: Model) -> tuple[Part, ...]:
    """The file's distinct parts in its order, or none if it is one model.

    They come from the file's structure, or else from bodies that stand clear of each other. The
    same file always gives the same parts. Users count them from 1.
    """
    if model.shape.kind != "mesh":
        return ()
    return _chosen(_structural(model), model.shape, _is_speck) or clear_bodies(model)


def clear_bodies(model: Model) -> tuple[Part, ...]:
    """The parts that the file has if its structure is set aside."""
    if model.shape.kind != "mesh" or not (body := bodies(model.shape)).any():
        return ()
    where = model.parts[0].placements[0] if len(model.parts) == 1 else Placement(np.eye(4))
    placed = (Placement(np.eye(4), (), where.plate),)
    shapes = _without_trimmings(list(_divided(model.shape, body)), model.shape)
    pieces = [Part("", shape, placed) for shape in shapes]
    parts = _chosen(pieces, model.shape, _is_crumb)
    if _is_clutter([part.shape for part in parts], model.shape):
        return ()
    return tuple(replace(part, name=f"Body {n}") for n, part in enumerate(parts, 1))


def _structural(model: Model) -> list[Part]:
    """The parts that the file names. Boxes and the like count only if every part stands clear."""
    if (copies := sum(part.count for part in model.parts)) < 2:
        return []
    parts = list(model.parts)
    if not model.plates:
        shaped = [part for part in parts if len(part.shape.faces) > _PLAIN_FACES]
        if len(shaped) < len(parts) and bodies(model.shape).max() < copies - 1:
            parts = shaped
        parts = _without_patches(parts, model.shape)
    return [hand for part in parts for hand in _by_hand(part)]


def _without_patches(parts: list[Part], whole: Shape) -> list[Part]:
    """Exporters cut one surface into nodes, by material or size. Their rims meet in the whole."""
    rims = [rim(part.shape) if part.count == 1 else np.empty((0, 3)) for part in parts]
    sizes = np.array([len(points) for points in rims])
    if np.count_nonzero(sizes) < 2:
        return parts
    from scipy.spatial import KDTree  # a slow import that most files never need

    matrices = (part.placements[0].matrix for part in parts)
    points = np.vstack(
        [one @ m[:3, :3].T + m[:3, 3] for one, m in zip(rims, matrices, strict=True)]
    )
    owners = np.repeat(np.arange(len(parts)), sizes)
    reach = _SAME_PLACE * whole.extents.max()
    nearest = KDTree(points).query(points, 2, distance_upper_bound=reach)[1]
    sewn = (np.append(owners, -1)[nearest] != owners[:, None]) & (nearest < len(points))
    return list(compress(parts, np.bincount(owners, sewn.any(1), len(parts)) <= _SEAMS * sizes))


def _by_hand(part: Part) -> Iterator[Part]:
    """The copies that a file mirrors are a part of their own, whose shape is mirrored too."""
    mirrored = np.linalg.det([placement.matrix for placement in part.placements]) < 0
    if not mirrored.all():
        yield replace(part, placements=tuple(compress(part.placements, ~mirrored)))
    if mirrored.any():
        shape = replace(part.shape, vertices=part.shape.vertices * _MIRROR[:3])
        chosen = compress(part.placements, mirrored)
        yield Part(part.name, shape, tuple(replace(p, matrix=p.matrix * _MIRROR) for p in chosen))


def _chosen(
    pieces: Sequence[Part], whole: Shape, is_crumb: Callable[[Shape, Shape], bool]
) -> tuple[Part, ...]:
    """Less crumbs, with copies merged, and of too many those with the most surface."""
    if not pieces:
        return ()
    largest = max((piece.shape for piece in pieces), key=lambda shape: shape.area)
    parts = _merged([piece for piece in pieces if not is_crumb(piece.shape, largest)])
    if len(parts) == parts[0].count == 1 and largest.area > _NEARLY_ALL * whole.area:
        return ()
    surfaces = np.array([part.count * part.shape.area for part in parts])
    return tuple(parts[n] for n in np.sort(np.argsort(-surfaces, kind="stable")[:MOST_PARTS]))


def _without_trimmings(shapes: list[Shape], whole: Shape) -> list[Shape]:
    """Beside a body that is nearly all of the file, only what stands on its floor is a part."""
    main = max(shapes, key=lambda shape: shape.area)
    if main.area <= _NEARLY_ALL * whole.area:
        return shapes
    floors, level = main.vertices[:, 1:].min(0), ON_FLOOR * whole.extents.max()  # for Y and Z up
    return [one for one in shapes if np.abs(one.vertices[:, 1:].min(0) - floors).min() <= level]


def _is_clutter(shapes: list[Shape], whole: Shape) -> bool:
    """Whether the bodies are the likes of grass, leaves or rubble, which make one model."""
    if len(shapes) <= _FEW:
        return False
    if len(shapes) > _CROWD and np.median([len(one.faces) for one in shapes]) < _COARSE:
        return True
    floor = whole.vertices[:, 2].min() + ON_FLOOR * whole.extents.max()
    if np.median([one.vertices[:, 2].min() for one in shapes]) <= floor:  # as on a plate
        return False
    return bool(np.mean([len(one.faces) >= _CRUDE and bool(volume(one)) for one in shapes]) < 0.5)


def _is_speck(shape: Shape, largest: Shape) -> bool:
    """What a file names was mostly put there on purpose."""
    return len(shape.faces) < _PLAIN_FACES and shape.area < _TINY * largest.area


def _is_crumb(shape: Shape, largest: Shape) -> bool:
    """A small part that was designed has flat faces, or faces as fine as it is small."""
    faces, most = len(shape.faces), len(largest.faces)
    if shape.area >= _SMALL * largest.area:
        return False
    if faces < _PLAIN_FACES or (faces == _PLAIN_FACES and shape.area < _TINY * largest.area):
        return True
    return most >= _DENSE and faces < _SAME_GRAIN * most and not _has_flat_faces(shape)


def _has_flat_faces(shape: Shape) -> bool:
    """Whether a tenth of the surface faces one way, in more than a single triangle's share."""
    normals = sample_points(shape, 64)[1]
    share = (np.abs(normals @ normals.T) > 1 - 1e-6).mean(1).max()
    return bool(share > max(0.1, 3 * shape.face_areas.max() / shape.area))


def _divided(shape: Shape, body: np.ndarray) -> Iterator[Shape]:
    order = np.argsort(body, kind="stable")
    for rows in np.split(order, np.cumsum(np.bincount(body))[:-1]):
        used, faces = np.unique(shape.faces[rows], return_inverse=True)
        yield replace(
            shape,
            vertices=shape.vertices[used],
            faces=faces.reshape(-1, 3).astype(np.int32),
            colours=shape.colours.take(rows) if shape.colours else None,
        )


def _merged(pieces: Sequence[Part]) -> list[Part]:
    """Pieces that are the same triangles in another pose become copies of the first of them."""
    firsts: list[tuple[Part, list[Placement]]] = []
    # Sorted: the faces, the area, the first face's area, and an index into `firsts`.
    by_size: list[tuple[int, float, float, int]] = []
    for piece in pieces:
        shape = piece.shape
        faces, area, face = len(shape.faces), shape.area, float(shape.face_areas[0])
        slack = AREA_TOLERANCE * area
        at = bisect_left(by_size, (faces, area - slack))
        for their_faces, their_area, their_face, number in by_size[at : at + _MOST_TRIES]:
            if their_faces != faces or their_area > area + slack or abs(their_face - face) > slack:
                continue
            first, placements = firsts[number]
            if (motion := _motion(first.shape, shape)) is not None:
                placements += [replace(p, matrix=p.matrix @ motion) for p in piece.placements]
                break
        else:
            insort(by_size, (faces, area, face, len(firsts)))
            firsts.append((piece, list(piece.placements)))
    return [replace(first, placements=tuple(placements)) for first, placements in firsts]


def _motion(source: Shape, target: Shape) -> np.ndarray | None:
    """The (4, 4) turn and move that lays each face of `source` on the same of `target`, if any."""
    start, end = (shape.vertices[shape.faces.ravel()] for shape in (source, target))
    centres = start.mean(0), end.mean(0)
    start, end = start - centres[0], end - centres[1]
    left, _, right = np.linalg.svd(end.T @ start)  # Kabsch
    left[:, 2] *= np.linalg.det(left @ right)
    motion = np.eye(4)
    motion[:3, :3] = turn = left @ right
    motion[:3, 3] = centres[1] - turn @ centres[0]
    fits = np.abs(start @ turn.T - end).max() <= _FIT * np.linalg.norm(source.extents)
    return motion if fits else None
