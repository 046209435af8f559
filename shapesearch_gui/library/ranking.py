"""From stored embeddings to ranked hits: fusion, centring and re-ranking.

Stored embeddings never depend on the library. What does depend on it is here: the centre of its
embeddings, refitted with each Annoy index, and the neighbourhood of each query.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from shapesearch_gui.descriptors.weights import Weights

SHORTLIST = 256
_PRIOR = 100  # a library of this many models moves the centre half way to its own
_NEIGHBOURS = 8
_DIFFUSION = 0.8

Embeddings = Mapping[str, np.ndarray]  # by descriptor, (n, size)


@dataclass(frozen=True, eq=False)
class Space:
    """The vectors that a library is searched by."""

    weights: Weights
    centres: dict[str, np.ndarray]

    @classmethod
    def fit(cls, weights: Weights, embeddings: Embeddings) -> "Space":
        centres = {
            method: _parts(weights, method, rows)[0].sum(0) / (len(rows) + _PRIOR)
            for method, rows in embeddings.items()
            if len(rows)
        }
        return cls(weights, centres)

    @classmethod
    def from_arrays(cls, weights: Weights, arrays: Mapping[str, np.ndarray]) -> "Space":
        return cls(weights, dict(arrays))

    def arrays(self) -> dict[str, np.ndarray]:
        return self.centres

    def project(self, embeddings: Embeddings, method: str) -> np.ndarray:
        """(n, d) unit rows, whose dot products are similarities."""
        config = self.weights.config
        methods = [m for m in config.methods if m in embeddings and method in (m, "combined")]
        shares = np.array(
            [config.dlan_share if m == "dlan" else 1 - config.dlan_share for m in methods]
        )
        columns, evidence = [], []
        for m, share in zip(methods, shares / shares.sum(), strict=True):
            shape, classes = _parts(self.weights, m, embeddings[m])
            columns.append(_unit(shape - self.centres.get(m, 0)) * float(share) ** 0.5)
            evidence.append(classes)
        if len({config.classes.get(m) for m in methods}) == 1:  # the two vote on the same classes
            evidence = [np.mean(evidence, 0)]
        return _unit(np.hstack([*columns, *evidence]))


def plain(weights: Weights, embeddings: Embeddings, method: str) -> np.ndarray:
    """Like `Space.project`, with nothing taken from the library."""
    return Space(weights, {}).project(embeddings, method)


def rerank(
    query: np.ndarray, candidates: np.ndarray, copies: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The candidates' order, and their falling scores in 0..1. `copies` come first."""
    direct = candidates @ query
    order = np.lexsort((-direct, ~copies))
    scores = np.clip(direct[order], 0, 1)
    scores[copies[order]] = 1
    return order, scores


def _parts(weights: Weights, method: str, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Embeddings as their shape part, at unit length, and their class evidence, to that scale."""
    rows = np.asarray(rows, np.float32)
    size = rows.shape[1] - weights.config.evidence_size(method)
    rows = rows / _lengths(rows[:, :size])
    return rows[:, :size], rows[:, size:]


def _lengths(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows) + 1e-12)[:, None]


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / _lengths(rows)
