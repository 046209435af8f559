"""Retrieval scores as the Princeton Shape Benchmark defines them, in percent."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from shapesearch_gui.errors import TrainingError

RECALLS = np.linspace(0.05, 1, 20)
_CHUNK = 256  # queries at a time, so that memory grows with the set and not with its square


@dataclass(frozen=True, eq=False)
class Retrieval:
    """Retrieval scores, with a row for each query that has another model of its class to find."""

    queries: np.ndarray  # their indices
    nearest: np.ndarray  # whether the first hit is of the query's class
    first_tier: np.ndarray
    second_tier: np.ndarray
    average_precision: np.ndarray
    gain: np.ndarray  # normalised discounted cumulative gain
    precision: np.ndarray  # (queries, len(RECALLS))

    @property
    def mean_average_precision(self) -> float:
        return _percent(self.average_precision)

    def summary(self) -> dict[str, float]:
        tiers = {"NN": self.nearest, "FT": self.first_tier, "ST": self.second_tier}
        columns = {**tiers, "mAP": self.average_precision, "NDCG": self.gain}
        return {name: _percent(values) for name, values in columns.items()}

    def per_class(self, labels: Sequence[str]) -> dict[str, float]:
        """Each class's mAP, given the labels of all the models."""
        asked = np.array(labels)[self.queries]
        return {str(c): _percent(self.average_precision[asked == c]) for c in np.unique(asked)}

    def curve(self) -> list[tuple[int, float]]:
        """The precision-recall curve: each recall, and the mean precision there."""
        return [(round(100 * r), _percent(self.precision[:, i])) for i, r in enumerate(RECALLS)]


def check_scorable(labels: np.ndarray, queries: int) -> None:
    """Refuse labels with which a search by the first `queries` models cannot be right or wrong."""
    classes, members, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if len(classes) < 2 or not (sizes[members[:queries]] > 1).any():
        raise TrainingError("Evaluation needs two classes or more, and two readable models in one.")


def retrieval(vectors: np.ndarray, labels: np.ndarray, queries: int | None = None) -> Retrieval:
    """Search with each of the first `queries` unit vectors among all the others."""

    def rankings(asked: np.ndarray) -> Iterator[np.ndarray]:
        for start in range(0, len(asked), _CHUNK):
            some = asked[start : start + _CHUNK]
            similar = vectors[some] @ vectors.T
            similar[np.arange(len(some)), some] = -np.inf
            yield from np.argsort(-similar, kind="stable")[:, :-1]

    asked = np.arange(len(labels))[:queries]
    return from_rankings(rankings(asked), labels, asked)


def from_rankings(
    rankings: Iterable[ArrayLike], labels: np.ndarray, asked: np.ndarray
) -> Retrieval:
    """Score rankings. For each model in `asked`, one lists all the others, best first."""
    scored, rows = [], []
    for query, order in zip(asked, rankings, strict=True):
        ranks = np.flatnonzero(labels[np.asarray(order)] == labels[query]) + 1
        if count := len(ranks):
            ideal = np.arange(1, count + 1)
            precision, gain = ideal / ranks, _discounted(ranks) / _discounted(ideal)
            tiers = ranks[0] == 1, np.mean(ranks <= count), np.mean(ranks <= 2 * count)
            curve = precision[np.ceil(RECALLS * count - 1e-9).astype(int) - 1]
            scored.append(query)
            rows.append([*tiers, precision.mean(), gain, *curve])
    table = np.array(rows).reshape(len(rows), 5 + len(RECALLS))
    nearest, first, second, average, gains = table[:, :5].T
    return Retrieval(np.array(scored, int), nearest, first, second, average, gains, table[:, 5:])


def _discounted(ranks: np.ndarray) -> float:
    return float((1 / np.log2(ranks.clip(min=2))).sum())


def _percent(values: np.ndarray) -> float:
    return round(100 * float(values.mean()), 2) if len(values) else 0.0
