"""The volume that a mesh encloses, if it is closed enough to have one."""

import numpy as np
from numba import njit

from shapesearch_gui.geometry import topology
from shapesearch_gui.geometry.shape import Shape

_DOUBT = 0.02  # the share of the volume that holes and cracks may leave uncertain
_CONTAINERS = 64  # the largest shells, in which a cavity is looked for


def volume(shape: Shape) -> float | None:
    """The sum of its closed shells, less their cavities. Where shells overlap, each counts.

    Faces may be wound either way, and small holes and cracks are borne with.
    """
    if shape.kind != "mesh":
        return None
    shells = topology.shells(shape)
    faces, of_face = shells.faces, shells.of_face
    a, b, c = faces.T
    if not (kept := (a != b) & (b != c) & (c != a)).all():  # Welding has flattened some.
        faces, of_face = faces[kept], of_face[kept]
    edges = topology.edges(faces, len(shape.vertices))
    uses = np.bincount(edges, minlength=len(edges))
    shared = np.count_nonzero(uses == 2)
    if np.count_nonzero(uses > 2) >= shared:  # Its faces are doubled, or hardly meet.
        return None
    signs = _windings(faces, edges, uses)
    # By the divergence theorem, a closed shell's integral of x n' is its volume times I.
    centres = shells.boxes.mean(1)
    integrals = _integrals(shape.vertices, faces, signs, of_face, centres)
    signed = np.trace(integrals, axis1=1, axis2=2) / 3
    uneven = np.abs(integrals - signed[:, None, None] * np.eye(3)).max((1, 2)).sum()
    total = float(np.abs(signed) @ np.where(_cavities(signed, shells.boxes), -1, 1))
    if total < 1e-9 * shape.extents.max() ** 3 or uneven > _DOUBT * total:
        return None
    if 2 * shared == len(edges):
        return total
    radii = np.linalg.norm(shells.boxes[:, 1] - centres, axis=1)[of_face]
    holes = _hole_doubt(shape.vertices, faces, signs, edges, radii)
    return total if holes < _DOUBT * total else None


def _cavities(signed: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Which shells lie within the box of another, and are wound the other way."""
    found = np.zeros(len(signed), bool)
    if signed.min() < 0 < signed.max():
        for outer in np.argsort(-np.abs(signed))[:_CONTAINERS]:
            if not found[outer]:
                within = ((boxes[:, 0] > boxes[outer, 0]) & (boxes[:, 1] < boxes[outer, 1])).all(1)
                found |= within & (signed * signed[outer] < 0)
    return found


def _hole_doubt(
    vertices: np.ndarray, faces: np.ndarray, signs: np.ndarray, edges: np.ndarray, radii: np.ndarray
) -> float:
    """The volume of cones over the holes, as high as their shells' radii. Cracks have no area."""
    starts, ends = faces.ravel(), faces[:, [1, 2, 0]].ravel()
    ways = np.where(starts < ends, 1, -1) * signs.repeat(3)
    surplus = np.bincount(edges, ways)
    if not len(rim := np.flatnonzero(surplus)):
        return 0.0
    pairs = np.sort(np.stack([starts[rim], ends[rim]], 1), 1)
    holes = topology.components(pairs, len(vertices))
    low, high = vertices[pairs.T] - vertices[0]
    swept = np.cross(low, high) * (surplus[rim] * radii[rim // 3] / 6)[:, None]
    return float(np.linalg.norm([np.bincount(holes, column) for column in swept.T], axis=0).sum())


@njit(cache=True, nogil=True)
def _windings(faces: np.ndarray, edges: np.ndarray, uses: np.ndarray) -> np.ndarray:
    """1 for each face, or -1 to turn it over so that it agrees with most of its neighbours."""
    mates = np.full(len(edges), -1, np.int32)
    for side in range(len(edges)):
        if uses[edges[side]] == 2 and edges[side] != side:
            mates[side], mates[edges[side]] = edges[side], side
    signs, order, reached = np.zeros(len(faces), np.int8), np.empty(len(faces), np.int32), 0
    for seed in range(len(faces)):
        if signs[seed]:
            continue
        first, at, votes = reached, reached, 0
        signs[seed], order[reached] = 1, seed
        reached += 1
        while at < reached:
            face = order[at]
            at, votes = at + 1, votes + signs[face]
            for k in range(3):
                mate = mates[3 * face + k]
                if mate >= 0 and not signs[mate // 3]:
                    same_way = faces[face, k] == faces[mate // 3, mate % 3]
                    signs[mate // 3] = -signs[face] if same_way else signs[face]
                    order[reached] = mate // 3
                    reached += 1
        for at in range(first, reached if votes < 0 else first):
            signs[order[at]] *= -1
    return signs


@njit(cache=True, nogil=True)
def _integrals(
    vertices: np.ndarray,
    faces: np.ndarray,
    signs: np.ndarray,
    of_face: np.ndarray,
    centres: np.ndarray,
) -> np.ndarray:
    """(shells, 3, 3): the integral of x n' over each shell, with x taken from its centre."""
    found = np.zeros((len(centres), 3, 3))
    for i in range(len(faces)):
        a, b, c = vertices[faces[i, 0]], vertices[faces[i, 1]], vertices[faces[i, 2]]
        for k in range(3):
            m, n = (k + 1) % 3, (k + 2) % 3
            area = signs[i] * ((b[m] - a[m]) * (c[n] - a[n]) - (b[n] - a[n]) * (c[m] - a[m])) / 2
            for j in range(3):
                found[of_face[i], j, k] += (
                    (a[j] + b[j] + c[j]) / 3 - centres[of_face[i], j]
                ) * area
    return found
