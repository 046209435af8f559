"""Decides whether two aligned surfaces are the same surface.

`global_mismatch` checks that they lie within the tolerance of each other everywhere. That alone
would pass two slender screws or thin-walled tubes of neighbouring sizes, so they must also not be
*offset*: remeshing a surface leaves triangles that touch or cross it, while a change of dimensions
moves whole triangles clear of it. `local_mismatch` then looks for small changes.
"""

import numpy as np

from shapesearch_gui.geometry.alignment.motion import Motion
from shapesearch_gui.geometry.alignment.nearest import TriangleTree, unit_normals
from shapesearch_gui.geometry.alignment.relation import (
    PLAIN_FACTORS,
    ROUNDING,
    TOLERANCE,
    round_scale,
)
from shapesearch_gui.geometry.alignment.surface import Surface, subsample
from shapesearch_gui.geometry.alignment.tessellation import find_differences, signed_gaps
from shapesearch_gui.geometry.topology import components

Mismatch = tuple[np.ndarray, np.ndarray]  # points of the moving and of the fixed surface

PATCH_SHARE = 0.02  # of the area: the most that filling holes may add
# Of the area: how much may stand clear, and how much of that in parallel.
_OFFSET_SHARES = (0.12, 0.015)
# Standard parts come in series that are nearly to scale, so a new size must agree more closely.
_RESIZED_OFFSET_SHARES = (0.004, 0.004)
_FACES = 600  # looked at for an offset
_MISMATCH_POINTS, _LOCAL_MISMATCH_POINTS = 6, 60
Side = tuple[Surface, Surface, Motion]  # one, the other, and the motion from the one to the other


def global_mismatch(moving: Surface, fixed: Surface, motion: Motion) -> Mismatch | None:
    """Some points of each surface that do not lie on the other, or None if the two agree."""
    sides = ((moving, fixed, motion), (fixed, moving, motion.inverse()))
    if found := _unless_repaired(
        [_distant_points(*side) for side in sides], sides, _MISMATCH_POINTS
    ):
        return found
    if moving.is_cloud:
        return None
    resized = round_scale(moving.size / fixed.size / motion.scale, ROUNDING) not in PLAIN_FACTORS
    shares = _RESIZED_OFFSET_SHARES if resized else _OFFSET_SHARES
    # The finer of two meshes may stand clear of the coarser one's chords, but not both ways.
    if len(own := _offset(*sides[0], shares)) and len(other := _offset(*sides[1], shares)):
        return subsample(own, _MISMATCH_POINTS), subsample(other, _MISMATCH_POINTS)
    return None


def local_mismatch(moving: Surface, fixed: Surface, motion: Motion) -> Mismatch | None:
    """Like `global_mismatch`, for small differences that tessellation does not explain."""
    if moving.is_cloud:
        return None
    distant = [(side.points, side.share) for side in find_differences(moving, fixed, motion)]
    return _unless_repaired(
        distant,
        ((moving, fixed, motion), (fixed, moving, motion.inverse())),
        _LOCAL_MISMATCH_POINTS,
    )


def _unless_repaired(
    distant: list[tuple[np.ndarray, float]], sides: tuple[Side, Side], count: int
) -> Mismatch | None:
    """Some of each side's distant points, unless there are none or they only fill holes."""
    unmatched = [points for points, _ in distant]
    # A repair only adds surface, so one of the two must lie wholly on the other.
    if any(map(len, unmatched)) and not any(
        not len(unmatched[1 - i]) and share <= PATCH_SHARE and _fill_holes(points, *sides[i])
        for i, (points, share) in enumerate(distant)
    ):
        return subsample(unmatched[0], count), subsample(unmatched[1], count)
    return None


def deviation(moving: Surface, fixed: Surface, motion: Motion) -> float:
    """The largest distance between the two, over a sample."""
    return max(
        float(other.tree.nearest(way.apply(subsample(points, 500)), enough=1e-6).distances.max())
        for one, other, way in ((moving, fixed, motion), (fixed, moving, motion.inverse()))
        for points in (one.samples, one.vertices)
    )


def _distant_points(one: Surface, other: Surface, motion: Motion) -> tuple[np.ndarray, float]:
    """Points of `one` that are too far from `other`, and their share of its area."""
    for points in (subsample(one.samples, 200), one.samples):
        far = other.tree.misses(motion.apply(points), TOLERANCE)
        if far.mean() > 2 * PATCH_SHARE:
            return points[far], float(far.mean())
    loose = other.tree.misses(motion.apply(one.vertices), TOLERANCE)
    return np.vstack([points[far], one.vertices[loose]]), float(far.mean())


def _fill_holes(distant: np.ndarray, one: Surface, other: Surface, motion: Motion) -> bool:
    """Whether these points of `one` lie across holes of `other`, and `one` is closed there."""
    is_open = other.edge_uses == 1
    closed = (one.edge_uses == 2).all(axis=1)
    if not is_open.any() or _off_faces(distant, one, closed).any():
        return False
    starts, stops = other.faces[is_open], np.roll(other.faces, -1, axis=1)[is_open]
    ends = other.vertices[starts], other.vertices[stops]
    # A patch either joins vertices of the hole's rim...
    on_rim = ~TriangleTree.of_points(ends[0]).misses(motion.apply(one.vertices), ROUNDING)
    distant = distant[_off_faces(distant, one, on_rim[one.faces].all(axis=1))]
    # ...or lies close to a fan from the rim to its middle.
    holes = components(np.c_[starts, stops].astype(np.int32), len(other.vertices))
    sums = np.column_stack([np.bincount(holes, column) for column in (ends[0] + ends[1]).T])
    fans = np.stack([*ends, sums[holes] / (2 * np.bincount(holes)[holes, None])], axis=1)
    # The fan of a mere crack lies on the surface, and must not excuse a mark beside it.
    placed = motion.apply(distant)
    reaches = np.minimum(0.95 * other.tree.nearest(placed).distances, TOLERANCE)
    return bool((TriangleTree(fans, unit_normals(fans)).nearest(placed).distances < reaches).all())


def _off_faces(points: np.ndarray, surface: Surface, chosen: np.ndarray) -> np.ndarray:
    """Which of a surface's own points lie on none of the `chosen` faces."""
    if not chosen.any():
        return np.ones(len(points), bool)
    return surface.tree_of(chosen).misses(points, 1e-6)


def _offset(
    one: Surface, other: Surface, motion: Motion, shares: tuple[float, float]
) -> np.ndarray:
    """The middles of triangles of `one` that stand clear of `other`, if they are too many."""
    least = np.clip(0.003 * one.thickness, 6e-5, 3e-4)
    faces, weights = np.unique(one.faces_by_area(_FACES), return_counts=True)
    _, gaps = signed_gaps(one, other, motion, faces, least / 2, 0.7)
    gaps *= np.sign(gaps[:, :1])
    low, high = gaps.min(axis=1), gaps.max(axis=1)
    clear, parallel = (low > least) & (low > 0.5 * high), (low > least) & (low > 0.9 * high)
    too_many = weights @ clear > shares[0] * _FACES or weights @ parallel > shares[1] * _FACES
    return one.centres[faces[clear & too_many]]
