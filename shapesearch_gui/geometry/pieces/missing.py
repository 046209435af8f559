"""What a model has that a piece of it lacks."""

from dataclasses import replace

import numpy as np

from shapesearch_gui.geometry.alignment.comparison import subdivided
from shapesearch_gui.geometry.alignment.difference import AlignedShape
from shapesearch_gui.geometry.alignment.motion import Motion
from shapesearch_gui.geometry.alignment.refine import SLACK
from shapesearch_gui.geometry.alignment.surface import Surface
from shapesearch_gui.geometry.bodies import bodies
from shapesearch_gui.geometry.pieces.checking import surface_of
from shapesearch_gui.geometry.pieces.records import PieceComparison
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.geometry.strays.selection import select

_TOP = 5  # tolerances: what is farther from the piece is plainly missing
_ROUNDING = 1e-3  # tolerances


def compare(piece: Shape, model: Shape, motion: Motion, tolerance: float) -> PieceComparison:
    """`motion` lays the piece on the model, and `tolerance` is in the model's units.

    Of a file with several bodies, only those that the piece lies on are compared.
    """
    back, tolerance = motion.inverse(), tolerance / motion.scale
    model = replace(model, vertices=back.apply(model.vertices))
    piece_surface = surface_of(piece)
    samples = piece_surface.from_file.inverse().apply(piece_surface.samples)
    model = _touched(model, samples, tolerance)
    sides, spreads = [], []
    for shape, onto, limit in (
        (piece, surface_of(model), np.inf),
        (model, piece_surface, _TOP * tolerance),
    ):
        own = Surface(shape)
        home = own.from_file.inverse()
        vertices, faces = subdivided(own)
        points = home.then(onto.from_file).apply(np.vstack([own.samples, vertices]))
        lengths = onto.tree.nearest(points, limit / onto.size, slack=SLACK).distances * onto.size
        lengths *= lengths > _ROUNDING * tolerance
        spreads.append(lengths[: len(own.samples)])
        sides.append(AlignedShape(home.apply(vertices), faces, lengths[len(own.samples) :]))
    return PieceComparison(
        match=None,
        motion=back,
        resized=motion.scale != 1,
        reference=sides[0],
        other=sides[1],
        largest=float(spreads[0].max()),
        mean=float(spreads[0].mean()),
        size=piece_surface.size,
        unit=piece.unit or (model.unit if motion.scale == 1 else None),
        missing=float((spreads[1] > tolerance).mean()),
        top=_TOP * tolerance,
    )


def _touched(model: Shape, points: np.ndarray, tolerance: float) -> Shape:
    """The bodies whose boxes hold some of the points."""
    if model.kind == "points" or not (body := bodies(model)).any():
        return model
    order = np.argsort(body, kind="stable")
    corners, starts = (
        model.vertices[model.faces[order]],
        np.flatnonzero(np.diff(body[order], prepend=-1)),
    )
    low = np.minimum.reduceat(corners.min(axis=1), starts) - tolerance
    high = np.maximum.reduceat(corners.max(axis=1), starts) + tolerance
    few = points[:: len(points) // 200 + 1, None]
    held = np.count_nonzero(((few >= low) & (few <= high)).all(axis=2), axis=0)
    return select(model, held[body] > 0)
