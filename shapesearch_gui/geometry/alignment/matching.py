"""Whether one shape is a copy or a revision of another, and of which kind."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import log

import numpy as np

from shapesearch_gui.geometry.alignment import starts
from shapesearch_gui.geometry.alignment.agreement import deviation, global_mismatch, local_mismatch
from shapesearch_gui.geometry.alignment.detail import weigh_detail
from shapesearch_gui.geometry.alignment.motion import Motion, best_fit
from shapesearch_gui.geometry.alignment.nearest import TriangleTree
from shapesearch_gui.geometry.alignment.places import count_places
from shapesearch_gui.geometry.alignment.refine import best_alignment, fine_align, refine
from shapesearch_gui.geometry.alignment.relation import (
    PLAIN_FACTORS,
    ROUNDING,
    TOLERANCE,
    Match,
    Relation,
    round_scale,
)
from shapesearch_gui.geometry.alignment.surface import Surface, subsample
from shapesearch_gui.geometry.alignment.tessellation import find_differences, known_noise

PROPORTION = 0.04  # how much a principal spread may differ, as a share of itself
_NEAR = 0.04  # of the size: a start's distances count up to this
_MAX_START_RESIDUAL = 0.008  # a mean distance that refining does not make good
_ROUNDS = 5  # starts refined, both with and without mirroring
_GAIN = 0.6  # the next start must leave less than this share of the mismatch
_VERTEX_ROUNDS = 12
_COARSER = 4  # times fewer faces
_SAME_ROTATION = 0.02  # rotations whose elements differ by less have been tried together
_SAME_SIZE = 0.05  # how much a revision's spread may differ, as a share of itself
_REVISED = 0.25  # of either area: the most that a revision changes


@dataclass(frozen=True)
class Fit:
    """How a shape relates to an original, and the motion that aligns it."""

    match: Match
    motion: Motion  # from the copy's own frame to the original's


def fit_pair(original: Surface, other: Surface) -> Fit | None:
    """Fit `other` as a copy of `original`, or else as a revision. None if it is neither."""
    return fit_copy(original, other) or _fit_revision(original, other)


def fit_copy(original: Surface, copy: Surface) -> Fit | None:
    """Find the simplest relation that explains the pair, or None if their shapes differ at all."""
    if original.is_cloud != copy.is_cloud or not _in_proportion(original, copy):
        return None
    rotations = (
        starts.anchor_rotations(copy, original, ROUNDING) if _alike_counts(original, copy) else None
    )

    def exact(mirrors: bool) -> Motion | None:
        found = () if rotations is None else _vertex_fits(copy, original, rotations, mirrors)
        tests = global_mismatch, local_mismatch
        return next((m for m in found if not any(test(copy, original, m) for test in tests)), None)

    if motion := exact(False):
        return _classified(original, copy, motion, same_mesh=True)
    mirror = exact(True)
    if original.is_cloud:
        return _classified(original, copy, mirror, same_mesh=True) if mirror else None
    rotations = np.concatenate(
        [starts.axis_rotations(original), starts.anchor_rotations(copy, original, TOLERANCE, 0.02)]
    )
    # A symmetric part fits its mirror image unmirrored, even if its triangles then do not.
    motion = _surface_fit(copy, original, starts.with_handedness(rotations, False))
    if mirror:
        fit = _classified(original, copy, mirror, same_mesh=True, symmetric=motion is not None)
        return replace(fit, motion=motion or mirror)
    motion = motion or _surface_fit(copy, original, starts.with_handedness(rotations, True))
    if motion is None:
        return None
    same_mesh = _alike_counts(original, copy) and not len(_loose_vertices(copy, original, motion))
    return _classified(original, copy, motion, same_mesh)


def _fit_revision(original: Surface, other: Surface) -> Fit | None:
    """Fit `other` as the same design at the same size, changed in some places."""
    if original.is_cloud or other.is_cloud or not _in_proportion(original, other):
        return None
    spreads = [np.linalg.norm(surface.spreads) * surface.size for surface in (original, other)]
    factor = round_scale(float(spreads[1] / spreads[0]), _SAME_SIZE)
    if factor not in PLAIN_FACTORS:
        return None
    scale = other.size / original.size / factor
    motion = best_alignment(other, original, scale, False)
    # Most pairs that get here share far too little, which a few points tell.
    if (
        original.tree.misses(motion.apply(subsample(other.samples, 200)), TOLERANCE).mean()
        > _REVISED
    ):
        return None
    differences = find_differences(other, original, motion)
    shares = [side.share for side in differences if len(side.points)]
    if not shares or max(shares) > _REVISED:
        return None
    largest, places = deviation(other, original, motion), count_places(*differences, motion)
    scale, declared = _scale(original, other, motion), bool(original.unit and other.unit)
    return Fit(Match("revision", scale, False, largest, places, declared), motion)


def _in_proportion(a: Surface, b: Surface) -> bool:
    own, other = (s.spreads / np.linalg.norm(s.spreads) for s in (a, b))
    return bool((np.abs(own - other) <= PROPORTION * np.maximum(own, other) + 1e-4).all())


def _alike_counts(a: Surface, b: Surface) -> bool:
    """Whether the numbers of vertices and faces are close. Rounding may merge a few vertices."""
    pairs = ((len(a.vertices), len(b.vertices)), (len(a.faces), len(b.faces)))
    return all(min(pair) >= 0.9 * max(pair) for pair in pairs)


def _classified(
    original: Surface, copy: Surface, motion: Motion, same_mesh: bool, symmetric: bool = False
) -> Fit:
    weighed = weigh_detail(copy, original, motion)
    largest = max(deviation(copy, original, motion), weighed.largest)
    # The same vertices with a hole filled are a repair.
    areas = original.areas.sum(), copy.areas.sum() * motion.scale**2
    same_mesh &= len(original.faces) == len(copy.faces) or bool(np.isclose(*areas, rtol=2e-4))
    scale = _scale(original, copy, motion)
    mirrored = motion.mirrors and not symmetric
    relation: Relation = "remeshed"
    if same_mesh and not weighed.altered:
        relation = "mirrored" if mirrored else "same-shape" if scale == 1 else "scaled"
    declared = bool(original.unit and copy.unit)
    match = Match(relation, scale, mirrored, largest, 0, declared, weighed.detail, weighed.altered)
    return Fit(match, motion)


def _scale(original: Surface, copy: Surface, motion: Motion) -> float:
    scale = copy.size / (motion.scale * original.size)
    # A file with no unit may be in metres, as an OBJ is once it has been converted to glTF.
    if bool(copy.unit) != bool(original.unit):
        scale = min(scale, scale / 1000 if copy.unit else scale * 1000, key=lambda s: abs(log(s)))
    factor = round_scale(scale, ROUNDING)  # People type 0.0394 for inches.
    if factor == 1 and abs(scale - 1) > 2 * known_noise(original, copy):
        factor = None
    return factor or float(f"{scale:.5g}")


def _loose_vertices(moving: Surface, fixed: Surface, motion: Motion) -> np.ndarray:
    """Vertices that meet none of the other's. Those of `fixed` count only if all others meet."""
    loose = moving.vertices[fixed.vertex_tree.misses(motion.apply(moving.vertices), ROUNDING)]
    if len(loose):
        return loose
    back = motion.inverse().apply(fixed.vertices)
    return back[moving.vertex_tree.misses(back, ROUNDING)]


