"""Chooses the pairs that are worth aligning, from stored signatures and without reading files."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from shapesearch_gui.geometry.alignment.relation import PLAIN_FACTORS
from shapesearch_gui.library.candidate import Candidate

# How far remeshing or a repair moves each element of the signature, with a margin.
_SLACK = np.array([0.03, 0.015, 0.022, 0.035, 0.025, 0.07])
_RESIZED = 0.2  # of the slack, at a scale that is not one of the plain factors
_ALIKE = 0.001  # of the slack: rounding. Distances rank alike below it, or within a factor of two.
_SIZE_SLACK = 0.02


class Signatures:
    """Finds models with near signatures.

    They are sorted by the first element, to limit the scan.
    """

    def __init__(self, models: Sequence[Candidate]) -> None:
        self.models = sorted(models, key=lambda model: model.signature[0])
        rows = [model.signature for model in self.models]
        self._rows = np.array(rows, np.float64).reshape(-1, len(_SLACK))
        by_age = sorted(range(len(rows)), key=lambda i: self.models[i].age)
        self._ages = np.argsort(by_age)
        self._sizes = _log_sizes(self._rows, np.array([model.area for model in self.models]))

    def near(self, model: Candidate) -> Iterator[Candidate]:
        """The others that may be copies of `model`, the likeliest and then the oldest first."""
        own = model.signature.astype(np.float64)
        start, stop = np.searchsorted(self._rows[:, 0], [own[0] - _SLACK[0], own[0] + _SLACK[0]])
        distances = (np.abs(self._rows[start:stop] - own) / _SLACK).max(axis=1, initial=0)
        inside = np.flatnonzero(distances <= 1)
        distances, inside = distances[inside], inside + start
        growth = self._sizes[inside] - _log_sizes(own[None], np.array([model.area]))
        distances[~_is_plain(growth)] /= _RESIZED
        inside, distances = inside[distances <= 1], distances[distances <= 1]
        order = inside[
            np.lexsort((self._ages[inside], np.log2(1 + distances / _ALIKE).astype(int)))
        ]
        return (self.models[i] for i in order if self.models[i] is not model)


def within_reach(
    models: Sequence[Candidate], pages: Iterable[tuple[np.ndarray, np.ndarray]]
) -> Iterator[int]:
    """From pages of contents and their signatures, those that `near` could give for `models`."""
    from scipy.spatial import KDTree

    tree = KDTree(np.array([model.signature for model in models]) / _SLACK)
    for contents, signatures in pages:
        distances, _ = tree.query(signatures / _SLACK, p=np.inf, distance_upper_bound=1.001)
        yield from contents[distances < np.inf].tolist()


def same_size(one: Candidate, other: Candidate) -> bool:
    """Whether their bounding spheres are about equally large, but for a change of units."""
    rows = np.array([one.signature, other.signature], np.float64)
    radii = _log_sizes(rows, np.array([one.area, other.area])) + rows[:, 0]
    return bool(_is_plain(np.diff(radii))[0])


def _is_plain(log_growth: np.ndarray) -> np.ndarray:
    return (np.abs(log_growth[:, None] - np.log(PLAIN_FACTORS)) < _SIZE_SLACK).any(axis=1)


def _log_sizes(signatures: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """Each model's log size, from its area and its signature's last element. 0 for a cloud."""
    return np.log((areas + 1e-300) / (np.expm1(signatures[:, -1]) + 1e-300)) / 2
