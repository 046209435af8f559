"""Exact moments of a surface, which do not depend on how it was cut into triangles."""

from weakref import WeakKeyDictionary

import numba
import numpy as np

from shapesearch_gui.geometry.shape import Shape

# Dunavant's six-point rule, exact up to degree 4: barycentric coordinates, then the weight.
_RULE = np.array(
    [
        [*np.roll([1 - 2 * edge, edge, edge], turn), weight]
        for edge, weight in (
            (0.445948490915965, 0.223381589678011),
            (0.091576213509771, 0.109951743655322),
        )
        for turn in range(3)
    ]
)

_Moments = tuple[np.ndarray, np.ndarray, np.ndarray, float, float]
_known: WeakKeyDictionary[Shape, _Moments] = WeakKeyDictionary()  # pose, spheres and signature ask


def moments(shape: Shape) -> tuple[np.ndarray, np.ndarray, float]:
    """The surface's centroid, its covariance, and the distance to its farthest point."""
    centre, covariance, _, _, radius = higher_moments(shape)
    return centre, covariance, radius


def higher_moments(shape: Shape) -> _Moments:
    """The centroid, E[x x'], E[x |x|^2], E[|x|^4] and max |x|, with x taken from the centroid."""
    if shape not in _known:
        _known[shape] = _integrate(shape.vertices, shape.faces, shape.face_areas)
    return _known[shape]


@numba.njit(cache=True, nogil=True)
def _integrate(vertices: np.ndarray, faces: np.ndarray, areas: np.ndarray) -> _Moments:
    total = areas.sum()
    centre, x = vertices[0].copy(), np.empty(3)
    second, third, fourth = np.zeros((3, 3)), np.zeros(3), 0.0
    for central in (False, True):
        first = np.zeros(3)
        for i in range(len(faces) if total > 0 else len(vertices)):
            for node in range(len(_RULE) if total > 0 else 1):
                weight = areas[i] * _RULE[node, 3] / total if total > 0 else 1 / len(vertices)
                for k in range(3):
                    x[k] = 0.0 if total > 0 else vertices[i, k] - centre[k]
                    for corner in range(3 if total > 0 else 0):
                        x[k] += _RULE[node, corner] * (vertices[faces[i, corner], k] - centre[k])
                    first[k] += weight * x[k]
                if central:
                    squared = x[0] ** 2 + x[1] ** 2 + x[2] ** 2
                    fourth += weight * squared**2
                    for k in range(3):
                        third[k] += weight * squared * x[k]
                        for m in range(3):
                            second[k, m] += weight * x[k] * x[m]
        centre += first
    farthest = 0.0
    for i in range(len(vertices)):
        squared = 0.0
        for k in range(3):
            squared += (vertices[i, k] - centre[k]) ** 2
        farthest = max(farthest, squared)
    return centre, second, third, fourth, np.sqrt(farthest)
