"""Retrieval scores as the Princeton Shape Benchmark defines them, in percent."""

from dataclasses import dataclass

import numpy as np

RECALLS = np.linspace(0.05, 1, 20)
_CHUNK = 256  # queries at a time, so that memory grows with the set and not with its square


@dataclass(frozen=True, eq=False)
class Retrieval:
    """One row for each query that has another model of its class to find."""

    queries: np.ndarray  # their indices
    nearest: np.ndarray  # whether the first hit is of the query's class
    first_tier: np.ndarray
    second_tier: np.ndarray
    average_precision: np.ndarray
    precision: np.ndarray  # (queries, len(RECALLS))

    @property
    def mean_average_precision(self) -> float:
        return _percent(self.average_precision)

    def summary(self) -> dict[str, float]:
        columns = (self.nearest, self.first_tier, self.second_tier, self.average_precision)
        return dict(zip(("NN", "FT", "ST", "mAP"), map(_percent, columns), strict=True))


def retrieval(vectors: np.ndarray, labels: np.ndarray, queries: int | None = None) -> Retrieval:
    """Search with each of the first `queries` unit vectors among all the others."""
    mates = np.bincount(labels)[labels] - 1
    asked = np.flatnonzero(mates[:queries])
    rows = np.empty((len(asked), 4 + len(RECALLS)))
    for start in range(0, len(asked), _CHUNK):
        some = asked[start : start + _CHUNK]
        for row, query, similarity in zip(
            rows[start:], some, vectors[some] @ vectors.T, strict=False
        ):
            similarity[query] = -np.inf
            order = np.argsort(-similarity, kind="stable")[:-1]
            ranks, count = np.flatnonzero(labels[order] == labels[query]) + 1, mates[query]
            precision = np.arange(1, count + 1) / ranks
            row[:4] = (
                ranks[0] == 1,
                np.mean(ranks <= count),
                np.mean(ranks <= 2 * count),
                precision.mean(),
            )
            row[4:] = precision[np.ceil(RECALLS * count - 1e-9).astype(int) - 1]
    return Retrieval(asked, rows[:, 0], rows[:, 1], rows[:, 2], rows[:, 3], rows[:, 4:])


def _percent(values: np.ndarray) -> float:
    return round(100 * float(values.mean()), 2) if len(values) else 0.0
