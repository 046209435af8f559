"""From stored embeddings to ranked hits: centring and re-ranking.

Stored embeddings never depend on the library. What does depend on it is here: the centre of its
embeddings, refitted with each Annoy index, and the neighbourhood of each query.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from shapesearch_gui.descriptors.fusion import Embeddings, fuse, parts, unit
from shapesearch_gui.descriptors.weights import Weights

SHORTLIST = 250  # the nearest candidates, which are re-ranked among themselves
_PRIOR = 100  # a library of this many models moves the centre half way to its own
_NEIGHBOURS = 8
_ONE_WAY = 0.1  # the strength of a link between models of which only one names the other
_DIFFUSION = 0.9
_DIRECT = 0.1  # the share of a score that is plain similarity
_CLOSE = 0.9  # from this similarity up, a hit's place is never changed


@dataclass(frozen=True, eq=False)
class Space:
    """The vectors that a library is searched by."""

    weights: Weights
    centres: dict[str, np.ndarray]

    @classmethod
    def fit(cls, weights: Weights, embeddings: Embeddings) -> "Space":
        centres = {
            method: parts(weights.config, method, rows)[0].sum(0) / (len(rows) + _PRIOR)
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
        return fuse(self.weights.config, embeddings, method, self.centres)


def plain(weights: Weights, embeddings: Embeddings, method: str) -> np.ndarray:
    """Like `Space.project`, with nothing taken from the library."""
    return fuse(weights.config, embeddings, method)


def rerank(
    query: np.ndarray, candidates: np.ndarray, copies: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The candidates' order, and their falling scores in 0..1.

    `copies` come first, and then near copies. Further down, a model rises if it shares its
    neighbours with the query.
    """
    direct = candidates @ query
    near = np.argsort(-direct, kind="stable")[:SHORTLIST]
    scores = np.minimum(direct, 1)
    mixed = _DIRECT * direct[near] + (1 - _DIRECT) * _diffused(query, candidates[near])
    # Between `floor` and `_CLOSE`, so that the shortlist stays ahead of the rest.
    floor = min(direct[near[-1]], _CLOSE)
    top = max(min(direct[near[0]], _CLOSE), floor)
    mixed = floor + (top - floor) * (mixed - mixed.min()) / max(np.ptp(mixed), 1e-6)
    scores[near] = np.where(direct[near] >= _CLOSE, scores[near], mixed)
    scores[copies] = 1
    order = np.lexsort((-direct, -scores, ~copies))
    return order, np.clip(scores[order], 0, 1)


def _diffused(query: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """Similarities after each vector has soaked up its neighbours', along the neighbour graph.

    This is the diffusion of Zhou et al., "Ranking on Data Manifolds", applied to the vectors.
    """
    nodes = np.vstack([query, candidates])
    similar = nodes @ nodes.T
    np.fill_diagonal(similar, -1)
    count = min(_NEIGHBOURS, len(nodes) // 8)  # in a tiny library everything is a neighbour
    if not count:
        return similar[0, 1:]
    named = similar >= np.partition(similar, -count, axis=1)[:, [-count]]
    links = np.where(named & named.T, 1, _ONE_WAY / 2 * (named | named.T)).astype(np.float32)
    clipped = np.maximum(similar, 1e-3)
    links *= clipped * clipped * clipped
    scale = links.sum(1) ** -0.5
    system = np.eye(len(nodes), dtype=np.float32) - _DIFFUSION * links * scale * scale[:, None]
    soaked = unit(np.linalg.solve(system, nodes))
    return soaked[1:] @ soaked[0]
