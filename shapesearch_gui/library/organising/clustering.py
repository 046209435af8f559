"""Cluster a sample of unit vectors, and let any others join the clusters of their neighbours.

The directions in which near neighbours differ are shrunk, and each vector is mixed with its
neighbours, as `descriptors.diffusion` does for a shortlist. Ward's method then finds the clusters.
"""

from dataclasses import dataclass

import numpy as np

from shapesearch_gui.descriptors.fusion import unit

NONE = -1  # the label of a vector that is in no cluster
LEAST = 3  # vectors in a cluster
_AXES = 256
_WHITENING_NEIGHBOURS, _RIDGE, _LEAST_SPREAD = 3, 0.7, 0.01
_NEIGHBOURS, _ONE_WAY, _DIFFUSION, _STEPS = 5, 0.15, 0.85, 20
_SMALL, _FEWER_NEIGHBOURS = 400, 3  # A small library has few models of each kind.
_CUT = 1.1  # Ward's distance
_SAME_KIND = 0.85  # Ward's method splits a large kind. Parts whose centres have this cosine rejoin.
_VOTERS = 10
_NEAR = 0.52  # the least mean cosine of a member with its two nearest in the cluster
_BLOCK = 512  # rows that are compared at once
_PLACES = 1 << 20  # between one vector of the sample and the next, for those that join


@dataclass(frozen=True, eq=False)
class Clusters:
    """A sample's vectors with their labels, and places that put similar ones side by side."""

    metric: np.ndarray  # (d, axes)
    vectors: np.ndarray  # (n, axes), after the metric
    labels: np.ndarray
    places: np.ndarray

    def join(self, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The labels and places of other vectors (m, d). The clusters stay as they are."""
        near, cosines = _nearest(self.vectors, _VOTERS, unit(others @ self.metric))
        labels = _if_near(self.labels[near[:, 0]], self.labels[near], cosines)
        first, second = self.places[near[:, [0, min(1, near.shape[1] - 1)]]].T // _PLACES
        return labels, first * _PLACES + second


def find_clusters(sample: np.ndarray) -> Clusters:
    """Time and memory grow with the square of the sample's size."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import pdist

    axes, metric = _fit_metric(sample)
    vectors = unit(sample @ metric)
    if len(sample) < LEAST:
        places = np.arange(len(sample)) * _PLACES
        return Clusters(metric, vectors, np.full(len(sample), NONE), places)
    near, cosines = _nearest(vectors, _VOTERS)
    tree = linkage(pdist(_diffused(vectors, near, cosines)), "ward")
    labels, order = fcluster(tree, _CUT, "distance") - 1, [_positions(tree)]
    if labels.max():
        centres = np.zeros((labels.max() + 1, axes.shape[1]))
        np.add.at(centres, labels, unit(sample @ axes))
        tree = linkage((1 - _upper(unit(centres))).clip(0), "average")
        order.append(_positions(tree)[labels])
        labels = fcluster(tree, 1 - _SAME_KIND, "distance")[labels] - 1
    labels = _if_near(labels, labels[near], cosines)
    labels[np.bincount(labels + 1)[labels + 1] < LEAST] = NONE
    return Clusters(metric, vectors, labels, np.lexsort(order).argsort() * _PLACES)


def known_clusters(sample: np.ndarray, labels: np.ndarray, places: np.ndarray) -> Clusters:
    """Clusters that were found earlier, for more vectors to join."""
    metric = _fit_metric(sample)[1]
    return Clusters(metric, unit(sample @ metric), labels, places)


def _fit_metric(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The principal axes (d, axes), and the same with neighbours' differences shrunk."""
    from scipy.linalg import eigh

    size = sample.shape[1]
    kept = min(_AXES, *sample.shape)
    axes = eigh(sample.T @ sample, subset_by_index=(size - kept, size - 1))[1]
    rows = unit(sample @ axes)
    if not (count := min(_WHITENING_NEIGHBOURS, len(rows) // 8)):
        return axes, axes
    differences = (rows[:, None] - rows[_nearest(rows, count)[0]]).reshape(-1, kept)
    spreads, turn = np.linalg.eigh(differences.T @ differences / len(differences))
    ridge = _RIDGE * max(spreads.sum(), _LEAST_SPREAD) / kept
    return axes, axes @ (turn / np.sqrt(spreads + ridge))


def _diffused(vectors: np.ndarray, near: np.ndarray, cosines: np.ndarray) -> np.ndarray:
    from scipy.sparse import csr_array, diags_array

    size = len(vectors)
    most = _NEIGHBOURS if size >= _SMALL else _FEWER_NEIGHBOURS
    if not (count := min(most, size // 6)):  # in a tiny library everything is a neighbour
        return vectors
    strengths = np.maximum(cosines[:, :count], 1e-3) ** 3
    starts = np.arange(size + 1) * count
    named = csr_array((strengths.ravel(), near[:, :count].ravel(), starts), (size, size))
    links = (1 - _ONE_WAY) * named.minimum(named.T) + _ONE_WAY * named.maximum(named.T)
    scale = diags_array(links.sum(1) ** -0.5)
    links, mixed = _DIFFUSION * (scale @ links @ scale), vectors
    for _ in range(_STEPS):
        mixed = vectors + links @ mixed
    return unit(mixed)


def _nearest(
    among: np.ndarray, count: int, rows: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest, and their cosines. Without `rows`, each one's nearest others."""
    asked = among if rows is None else rows
    count, found = min(count, len(among) - (rows is None)), []
    for start in range(0, len(asked), _BLOCK):
        far = -asked[start : start + _BLOCK] @ among.T
        if rows is None:
            np.fill_diagonal(far[:, start:], 2)
        near = np.argpartition(far, count - 1)[:, :count]
        near = np.take_along_axis(near, np.take_along_axis(far, near, 1).argsort(), 1)
        found.append((near, -np.take_along_axis(far, near, 1)))
    near, cosines = map(np.concatenate, zip(*found, strict=True))
    return near, cosines


def _if_near(labels: np.ndarray, voters: np.ndarray, cosines: np.ndarray) -> np.ndarray:
    """Keep the label of each vector whose neighbours, `voters`, have two close ones with it."""
    two = np.sort(np.where(voters == labels[:, None], cosines, -1))[:, -2:]
    return np.where(two.mean(1) >= _NEAR, labels, NONE)


def _positions(tree: np.ndarray) -> np.ndarray:
    from scipy.cluster.hierarchy import leaves_list

    return leaves_list(tree).argsort()


def _upper(rows: np.ndarray) -> np.ndarray:
    """The products of all pairs of rows, in scipy's condensed form."""
    return (rows @ rows.T)[np.triu_indices(len(rows), 1)]
