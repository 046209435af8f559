"""Settles a piece on a model's real surface, and measures how much of it lies there."""

from dataclasses import replace

import numpy as np

from shapesearch_gui.geometry.alignment.motion import Motion
from shapesearch_gui.geometry.alignment.refine import SLACK, refine
from shapesearch_gui.geometry.alignment.surface import Surface
from shapesearch_gui.geometry.pieces.records import Check, Outline
from shapesearch_gui.geometry.sampling import neighbours, sample_points
from shapesearch_gui.geometry.shape import Shape

_SETTLING, _STEPS = 240, 16  # points, and steps of alignment
_PULLING = 4  # tolerances: points that start farther off are a fracture, and do not pull
_BASE_WEIGHT = 0.2  # in the score: any flat face fits the base, and a table fits none
_MOST_POINTS = 50_000  # of a cloud
_DISC = 6  # a cloud's point stands for a disc that reaches this neighbour


def check(
    outline: Outline, model: Shape, motion: Motion, cell: float, least_tolerance: float = 0
) -> Check:
    """Improve a rough `motion` of the piece into the model's file, and measure the fit.

    The motion was found on points that lie about a `cell` apart.
    """
    tolerance = max(outline.tolerance * motion.scale, least_tolerance)
    noise = outline.noise * motion.scale / tolerance
    points = np.vstack([outline.surface, outline.base])
    reach = max(_PULLING * tolerance, cell)
    near = _around(model, motion.apply(points), 2 * reach)
    if near is None:
        return Check(motion, 0, 0, 0, 0, tolerance)
    target = surface_of(near)
    limit = reach / target.size

    def distances(places: np.ndarray, way: Motion) -> np.ndarray:
        found = target.tree.nearest(way.apply(places), limit, slack=SLACK).distances
        return found * target.size / tolerance

    start = motion.then(target.from_file)
    few = np.vstack([outline.surface[:_SETTLING], outline.base[: _SETTLING // 4]])
    ways = [start]
    if len(few := few[distances(few, start) < 0.99 * reach / tolerance]) > 6:
        errors = np.full(len(few), tolerance / target.size / 10)
        # With no points on the model's side, the piece's own surface is never asked.
        ways.append(refine(target, target, start, (few, few[:0]), _STEPS, False, SLACK, errors)[0])
    checks = []
    for way in ways:
        gaps, count = distances(points, way), len(outline.surface)
        on, nearness = gaps <= 1, np.exp(np.minimum(noise - gaps, 0))
        on_base, near_base = (
            rows[count:].mean() if len(outline.base) else 1 for rows in (on, nearness)
        )
        on, nearness = on[:count], nearness[:count]
        score = nearness.mean() * (1 - _BASE_WEIGHT + _BASE_WEIGHT * near_base)
        tightness = nearness[on].sum() / max(on.sum(), 1)
        home = replace(way.then(target.from_file.inverse()), scale=motion.scale)  # Exactly.
        figures = float(score), float(on.mean()), float(tightness), float(on_base)
        checks.append(Check(home, *figures, tolerance))
    return max(checks, key=lambda one: one.score)


def surface_of(shape: Shape) -> Surface:
    """A surface to measure distances to. The gaps between a cloud's points do not count."""
    return Surface(_discs(shape) if shape.kind == "points" else shape)


def _around(model: Shape, points: np.ndarray, margin: float) -> Shape | None:
    """The faces or points that reach into the box around `points`, if any do."""
    low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
    outside = np.packbits(np.hstack([model.vertices < low, model.vertices > high]), axis=1)[:, 0]
    if model.kind == "points":
        kept = np.flatnonzero(outside == 0)
        normals = None if model.normals is None else model.normals[kept]
        near = Shape(model.vertices[kept], normals=normals)
        return near if len(kept) > _DISC and near.extents.any() else None
    first, second, third = outside[model.faces.T]
    used, faces = np.unique(model.faces[first & second & third == 0], return_inverse=True)
    near = Shape(model.vertices[used], faces.reshape(-1, 3).astype(np.int32))
    return near if near.area > 0 else None


def _discs(cloud: Shape) -> Shape:
    """A cloud as a mesh, with a triangle across each point's normal that closes the gaps."""
    points, normals = sample_points(cloud, _MOST_POINTS)
    reaches = neighbours(points)[0][:, : _DISC + 1][:, -1:]
    reaches = np.clip(reaches, 1e-4 * cloud.extents.max(), None)
    across = np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)])
    across, along = (
        way * reaches / np.linalg.norm(way, axis=1, keepdims=True)
        for way in (across, np.cross(normals, across))
    )
    corners = [across, 0.87 * along - across / 2, -0.87 * along - across / 2]
    vertices = (points[:, None] + np.stack(corners, axis=1)).reshape(-1, 3)
    return Shape(vertices, np.arange(len(vertices), dtype=np.int32).reshape(-1, 3))
