"""DLAN's input: spheres of interest (SOIs), each as a rotation-normalised grid of POD features.

Furuya and Ohbuchi, "Deep Aggregation of Local 3D Geometric Features for 3D Model Retrieval",
BMVC 2016, section 3.2. The paper gives no formula for POD. For a cell that holds n of its
sphere's N points, ours are: sqrt(n / N); the points' summed offset from the cell's centre, in
cells, over sqrt(n N); and the six distinct entries of the mean of normal x normal.
"""

import numba
import numpy as np

from shapesearch_gui.descriptors.config import DlanConfig
from shapesearch_gui.descriptors.dlan.layout import CHANNELS, CONTEXT, GRID, Spheres
from shapesearch_gui.geometry.frame import cross
from shapesearch_gui.geometry.moments import moments
from shapesearch_gui.geometry.sampling import sample_points
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.geometry.strays import without_strays

_CHANNELS = len(CHANNELS)
_LEAST_SIDE = 0.05  # of the radius: the box of a flat patch would otherwise magnify its noise


def oriented_points(shape: Shape, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Sample float32 points in the unit sphere, and their normals. Stray geometry is left out."""
    shape = without_strays(shape)
    centre, _, radius = moments(shape)
    points, normals = sample_points(shape, count)
    return ((points - centre) / radius).astype(np.float32), normals.astype(np.float32)


def sample_spheres(
    points: np.ndarray,
    normals: np.ndarray,
    config: DlanConfig,
    count: int,
    random: np.random.Generator,
) -> Spheres:
    """Sample `count` spheres of interest, of random place and size, and compute their grids."""
    # Evenly spread draws, randomly paired: the pooled feature varies less from seed to seed.
    places, sizes = (np.arange(count) + random.random((2, count))) / count
    centres = points[(places * len(points)).astype(int)]
    radii = np.interp(random.permutation(sizes), (0, 1), config.radii).astype(np.float32)
    axes = np.tile(np.eye(3, dtype=np.float32), (count, 1, 1))
    if config.rotation == "random":
        axes = np.linalg.qr(random.normal(size=axes.shape))[0].astype(np.float32)
    described = describe(points, normals, centres, radii, axes, config.rotation == "pca")
    return Spheres(points, normals, centres, radii, axes, *described)


@numba.njit(cache=True, nogil=True, fastmath=True)
def describe(
    points: np.ndarray,
    normals: np.ndarray,
    centres: np.ndarray,
    radii: np.ndarray,
    axes: np.ndarray,
    by_pca: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Compute the spheres' boxes, grids and context. With `by_pca`, also fill in their `axes`."""
    boxes = np.empty((len(centres), 2, 3), np.float32)
    grids = np.zeros((len(centres), *GRID, _CHANNELS), np.float32)
    context = np.empty((len(centres), CONTEXT), np.float32)
    inside, turned = np.empty((2, 6, len(points)), np.float32)  # offsets, then normals
    for s in range(len(centres)):
        cx, cy, cz = centres[s, 0], centres[s, 1], centres[s, 2]
        count = np.int64(0)  # For a plain 0, numba would compile what takes it a second time.
        for i in range(len(points)):
            x, y, z = points[i, 0] - cx, points[i, 1] - cy, points[i, 2] - cz
            inside[0, count], inside[1, count], inside[2, count] = x, y, z
            inside[3, count], inside[4, count] = normals[i, 0], normals[i, 1]
            inside[5, count] = normals[i, 2]
            count += x * x + y * y + z * z <= radii[s] * radii[s]
        if by_pca:
            signed = _signed_axes(inside, count)
            for k in range(9):
                axes[s, k // 3, k % 3] = signed[k // 3, k % 3]
        for row in range(6):
            a, first = axes[s, row % 3], row - row % 3
            xs, ys, zs, out = inside[first], inside[first + 1], inside[first + 2], turned[row]
            for i in range(count):
                out[i] = a[0] * xs[i] + a[1] * ys[i] + a[2] * zs[i]
        for k in range(3):
            low = high = turned[k, 0]
            for i in range(count):
                low, high = min(low, turned[k, i]), max(high, turned[k, i])
            side = max(high - low, _LEAST_SIDE * radii[s]) * 1.0001
            boxes[s, 0, k], boxes[s, 1, k] = (low + high - side) / 2, (low + high + side) / 2
            context[s, k], context[s, 3 + k] = side, (low + high) / 2
            context[s, 6 + k] = axes[s, k, 0] * cx + axes[s, k, 1] * cy + axes[s, k, 2] * cz
        context[s, 9], context[s, 10] = radii[s], count / len(points)
        context[s, 11] = np.sqrt(cx * cx + cy * cy + cz * cz)
        _pod(turned, count, boxes[s], grids[s].reshape(-1, _CHANNELS))
    return boxes, grids, context


@numba.njit(cache=True, nogil=True, fastmath=True)
def _signed_axes(offsets: np.ndarray, count: np.int64) -> np.ndarray:
    """Eq. 1: the first and third principal axes point from the centre towards the points."""
    mean, covariance = np.zeros(3), np.zeros((3, 3))
    for k in range(3):
        for m in range(k + 1):
            total = product = np.float32(0)
            one, other = offsets[k], offsets[m]
            for i in range(count):
                total += one[i]
                product += one[i] * other[i]
            mean[k] = total / count
            covariance[k, m] = covariance[m, k] = product / count - mean[k] * mean[m]
    axes = _eigenvectors(covariance)
    for k in (0, 2):
        if axes[k, 0] * mean[0] + axes[k, 1] * mean[1] + axes[k, 2] * mean[2] < 0:
            for m in range(3):
                axes[k, m] *= -1
    cross(axes[0], axes[2], axes[1])
    return axes


@numba.njit(cache=True, nogil=True, fastmath=True)
def _eigenvectors(matrix: np.ndarray) -> np.ndarray:
    """Rows, largest eigenvalue first, by Jacobi's method; `matrix` is used up.

    numba's own `eigh` would have each worker load SciPy's LAPACK, and is slower at 3 x 3.
    """
    vectors = np.eye(3)
    for turn in range(15):
        p, q = turn % 3, (turn + 1) % 3
        angle = np.arctan(2 * matrix[p, q] / (matrix[p, p] - matrix[q, q] + 1e-30)) / 2
        cos, sin = np.cos(angle), np.sin(angle)
        for k in range(3):
            a, b = matrix[k, p], matrix[k, q]
            matrix[k, p], matrix[k, q] = cos * a + sin * b, cos * b - sin * a
        for rows in (matrix, vectors):
            for k in range(3):
                a, b = rows[p, k], rows[q, k]
                rows[p, k], rows[q, k] = cos * a + sin * b, cos * b - sin * a
    for p in (0, 1, 0):  # a bubble sort
        if matrix[p, p] < matrix[p + 1, p + 1]:
            matrix[p, p], matrix[p + 1, p + 1] = matrix[p + 1, p + 1], matrix[p, p]
            for k in range(3):
                vectors[p, k], vectors[p + 1, k] = vectors[p + 1, k], vectors[p, k]
    return vectors


@numba.njit(cache=True, nogil=True, fastmath=True)
def _pod(turned: np.ndarray, count: np.int64, box: np.ndarray, cells: np.ndarray) -> None:
    """Fill `cells` (7 * 6 * 3, 10) from the first `count` oriented points of `turned` (6, p)."""
    x0, y0, z0 = box[0, 0], box[0, 1], box[0, 2]
    sx, sy = np.float32(GRID[0] / (box[1, 0] - x0)), np.float32(GRID[1] / (box[1, 1] - y0))
    sz, half = np.float32(GRID[2] / (box[1, 2] - z0)), np.float32(0.5)
    for i in range(count):
        x, y, z = (turned[0, i] - x0) * sx, (turned[1, i] - y0) * sy, (turned[2, i] - z0) * sz
        a, b, c = min(int(x), GRID[0] - 1), min(int(y), GRID[1] - 1), min(int(z), GRID[2] - 1)
        cell = np.uint32((a * GRID[1] + b) * GRID[2] + c)
        u, v, w = turned[3, i], turned[4, i], turned[5, i]
        offset = (x - np.float32(a) - half, y - np.float32(b) - half, z - np.float32(c) - half)
        sums = (np.float32(1), *offset, u * u, v * v, w * w, u * v, u * w, v * w)
        for k in range(_CHANNELS):
            cells[cell, k] += sums[k]
    for row in range(len(cells)):
        n = cells[row, 0]
        if n:
            for k in range(_CHANNELS):
                cells[row, k] /= np.sqrt(n * count) if k < 4 else n
