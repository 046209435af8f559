"""SigLIP's embeddings of the names of some hundred common things, which are bundled.

They tell what a picture shows, and how well the best words match a view.
"""

from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from shapesearch_gui.locations import bundled

_SHARPNESS = 110.0  # about SigLIP's own, by which it turns cosines into logits
_RIVALS = 20


def names_file(network: str) -> Path:
    return bundled("models_weights") / f"{network}.names.safetensors"


@cache
def name_vectors(network: str) -> np.ndarray | None:
    """(things, size) unit rows, unless none are bundled for this network."""
    if not names_file(network).exists():
        return None
    rows = np.array([row for _, row in sorted(load_file(names_file(network)).items())], np.float32)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def in_words(vector: np.ndarray, names: np.ndarray) -> np.ndarray:
    """The mean of the names, by the chance that a picture shows each, or that words mean it."""
    logits = _SHARPNESS * (names @ vector)
    chances = np.exp(logits - logits.max())
    return (chances / chances.sum()) @ names


def lead(views: np.ndarray, words: np.ndarray, names: np.ndarray) -> np.ndarray:
    """How much better the words match each view (n, size) than its best names do on average.

    A plain cosine says less: a box matches all words a little, and an odd part none well.
    """
    rivals = np.partition(views @ names.T, -_RIVALS, axis=1)[:, -_RIVALS:]
    return views @ words - rivals.mean(1)
