"""From stored embeddings to ranked hits: centring and re-ranking.

Stored embeddings never depend on the library. What does depend on it is here: the centre of its
embeddings and whether it holds models of no trained class, both refitted with each Annoy index,
and the neighbourhood of each query.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import numpy as np

from shapesearch_gui.descriptors.diffusion import NeighbourGraph
from shapesearch_gui.descriptors.fusion import (
    Embeddings,
    apart_from_evidence,
    fuse,
    has_strangers,
    lengths,
    parts,
    predicted_classes,
    starting_part,
    unfuse,
    unit,
)
from shapesearch_gui.descriptors.registry import COMBINED
from shapesearch_gui.descriptors.weights.sets import Weights

SHORTLIST = 250  # the nearest candidates, which are re-ranked among themselves
_PRIOR = 100  # a library of this many models moves the centre half way to its own


@dataclass(frozen=True, eq=False)
class Space:
    """The vectors that a library is searched by."""

    weights: Weights
    centres: dict[str, np.ndarray]
    strangers: bool = False  # whether the library holds models of none of the trained classes

    @classmethod
    def fit(cls, weights: Weights, embeddings: Embeddings) -> "Space":
        config, strangers, centres = weights.config, has_strangers(weights, embeddings), {}
        for m, rows in embeddings.items():
            if len(rows):
                shapes = starting_part(config, m, rows) if strangers else parts(config, m, rows)[0]
                centres[m] = shapes.sum(0) / (len(rows) + _PRIOR)
        return cls(weights, centres, strangers)

    @classmethod
    def read(cls, weights: Weights, file: Path) -> "Space":
        with np.load(file) as stored:
            arrays = dict(stored)
        strangers = bool(arrays.pop("strangers"))
        return cls(weights, arrays, strangers)

    def write(self, file: Path) -> None:
        np.savez(file, allow_pickle=False, strangers=self.strangers, **self.centres)

    def project(self, embeddings: Embeddings, method: str) -> np.ndarray:
        """(n, d) unit rows, whose dot products are similarities."""
        return fuse(self.weights, embeddings, method, self.centres, self.strangers)

    def predicted_classes(self, embeddings: Embeddings) -> list[str | None]:
        return predicted_classes(self.weights, embeddings, self.strangers)


def plain(weights: Weights, embeddings: Embeddings, method: str) -> np.ndarray:
    """Like `Space.project`, with nothing taken from the library."""
    return fuse(weights, embeddings, method)


class _Tier(IntEnum):
    """Every hit of a tier ranks above those of the next."""

    SAME_MOMENTS = 0
    NEAR_COPY = 1
    SHORTLISTED = 2
    REST = 3


def rerank(
    weights: Weights,
    methods: list[str],
    query: np.ndarray,
    candidates: np.ndarray,
    same_moments: np.ndarray,
    strangers: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """The order of `candidates` and their falling scores in 0..1.

    The vectors are from `Space.project`, and hold the descriptors named in `methods`. `strangers`
    is that space's. Among strangers, a query of no trained class is ranked as before training.
    """
    if strangers:
        shapes_only, members = apart_from_evidence(weights, np.vstack([query, candidates]), methods)
        query, candidates = shapes_only[0], shapes_only[1:]
    similarity = candidates @ query
    scores, tiers = np.minimum(similarity, 1), np.full(len(candidates), _Tier.REST)

    shortlist = np.argsort(-scores, kind="stable")[:SHORTLIST]
    rows, direct = np.vstack([query, candidates[shortlist]]), scores[shortlist]
    shapes, evidence = unfuse(weights, rows, methods)

    closeness = closeness_to_first(weights, shapes)
    near_copy = _is_near_copy(closeness)
    graph = NeighbourGraph(rows)
    relevance = _DIRECT * direct + (1 - _DIRECT) * graph.similarities()[0, 1:]
    if strangers:
        relevance += _by_membership(members[np.r_[0, shortlist + 1]], graph)
    else:
        relevance += _by_class(evidence, closeness)
    scores[shortlist] = _as_similarities(relevance, closeness, direct, near_copy)
    tiers[shortlist] = np.where(near_copy, _Tier.NEAR_COPY, _Tier.SHORTLISTED)

    scores[same_moments], tiers[same_moments] = 1, _Tier.SAME_MOMENTS
    order = np.lexsort((-similarity, -scores, tiers))
    return order, np.minimum.accumulate(scores[order]).clip(0, 1)


def rankings(
    weights: Weights, embeddings: Embeddings, queries: Iterable[int]
) -> Iterator[np.ndarray]:
    """For each query, the other rows in the order of a combined search in a library of them all."""
    space = Space.fit(weights, embeddings)
    vectors, methods = space.project(embeddings, COMBINED), list(embeddings)
    no_copies = np.zeros(len(vectors) - 1, bool)
    for query in queries:
        others = np.delete(np.arange(len(vectors)), query)
        rows = vectors[query], vectors[others]
        yield others[rerank(weights, methods, *rows, no_copies, space.strangers)[0]]


# Step 1: near copies.

_NOISE = 0.005  # about how far rounding and sampling move a cosine
_NEAR_COPY = 0.95  # from this closeness up, a hit is a near copy
_CLOSEST = 0.8  # and so is the closest of all, from here


def closeness_to_first(weights: Weights, shapes: Embeddings) -> np.ndarray:
    """A similarity to the first row that is high if even one descriptor sees almost no change.

    A small edit can change a model's pose or its class, and DLAN's shape part heeds neither.
    """
    gaps = [np.log(1 + _NOISE - rows[1:] @ rows[0]) for rows in shapes.values()]
    shares = [weights.descriptors[method].near_copy_share for method in shapes]
    return 1 + _NOISE - np.exp(np.average(gaps, 0, shares))


def _is_near_copy(closeness: np.ndarray) -> np.ndarray:
    return (closeness >= _NEAR_COPY) | (closeness >= max(closeness.max(), _CLOSEST))


# Step 2: a model rises if it shares its neighbours with the query, or is of the query's class.

_DIRECT = 0.1  # the share of plain similarity, beside that after diffusion
_CLASS = 3.0  # the weight of the chance of a shared class
_GRADE = 0.4  # and of closeness beside it, so that look-alikes lead and not typical members
_SHARPNESS = 1.5  # undoes the smoothing of labels in training
# Among strangers, classes count from this membership of the query, or of its neighbourhood.
_SURE_ALONE, _SURE_TOGETHER = 0.7, 0.4
_NEIGHBOURHOOD = 0.8  # the strength of the diffusion that averages over it
_LIFTED = 0.4  # Hits from this membership up, by either measure, all gain alike.


def _by_class(evidence: np.ndarray, closeness: np.ndarray) -> np.ndarray:
    """A bonus for the chance that each further row is of the first one's class.

    The cosine of the evidence would put a doubtful model's doubtful neighbours first instead.
    """
    chances = _chances(evidence)
    return (chances[1:] @ chances[0]) * (_CLASS + _GRADE * closeness)


def _by_membership(evidence: np.ndarray, graph: NeighbourGraph) -> np.ndarray:
    """The same among strangers. It is nothing at all unless the first row is surely of a class.

    A stranger may resemble a class, but its neighbours, which are of its own kind, mostly do not.
    A kind that cannot be told from the class rises with it, and so keeps its own order.
    """
    chances, alone = _chances(evidence), lengths(evidence[0]).item()
    agreeing = chances @ chances[0] / alone
    same_votes = agreeing / lengths(evidence)[:, 0]
    total, count = graph.smoothed(np.stack([agreeing, np.ones_like(agreeing)], 1), _NEIGHBOURHOOD).T
    together = total / count
    sure = max(
        np.interp(alone, (_SURE_ALONE, 1), (0, 1)),
        np.interp(together[0], (_SURE_TOGETHER, 1), (0, 1)),
    )
    return sure * np.minimum(np.maximum(agreeing, together * same_votes)[1:] / _LIFTED, 1)


def _chances(evidence: np.ndarray) -> np.ndarray:
    """Each row's probabilities of the classes, which sum to the length of its evidence."""
    chances = unit(evidence) ** _SHARPNESS
    return chances * lengths(evidence) / (chances.sum(1, keepdims=True) + 1e-12)


# Step 3: scores that read as similarities.

_SQUEEZED, _BELOW_COPY = 0.99, 0.994  # the second still rounds to 0.99


def _as_similarities(
    relevance: np.ndarray, closeness: np.ndarray, direct: np.ndarray, near_copy: np.ndarray
) -> np.ndarray:
    """Spread the relevances over the range of the `direct` similarities, and near copies above."""
    if near_copy.all():
        return closeness
    low, high = _range(direct[~near_copy])
    low = 0 if low < 0 < high else low  # Else most of a small library would be cut off at 0.
    others = np.interp(relevance, _range(relevance[~near_copy]), (low, high))
    near_copies = np.maximum(closeness, np.interp(closeness, (_CLOSEST, 1), (high, 1)))
    return np.where(near_copy, near_copies, others)


def below_copy(score: float) -> float:
    """The score of a hit that is no verified copy. It keeps its order, and never shows as 1.00."""
    if score <= _SQUEEZED:
        return score
    return _SQUEEZED + (score - _SQUEEZED) * (_BELOW_COPY - _SQUEEZED) / (1 - _SQUEEZED)


def _range(values: np.ndarray) -> tuple[float, float]:
    return values.min(), values.max()
