"""Oriented points in six bytes each."""

import numba
import numpy as np

from shapesearch_gui.geometry.pieces.layout import DIRECTION_BITS, PLACE_BITS

_PLACES, _DIRECTIONS = (1 << PLACE_BITS) - 1, (1 << DIRECTION_BITS) - 1  # the largest of each
_ZERO = _DIRECTIONS // 2


def pack(record: np.ndarray, field: str, places: np.ndarray, directions: np.ndarray) -> None:
    """Fill a record's "points" or "keypoints" from (n, 3) arrays. It must have its sides."""
    axes = np.arange(3)
    steps = np.rint(np.clip(places / record["sides"], 0, 1) * _PLACES)
    record[field]["place"] = steps @ (1 << PLACE_BITS * axes)
    longest = np.maximum(np.abs(directions).max(axis=1, keepdims=True), 1e-9)
    steps = np.rint((directions / longest + 1) * _ZERO)
    record[field]["direction"] = steps @ (1 << DIRECTION_BITS * axes)


def unpack(records: np.ndarray, field: str) -> np.ndarray:
    """(records, 6, n) float32: places in cells from the box's corner, and unit directions."""
    packed = records[field]
    return _unpack(packed["place"].copy(), packed["direction"].copy(), records["sides"].copy())


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _unpack(places: np.ndarray, directions: np.ndarray, sides: np.ndarray) -> np.ndarray:
    found = np.empty((places.shape[0], 6, places.shape[1]), np.float32)
    for n in range(len(found)):
        rows = found[n]
        for k in range(3):
            step = np.float32(sides[n, k] / _PLACES)
            for i in range(places.shape[1]):
                rows[k, i] = np.float32(places[n, i] >> PLACE_BITS * k & _PLACES) * step
                rows[3 + k, i] = (directions[n, i] >> DIRECTION_BITS * k & _DIRECTIONS) - _ZERO
        us, vs, ws = rows[3], rows[4], rows[5]
        for i in range(len(us)):
            length = max(np.sqrt(us[i] * us[i] + vs[i] * vs[i] + ws[i] * ws[i]), np.float32(1))
            us[i], vs[i], ws[i] = us[i] / length, vs[i] / length, ws[i] / length
    return found
