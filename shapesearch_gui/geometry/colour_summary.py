"""Tells whether two models of the same shape differ in colour, whatever their pose and format."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from shapesearch_gui.geometry.colour_sampling import colours_at
from shapesearch_gui.geometry.shape import Shape

_LEVELS = 9  # along each side of the cube of colours
_SAMPLES = 20_000  # about as many as that on a mesh of fewer faces
_CHUNK = 100_000  # samples at a time
_DRIFT = 0.06  # of the area in neighbouring cells. Rounding a channel by 1 of 255 moves 0.03.
_LEAST_AREA = 1e-6
_LAYOUT_TOLERANCE = 0.004


@dataclass(frozen=True, eq=False)
class ColourSummary:
    """Moving, turning, scaling, mirroring and reordering faces change none of this."""

    areas: np.ndarray  # (levels, levels, levels): the share of the surface near each colour
    layout: np.ndarray  # (9,): how far apart the channels lie, and how far out


def colour_summary(shape: Shape) -> ColourSummary | None:
    """None for a shape without colours. Opacity does not count, since many formats drop it."""
    if shape.colours is None:
        return None
    elements = shape.faces if len(shape.faces) else np.arange(len(shape.vertices)).repeat(3)
    elements = elements.reshape(-1, 3)
    sizes = shape.face_areas if len(shape.faces) else np.ones(len(elements))
    sizes = sizes / sizes.sum()
    cuts = np.ceil(np.sqrt(sizes * _SAMPLES * bool(len(shape.faces))) - 0.371).clip(1).astype(int)
    vertices = (shape.vertices - shape.vertices[0]) / shape.extents.max()
    areas, moments = np.zeros(_LEVELS**3), np.zeros((4, 5))
    for cut in np.unique(cuts):
        grid, faces = _grid(cut), np.flatnonzero(cuts == cut)
        for some in np.array_split(faces, -(-len(faces) * len(grid) // _CHUNK)):
            rows, weights = some.repeat(len(grid)), np.tile(grid, (len(some), 1))
            found, shares = colours_at(shape.colours, rows, weights), sizes[rows] / len(grid)
            rgb = np.where(found[:, 3:] < 0, 0, found[:, :3]).clip(0, 1)
            areas += _histogram(rgb, shares * (found[:, 3] >= 0))
            points = np.einsum("nc,nck->nk", weights, vertices[elements[rows]])
            powers = np.column_stack([np.ones(len(rows)), points, (points**2).sum(1)])
            moments += np.column_stack([shares, rgb * shares[:, None]]).T @ powers
    return ColourSummary(areas.reshape((_LEVELS,) * 3), _layout(moments)) if areas.any() else None


def same_colours(one: ColourSummary | None, other: ColourSummary | None) -> bool:
    """Whether both have the same colours in the same places, or both have none."""
    if one is None or other is None:
        return one is other
    padded = np.pad(np.minimum(one.areas, other.areas), 1)
    near = np.lib.stride_tricks.sliding_window_view(padded, (3, 3, 3)).sum((3, 4, 5))
    same_palette = (np.abs(one.areas - other.areas) <= _DRIFT * near + _LEAST_AREA).all()
    return bool(same_palette and np.abs(one.layout - other.layout).max() <= _LAYOUT_TOLERANCE)


def _grid(cuts: int) -> np.ndarray:
    """(cuts * cuts, 3): the centres of the equal triangles that a triangle is cut into."""
    i, j = np.indices((cuts, cuts)).reshape(2, -1)
    pairs = np.column_stack([i, j])
    centres = np.vstack([pairs[i + j < cuts] + 1 / 3, pairs[i + j < cuts - 1] + 2 / 3]) / cuts
    return np.column_stack([centres, 1 - centres.sum(1)]).astype(np.float32)


def _histogram(rgb: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Each colour is shared among the eight cells around it, so that rounding moves little."""
    scaled = rgb * (_LEVELS - 1)
    low = np.minimum(scaled.astype(int), _LEVELS - 2)
    sides, cells = (1 - scaled + low, scaled - low), low @ (_LEVELS**2, _LEVELS, 1)
    areas = np.zeros(_LEVELS**3)
    for r, g, b in product((0, 1), repeat=3):
        parts = shares * sides[r][:, 0] * sides[g][:, 1] * sides[b][:, 2]
        areas += np.bincount(cells + (r * _LEVELS + g) * _LEVELS + b, parts, len(areas))
    return areas


def _layout(moments: np.ndarray) -> np.ndarray:
    """From the integrals of (1, r, g, b) times (1, x, y, z, |p|^2) over the surface."""
    total, first, second = moments[:, 0], moments[:, 1:4], moments[:, 4]
    centre = first[0]
    second = second - 2 * first @ centre + total * (centre @ centre)
    offsets = (first - total[:, None] * centre) / np.sqrt(second[0])
    apart = np.linalg.norm(offsets[:, None] - offsets, axis=2)[np.triu_indices(4, 1)]
    return np.concatenate([apart, second[1:] / second[0] - total[1:]])
