"""Splits triangles, so that a large flat face can be coloured or chosen in part."""

import numpy as np


def edge_lengths(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """(m, 3): the length of the edge from each corner to the next."""
    corners = vertices[faces]
    return np.linalg.norm(np.roll(corners, -1, axis=1) - corners, axis=2)


def halve(
    vertices: np.ndarray, faces: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Split each face at the middle of its longest edge, given its `edge_lengths`.

    Returns the vertices with the middles added, and all the first halves followed by the second.
    """
    order = (lengths.argmax(axis=1)[:, None] + np.arange(3)) % 3
    a, b, c = np.take_along_axis(faces, order, axis=1).T
    middles = len(vertices) + np.arange(len(a))
    halves = np.column_stack([a, middles, c]), np.column_stack([middles, b, c])
    return np.vstack([vertices, (vertices[a] + vertices[b]) / 2]), np.vstack(halves)


def subdivide(
    vertices: np.ndarray, faces: np.ndarray, edge: float, budget: int
) -> tuple[np.ndarray, np.ndarray]:
    """Halve the longest edges until none exceeds `edge`, or there are `budget` faces."""
    while 0 < len(faces) < budget:
        lengths = edge_lengths(vertices, faces)
        longest = lengths.max(axis=1)
        cut = longest > max(edge, 0.6 * longest.max())
        if not cut.any():
            break
        vertices, halves = halve(vertices, faces[cut], lengths[cut])
        faces = np.vstack([faces[~cut], halves])
    return vertices, faces
