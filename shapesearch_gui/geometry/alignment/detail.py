"""Which of two meshes of one surface holds more detail, and so must not be replaced by the other.

A tessellation has its vertices on the true surface. They therefore lie on any other tessellation,
to within that one's chord error. A mesh that breaks this rule has been decimated or changed.
"""

from dataclasses import dataclass

import numpy as np

from shapesearch_gui.geometry.alignment.motion import Motion
from shapesearch_gui.geometry.alignment.relation import Detail
from shapesearch_gui.geometry.alignment.surface import Surface, subsample
from shapesearch_gui.geometry.alignment.tessellation import (
    FEWER_FACES,
    MeasuredMesh,
    beyond_chords,
    measure_both,
)

# Times the other mesh's estimated chord error: how far from it a vertex may lie.
_EXPORTED_MARGIN, _DECIMATED_MARGIN = 4.0, 2.0
_EXACT = 1e-5  # of the size: what alignment itself may leave
_OUTLYING = 10.0  # times the median distance: more than rounding moves any vertex
_CLEARLY_FINER = 2.0  # times less chord error. A dent alone raises a mesh's estimate by less.


@dataclass(frozen=True)
class DetailVerdict:
    detail: Detail = "same"  # of the moving mesh, against the fixed one
    altered: bool = False  # tessellation does not explain every difference
    largest: float = 0.0  # of the distances that rounding does not explain


def weigh_detail(moving: Surface, fixed: Surface, motion: Motion) -> DetailVerdict:
    """Compare the detail of two aligned meshes that count as the same shape."""
    if moving.is_cloud:
        return DetailVerdict()
    sides = measure_both(moving, fixed, motion)
    largest = max(float(side.gaps.max()) for side in sides)
    if largest <= sides[0].noise:
        return _within_noise(sides)
    repaired, decimated = beyond_chords(sides)
    margin = _DECIMATED_MARGIN if decimated else _EXPORTED_MARGIN
    if any(mask.any() for mask in repaired) or any(_strays(side, margin) for side in sides):
        ratio = len(moving.faces) / len(fixed.faces)
        return DetailVerdict(_detail(ratio > FEWER_FACES, 1 / ratio > FEWER_FACES), True, largest)
    return DetailVerdict(_detail(*map(_adds, sides)), False, largest)


def _within_noise(sides: tuple[MeasuredMesh, MeasuredMesh]) -> DetailVerdict:
    """Rounding moves all of a surface a little. A bore that is 0.02 mm wider moves one part."""

    def gaps(side: MeasuredMesh, points: np.ndarray) -> np.ndarray:
        return side.other.tree.nearest(side.motion.apply(points), enough=_EXACT / 10).distances

    largest = max(gaps(side, side.one.vertices).max() for side in sides)
    typical = np.median(gaps(sides[0], subsample(sides[0].one.samples, 200)))
    digits = sum(side.one.rounding + side.one.decimal_step for side in sides)
    local = largest > max(_EXACT + digits, _OUTLYING * typical)
    return DetailVerdict("other", False, float(largest)) if local else DetailVerdict()


def _detail(adds: bool, lacks: bool) -> Detail:
    if adds:
        return "other" if lacks else "more"
    return "less" if lacks else "same"


def _loose_vertices(side: MeasuredMesh) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The vertices that are off the other mesh, their distances, and its chord errors there."""
    gaps = side.split(side.gaps)[0]
    vertices, gaps = side.one.vertices[gaps > side.noise], gaps[gaps > side.noise]
    placed, other = side.motion.apply(vertices), side.other
    return vertices, gaps, other.tree.largest(other.chord_errors, placed, gaps + side.noise)


def _strays(side: MeasuredMesh, margin: float) -> bool:
    """Whether it has a vertex beyond the other's chords, or a face like none of the other's."""
    _, gaps, chords = _loose_vertices(side)
    return bool((gaps > side.noise + margin * chords).any() or side.unmatched().any())


def _adds(side: MeasuredMesh) -> bool:
    """Whether a vertex is off the other mesh, other than by the chords of a clearly finer one."""
    vertices, gaps, theirs = _loose_vertices(side)
    own = side.one.tree.largest(side.one.chord_errors, vertices, np.full(len(gaps), side.noise))
    return bool(((own < _CLEARLY_FINER * theirs) | (gaps > side.noise + theirs)).any())
