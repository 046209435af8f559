"""Iterative closest points, point to plane (Chen and Medioni, 1992), in both directions.

It minimises the sum of distances and not of their squares, so that what the two surfaces share
comes to lie exactly together, and what differs stands out in full.
"""

import numpy as np

from shapesearch_gui.geometry.alignment import starts
from shapesearch_gui.geometry.alignment.motion import Motion
from shapesearch_gui.geometry.alignment.relation import ROUNDING
from shapesearch_gui.geometry.alignment.surface import Surface, subsample

_SETTLED = 1e-5  # of the size: a step this small ends the search
_FLOOR = 3e-5  # distances below this weigh alike
_STARTS = 8
_AS_GOOD = 1.1  # times the least misfit
_NO_GAIN = 1.03  # times the mean distance after refining
SLACK = 0.01  # the share by which a distance between unlike surfaces may be too long
_ROUGH = 0.05  # the slack while a start is being chosen. It also ends a search that has stalled.
_STALLED = 0.99  # of the mean distance before a step
_NEAR, _COMMON = 0.01, 0.15  # of the size, and the share of points that is to be that near
_SETTLING = 1000  # points of each surface


def refine(
    moving: Surface,
    fixed: Surface,
    motion: Motion,
    points: tuple[np.ndarray, np.ndarray],
    steps: int,
    rescale: bool,
    slack: float = 0.0,
    errors: np.ndarray | None = None,
) -> tuple[Motion, float]:
    """Improve a motion, and return it with about the mean distance left.

    `points` lie on `moving` and on `fixed`. With `errors`, a length for each point, those that are
    much farther off than that get almost no weight.
    """
    unknowns, mean = 7 if rescale else 6, np.inf
    for step in range(steps):
        placed = motion.apply(points[0])
        there = fixed.tree.nearest(placed, slack=slack)
        back = moving.tree.nearest(motion.inverse().apply(points[1]), slack=slack)
        sources = np.vstack([placed, motion.apply(back.closest)])
        gaps = np.vstack([there.closest, points[1]]) - sources
        distances = np.sqrt(np.einsum("ij,ij->i", gaps, gaps))
        # Distance grows along the gap; where there is hardly a gap, along the surface's normal.
        ways = np.vstack([there.normals, back.normals @ motion.rotation.T])
        apart = distances > 1e-9
        np.divide(gaps, distances[:, None], out=ways, where=apart[:, None])
        (x, y, z), (u, v, w) = sources.T, ways.T
        rows = np.array(
            [y * w - z * v, z * u - x * w, x * v - y * u, u, v, w, x * u + y * v + z * w]
        )
        rows = rows[:unknowns].T
        # Plain least squares takes long strides, so the weights come in by degrees.
        soft = max(distances.mean() * 8 * 0.3**step, _FLOOR)
        if errors is None:
            weighted = rows.T / (distances + soft)
        else:
            weighted = rows.T / (distances**2 + soft**2 + errors**2)
        system = weighted @ rows
        # The damping holds still what the shape leaves free, such as a cylinder's roll.
        system += np.eye(unknowns) * (1e-7 * np.trace(system) + 1e-12)
        change = np.linalg.solve(system, weighted @ distances)
        change /= max(np.abs(change).max() / 0.3, 1)
        growth = float(np.exp(change[6])) if rescale else 1.0
        motion = motion.then(Motion(_rotation(change[:3]), change[3:6], growth))
        before, mean = mean, float(distances.mean())
        if step > 1 and np.abs(change).max() < _SETTLED:
            break
        if slack > SLACK and step > 1 and mean > _STALLED * before and _unlike(distances):
            break
    return motion, mean


def _unlike(distances: np.ndarray) -> bool:
    """Whether so little lies near that two surfaces have nothing to lay exactly together."""
    return bool((distances < _NEAR).mean() < _COMMON)