def _vertex_fits(
    moving: Surface, fixed: Surface, rotations: np.ndarray, mirrors: bool
) -> Iterator[Motion]:
    """Motions that bring every vertex onto a vertex."""
    if len(moving.vertices) == len(fixed.vertices):
        motion = best_fit(moving.vertices, fixed.vertices, mirrors)
        if np.abs(motion.apply(moving.vertices) - fixed.vertices).max() < ROUNDING / 2:
            yield motion
    rotations = starts.with_handedness(rotations, mirrors)
    some, test_points = subsample(moving.vertices, 200), subsample(moving.vertices, 8)
    for _ in range(_VERTEX_ROUNDS):
        # A vertex that ruled out one rotation, as at a gear's keyway, rules out most others.
        for test_point in test_points:
            rotations = rotations[~fixed.vertex_tree.misses(rotations @ test_point, 3 * ROUNDING)]
        if not len(rotations):
            return
        motion = best_fit(some, fixed.vertex_tree.nearest(some @ rotations[0].T).closest, mirrors)
        loose = _loose_vertices(moving, fixed, motion)
        if not len(loose):
            yield motion
            rotations = rotations[
                np.abs(rotations - rotations[0]).max(axis=(1, 2)) > _SAME_ROTATION
            ]
        else:
            rotations = rotations[1:]
        test_points = subsample(loose[fixed.vertex_tree.misses(motion.apply(loose), ROUNDING)], 4)


