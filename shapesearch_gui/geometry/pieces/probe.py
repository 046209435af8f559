"""A piece as it is described for the models of one rung."""

from functools import cached_property

import numpy as np

from shapesearch_gui.geometry.alignment.motion import Motion
from shapesearch_gui.geometry.pieces.keypoints import Keypoints, columns, keypoints
from shapesearch_gui.geometry.pieces.layout import cell_of
from shapesearch_gui.geometry.pieces.packing import unpack
from shapesearch_gui.geometry.pieces.poses import NEARBY, best_poses
from shapesearch_gui.geometry.pieces.records import Samples
from shapesearch_gui.geometry.pieces.spin_images import spin_images, within
from shapesearch_gui.geometry.pieces.voting import Matcher

_GAP = 0.7  # cells between the piece's candidate keypoints
_FEWEST = 32  # candidates
_KEPT = 0.6  # of those become keypoints
_QUICK = 128  # keypoints, in the first pass over a large library
_REACH = 9.0  # cells around a keypoint, within which points choose the turn
_SEEN = 0.8  # radii of the piece: the part of a spin image that counts
_FITTED = 192  # points
_TOLERANCE = 0.3  # of the gap between those


class Probe:
    """Ranks and poses the stored records of one rung. `scale` takes the piece into their units."""

    def __init__(self, samples: Samples, scale: float, rung: int, usual: np.ndarray) -> None:
        self._samples, self._scale, self._cell, self._usual = samples, scale, cell_of(rung), usual
        self._cells = samples.radius * scale / self._cell  # in the samples' unit of length
        points = samples.points.copy()
        points[:3] *= self._cells
        count = max(int((samples.gaps * self._cells > _GAP).sum()), _FEWEST)
        self._keys = keypoints(points, samples.order[:count], int(count * _KEPT))
        self._images = spin_images(points, self._keys, both_ways=True)
        self._spread = points[:, samples.order]

    @cached_property
    def matcher(self) -> Matcher:
        return self._matcher(len(self._images))

    @cached_property
    def quick_matcher(self) -> Matcher:
        return self._matcher(2 * _QUICK)

    def place(
        self, records: np.ndarray, tries: int, polished: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Try each record's strongest matches. Returns its best pose, and a fit from 0 to 1."""
        partners, strengths = self.matcher.match(records)
        keys = np.argsort(-strengths, axis=1)[:, :tries]
        matches = np.stack([keys, np.take_along_axis(partners, keys, axis=1)], axis=2)
        models = unpack(records, "points"), unpack(records, "keypoints")
        fitted = np.ascontiguousarray(self._spread[:, :_FITTED])
        tolerance = max(_TOLERANCE * self._samples.gaps[_FITTED] * self._cells, 0.05)
        return best_poses(*models, matches, *self._around, fitted, tolerance, polished)

    def motion(self, record: np.ndarray, pose: np.ndarray) -> Motion:
        """A pose on a record, as the motion from the piece's file into the model's."""
        left, _, right = np.linalg.svd(pose[:, :3].astype(float))
        centred = Motion(np.eye(3), -self._samples.centre)
        place = pose[:, 3].astype(float) * self._cell + record["corner"]
        return centred.then(Motion(left @ right, place, self._scale))

    def _matcher(self, count: int) -> Matcher:
        keys = self._keys
        axes = np.stack([keys.axes, -keys.axes], axis=1).reshape(-1, 3)
        both_ways = columns(keys.centres.repeat(2, axis=0)[:count], axes[:count])
        return Matcher(self._images[:count], both_ways, self._usual, within(_SEEN * self._cells))

    @cached_property
    def _around(self) -> tuple[np.ndarray, np.ndarray]:
        """The keypoints' frames, and the first evenly spread points within reach of each."""
        centres, places = self._keys.centres, self._spread[:3]
        apart = (places**2).sum(axis=0) - 2 * centres @ places + (centres**2).sum(axis=1)[:, None]
        near = np.argsort(apart > _REACH**2, axis=1, kind="stable")[:, :NEARBY]
        return _frames(self._keys), np.ascontiguousarray(self._spread[:, near].transpose(1, 0, 2))


def _frames(keys: Keypoints) -> np.ndarray:
    """(2n, 3, 4): poses that move each keypoint to the origin, and its axis to z and then to -z."""
    across = np.cross(keys.axes, np.eye(3)[np.abs(keys.axes).argmin(axis=1)])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    rotations = np.stack([across, np.cross(keys.axes, across), keys.axes], axis=1)
    frames = np.concatenate([rotations, -rotations @ keys.centres[:, :, None]], axis=2)
    both = np.stack([frames, frames * [[1], [-1], [-1]]], axis=1)
    return both.reshape(-1, 3, 4).astype(np.float32)
