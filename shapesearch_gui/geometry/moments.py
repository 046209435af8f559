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
    """A shape with no area counts by its vertices."""
    total = areas.sum()
    centre, corners = vertices[0].copy(), np.empty((3, 3))
    first, second, third = np.zeros(3), np.empty((3, 3)), np.empty(3)
    xx = xy = xz = yy = yz = zz = rx = ry = rz = fourth = 0.0
    for central in (False, True):
        for i in range(len(faces) if total > 0 else len(vertices)):
            share = areas[i] / total if total > 0 else 1 / len(vertices)
            for corner in range(3):
                vertex = np.uint32(faces[i, corner] if total > 0 else i)
                for k in range(3):
                    corners[corner, k] = vertices[vertex, k] - centre[k]
            if not central:
                for k in range(3):
                    first[k] += share * (corners[0, k] + corners[1, k] + corners[2, k])
                continue
            for node in range(len(_RULE)):
                a, b, c = _RULE[node, 0], _RULE[node, 1], _RULE[node, 2]
                x = a * corners[0, 0] + b * corners[1, 0] + c * corners[2, 0]
                y = a * corners[0, 1] + b * corners[1, 1] + c * corners[2, 1]
                z = a * corners[0, 2] + b * corners[1, 2] + c * corners[2, 2]
                weight, squared = share * _RULE[node, 3], x * x + y * y + z * z
                wx, wy, wz = weight * x, weight * y, weight * z
                xx, xy, xz = xx + wx * x, xy + wx * y, xz + wx * z
                yy, yz, zz = yy + wy * y, yz + wy * z, zz + wz * z
                rx, ry, rz = rx + wx * squared, ry + wy * squared, rz + wz * squared
                fourth += weight * squared * squared
        for k in range(0 if central else 3):
            centre[k] += first[k] / 3
    second[0, 0], second[1, 1], second[2, 2] = xx, yy, zz
    second[0, 1], second[0, 2], second[1, 2] = second[1, 0], second[2, 0], second[2, 1] = xy, xz, yz
    third[0], third[1], third[2] = rx, ry, rz
    farthest = 0.0
    for i in range(len(vertices)):
        squared = 0.0
        for k in range(3):
            squared += (vertices[i, k] - centre[k]) ** 2
        farthest = max(farthest, squared)
    return centre, second, third, fourth, np.sqrt(farthest)
