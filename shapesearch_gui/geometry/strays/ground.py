"""Finds a ground plane: a thin, plain floor that is much wider than the model standing on it.

A table's top is about as wide as the rest of the table is large, and a model's own base is thick,
narrow or joined to the model. All of those stay. No test depends on the file's axes.
"""

import numpy as np

from shapesearch_gui.geometry import topology
from shapesearch_gui.geometry.moments import moments
from shapesearch_gui.geometry.sampling import sample_points
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.geometry.strays.selection import select
from shapesearch_gui.geometry.strays.specks import without_specks

# The floor's shorter side over the model's longest, for a floor without and with thickness.
_SHEET_WIDTH, _SLAB_WIDTH = 1.9, 2.7
_THICKEST = 0.04  # of the floor's shorter side
_SUNK = 0.2  # of the model's height, at most, lies under the floor
_ROUNDING = 2e-4  # of the radius
_LEAST_POINTS = 50  # of a cloud, that make a model
_ANGLES = np.linspace(0, np.pi, 24, endpoint=False)


def without_ground(shape: Shape) -> Shape:
    """What stands on the ground plane; the same object if there is no such plane."""
    centre, _, radius = moments(shape)
    up = _largest_plane(shape, radius)
    if up is None:
        return shape
    offsets = shape.vertices - centre
    heights = offsets @ up
    rim = heights[np.einsum("ij,ij->i", offsets, offsets) > (0.8 * radius) ** 2]
    rim = rim[np.abs(rim - np.quantile(rim, 0.5, method="lower")) <= 3 * _THICKEST * radius]
    thickness = float(np.ptp(rim))
    margin = _ROUNDING * radius + (thickness / 4 if shape.kind == "points" else 0)  # for noise
    level = (heights >= rim.min() - margin) & (heights <= rim.max() + margin)
    if thickness > 2 * _THICKEST * radius or level.all():
        return shape
    if shape.kind == "points":
        floor = level
        if (~level).sum() < _LEAST_POINTS:
            return shape
    else:
        if _spread(shape.vertices[~level], up) > 0.6 * radius:  # spares finding the pieces
            return shape
        floor = _whole_pieces(shape, level[shape.faces].all(1))
    ground, model = select(shape, floor), select(shape, ~floor)
    if shape in (ground, model):
        return shape
    model = without_specks(model)
    sheet = shape.kind == "mesh" and thickness <= margin
    return model if _stands_on(model, ground, up, _SHEET_WIDTH if sheet else _SLAB_WIDTH) else shape


def _largest_plane(shape: Shape, radius: float) -> np.ndarray | None:
    """The normal of the plane that holds most of the surface, if the rest lies in a small area."""
    points, normals = sample_points(shape, 256)
    apart = np.abs(points @ normals[::8].T - (points[::8] * normals[::8]).sum(1))
    best = int((apart < 0.01 * radius).sum(0).argmax())
    level, up = apart[:, best] < 2 * _THICKEST * radius, normals[8 * best]
    if level.mean() < 0.15 or not up.any():
        return None
    if not level.all() and _spread(points[~level], up) > 0.7 * _spread(points[level], up):
        return None
    if shape.kind == "mesh":
        return up
    points = shape.vertices[:: max(len(shape.vertices) // 5000, 1)] - points[8 * best]
    level = np.abs(points @ up) < 0.05 * radius
    for _ in range(4):  # a least-squares fit, to ever fewer of the model's points
        if level.sum() < 3:
            return None
        points = points - points[level].mean(0)
        up = np.linalg.eigh(points[level].T @ points[level])[1][:, 0]
        heights = np.abs(points @ up)
        level = heights <= 3 * np.median(heights[level])
    return up


def _spread(points: np.ndarray, up: np.ndarray) -> float:
    """The RMS distance of the points from their mean, seen from above."""
    offsets = points - points.mean(0)
    return float(np.sqrt(max((offsets**2).sum() - ((offsets @ up) ** 2).sum(), 0) / len(points)))


def _whole_pieces(shape: Shape, flat: np.ndarray) -> np.ndarray:
    """A mask of the faces in pieces, joined by edges, that consist of `flat` faces alone."""
    sides = topology.edges(topology.shells(shape).faces, len(shape.vertices))
    pieces = topology.components(sides.reshape(-1, 3), len(sides))  # a face links its three edges
    return ~np.isin(pieces, pieces[~flat])


def _stands_on(model: Shape, ground: Shape, up: np.ndarray, least_width: float) -> bool:
    """Whether `ground` is thin, is `least_width` times as wide as `model`, and lies under it."""
    u, v = np.linalg.svd(up[None])[2][1:]
    ways = np.vstack([np.outer(np.cos(_ANGLES), u) + np.outer(np.sin(_ANGLES), v), up])
    inner, outer = (
        np.array([(along.min(), along.max()) for along in (part.vertices @ way for way in ways)])
        for part in (model, ground)
    )
    sides, floor = inner[:, 1] - inner[:, 0], outer[:, 1] - outer[:, 0]
    rectangles = sides[:-1].reshape(2, -1)  # each column holds two sides at right angles
    size = max(rectangles[:, rectangles.prod(0).argmin()].max(), sides[-1])
    width, middle = floor[:-1].min(), inner[:-1].mean(1)
    sunk, risen = sorted([outer[-1, 0] - inner[-1, 0], inner[-1, 1] - outer[-1, 1]])
    return bool(
        width >= least_width * size
        and floor[-1] <= min(_THICKEST * width, risen)
        and sunk <= _SUNK * sides[-1]
        and ((outer[:-1, 0] < middle) & (middle < outer[:-1, 1])).all()
    )
