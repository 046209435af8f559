"""From stored embeddings to ranked hits: centring and re-ranking.

Stored embeddings never depend on the library. What does depend on it is here: the centre of its
embeddings, refitted with each Annoy index, and the neighbourhood of each query.
"""

from dataclasses import dataclass

import numpy as np

from shapesearch_gui.descriptors.fusion import Embeddings, fuse, lengths, parts, unfuse, unit
from shapesearch_gui.descriptors.weights.sets import Weights

SHORTLIST = 250  # the nearest candidates, which are re-ranked among themselves
_SQUEEZED, _BELOW_COPY = 0.99, 0.994  # the second still rounds to 0.99
_PRIOR = 100  # a library of this many models moves the centre half way to its own
_NEIGHBOURS = 8
_ONE_WAY = 0.1  # the strength of a link between models of which only one names the other
_DIFFUSION = 0.9
_DIRECT = 0.1  # the share of a score that is plain similarity
_CLOSE = 0.95  # from this closeness up, a hit is a near copy
_CLOSEST = 0.8  # and so is the closest of all, from here
_DLAN_CLOSENESS = 0.35
_NOISE = 0.005  # about how far rounding and sampling move a cosine
_CLASS = 3.0  # the weight of the chance of a shared class
_GRADE = 0.4  # and of closeness beside it, so that look-alikes lead and not typical members
_SHARPNESS = 1.5  # undoes the smoothing of labels in training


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

    def project(self, embeddings: Embeddings, method: str) -> np.ndarray:
        """(n, d) unit rows, whose dot products are similarities."""
        return fuse(self.weights.config, embeddings, method, self.centres)


def plain(weights: Weights, embeddings: Embeddings, method: str) -> np.ndarray:
    """Like `Space.project`, with nothing taken from the library."""
    return fuse(weights.config, embeddings, method)


def below_copy(score: float) -> float:
    """The score of a hit that is no verified copy. It keeps its order, and never shows as 1.00."""
    if score <= _SQUEEZED:
        return score
    return _SQUEEZED + (score - _SQUEEZED) * (_BELOW_COPY - _SQUEEZED) / (1 - _SQUEEZED)


def rerank(
    weights: Weights, method: str, query: np.ndarray, candidates: np.ndarray, copies: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The order of `candidates`, which `Space.project` made, and their falling scores in 0..1.

    `copies`, which have the query's moments, come first, and then near copies. Further down, a
    model rises if it shares its neighbours with the query, or is likely to be of its class.
    """
    similar = candidates @ query
    scores = np.minimum(similar, 1)
    near = np.argsort(-scores, kind="stable")[:SHORTLIST]
    nodes, direct = np.vstack([query, candidates[near]]), scores[near]
    sizes = {m: weights.size(m) for m in weights.methods if method in (m, "combined")}
    shapes, evidence = unfuse(weights.config, nodes, sizes)
    closeness = _closeness(shapes)
    close = (closeness >= _CLOSE) | (closeness >= max(closeness.max(), _CLOSEST))
    mixed = _DIRECT * direct + (1 - _DIRECT) * _diffused(nodes)
    mixed += _same_class(evidence) * (_CLASS + _GRADE * closeness)
    if not close.all():  # onto the range of their similarities, which is what a score should mean
        low, high = _range(direct[~close])
        low = 0 if low < 0 < high else low  # Else most of a small library would be cut off at 0.
        mixed = np.interp(mixed, _range(mixed[~close]), (low, high))
        closeness = np.maximum(closeness, np.interp(closeness, (_CLOSEST, 1), (high, 1)))
    scores[near], scores[copies] = np.where(close, closeness, mixed), 1
    tiers = np.full(len(scores), 3)
    tiers[near], tiers[copies] = np.where(close, 1, 2), 0
    order = np.lexsort((-similar, -scores, tiers))
    return order, np.minimum.accumulate(scores[order]).clip(0, 1)


def _closeness(shapes: Embeddings) -> np.ndarray:
    """A similarity to the first row that is high if even one descriptor sees almost no change.

    A small edit can change a model's pose or its class, and DLAN's shape part heeds neither.
    """
    gaps = [np.log(1 + _NOISE - rows[1:] @ rows[0]) for rows in shapes.values()]
    shares = [_DLAN_CLOSENESS if method == "dlan" else 1 - _DLAN_CLOSENESS for method in shapes]
    return 1 + _NOISE - np.exp(np.average(gaps, 0, shares))


def _same_class(evidence: np.ndarray) -> np.ndarray:
    """The chance that each further row is of the first one's class.

    The cosine of the evidence would put a doubtful model's doubtful neighbours first instead.
    """
    chances = unit(evidence) ** _SHARPNESS
    chances *= lengths(evidence) / (chances.sum(1, keepdims=True) + 1e-12)
    return chances[1:] @ chances[0]


def _range(values: np.ndarray) -> tuple[float, float]:
    return values.min(), values.max()


def _diffused(nodes: np.ndarray) -> np.ndarray:
    """Similarities to the first vector, after each has soaked up its neighbours'.

    This is the diffusion of Zhou et al., "Ranking on Data Manifolds", applied to the vectors.
    """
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
    soaked = unit(np.linalg.inv(system) @ nodes)  # `solve` takes the rows to float64, slowly
    return soaked[1:] @ soaked[0]
