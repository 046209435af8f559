"""Similarities among a shortlist's vectors that heed their graph of nearest neighbours.

The diffusion is that of Zhou et al., "Ranking on Data Manifolds" (2003), applied to the vectors.
Everything works on (n, n) matrices, so the vectors' length costs almost nothing.
"""

import numpy as np

from shapesearch_gui.descriptors.fusion import unit

_NEIGHBOURS = 6
_ONE_WAY = 0.15  # the strength of a link between models of which only one names the other
_DIFFUSION = 0.9
_WHITENING_NEIGHBOURS = 3
_LEAST_SPREAD = 0.01  # Neighbours that are all copies say nothing about what varies.


class NeighbourGraph:
    """Links each of some unit vectors (n, d) with its nearest."""

    def __init__(self, rows: np.ndarray) -> None:
        count = min(_NEIGHBOURS, len(rows) // 8)  # in a tiny library everything is a neighbour
        self._similar = rows @ rows.T
        self._links = np.zeros_like(self._similar)
        if count:
            self._similar = _whitened(self._similar, min(count, _WHITENING_NEIGHBOURS))
            named = _nearest(self._similar, count)
            links = np.where(named & named.T, 1, _ONE_WAY * (named | named.T)).astype(np.float32)
            clipped = np.maximum(self._similar, 1e-3)
            links *= clipped * clipped * clipped
            scale = links.sum(1) ** -0.5
            self._links = links * scale * scale[:, None]

    def similarities(self) -> np.ndarray:
        """(n, n) cosines, after each vector is mixed with its neighbours."""
        mixing = self._mixing(_DIFFUSION)
        return _cosines(mixing @ self._similar @ mixing.T)

    def smoothed(self, vectors: np.ndarray, strength: float) -> np.ndarray:
        """Other vectors of the same models, each mixed with its neighbours', at unit length."""
        return unit(self._mixing(strength) @ vectors)

    def _mixing(self, strength: float) -> np.ndarray:
        return np.linalg.inv(np.eye(len(self._links), dtype=np.float32) - strength * self._links)


def _whitened(similar: np.ndarray, count: int) -> np.ndarray:
    """The cosines after shrinking the directions in which near neighbours differ.

    Those tend to be pose and style, and not kind. With rows F and the graph's Laplacian L, the
    metric is the inverse of F'LF + sI, and F (F'LF + sI)^-1 F' = S (LS + sI)^-1 for S = FF'.
    """
    named = _nearest(similar, count).astype(np.float32)
    named /= named.sum(1, keepdims=True)
    links = named + named.T
    spread = (np.diag(links.sum(1)) - links) @ similar
    spread[np.diag_indices_from(spread)] += max(spread.trace() / len(spread), _LEAST_SPREAD)
    return _cosines(similar @ np.linalg.inv(spread))


def _nearest(similar: np.ndarray, count: int) -> np.ndarray:
    """(n, n) flags: the `count` others that each row is most similar to."""
    others = similar.copy()
    np.fill_diagonal(others, -2)
    return others >= np.partition(others, -count, axis=1)[:, [-count]]


def _cosines(products: np.ndarray) -> np.ndarray:
    scale = np.maximum(products.diagonal(), 1e-12) ** -0.5
    return products * scale * scale[:, None]
