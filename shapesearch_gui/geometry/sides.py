"""A shape's size in its own frame, however it lies in its file."""

import numpy as np
from numba import njit

from shapesearch_gui.geometry.frame import natural_frame
from shapesearch_gui.geometry.moments import moments
from shapesearch_gui.geometry.sampling import sample_points
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.geometry.strays import without_strays

Sides = tuple[float, float, float]
_SAMPLES = 1200
_SQUARE = 1 - 1e-7  # a face that is square to an axis but for rounding
_FLAT = np.cos(np.radians(1))
_BUILT_ALONG = 0.01  # of the surface, square to each of two of the file's axes
_FLATTER, _TIGHTER = 0.15, 0.75  # what the own frame must gain: in flat surface, or in its box
_MOST_VERTICES = 2000  # that a frame is fitted to


def sides(shape: Shape) -> Sides:
    """The longest, middle and shortest side of the box along the shape's own axes."""
    frame = own_frame(shape)
    lengths = shape.extents if frame is None else _lengths(shape.vertices, frame)
    shortest, middle, longest = sorted(lengths.tolist())
    return longest, middle, shortest


def own_frame(shape: Shape) -> np.ndarray | None:
    """The shape's axes as rows, or None if the file's axes serve.

    They do if flat faces lie along them, or if no others follow the shape clearly better.
    """
    shape = without_strays(shape)
    centre, covariance, radius = moments(shape)
    points, normals = sample_points(shape, _SAMPLES)
    if ((np.abs(normals) > _SQUARE).mean(0) >= _BUILT_ALONG).sum() >= 2:
        return None
    frame = natural_frame((points - centre) / radius, normals, covariance, np.zeros(2))[0]
    if (np.abs(frame).max(1) > _SQUARE).all():
        return None
    some = shape.vertices[:: len(shape.vertices) // _MOST_VERTICES + 1]
    frame, margin = frame.copy(), 0.02 * radius  # which gives a flat shape's box a volume
    _tighten(frame, some - centre, margin)
    own, stored = ((np.abs(normals @ axes.T) > _FLAT).any(1).mean() for axes in (frame, np.eye(3)))
    box = np.prod((_lengths(shape.vertices, frame) + margin) / (shape.extents + margin))
    return frame if own > stored + _FLATTER or box < _TIGHTER else None


@njit(cache=True, nogil=True)
def _lengths(points: np.ndarray, frame: np.ndarray) -> np.ndarray:
    x0 = y0 = z0 = np.inf
    x1 = y1 = z1 = -np.inf
    for i in range(len(points)):
        a, b, c = points[i, 0], points[i, 1], points[i, 2]
        x = frame[0, 0] * a + frame[0, 1] * b + frame[0, 2] * c
        y = frame[1, 0] * a + frame[1, 1] * b + frame[1, 2] * c
        z = frame[2, 0] * a + frame[2, 1] * b + frame[2, 2] * c
        x0, y0, z0, x1, y1, z1 = (
            min(x0, x),
            min(y0, y),
            min(z0, z),
            max(x1, x),
            max(y1, y),
            max(z1, z),
        )
    lengths = np.empty(3)
    lengths[0], lengths[1], lengths[2] = x1 - x0, y1 - y0, z1 - z0
    return lengths


@njit(cache=True, nogil=True)
def _tighten(frame: np.ndarray, points: np.ndarray, margin: float) -> None:
    """Turn the frame by a few degrees at most, to where the box is smallest."""
    tried, least = frame.copy(), np.inf
    for step in range(61):
        angle = 0.03 * 0.5 ** ((step - 1) // 6) * (-1) ** step if step else 0.0
        fixed = (step - 1) // 2 % 3
        m, n = (fixed + 1) % 3, (fixed + 2) % 3
        for k in range(3):
            tried[fixed, k] = frame[fixed, k]
            tried[m, k] = np.cos(angle) * frame[m, k] + np.sin(angle) * frame[n, k]
            tried[n, k] = np.cos(angle) * frame[n, k] - np.sin(angle) * frame[m, k]
        x, y, z = _lengths(points, tried)
        box = (x + margin) * (y + margin) * (z + margin)
        if box < least * (1 - 1e-6):
            least = box
            for k in range(9):
                frame[k // 3, k % 3] = tried[k // 3, k % 3]
