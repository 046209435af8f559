"""A few moments that all copies of a shape share, whatever their pose."""

import numpy as np

from shapesearch_gui.geometry.shape import Shape

SIGNATURE_SIZE = 6
TOLERANCE = 1e-3  # in each element; well above the rounding of float32 and of text formats


def signature(shape: Shape) -> np.ndarray:
    """Six numbers that rotating, moving, scaling, mirroring and retriangulating do not change."""
    from shapesearch_gui.geometry.moments import higher_moments  # `same` must not cost numba

    _, covariance, third, fourth, radius = higher_moments(shape)
    spread = np.trace(covariance)
    thin, middle, _ = np.sqrt(np.maximum(np.linalg.eigvalsh(covariance), 0) / spread)
    values = [
        np.log(radius**2 / spread) / 2,
        thin,
        middle,
        np.linalg.norm(third) / spread**1.5,
        np.log(fourth / spread**2),
        np.log1p(shape.area / spread),
    ]
    return np.array(values, np.float32)


def same(one: np.ndarray, many: np.ndarray) -> np.ndarray:
    """Which rows of `many` (n, SIGNATURE_SIZE) are likely copies of `one`."""
    return (np.abs(many - one) <= TOLERANCE).all(-1)
