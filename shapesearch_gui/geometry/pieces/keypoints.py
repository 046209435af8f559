"""Evenly spread points, and among them keypoints with an axis that a piece will have too."""

from dataclasses import dataclass

import numba
import numpy as np

MOST_SAMPLES = 1 << 13  # `_farthest` keeps a sample's number in the low bits of its distance
_PATCH = 2.0  # cells: the radius of the surface that sets a keypoint's axis


@dataclass(frozen=True, eq=False)
class Keypoints:
    centres: np.ndarray  # (n, 3)
    axes: np.ndarray  # (n, 3): the normals of the patches around them


def columns(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Oriented points as the kernels take them: (6, n) float32."""
    return np.ascontiguousarray(np.hstack([points, normals]).T, np.float32)


def spread(
    samples: np.ndarray, count: int, bend: float = 0.0, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Farthest-point sampling of (6, n) samples, so that any first few of them are even too.

    Returns the chosen, and the widest gap that is left after each. With `bend`, samples whose
    normals differ count as farther apart, so that details get more points than flat faces do.
    """
    weights = np.ones(samples.shape[1]) if weights is None else weights
    return _farthest(samples, weights.astype(np.float32), count, np.float32(bend))


def keypoints(samples: np.ndarray, candidates: np.ndarray, count: int) -> Keypoints:
    """Choose `count` of the candidates, far apart and with steady axes. Lengths are in cells."""
    places = np.ascontiguousarray(samples[:, candidates])
    variances, directions = np.linalg.eigh(_patches(samples, places, np.float32(_PATCH)))
    flatness = 1 - np.maximum(variances[:, 0], 1e-6) / np.maximum(variances[:, 1], 1e-6)
    chosen = spread(places, count, weights=0.02 + flatness**2)[0]
    return Keypoints(places[:3, chosen].T.astype(float), directions[chosen, :, 0])


@numba.njit(cache=True, nogil=True, fastmath=True)
def _farthest(
    samples: np.ndarray, weights: np.ndarray, count: int, bend: np.float32
) -> tuple[np.ndarray, np.ndarray]:
    xs, ys, zs, us, vs, ws = samples[0], samples[1], samples[2], samples[3], samples[4], samples[5]
    nearest = np.full(len(xs), 1e30, np.float32)
    chosen, gaps = np.empty(count, np.int64), np.empty(count)
    last, one = 0, np.float32(1)
    for i in range(len(xs)):
        if weights[i] > weights[last]:
            last = i
    for step in range(count):
        chosen[step] = last
        x, y, z, u, v, w = xs[last], ys[last], zs[last], us[last], vs[last], ws[last]
        best = np.int32(0)
        for i in range(len(xs)):
            dx, dy, dz, cosine = xs[i] - x, ys[i] - y, zs[i] - z, us[i] * u + vs[i] * v + ws[i] * w
            squared = (dx * dx + dy * dy + dz * dz) * (one + bend * abs(one - cosine * cosine))
            nearest[i] = min(nearest[i], squared)
            # The maximum of integers is vectorised, and that of floats with an index is not.
            bits = np.float32(nearest[i] * weights[i]).view(np.int32)
            best = max(best, np.int32(bits & -MOST_SAMPLES | i))
        last = best & (MOST_SAMPLES - 1)
        gaps[step] = np.sqrt(nearest[last])
    return chosen, gaps


@numba.njit(cache=True, nogil=True, fastmath=True)
def _patches(samples: np.ndarray, places: np.ndarray, radius: np.float32) -> np.ndarray:
    """The covariance of the samples around each place, weighted by nearness."""
    count = places.shape[1]
    covariances = np.empty((count, 3, 3))
    xs, ys, zs, zero = samples[0], samples[1], samples[2], np.float32(0)
    for p in range(count):
        x, y, z = places[0, p], places[1, p], places[2, p]
        total = sx = sy = sz = xx = xy = xz = yy = yz = zz = zero
        for i in range(len(xs)):
            dx, dy, dz = xs[i] - x, ys[i] - y, zs[i] - z
            weight = max(radius * radius - dx * dx - dy * dy - dz * dz, zero)
            wx, wy, wz = weight * dx, weight * dy, weight * dz
            total, sx, sy, sz = total + weight, sx + wx, sy + wy, sz + wz
            xx, xy, xz = xx + wx * dx, xy + wx * dy, xz + wx * dz
            yy, yz, zz = yy + wy * dy, yz + wy * dz, zz + wz * dz
        sums, products = (sx, sy, sz), (xx, xy, xz, xy, yy, yz, xz, yz, zz)
        for k in range(3):
            for m in range(3):
                covariances[p, k, m] = (products[3 * k + m] - sums[k] * sums[m] / total) / total
    return covariances
