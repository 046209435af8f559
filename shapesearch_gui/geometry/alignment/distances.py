"""Measures how far one aligned surface lies from another, closely enough to colour it."""

from dataclasses import dataclass

import numpy as np

from shapesearch_gui.geometry.alignment.motion import Motion
from shapesearch_gui.geometry.alignment.surface import Surface, subsample
from shapesearch_gui.geometry.subdivision import edge_lengths, halve

EDGE = 0.012  # of the size: distances are measured at vertices about this far apart...
FACE_BUDGET = 60_000  # ...as far as this many faces allow...
_FAR_EDGE = 0.2  # ...or at this share of the largest distance, which the colours are scaled to
_NOISE = 1e-6  # of the size: what single-precision files cannot tell apart
_ROUGH, _CLOSE = 0.04, 0.005  # the shares by which a colour's distance, and a figure's, may err
_FARTHEST = 20  # points that are measured exactly, at first
_EXACT_WORK = 20_000_000  # points times faces
_PILOT, _MEAN_ERROR = 2000, 0.01  # samples that do for the mean, if its error is within this share


@dataclass(frozen=True, eq=False)
class Distances:
    """A subdivided surface in its own frame. Lengths are in the other surface's frame."""

    vertices: np.ndarray
    faces: np.ndarray
    at_vertices: np.ndarray
    largest: float
    mean: float  # over its area


def measure(one: Surface, onto: Surface, motion: Motion, subdividing: bool) -> Distances:
    """Measure from `one`, which `motion` aligns with `onto`."""

    def lengths(points: np.ndarray, slack: float) -> np.ndarray:
        found = onto.tree.distances(motion.apply(points), _NOISE, slack)
        return found * (found > _NOISE)

    samples = subsample(one.samples, _PILOT)
    at_samples = lengths(samples, _CLOSE)
    if at_samples.std() > _MEAN_ERROR * np.sqrt(_PILOT) * at_samples.mean():
        at_samples = lengths(samples := one.samples, _CLOSE)

    vertices, faces = one.vertices, one.faces
    found, done = lengths(vertices, _ROUGH), [faces[:0]]
    # A large flat face may differ in its middle only.
    while subdividing and len(faces) and sum(map(len, done)) + len(faces) < FACE_BUDGET:
        edges, top = edge_lengths(vertices, faces), max(found.max(), at_samples.max())
        longest = np.maximum.reduce(list(edges.T)) * motion.scale
        may_be_farthest = found[faces.T].max(axis=0) + longest / 2 > top
        enough = _FAR_EDGE * top * np.where(may_be_farthest, 0.2, 1)
        coarse = longest > np.maximum(EDGE * min(motion.scale, 1), enough)
        done.append(faces[~coarse])
        cut = coarse & (longest > 0.6 * longest.max(where=coarse, initial=0))
        vertices, halves = halve(vertices, faces[cut], edges[cut])
        found = np.append(found, lengths(vertices[len(found) :], _ROUGH))
        faces = np.vstack([faces[coarse & ~cut], halves])

    def farthest(points: np.ndarray, bounds: np.ndarray, largest: float) -> float:
        """No distance is above its bound, so the highest bounds are measured until none is left."""
        count, doubtful, slack = _FARTHEST, np.arange(len(bounds)), 0.0
        while len(doubtful := doubtful[bounds[doubtful] > largest * (1 + slack)]):
            order = np.argpartition(-bounds[doubtful], min(count, len(doubtful)) - 1)
            chosen, doubtful = np.sort(doubtful[order[:count]]), doubtful[order[count:]]
            if slack:
                chosen = chosen[np.argsort(-lengths(points[chosen], slack))[:_FARTHEST]]
            largest, count = max(largest, lengths(points[chosen], 0).max()), 8 * count
            # From far off, an exact distance to a fine mesh is slow.
            slack = _CLOSE * (largest > EDGE and count * len(onto.faces) > _EXACT_WORK)
        return float(largest)

    largest = farthest(samples, at_samples, farthest(vertices, found, 0))
    faces = np.vstack([*done, faces])
    return Distances(vertices, faces, np.minimum(found, largest), largest, float(at_samples.mean()))
