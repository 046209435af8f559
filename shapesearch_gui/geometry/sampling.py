"""Oriented points on a shape's surface."""

import numba
import numpy as np

from shapesearch_gui.geometry.shape import Shape

NEIGHBOURS = 10  # the patch to which a cloud's normal is fitted


def sample_points(shape: Shape, count: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Sample points (n, 3) and unit normals (n, 3). The normals' signs are arbitrary.

    A mesh gives `count` points, evenly by area (Osada et al., 2002). A cloud gives its own
    points, at most `count` of them.
    """
    if shape.kind == "mesh":
        chance = np.random.default_rng(seed).random((count, 3))
        return _on_triangles(shape.vertices, shape.faces, shape.face_areas, chance)
    chosen = sampled_rows(shape, count, seed)
    points = shape.vertices[chosen]
    if shape.normals is not None:
        lengths = np.linalg.norm(shape.normals[chosen], axis=1, keepdims=True)
        if (lengths > 0).all():
            return points, shape.normals[chosen] / lengths
    return points, estimate_normals(points)


def sampled_rows(cloud: Shape, count: int, seed: int = 0) -> np.ndarray:
    """Which of a cloud's points `sample_points` takes."""
    size = len(cloud.vertices)
    return np.random.default_rng(seed).choice(size, min(count, size), replace=False)


def neighbours(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Distances to and indices of each point's nearest points, itself first: both (n, k)."""
    from scipy.spatial import KDTree  # a slow import that meshes never need

    return KDTree(points).query(points, k=range(1, min(NEIGHBOURS, len(points)) + 1))


def estimate_normals(points: np.ndarray) -> np.ndarray:
    """The direction in which each point's neighbourhood is thinnest."""
    patches = points[neighbours(points)[1]]
    patches -= patches.mean(1, keepdims=True)
    return np.ascontiguousarray(np.linalg.eigh(patches.transpose(0, 2, 1) @ patches)[1][:, :, 0])


@numba.njit(cache=True, nogil=True)
def _on_triangles(
    vertices: np.ndarray, faces: np.ndarray, areas: np.ndarray, chance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    count = len(chance)
    points, normals = np.empty((count, 3)), np.zeros((count, 3))
    step = areas.sum() / count
    face, covered = 0, areas[0]
    for i in range(count):
        # One point in each equal share of the area: far less clumpy than independent draws.
        while covered <= (i + chance[i, 0]) * step and face < len(faces) - 1:
            face += 1
            covered += areas[face]
        a, b, c = vertices[faces[face, 0]], vertices[faces[face, 1]], vertices[faces[face, 2]]
        s, t = chance[i, 1], chance[i, 2]
        if s + t > 1:
            s, t = 1 - s, 1 - t
        for k in range(3):
            m, n = (k + 1) % 3, (k + 2) % 3
            points[i, k] = a[k] + s * (b[k] - a[k]) + t * (c[k] - a[k])
            if areas[face] > 0:
                cross = (b[m] - a[m]) * (c[n] - a[n]) - (b[n] - a[n]) * (c[m] - a[m])
                normals[i, k] = cross / (2 * areas[face])
    return points, normals