def best_alignment(moving: Surface, fixed: Surface, scale: float, rescale: bool) -> Motion:
    """Find the motion that brings any two surfaces closest together, starting from this scale."""
    rotations = starts.with_handedness(starts.axis_rotations(fixed, any_order=True), False)
    probes = scale * _probes(moving, 60)
    costs = starts.residuals(rotations, probes, fixed.tree, 0.2, _ROUGH).mean(axis=1)
    motions = [Motion(rotations[i], scale=scale) for i in np.argsort(costs)[:_STARTS]]
    square, saved = motions[0], moving.from_file.inverse().then(fixed.from_file)
    motions.insert(0, Motion(saved.rotation, scale=scale))
    for count, steps, keep in ((120, 8, 2), (400, 20, 1)):
        points = _probes(moving, count), _probes(fixed, count)
        results = [refine(moving, fixed, one, points, steps, rescale, _ROUGH) for one in motions]
        results.sort(key=lambda result: round(result[1], 5))
        motions = [motion for motion, _ in results[:keep]]
    # Small faces help to choose a rotation, but they gather on details that may have changed.
    points = subsample(moving.samples, _SETTLING), subsample(fixed.samples, _SETTLING)
    best = motions[0]
    if _share_anything(moving, fixed, best):
        best = fine_align(moving, fixed, refine(moving, fixed, best, points, 8, rescale, SLACK)[0])
    # Between parallel faces every tilt is as good as none, and refining drifts into one.
    means = [_distances(moving, fixed, way, _SETTLING).mean() for way in (square, best)]
    best = square if means[0] <= _NO_GAIN * means[1] else best
    if rescale or not np.isclose(saved.scale, scale):
        return best
    # Two versions of one design often lie alike in their files. That wins unless it is worse.
    settled = [fine_align(moving, fixed, saved)] if _share_anything(moving, fixed, saved) else []
    options = (saved, *settled, best)
    residuals = np.array([_residual(moving, fixed, motion) for motion in options])
    return options[np.argmax(residuals <= _AS_GOOD * residuals.min())]


def _share_anything(moving: Surface, fixed: Surface, motion: Motion) -> bool:
    return not _unlike(_distances(moving, fixed, motion, _SETTLING // 5, 2 * _NEAR))


def _distances(
    moving: Surface, fixed: Surface, motion: Motion, count: int, limit: float = np.inf
) -> np.ndarray:
    found = (
        other.tree.nearest(way.apply(_probes(one, count)), limit, slack=_ROUGH).distances
        for one, other, way in ((moving, fixed, motion), (fixed, moving, motion.inverse()))
    )
    return np.concatenate(list(found))


def _probes(surface: Surface, count: int) -> np.ndarray:
    """Half by area, and half by face. Unlike its vertices, a hole's faces show if it is missing."""
    return np.vstack([subsample(surface.samples, count // 2), surface.details(count // 2)])


def _residual(moving: Surface, fixed: Surface, motion: Motion) -> float:
    """The mean root of the distance, which favours a fit in which much coincides."""
    return float(np.sqrt(_distances(moving, fixed, motion, _SETTLING) + _FLOOR / 10).mean())


def fine_align(moving: Surface, fixed: Surface, motion: Motion) -> Motion:
    """Bring what is unchanged exactly together. Flat faces count most, as chords are inexact."""
    own, other = (
        np.vstack([subsample(surface.samples, _SETTLING), surface.details(_SETTLING // 5)])
        for surface in (moving, fixed)
    )
    points = own, other
    errors = np.zeros(len(points[0]) + len(points[1]))
    if not moving.is_cloud and not fixed.is_cloud:
        placed = np.vstack([motion.apply(points[0]), points[1]])
        reaches = np.full(len(placed), ROUNDING)
        errors += fixed.tree.largest(fixed.chord_errors, placed, reaches)
        errors += moving.tree.largest(moving.chord_errors, motion.inverse().apply(placed), reaches)
    return refine(moving, fixed, motion, points, 12, False, SLACK, 4 * errors)[0]


def _rotation(vector: np.ndarray) -> np.ndarray:
    """Cayley's rotation, by nearly the vector's length about it."""
    x, y, z = vector / 2
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * (cross + cross @ cross) / (1 + x * x + y * y + z * z)
