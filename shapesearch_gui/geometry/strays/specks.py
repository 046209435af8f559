"""Finds what is small and far from a model: specks and misplaced vertices, or a cloud's outliers.

Each face or point covers a range of distances from the model's centre. Ranges that overlap form a
shell, so an antenna or a cable is in one shell with the model that it is attached to. A shell is
stray if it begins well beyond the shell in which nearly all of the surface has been reached.
"""

import numpy as np

from shapesearch_gui.geometry.moments import moments
from shapesearch_gui.geometry.sampling import sample_points
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.geometry.strays.selection import select

# Up to this share of the surface is stray beyond this many radii of the rest.
_LIMITS = ((0.1, 6.0), (0.01, 1.4))
_SUSPECT = 2.0  # the farthest point over the RMS distance; below it, nothing is far
_MISPLACED = 12.0  # radii of the other vertices
_SPARSE = 5.0  # times a cloud's usual spacing
_LEAST_POINTS = 50  # in fewer, no point is unusual


def without_specks(shape: Shape) -> Shape:
    """The same object if there are none."""
    _, covariance, radius = moments(shape)
    if radius**2 <= _SUSPECT**2 * np.trace(covariance):
        return shape
    if shape.kind == "points":
        return _without_outliers(shape) if len(shape.vertices) >= _LEAST_POINTS else shape
    shape = _without_misplaced_vertices(shape)
    corners = _distances(shape.vertices, sample_points(shape, 256)[0])[shape.faces.T]
    return select(shape, ~_stray(corners.min(0), corners.max(0), shape.face_areas))


def _distances(vertices: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """Each vertex's distance from the mean of the samples, the farthest of them left out."""
    centre = samples.mean(0)
    for _ in range(3):
        nearest = np.argsort(_lengths(samples - centre))[: -(len(samples) // 8) or None]
        centre = samples[nearest].mean(0)
    return _lengths(vertices - centre)


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def _stray(near: np.ndarray, far: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A mask of the stray elements, each of which spans the distances from `near` to `far`."""
    order = np.argsort(near)
    reach = np.maximum.accumulate(far[order])
    ends = np.flatnonzero(np.append(near[order[1:]] > reach[:-1], True))  # of the shells
    starts = np.append(near[order[ends[:-1] + 1]], np.inf)  # of the shell after each
    covered = np.cumsum(weights[order])[ends]
    last = len(ends) - 1
    for share, radii in _LIMITS:
        radius = reach[ends[np.searchsorted(covered, (1 - share) * covered[last])]]
        last = min(last, int(np.searchsorted(starts, radii * radius, "right")))
    return near >= starts[last]


def _without_misplaced_vertices(shape: Shape) -> Shape:
    """Drop the long spikes that lead to single vertices very far from all others.

    The far end of a rod has edges of its own, and a needle's point is in many of its faces.
    """
    distances = _distances(shape.vertices, _evenly(shape.vertices))
    far = distances > _MISPLACED * np.quantile(distances, 0.9)
    if not far.any() or distances[far].min() < _MISPLACED * distances[~far].max():
        return shape
    counts = far[shape.faces].sum(1)
    if (counts == 2).any() or (counts == 1).mean() > 0.1:
        return shape
    return select(shape, counts != 1)


def _without_outliers(cloud: Shape) -> Shape:
    """Sparse points carry no weight and join no shell, or scattered noise would fill the gaps."""
    from scipy.spatial import KDTree  # a slow import that meshes never need

    points = cloud.vertices
    distances = _distances(points, _evenly(points))
    core = np.quantile(distances, 0.85)
    tree = KDTree(points, balanced_tree=False, compact_nodes=False)

    def spacing(some: np.ndarray) -> np.ndarray:
        return tree.query(some, k=[4])[0][:, 0]

    limit = max(_SPARSE * np.median(spacing(_evenly(points))), 0.15 * core)
    gaps = np.zeros(len(points))
    gaps[distances > core] = spacing(points[distances > core])
    dense = gaps <= limit
    stray = _stray(distances, distances + limit * dense, dense.astype(float))
    if not (stray & ~dense).any():
        return select(cloud, ~stray)
    dense[distances <= core] = spacing(points[distances <= core]) <= limit  # noise lies near too
    return select(cloud, dense & ~stray)


def _evenly(points: np.ndarray) -> np.ndarray:
    """A few hundred of the points."""
    return points[:: max(len(points) // 256, 1)]
