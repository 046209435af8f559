"""How a hit's score comes from the descriptors' cosines."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from shapesearch_gui.descriptors.fusion import unfuse
from shapesearch_gui.descriptors.weights.sets import Weights


@dataclass(frozen=True)
class ScorePart:
    """One descriptor's part in the similarity of two models."""

    descriptor: str
    title: str
    cosine: float  # of the two models' descriptors, with nothing taken from the library
    centred: float  # the same, after the library's centre is taken off both
    share: float
    adds: float  # `centred` times `share`


@dataclass(frozen=True)
class ScoreBreakdown:
    """The steps from each descriptor's cosine to the score of a hit."""

    parts: tuple[ScorePart, ...]
    evidence: float | None  # what class evidence adds, if the weights have any
    similarity: float  # the sum of what the parts and the evidence add, before re-ranking
    score: float | None = None  # after re-ranking, if a search found the hit
    copy: bool = False  # The hit is a verified copy, which scores 1.

    @classmethod
    def of(
        cls, weights: Weights, methods: Iterable[str], plain: np.ndarray, centred: np.ndarray
    ) -> "ScoreBreakdown":
        """`plain` and `centred` are two models' (2, d) rows of `fuse`, which joined `methods`."""
        names = [one.name for one in weights.select(methods)]
        shapes, parts, start = unfuse(weights, plain, names)[0], [], 0
        for name, (one, other) in shapes.items():
            columns = centred[:, start : start + len(one)]
            share = float(np.linalg.norm(columns, axis=1).prod())
            adds, title = float(columns[0] @ columns[1]), weights.descriptors[name].title
            cosine = adds / max(share, 1e-12)
            parts.append(ScorePart(name, title, float(one @ other), cosine, share, adds))
            start += len(one)
        votes = centred[:, start:]
        evidence = float(votes[0] @ votes[1]) if votes.size else None
        return cls(tuple(parts), evidence, float(centred[0] @ centred[1]))
