"""Moments of a mesh's faces that turning, moving and scaling keep, and mirroring does not."""

import numpy as np
from numba import njit

from shapesearch_gui.geometry.moments import moments
from shapesearch_gui.geometry.shape import Shape


def face_moments(shape: Shape) -> np.ndarray:
    """Three numbers weighted by area, and four in which each face counts the same.

    The first two and the last change their signs in a mirror. Small features have many faces for
    their area, so they show in the last four.
    """
    centre, covariance, _ = moments(shape)
    spread, axes = np.linalg.eigh(covariance)
    axes[:, 0] *= np.linalg.det(axes)
    size = np.sqrt(spread.sum())
    return _summed((shape.vertices - centre) @ (axes / size), shape.faces, spread / size**2)


@njit(cache=True, nogil=True)
def _summed(points: np.ndarray, faces: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """The points lie along the axes of their covariance C, whose diagonal is `spread`."""
    sums, total = np.zeros(7), 0.0
    x, normal = np.empty(3), np.empty(3)
    for face in faces:
        a, b, c = points[face[0]], points[face[1]], points[face[2]]
        for k in range(3):
            m, n = (k + 1) % 3, (k + 2) % 3
            x[k] = (a[k] + b[k] + c[k]) / 3
            normal[k] = (b[m] - a[m]) * (c[n] - a[n]) - (b[n] - a[n]) * (c[m] - a[m])
        area = np.sqrt(normal[0] ** 2 + normal[1] ** 2 + normal[2] ** 2) + 1e-300
        out = stretched = twist = squared = form = 0.0  # n.x, n.Cx, n.(x cross Cx), x.x, x.Cx
        for k in range(3):
            m, n = (k + 1) % 3, (k + 2) % 3
            out += normal[k] / area * x[k]
            stretched += normal[k] / area * spread[k] * x[k]
            twist += normal[k] / area * x[m] * x[n] * (spread[n] - spread[m])
            squared += x[k] ** 2
            form += spread[k] * x[k] ** 2
        total += area
        sums[0] += 4 * area * out * twist  # The normal comes twice, so the winding plays no part.
        sums[1] += 4 * area * stretched * twist
        sums[2] += area * area
        sums[3] += np.sqrt(squared)
        sums[4] += squared / (1 + squared)
        sums[5] += np.sqrt(abs(form))
        sums[6] += x[0] * x[1] * x[2]
    sums[2] = np.sqrt(sums[2])
    sums[6] *= 10 * (spread[2] - spread[1]) * (spread[2] - spread[0]) * (spread[1] - spread[0])
    for k in range(7):
        sums[k] /= total if k < 3 else len(faces)
    return sums