def _surface_fit(moving: Surface, fixed: Surface, rotations: np.ndarray) -> Motion | None:
    """Refine the most promising rotations until one passes.

    The points at which a rotation fails, as at the one hole of an otherwise round part, are used to
    rank the remaining rotations.
    """
    scale = float(np.linalg.norm(fixed.spreads) / np.linalg.norm(moving.spreads))
    for count, keep in ((8, 160), (40, 160)):
        fits = starts.residuals(rotations, scale * starts.probes(moving, count), fixed.tree, _NEAR)
        costs = fits.mean(axis=1)
        best = np.argsort(costs, kind="stable")[: max(keep, np.sum(costs < TOLERANCE / 2))]
        best = best[costs[best] <= _MAX_START_RESIDUAL * (2 if count == 8 else 1)]
        rotations, costs = rotations[best], costs[best]
        if not len(rotations):
            return None
    points = (starts.probes(moving, 160), starts.probes(fixed, 160))
    for _ in range(_ROUNDS):
        pick = int(costs.argmin())
        motion = _refined(moving, fixed, Motion(rotations[pick], scale=scale), points)
        targets = [(fixed.tree, moving.tree, _NEAR)]
        if (found := global_mismatch(moving, fixed, motion)) is None:
            motion = fine_align(moving, fixed, motion)
            if (found := local_mismatch(moving, fixed, motion)) is None:
                return motion
            if not all(map(len, found)):  # No rotation can supply a feature that one lacks.
                return _fit_coarse_vertices(moving, fixed, motion)
            # A shallow mark is near the other surface in any rotation, so compare mark with mark.
            targets.insert(
                0, (TriangleTree.of_points(found[1]), TriangleTree.of_points(found[0]), 1.0)
            )
        own, other = found
        for onto, back_onto, limit in targets:
            there = starts.residuals(rotations, scale * own, onto, limit)
            back = starts.residuals(rotations.transpose(0, 2, 1), other / scale, back_onto, limit)
            unmatched = np.hstack([there, back]).mean(axis=1)
            if (better := unmatched < _GAIN * unmatched[pick]).any():
                break
        else:
            return (
                _fit_coarse_vertices(moving, fixed, motion) if unmatched[pick] < TOLERANCE else None
            )
        rotations, costs = rotations[better], (costs + unmatched / 4)[better]
        points = (np.vstack([points[0], own]), np.vstack([points[1], other]))
    return None


def _refined(
    moving: Surface, fixed: Surface, start: Motion, points: tuple[np.ndarray, np.ndarray]
) -> Motion:
    """Refine a start, and snap its scale to a near round one: coarse meshes seem a little small."""
    motion, _ = refine(moving, fixed, start, points, 8, rescale=True)
    ratio = moving.size / fixed.size
    if factor := round_scale(ratio / motion.scale, 2 * TOLERANCE):
        motion, _ = refine(moving, fixed, replace(motion, scale=ratio / factor), points, 5, False)
    return motion


def _fit_coarse_vertices(moving: Surface, fixed: Surface, motion: Motion) -> Motion | None:
    """Try a last fit by a far coarser mesh's vertices, which lie on the true surface.

    They must then really lie on it: a crooked fit would hide an offset from `global_mismatch`.
    """
    coarser, finer = sorted((moving, fixed), key=lambda surface: len(surface.faces))
    if len(finer.faces) < _COARSER * len(coarser.faces):
        return None
    own, other = (subsample(s.vertices, 200 * (s is coarser)) for s in (moving, fixed))
    motion, distance = refine(moving, fixed, motion, (own, other), 5, rescale=False)
    if distance > ROUNDING / 10 or global_mismatch(moving, fixed, motion):
        return None
    return None if local_mismatch(moving, fixed, motion) else motion
