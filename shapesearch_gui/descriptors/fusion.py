"""Joins the descriptors' embeddings into the one vector that a search compares."""

from collections.abc import Mapping

import numpy as np

from shapesearch_gui.descriptors.config import Config

Embeddings = Mapping[str, np.ndarray]  # by descriptor, (n, size)


def fuse(
    config: Config, embeddings: Embeddings, method: str, centres: Embeddings | None = None
) -> np.ndarray:
    """(n, d) unit rows, whose dot products are similarities.

    "combined" uses whichever descriptors `embeddings` holds.
    `centres` are taken off the shape parts.
    """
    methods = [m for m in config.methods if m in embeddings and method in (m, "combined")]
    total = sum(share(config, m) for m in methods)
    columns, evidence = [], {}
    for m in methods:
        shape, votes = parts(config, m, embeddings[m])
        columns.append(unit(shape - (centres or {}).get(m, 0)) * (share(config, m) / total) ** 0.5)
        if votes.shape[1]:
            evidence[m] = votes
    if len({config.classes[m] for m in evidence}) == 1:  # they vote on the same classes
        return unit(np.hstack([*columns, _agreed(config, evidence)]))
    return unit(np.hstack([*columns, *evidence.values()]))


def parts(config: Config, method: str, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Embeddings as their shape part, at unit length, and their class evidence, to that scale."""
    rows = np.asarray(rows, np.float32)
    size = rows.shape[1] - config.evidence_size(method)
    rows = rows / _lengths(rows[:, :size])
    return rows[:, :size], rows[:, size:]


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / _lengths(rows)


def share(config: Config, method: str) -> float:
    """A descriptor's part in the combined similarity, and in the vote on a class."""
    return config.dlan_share if method == "dlan" else 1 - config.dlan_share


def _agreed(config: Config, votes: Embeddings) -> np.ndarray:
    """(n, classes): the weighted vote, as strong as the weakest one."""
    mean = np.sum([share(config, method) * unit(vote) for method, vote in votes.items()], 0)
    return unit(mean) * np.min([_lengths(vote) for vote in votes.values()], 0)


def _lengths(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i->...", rows, rows) + 1e-12)[..., None]
