"""Makes the local features of a model."""

import numpy as np

from shapesearch_gui.geometry.pieces import layout
from shapesearch_gui.geometry.pieces.keypoints import MOST_SAMPLES, columns, keypoints, spread
from shapesearch_gui.geometry.pieces.layout import KEYPOINTS, POINTS, RECORD, Features
from shapesearch_gui.geometry.pieces.packing import pack, unpack
from shapesearch_gui.geometry.pieces.spin_images import spin_images
from shapesearch_gui.geometry.sampling import sample_points
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.geometry.strays import without_strays

_SAMPLES_PER_CELL = 4  # at the least, which makes the cells of a sparse cloud larger
_LEAST_GAP = 1e-3  # of the longest side


def describe(shape: Shape) -> Features:
    points, normals = sample_points(without_strays(shape), MOST_SAMPLES)
    corner, size = points.min(axis=0), float(np.ptp(points, axis=0).max()) or 1.0
    samples = columns((points - corner) / size, normals)
    chosen, gaps = spread(samples, POINTS, bend=3)
    gap = gaps[min(POINTS - 1, len(points) // _SAMPLES_PER_CELL)]
    rung = layout.rung_of(size * max(gap, _LEAST_GAP))
    samples[:3] *= size / layout.cell_of(rung)
    keys = keypoints(samples, chosen, KEYPOINTS)

    record = np.zeros((), RECORD)
    record["corner"], record["sides"] = corner, np.maximum(samples[:3].max(axis=1), 1e-3)
    record["keypoints"]["image"] = spin_images(samples, keys)
    pack(record, "keypoints", keys.centres, keys.axes)
    pack(record, "points", samples[:3, chosen].T, normals[chosen])
    span = float(np.linalg.norm(record["sides"])) * layout.cell_of(rung)
    return Features(rung, span, record.tobytes())


def stored_cloud(records: np.ndarray, rung: int) -> Shape:
    """One record's points in the file's coordinates: they stand in for a file that is absent."""
    points = np.ascontiguousarray(unpack(records, "points")[0].T, np.float64)
    places = points[:, :3] * layout.cell_of(rung) + records["corner"]
    return Shape(places, normals=points[:, 3:].copy())
