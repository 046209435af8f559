"""Aligns any two shapes, and measures the distances that remain."""

from dataclasses import replace

import numpy as np

from shapesearch_gui.geometry.alignment.difference import AlignedShape, Comparison
from shapesearch_gui.geometry.alignment.distances import EDGE, FACE_BUDGET, measure
from shapesearch_gui.geometry.alignment.matching import Fit, fit_pair
from shapesearch_gui.geometry.alignment.motion import Motion
from shapesearch_gui.geometry.alignment.refine import best_alignment
from shapesearch_gui.geometry.alignment.relation import PLAIN_FACTORS, ROUNDING, round_scale
from shapesearch_gui.geometry.alignment.surface import Surface
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.geometry.subdivision import subdivide

_UNIT_SLACK = 0.3  # unlike models whose sizes are this near to 25.4 or 1,000 to 1 differ in units


def compare(reference: Shape, other: Shape, resize: bool | None = None) -> Comparison:
    """Align `other` on `reference`. By default it keeps its true size, unless the units differ."""
    fixed, moving = Surface(reference), Surface(other)
    fit = fit_pair(fixed, moving)
    if fit and _wanted(fit, resize):
        motion, coincide = fit.motion, fit.match.same_shape and fit.match.detail == "same"
    else:
        motion, coincide = _best_motion(moving, fixed, resize, fit), False
    to_file = fixed.from_file.inverse()
    sides, largest, means = [], 0.0, []
    for one, onto, way, home in (
        (fixed, moving, motion.inverse(), to_file),
        (moving, fixed, motion, motion.then(to_file)),
    ):
        if onto.is_cloud and not one.is_cloud:
            sides.append(AlignedShape(home.apply(one.vertices), one.faces, None))
            continue
        found, scale = measure(one, onto, way, not coincide), home.scale / way.scale
        largest = max(largest, found.largest * scale)
        means.append(found.mean * scale)
        vertices = home.apply(found.vertices)
        sides.append(AlignedShape(vertices, found.faces, found.at_vertices * scale))
    whole = moving.from_file.then(motion).then(to_file)
    resized = abs(whole.scale - 1) > ROUNDING
    unit = reference.unit or (None if resized else other.unit)
    mean = float(np.mean(means))
    match = fit.match if fit else None
    return Comparison(match, whole, resized, sides[0], sides[1], largest, mean, fixed.size, unit)


def _wanted(fit: Fit, resize: bool | None) -> bool:
    """Whether the fit is at the scale that was asked for."""
    match = fit.match
    return bool(resize or match.scale == 1 or (resize is None and match.scale in PLAIN_FACTORS))


def _best_motion(moving: Surface, fixed: Surface, resize: bool | None, fit: Fit | None) -> Motion:
    if resize:
        scale = float(np.linalg.norm(fixed.spreads) / np.linalg.norm(moving.spreads))
        return best_alignment(moving, fixed, scale, True)
    if fit:  # A model of another size stays centred on its original.
        return replace(fit.motion, scale=fit.motion.scale * fit.match.scale)
    scale = moving.size / fixed.size
    factor = round_scale(scale, _UNIT_SLACK)
    if resize is None and factor in PLAIN_FACTORS:
        scale /= factor
    return best_alignment(moving, fixed, scale, False)


def subdivided(surface: Surface) -> tuple[np.ndarray, np.ndarray]:
    """Halve the longest edges, since a large flat face may differ in its middle only."""
    return subdivide(surface.vertices, surface.faces, EDGE, FACE_BUDGET)
