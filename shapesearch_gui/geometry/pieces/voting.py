"""Matches a model's keypoints to a piece's, and lets the matches vouch for each other.

A piece lacks surface but adds none, so a bit that only the piece's spin image has costs more than
one that only the model's has (van Blokland and Theoharis, "Partial 3D Object Retrieval using Local
Binary QUICCI Descriptors", 2021). Two matches agree if their keypoints lie alike to each other on
both shapes, as in the point pair features of Drost et al. (2010).
"""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from shapesearch_gui.geometry.pieces.packing import unpack

_SHARED = 5  # what a shared bit gains. Each bit of the model's costs 1.
_NUMBERS = 1 << 11  # a likeness holds the number of the piece's image in its low bits
_UNIT = 1 << 23  # a likeness of one standard deviation
_WEAK = 0.35  # this share of the library's usual matches carries no weight
_VOTERS = 3  # a model's strongest matches make its vote


class Matcher:
    """A piece's keypoints, ready to be matched with many models'."""

    def __init__(
        self, images: np.ndarray, keypoints: np.ndarray, usual: np.ndarray, bins: np.ndarray
    ) -> None:
        """Takes the piece's `images` (n, 4) and `keypoints` (6, n), and `usual` images of models.

        Likeness is standardised on those, so that a rare shape counts for more than a common one.
        Only the `bins` (4,) count: a small piece says nothing about what lies far around it.
        """
        assert len(images) <= _NUMBERS
        self._words, self._keypoints = np.ascontiguousarray(images.T), keypoints
        self._bins = bins
        mean, deviation = _statistics(self._words, usual & bins)
        steps = np.rint(_UNIT / _NUMBERS / (deviation + _SHARED))
        self._scales = steps.astype(np.int64) * _NUMBERS
        self._offsets = np.rint(-mean * steps).astype(np.int64) * _NUMBERS + np.arange(len(images))
        self._weak = float(np.quantile(self._match(usual)[1], _WEAK))

    def match(self, records: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each keypoint of each record, its partner on the piece and the match's strength."""
        partners, likeness = self._match(records["keypoints"]["image"])
        weights = np.sqrt(np.maximum(likeness - self._weak, 1e-3), dtype=np.float32)
        return partners, _support(unpack(records, "keypoints"), self._keypoints, partners, weights)

    def vote(self, records: np.ndarray) -> np.ndarray:
        """How likely each record's model is to hold the piece, in no particular unit."""
        return np.partition(self.match(records)[1], -_VOTERS)[:, -_VOTERS:].sum(axis=1)

    def _match(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        best = _likest(
            self._words, self._scales, self._offsets, (images & self._bins).reshape(-1, 4)
        )
        best = best.reshape(images.shape[:-1])
        return best & (_NUMBERS - 1), best / _UNIT


def _count_bits(_: Any, word: Any) -> Any:
    """The processor's count of set bits, which numba does not offer."""
    return numba.int64(numba.uint64), lambda _, builder, __, values: builder.ctpop(values[0])


_bits: Any = intrinsic(_count_bits)


@numba.njit(cache=True, nogil=True)
def _statistics(words: np.ndarray, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the standard deviation of each of the piece's likenesses to these images."""
    means, deviations = np.empty(words.shape[1]), np.empty(words.shape[1])
    for j in range(words.shape[1]):
        total = squares = 0
        for i in range(len(images)):
            likeness = 0
            for k in range(4):
                likeness += _SHARED * _bits(words[k, j] & images[i, k]) - _bits(images[i, k])
            total, squares = total + likeness, squares + likeness * likeness
        means[j] = total / len(images)
        deviations[j] = np.sqrt(max(squares / len(images) - means[j] * means[j], 0.0))
    return means, deviations


@numba.njit(cache=True, nogil=True)
def _likest(
    words: np.ndarray, scales: np.ndarray, offsets: np.ndarray, images: np.ndarray
) -> np.ndarray:
    first, second, third, fourth = words[0], words[1], words[2], words[3]
    found = np.empty(len(images), np.int64)
    for i in range(len(images)):
        a, b, c, d = images[i, 0], images[i, 1], images[i, 2], images[i, 3]
        own, best = _bits(a) + _bits(b) + _bits(c) + _bits(d), -(1 << 62)
        for j in range(len(scales)):
            shared = _bits(first[j] & a) + _bits(second[j] & b)
            shared += _bits(third[j] & c) + _bits(fourth[j] & d)
            best = max(best, (_SHARED * shared - own) * scales[j] + offsets[j])
        found[i] = best
    return found


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _support(
    models: np.ndarray, piece: np.ndarray, partners: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Each match's weight, times the summed weights of the matches that agree with it."""
    count = partners.shape[1]
    found, paired = np.empty(partners.shape, np.float32), np.empty((6, count), np.float32)
    zero, one, two = np.float32(0), np.float32(1), np.float32(2)
    for n in range(len(models)):
        for k in range(6):
            for i in range(count):
                paired[k, i] = piece[k, partners[n, i]]
        model, weight = models[n], weights[n]
        for i in range(count):
            total = zero
            for j in range(count):
                a, b = _pair(model, i, j), _pair(paired, i, j)
                apart, here, there, cosine = a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] - b[3]
                # The squared errors in cells. A tilted axis errs by more with distance.
                error = apart * apart / (two * (a[0] + b[0]) + one)
                error += (here * here + there * there) / (one + np.float32(0.005) * a[0])
                error += np.float32(8) * cosine * cosine
                total += max(one - np.float32(0.7) * error, zero) * weight[j]
            found[n, i] = total * weight[i]
    return found


@numba.njit(cache=True, nogil=True, fastmath=True, inline="always")
def _pair(points: np.ndarray, i: int, j: int) -> tuple[float, float, float, float]:
    """Two oriented points' squared distance, its share along each axis, and the axes' cosine."""
    x, y, z = points[0, j] - points[0, i], points[1, j] - points[1, i], points[2, j] - points[2, i]
    return (
        x * x + y * y + z * z,
        x * points[3, i] + y * points[4, i] + z * points[5, i],
        x * points[3, j] + y * points[4, j] + z * points[5, j],
        points[3, i] * points[3, j] + points[4, i] * points[4, j] + points[5, i] * points[5, j],
    )
