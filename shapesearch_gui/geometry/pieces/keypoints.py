"""Evenly spread points, and among them keypoints with an axis that a piece will have too."""

from dataclasses import dataclass

import numba
import numpy as np

MOST_SAMPLES = 1 << 13  # `_farthest` keeps a sample's number in the low bits of its distance
_PATCH, _AROUND = 1.0, 2.5  # cells: the surface that sets a keypoint's axis, and shows a detail
_DETAILED, _DETAIL_BONUS = 0.05, 6


@dataclass(frozen=True, eq=False)
class Keypoints:
    centres: np.ndarray  # (n, 3)
    axes: np.ndarray  # (n, 3): the commonest normal around each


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
    """Choose `count` candidates: far apart, with steady axes, and most of all beside details."""
    places = np.ascontiguousarray(samples[:, candidates])
    strengths, directions = np.linalg.eigh(_facings(samples, places, np.float32(_PATCH)))
    steadiness = 1 - strengths[:, 1] / np.maximum(strengths[:, 2], 1e-9)
    # Only at a corner, a boss or a hole do the normals point all three ways. This is nearly the
    # least eigenvalue, and far quicker.
    around = _facings(samples, places, np.float32(_AROUND))
    least = np.linalg.det(around) / np.maximum((1 - (around**2).sum(axis=(1, 2))) / 2, 1e-3)
    weights = (0.02 + steadiness**2) * (1 + _DETAIL_BONUS * np.clip(least / _DETAILED, 0, 1))
    chosen = spread(places, count, weights=weights)[0]
    return Keypoints(places[:3, chosen].T.astype(float), directions[chosen, :, 2])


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
        last = int(best) & (MOST_SAMPLES - 1)
        gaps[step] = np.sqrt(nearest[last])
    return chosen, gaps


@numba.njit(cache=True, nogil=True, fastmath=True)
def _facings(samples: np.ndarray, places: np.ndarray, radius: np.float32) -> np.ndarray:
    """(n, 3, 3): the mean of normal x normal around each place, weighted by nearness."""
    xs, ys, zs, us, vs, ws = samples[0], samples[1], samples[2], samples[3], samples[4], samples[5]
    found, zero = np.empty((places.shape[1], 3, 3)), np.float32(0)
    for p in range(len(found)):
        x, y, z = places[0, p], places[1, p], places[2, p]
        total = uu = uv = uw = vv = vw = ww = zero
        for i in range(len(xs)):
            dx, dy, dz = xs[i] - x, ys[i] - y, zs[i] - z
            weight = max(radius * radius - dx * dx - dy * dy - dz * dz, zero)
            u, v, w = weight * us[i], weight * vs[i], weight * ws[i]
            total, uu, uv, uw = total + weight, uu + u * us[i], uv + u * vs[i], uw + u * ws[i]
            vv, vw, ww = vv + v * vs[i], vw + v * ws[i], ww + w * ws[i]
        sums = uu, uv, uw, uv, vv, vw, uw, vw, ww
        for k in range(9):
            found[p, k // 3, k % 3] = sums[k] / total
    return found
