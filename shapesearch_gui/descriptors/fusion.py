"""Joins the descriptors' embeddings into the one vector that a search compares."""

from collections.abc import Mapping

import numpy as np

from shapesearch_gui.descriptors.config import Config

Embeddings = Mapping[str, np.ndarray]  # by descriptor, (n, size)
_DLAN_VOTE = 0.3


def fuse(
    config: Config, embeddings: Embeddings, method: str, centres: Embeddings | None = None
) -> np.ndarray:
    """(n, d) unit rows, whose dot products are similarities.

    A row holds each descriptor's shape part, and then any class evidence. "combined" uses
    whichever descriptors `embeddings` holds. `centres` are taken off the shape parts.
    """
    methods = [m for m in config.methods if m in embeddings and method in (m, "combined")]
    total = sum(_share(config.dlan_share, m) for m in methods)
    columns, votes = [], {}
    for m in methods:
        shape, votes[m] = parts(config, m, embeddings[m])
        shape = shape - (centres or {}).get(m, 0)
        columns.append(unit(shape) * (_share(config.dlan_share, m) / total) ** 0.5)
    return unit(np.hstack([*columns, _agreed(config, votes)[1]]))


def unfuse(
    config: Config, rows: np.ndarray, sizes: Mapping[str, int]
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Rows of `fuse` as each descriptor's unit shape part, and class evidence at most 1 long.

    `sizes` are those of the embeddings that were fused, in the order of `config.methods`.
    """
    ends = np.cumsum([size - config.evidence_size(m) for m, size in sizes.items()])
    *shapes, votes = np.split(rows, ends, axis=1)
    scale = lengths(rows[:, : ends[-1]]) * (config.evidence or 1)
    return dict(zip(sizes, map(unit, shapes), strict=True)), votes / scale


def evidence(config: Config, embeddings: Embeddings) -> tuple[tuple[str, ...], np.ndarray]:
    """The classes, and (n, classes) of evidence for them, up to `config.evidence` long."""
    return _agreed(config, {m: parts(config, m, rows)[1] for m, rows in embeddings.items()})


def _agreed(config: Config, votes: Embeddings) -> tuple[tuple[str, ...], np.ndarray]:
    """Descriptors that know the same classes vote. The result is as strong as the weakest one."""
    known = {m: config.classes[m] for m in votes if config.evidence_size(m)}
    if len(known) < 2 or len(set(known.values())) > 1:
        return sum(known.values(), ()), np.hstack(list(votes.values()))
    agreed = np.exp(vote({m: np.log(unit(rows) + 1e-9) for m, rows in votes.items()}))
    return known["dlan"], unit(agreed) * np.min([lengths(rows) for rows in votes.values()], 0)


def vote(logits: Embeddings) -> np.ndarray:
    """The descriptors' joint opinion on the class, as logits."""
    return np.sum([_share(_DLAN_VOTE, method) * rows for method, rows in logits.items()], 0)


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


def _share(dlans: float, method: str) -> float:
    return dlans if method == "dlan" else 1 - dlans
