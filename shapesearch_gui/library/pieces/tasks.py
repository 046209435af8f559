"""The steps of a search with a piece, as they run in a worker. Only it loads the compiled code."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from shapesearch_gui.geometry.alignment.motion import Motion
from shapesearch_gui.geometry.pieces.layout import RECORD, cell_of
from shapesearch_gui.geometry.pieces.records import (
    Check,
    Outline,
    Piece,
    PieceComparison,
    Placing,
    Samples,
)
from shapesearch_gui.geometry.readers import load, load_model
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.library.candidate import Candidate
from shapesearch_gui.library.records import PieceFit
from shapesearch_gui.library.store.piece_features import Described, FeatureCache
from shapesearch_gui.library.verification.alignment_tasks import read_indexed

_USUAL = 24  # models whose spin images stand for the library's
_STORED_TOLERANCE = 0.3  # cells: how near stored points can tell

Starts = Sequence[tuple[int, Placing]]  # each with its shape's rung


def describe(model: Candidate, parts: int) -> Described:
    """The features of a file, and of the first copy of each of its `parts` where it lies."""
    from shapesearch_gui.geometry.pieces import features
    from shapesearch_gui.geometry.separation import searchable_parts

    if not parts:
        return Described(model.hash, parts, [features.describe(read_indexed(model, load))])
    whole = read_indexed(model, load_model)
    shapes = [whole.shape]
    for part in searchable_parts(whole):
        matrix = part.placements[0].matrix
        shapes.append(
            Shape(part.shape.vertices @ matrix[:3, :3].T + matrix[:3, 3], part.shape.faces)
        )
    return Described(model.hash, parts, [features.describe(shape) for shape in shapes])


def read_piece(path: Path) -> Piece:
    from shapesearch_gui.geometry.pieces.piece import prepare

    return prepare(load(path))


def shortlist(
    cache: FeatureCache,
    versions: Sequence[Samples],
    scales: Sequence[float],
    shapes: np.ndarray,
    count: int,
) -> list[Placing]:
    from shapesearch_gui.geometry.pieces.shortlist import shortlist

    usual = cache.sample(_USUAL)["keypoints"]["image"].reshape(-1, 4).copy()
    return shortlist(versions, scales, shapes, cache.records, usual, count)


def check_file(outline: Outline, model: Candidate, starts: Starts) -> list[Check]:
    from shapesearch_gui.geometry.pieces.checking import check

    shape = read_indexed(model, load)
    return [check(outline, shape, placing.motion, cell_of(rung)) for rung, placing in starts]


def check_stored(outline: Outline, cache: FeatureCache, starts: Starts) -> list[Check]:
    """The same against the shapes' stored points."""
    from shapesearch_gui.geometry.pieces.checking import check
    from shapesearch_gui.geometry.pieces.features import stored_cloud

    checks = []
    for rung, placing in starts:
        cloud = stored_cloud(cache.records(np.array([placing.shape]), RECORD), rung)
        cell = cell_of(rung)
        checks.append(check(outline, cloud, placing.motion, cell, _STORED_TOLERANCE * cell))
    return checks


def compare(piece: Shape, model: Shape, fit: PieceFit) -> PieceComparison:
    """What is missing from a piece that lies on a model as a search found it."""
    from shapesearch_gui.geometry.pieces import missing

    matrix = np.array(fit.matrix)
    motion = Motion(matrix[:3, :3] / fit.scale, matrix[:3, 3], fit.scale)
    return missing.compare(piece, model, motion, fit.tolerance)
