"""How far a mesh may lie from the surface that it was made from: by rounding, and by its chords."""

import numpy as np

from shapesearch_gui.geometry.shape import Shape

_SMOOTH = np.radians(50)  # faces that meet at a smaller angle may stand for one curved surface
_DIGITS = 5e-6  # of a coordinate: what writing it with six significant digits loses
# Designs lie on grids too. Rounding shows in many arbitrary last digits, and in slanted faces.
_ODD_VALUES, _SLANTED = 12, 0.2


def digits_error(shape: Shape) -> float:
    """How far significant digits may have moved a vertex, which grows away from the origin."""
    return _DIGITS * float(np.abs(shape.vertices).max())


def decimal_step(shape: Shape, size: float) -> float:
    """The last decimal place, such as 0.01, if the vertices were coarsely rounded to it. Else 0."""
    values = np.unique(shape.vertices[:: len(shape.vertices) // 2000 + 1])
    corners = shape.vertices[shape.faces[:: len(shape.faces) // 2000 + 1]]
    if np.count_nonzero(np.ptp(corners, axis=1).all(axis=1)) < _SLANTED * len(corners):
        return 0.0
    coarsest = np.floor(np.log10(size / 500))
    for step in (10**coarsest, 10 ** (coarsest - 1)):
        steps = values / step
        if np.abs(steps - steps.round()).max() < 0.02:
            return float(step * (np.count_nonzero(steps.round() % 5) >= _ODD_VALUES))
    return 0.0


def chord_errors(triangles: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """For (m, 3, 3) triangles: how far from each the curved surface that it stands for may lie.

    `edges` (m, 3) numbers the edge that leaves each corner. Two chords of width w that meet at an
    angle a lie w * a / 8 from their arc. The narrower one counts, so a flat face beside a fillet
    gets no more than the fillet does.
    """
    along = np.roll(triangles, -1, axis=1) - triangles
    along /= np.maximum(np.linalg.norm(along, axis=2, keepdims=True), 1e-300)
    inward = np.roll(triangles, 1, axis=1) - triangles
    inward -= along * np.einsum("ijk,ijk->ij", inward, along)[..., None]
    inward = inward.reshape(-1, 3)
    widths = np.maximum(np.linalg.norm(inward, axis=1), 1e-300)
    order = np.argsort(edges.ravel(), kind="stable")
    shared = np.flatnonzero(np.diff(edges.ravel()[order]) == 0)
    one, other = order[shared], order[shared + 1]
    cosines = -np.einsum("ij,ij->i", inward[one], inward[other]) / widths[one] / widths[other]
    angles = np.arccos(cosines.clip(-1, 1))
    sags = np.minimum(widths[one], widths[other]) * angles / 8 * (angles < _SMOOTH)
    errors = np.zeros(len(widths))
    errors[one] = sags
    errors[other] = np.maximum(errors[other], sags)
    return errors.reshape(-1, 3).sum(axis=1)
