"""Joins the descriptors' embeddings into the one vector that a search compares."""

from collections.abc import Iterable, Mapping

import numpy as np

from shapesearch_gui.descriptors.config import Config
from shapesearch_gui.descriptors.registry import COMBINED
from shapesearch_gui.descriptors.weights.sets import Weights

Embeddings = Mapping[str, np.ndarray]  # by descriptor, (n, size)


def fuse(
    weights: Weights, embeddings: Embeddings, method: str, centres: Embeddings | None = None
) -> np.ndarray:
    """(n, d) unit rows, whose dot products are similarities.

    A row holds each descriptor's shape part, and then any class evidence. "combined" uses
    whichever descriptors `embeddings` holds. `centres` are taken off the shape parts.
    """
    used = weights.select(m for m in embeddings if method in (m, COMBINED))
    total = sum(one.share for one in used)
    columns, votes = [], {}
    for one in used:
        shape, votes[one.name] = parts(weights.config, one.name, embeddings[one.name])
        shape = shape - (centres or {}).get(one.name, 0)
        shape = one.in_combination(shape) if method == COMBINED else shape
        columns.append(unit(shape) * (one.share / total) ** 0.5)
    return unit(np.hstack([*columns, _agreed(weights, votes)[1]]))


def unfuse(
    weights: Weights, rows: np.ndarray, methods: Iterable[str]
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Split rows of `fuse` into each descriptor's unit shape part, and the class evidence.

    `methods` are the descriptors that were fused. The evidence is at most 1 long.
    """
    config, names = weights.config, [one.name for one in weights.select(methods)]
    ends = np.cumsum([weights.size(m) - config.evidence_size(m) for m in names])
    *shapes, votes = np.split(rows, ends, axis=1)
    scale = lengths(rows[:, : ends[-1]]) * (config.evidence or 1)
    return dict(zip(names, map(unit, shapes), strict=True)), votes / scale


def evidence(weights: Weights, embeddings: Embeddings) -> tuple[tuple[str, ...], np.ndarray]:
    """The classes, and (n, classes) of evidence for them, up to `config.evidence` long."""
    votes = {m: parts(weights.config, m, rows)[1] for m, rows in embeddings.items()}
    return _agreed(weights, votes)


def _agreed(weights: Weights, votes: Embeddings) -> tuple[tuple[str, ...], np.ndarray]:
    """Descriptors that know the same classes vote. The result is as strong as the weakest one."""
    known = {m: weights.config.classes[m] for m in votes if weights.config.evidence_size(m)}
    if len(known) < 2 or len(set(known.values())) > 1:
        return sum(known.values(), ()), np.hstack(list(votes.values()))
    agreed = np.exp(vote(weights, {m: np.log(unit(votes[m]) + 1e-9) for m in known}))
    weakest = np.min([lengths(votes[m]) for m in known], 0)
    return next(iter(known.values())), unit(agreed) * weakest


def vote(weights: Weights, logits: Embeddings) -> np.ndarray:
    """The descriptors' joint opinion on the class, as logits."""
    return np.sum([weights.descriptors[m].vote_share * rows for m, rows in logits.items()], 0)


def parts(config: Config, method: str, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Embeddings as their shape part, at unit length, and their class evidence, to that scale."""
    rows = np.asarray(rows, np.float32)
    size = rows.shape[1] - config.evidence_size(method)
    rows = rows / lengths(rows[:, :size])
    return rows[:, :size], rows[:, size:]


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / lengths(rows)


def lengths(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i->...", rows, rows) + 1e-12)[..., None]
