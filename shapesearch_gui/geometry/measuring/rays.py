"""Where a ray meets triangles."""

import numpy as np


def across(direction: np.ndarray) -> np.ndarray:
    """(2, 3): two unit vectors at right angles to a direction and to each other."""
    first = np.cross(direction, np.eye(3)[np.abs(direction).argmin()])
    both = np.array([first, np.cross(direction, first)])
    return both / np.linalg.norm(both, axis=1, keepdims=True)


def cross_2d(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Twice the signed area of the triangles between the origin and two arrays of 2D points."""
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def ray_hits(
    vertices: np.ndarray, faces: np.ndarray, origin: np.ndarray, direction: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The faces that a ray meets, nearest first, and how far along its unit `direction` each is."""
    seen = (vertices - origin) @ np.vstack([across(direction), direction]).T
    # A face that lies wholly to one side of the ray is passed over.
    sides = np.packbits(np.hstack([seen[:, :2] > 0, seen[:, :2] < 0]), axis=1)[:, 0]
    near = np.flatnonzero(sides[faces[:, 0]] & sides[faces[:, 1]] & sides[faces[:, 2]] == 0)
    corners = seen[faces[near]]
    weights = cross_2d(corners[:, [1, 2, 0]], corners[:, [2, 0, 1]])
    total = weights.sum(axis=1)
    inside = (total != 0) & (weights * np.sign(total)[:, None] >= 0).all(axis=1)
    distances = (weights * corners[..., 2]).sum(axis=1)[inside] / total[inside]
    order = np.argsort(distances)
    order = order[distances[order] > 0]
    return near[inside][order], distances[order]
