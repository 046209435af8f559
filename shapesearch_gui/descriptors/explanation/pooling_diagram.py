"""DLAN's pooling as a diagram: from the spheres' local features to the descriptor."""

from math import ceil

import numpy as np

from shapesearch_gui.descriptors.explanation.sphere_study import SphereStudy
from shapesearch_gui.rendering.diagram import (
    LINE,
    SMALL,
    Bitmap,
    Box,
    Diagram,
    Hotspot,
    Rect,
    Text,
    first_fitting,
    signed,
)
from shapesearch_gui.rendering.palettes import AMOUNT, SIGNED, ColourScale

_FEATURES = 16  # rows: a sample of a local feature's numbers, from the greatest after pooling down
_HEIGHT = 48
_POOLED, _DESCRIPTOR = 12, 34  # widths
_FIRST_ARROW, _SECOND_ARROW = 44, 60
_COLUMNS = 8  # of the grid in which a descriptor's numbers are drawn


def add_pooling(diagram: Diagram, rect: Rect, study: SphereStudy) -> None:
    """Add the local features, a column for each sphere, their pooling, and the descriptors."""
    x, y, width, _ = rect
    regions, top = study.models[study.charted], y + LINE + 2
    rows = np.argsort(-regions.pooled)[:: ceil(len(regions.pooled) / _FEATURES)]
    local, pooled = regions.local.T[rows], regions.pooled[rows, None]
    scale = ColourScale(AMOUNT, 0, float(np.percentile(local, 98)))
    descriptors = len(study.models) * (_DESCRIPTOR + 4) - 4
    rest = _FIRST_ARROW + _POOLED + _SECOND_ARROW + descriptors
    matrix = Rect(x, top, width - rest, _HEIGHT)
    column = Rect(matrix.right + _FIRST_ARROW, top, _POOLED, _HEIGHT)
    title = f"Pooling: {len(regions)} local features become one descriptor"
    diagram.add(Text(Rect(x, y, width, LINE), title, bold=True))
    tip = f"A column is a sphere's local feature: {len(local)} of its {len(regions.pooled)} numbers"
    _add_cells(diagram, matrix, scale.colours(local), tip)
    _add_cells(diagram, column, scale.colours(pooled), f"The {study.pooling} of each row")
    diagram.arrow(Rect(matrix.right, top, _FIRST_ARROW, _HEIGHT), study.pooling)
    diagram.arrow(Rect(column.right, top, _SECOND_ARROW, _HEIGHT), "compress")
    if study.chosen:
        pitch = matrix.width / len(regions)
        lane = Rect(x + study.chosen[1] * pitch, top, pitch, _HEIGHT)
        diagram.add(Box(lane.grown(1), stroke="text", radius=1, line=1.2))
    greatest = max(float(np.abs(model.shape).max()) for model in study.models)
    for place, model in enumerate(study.models):
        numbers = np.full(ceil(len(model.shape) / _COLUMNS) * _COLUMNS, np.nan)
        numbers[: len(model.shape)] = model.shape
        colours = ColourScale(SIGNED, -greatest, greatest).colours(numbers.reshape(-1, _COLUMNS))
        left = x + width - descriptors + place * (_DESCRIPTOR + 4)
        tip = f"The descriptor of {model.name}: {len(model.shape)} numbers"
        _add_cells(diagram, Rect(left, top, _DESCRIPTOR, _HEIGHT), colours, tip)
    below = top + _HEIGHT + 1
    first = first_fitting(matrix.width, "A column for each sphere", "Spheres")
    last = f"Cosine {signed(study.match.similarity, '.2f')}" if study.match else "Descriptor"
    diagram.add(
        Text(Rect(x, below, matrix.width, LINE), first, "muted", SMALL),
        Text(Rect(column.x - 18, below, 48, LINE), "Pooled", "muted", SMALL, align="center"),
        Text(Rect(x + width - 76, below, 76, LINE), last, "muted", SMALL, align="right"),
    )


def _add_cells(diagram: Diagram, rect: Rect, colours: np.ndarray, tip: str) -> None:
    """Add an image whose pixels are repeated, so that smooth scaling leaves its cells sharp."""
    diagram.add(Bitmap(rect, colours.repeat(8, 0).repeat(8, 1)))
    diagram.hotspots.append(Hotspot(rect, tip))
