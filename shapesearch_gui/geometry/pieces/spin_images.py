"""Binary spin images: which rings around a keypoint's axis hold surface.

After Johnson and Hebert (1999). An image has 8 radii by 15 heights, each a cell wide, twice: for
surface that faces along the axis, and for the rest.
"""

import numba
import numpy as np

from shapesearch_gui.geometry.pieces.keypoints import Keypoints

_ALONG = np.float32(0.7)  # the cosine from which a normal counts as along the axis


def spin_images(samples: np.ndarray, keypoints: Keypoints, both_ways: bool = False) -> np.ndarray:
    """(n, 4) uint64. With `both_ways`, each is followed by that of the opposite axis."""
    frames = np.hstack([keypoints.centres, keypoints.axes]).astype(np.float32)
    held = _fill(samples, frames)[:, :256].reshape(-1, 2, 16, 8)
    if both_ways:
        held = np.stack([held, np.roll(held[:, :, ::-1], -1, axis=2)], axis=1)
    return _packed(held)


def within(radius: float) -> np.ndarray:
    """(4,) uint64: the bins that begin within this many cells of the keypoint."""
    heights, rings = np.mgrid[-7:9, 0:8]
    return _packed(np.tile(np.hypot(np.maximum(abs(heights) - 0.5, 0), rings) < radius, (2, 1)))[0]


def _packed(held: np.ndarray) -> np.ndarray:
    return np.packbits(held.reshape(-1, 256), axis=1).view("<u8")


@numba.njit(cache=True, nogil=True, fastmath=True)
def _fill(samples: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Which bins hold a sample. Those outside the image go to bin 256."""
    xs, ys, zs, us, vs, ws = samples[0], samples[1], samples[2], samples[3], samples[4], samples[5]
    held, bins = np.zeros((len(frames), 257), np.uint8), np.empty(len(xs), np.uint32)
    middle = np.float32(7.5)  # The keypoint's own plane lies within a layer, not between two.
    for f in range(len(frames)):
        x, y, z = frames[f, 0], frames[f, 1], frames[f, 2]
        u, v, w = frames[f, 3], frames[f, 4], frames[f, 5]
        for i in range(len(xs)):
            dx, dy, dz = xs[i] - x, ys[i] - y, zs[i] - z
            height = dx * u + dy * v + dz * w
            ring = np.sqrt(abs(dx * dx + dy * dy + dz * dz - height * height))
            facing = 128 if abs(us[i] * u + vs[i] * v + ws[i] * w) > _ALONG else 0
            inside = facing + 8 * np.int32(height + middle) + np.int32(ring)
            bins[i] = inside if (ring < np.float32(8)) & (abs(height) < middle) else 256
        row = held[f]
        for i in range(len(xs)):
            row[bins[i]] = 1
    return held
