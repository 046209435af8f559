"""Any two shapes laid on each other, and the distances that remain."""

import numpy as np

from shapesearch_gui.geometry.alignment import starts
from shapesearch_gui.geometry.alignment.difference import Comparison, Side
from shapesearch_gui.geometry.alignment.matching import fit_copy
from shapesearch_gui.geometry.alignment.motion import Motion
from shapesearch_gui.geometry.alignment.refine import refine
from shapesearch_gui.geometry.alignment.relation import ROUNDING
from shapesearch_gui.geometry.alignment.surface import Surface
from shapesearch_gui.geometry.shape import Shape

_COMPARABLE = 2.0  # models whose sizes differ by more are taken to be at different scales
_RESIZE_GAIN = 0.5  # resizing must cut the mean distance to this share, or true sizes are kept
_STARTS = 8
_EDGE = 0.012  # of the size: distances are measured at vertices about this far apart...
_FACE_BUDGET = 60_000  # ...as far as this many faces allow
_SLACK = 0.01  # the share by which a distance may be too long...
_FARTHEST = 200  # ...except at this many of the farthest points
_NOISE = 1e-6  # of the size: what single-precision files cannot tell apart


def compare(reference: Shape, other: Shape, resize: bool | None = None) -> Comparison:
    """Align `other` on `reference`. Left to itself, it resizes only if that fits far better."""
    fixed, moving = Surface(reference), Surface(other)
    fit = fit_copy(fixed, moving)
    if fit and (resize is not False or fit.match.scale == 1):
        motion = fit.motion
    else:
        motion = _best_motion(moving, fixed, resize)
    to_file = fixed.from_file.inverse()
    sides, largest, means = [], 0.0, []
    for one, onto, way, home in (
        (fixed, moving, motion.inverse(), to_file),
        (moving, fixed, motion, motion.then(to_file)),
    ):
        vertices, faces = _cut_finely(one)
        distances = None
        if one.is_cloud or not onto.is_cloud:
            lengths = _distances(way.apply(np.vstack([one.samples, vertices])), onto)
            lengths *= home.scale / way.scale
            largest = max(largest, float(lengths.max()))
            means.append(lengths[: len(one.samples)].mean())
            distances = lengths[len(one.samples) :]
        sides.append(Side(home.apply(vertices), faces, distances))
    whole = moving.from_file.then(motion).then(to_file)
    resized = abs(whole.scale - 1) > ROUNDING
    unit = reference.unit or (None if resized else other.unit)
    mean = float(np.mean(means))
    match = fit.match if fit else None
    return Comparison(match, whole, resized, sides[0], sides[1], largest, mean, fixed.size, unit)


def _distances(points: np.ndarray, onto: Surface) -> np.ndarray:
    found = onto.tree.nearest(points, enough=_NOISE, slack=_SLACK).distances
    far = np.argsort(found)[-_FARTHEST:]
    found[far] = onto.tree.nearest(points[far], enough=_NOISE).distances
    return np.minimum(found, found[far].max()) * (found > _NOISE)


def _best_motion(moving: Surface, fixed: Surface, resize: bool | None) -> Motion:
    true_scale = moving.size / fixed.size
    if resize is None and not 1 / _COMPARABLE < true_scale < _COMPARABLE:
        resize = True
    matched = float(np.linalg.norm(fixed.spreads) / np.linalg.norm(moving.spreads))
    options = []
    if resize is not True:
        options.append(_aligned(moving, fixed, true_scale, False))
    if resize is not False:
        motion, distance = _aligned(moving, fixed, matched, True)
        options.append((motion, (distance + 1e-4) / _RESIZE_GAIN))
    return min(options, key=lambda option: option[1])[0]


def _aligned(moving: Surface, fixed: Surface, scale: float, rescale: bool) -> tuple[Motion, float]:
    # Two versions of one design often lie alike in their files, which is the best start of all.
    as_saved = moving.from_file.inverse().then(fixed.from_file)
    turns = starts.of_hand(starts.axis_turns(fixed, any_order=True), False)
    costs = starts.misfits(turns, scale * starts.probes(moving, 60), fixed.tree, 0.2).mean(axis=1)
    motions = [Motion(as_saved.turn, scale=scale)]
    motions += [Motion(turns[i], scale=scale) for i in np.argsort(costs)[:_STARTS]]
    if not rescale:
        motions.insert(0, as_saved)
    for count, steps, keep in ((120, 8, 2), (800, 20, 1)):
        points = (starts.probes(moving, count), starts.probes(fixed, count))
        results = [refine(moving, fixed, one, points, steps, rescale, _SLACK) for one in motions]
        results.sort(key=lambda result: round(result[1], 5))
        motions = [motion for motion, _ in results[:keep]]
    return results[0]


def _cut_finely(surface: Surface) -> tuple[np.ndarray, np.ndarray]:
    """Halve the longest edges, since a large flat face may differ in its middle only."""
    vertices, faces = surface.vertices, surface.faces
    while 0 < len(faces) < _FACE_BUDGET:
        corners = vertices[faces]
        lengths = np.linalg.norm(np.roll(corners, -1, axis=1) - corners, axis=2)
        longest = lengths.max(axis=1)
        cut = longest > max(_EDGE, 0.6 * longest.max())
        if not cut.any():
            break
        order = (lengths[cut].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(faces[cut], order, axis=1).T
        middles = len(vertices) + np.arange(len(a))
        vertices = np.vstack([vertices, (vertices[a] + vertices[b]) / 2])
        halves = np.column_stack([a, middles, c]), np.column_stack([middles, b, c])
        faces = np.vstack([faces[~cut], *halves])
    return vertices, faces
