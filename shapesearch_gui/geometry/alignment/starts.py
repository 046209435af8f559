"""Rotations from which to start aligning two surfaces, as (k, 3, 3) arrays.

Principal axes serve for most shapes. A symmetric part has no definite axes, but it still has
farthest points: two of them fix a frame, and a copy has the same two somewhere.
"""

from itertools import permutations, product

import numpy as np

from shapesearch_gui.geometry.alignment.nearest import TriangleTree
from shapesearch_gui.geometry.alignment.surface import Surface, subsample
from shapesearch_gui.geometry.alignment.welding import unique_rows

_ALIKE = 0.12  # spreads closer than this share do not tell their axes apart
_SWEEP = 72  # steps around an axis
_ANCHORS, _PARTNERS, _PAIRS = 256, 12, 2_000_000  # bounds on the work for sphere-like shapes

_SIGNED = np.array(
    [np.eye(3)[list(p)] * s for p in permutations(range(3)) for s in product((1, -1), repeat=3)]
)


def with_handedness(rotations: np.ndarray, mirrors: bool) -> np.ndarray:
    """Those of the orthogonal matrices that mirror, or those that do not."""
    return rotations[(np.linalg.det(rotations) < 0) == mirrors]


def axis_rotations(fixed: Surface, any_order: bool = False) -> np.ndarray:
    """Rotations that match principal axes, with a full sweep where two are interchangeable."""
    alike = np.abs(fixed.spreads[:, None] - fixed.spreads) <= _ALIKE * fixed.spreads
    rotations = [_SIGNED if any_order else _SIGNED[((_SIGNED != 0) <= alike).all(axis=(1, 2))]]
    angles = np.arange(1, _SWEEP // 2) * 2 * np.pi / _SWEEP
    for i, j in ((0, 1), (1, 2)):
        if alike[i, j]:
            sweep = np.tile(np.eye(3), (len(angles), 1, 1))
            sweep[:, i, i] = sweep[:, j, j] = np.cos(angles)
            sweep[:, i, j], sweep[:, j, i] = -np.sin(angles), np.sin(angles)
            rotations.append((sweep[:, None] @ _SIGNED[:8]).reshape(-1, 3, 3))
    return np.concatenate(rotations)


def anchor_rotations(
    moving: Surface, fixed: Surface, slack: float, spacing: float = 0
) -> np.ndarray:
    """Rotations that take two outlying vertices onto each like pair, to within `slack`.

    The likeliest come first. Of the vertices in one cell of width `spacing`, one is tried.
    """
    points, targets = moving.vertices, fixed.vertices
    first = points[_lengths(points).argmax()]
    axis = first / np.linalg.norm(first)
    second = points[_lengths(np.cross(points, axis)).argmax()]
    along, across = second @ axis, np.linalg.norm(np.cross(second, axis))
    radii = _lengths(targets)

    def at_radius(radius: float) -> np.ndarray:
        errors = np.abs(radii - radius)
        near = np.flatnonzero(errors <= slack)
        chosen = targets[near[np.argsort(errors[near], kind="stable")]]
        return (
            chosen[unique_rows(np.floor(chosen / spacing).astype(np.int64))[0]]
            if spacing
            else chosen
        )

    partners = at_radius(float(np.linalg.norm(second)))
    if not len(partners) or across < 1e-9:
        return np.empty((0, 3, 3))
    anchors = at_radius(0.5)[: min(_ANCHORS, _PAIRS // len(partners) + 1)]
    heights = anchors / _lengths(anchors)[:, None] @ partners.T  # (anchors, partners)
    offsets = np.sqrt(np.maximum((partners**2).sum(axis=1) - heights**2, 0))
    errors = np.hypot(heights - along, offsets - across)
    errors[offsets < across / 2] = np.inf
    some = min(_PARTNERS, len(partners))
    columns = np.argpartition(errors, some - 1, axis=1)[:, :some]
    errors = np.take_along_axis(errors, columns, axis=1)
    rows, places = np.nonzero(errors <= 2 * slack + spacing)
    order = np.argsort(errors[rows, places], kind="stable")
    frames = _frames(anchors[rows[order]], partners[columns[rows, places][order]])
    own = _frames(first[None], second[None])[0]
    return np.concatenate([frames @ own.T, frames * [1, 1, -1] @ own.T])


def residuals(
    rotations: np.ndarray, probes: np.ndarray, tree: TriangleTree, limit: float, slack: float = 0.0
) -> np.ndarray:
    """(k, p): how far each rotation leaves each of `probes` (p, 3) from `tree`, up to `limit`."""
    placed = (probes @ rotations.transpose(0, 2, 1)).transpose(1, 0, 2).reshape(-1, 3)
    return (
        tree.nearest(placed, limit, min(limit / 100, 4e-4), slack=slack)
        .distances.reshape(len(probes), len(rotations))
        .T
    )


def probes(surface: Surface, count: int) -> np.ndarray:
    """Choose `count` test points: half by area, and half vertices, which gather at details."""
    return np.vstack(
        [subsample(surface.samples, count // 2), subsample(surface.vertices, count // 2)]
    )


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def _frames(firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """Right-handed axes as columns: the first along `firsts`, the second towards `seconds`."""
    x = firsts / _lengths(firsts)[:, None]
    z = np.cross(x, seconds)
    z /= _lengths(z)[:, None]
    return np.stack([x, np.cross(z, x), z], axis=-1)
