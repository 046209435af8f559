"""How sure it is that a model belongs to one of the trained classes, and is no stranger.

The gate inside a network (`Classifier.evidence`) lets nearly all members pass, and with them many
strangers. The stricter test here needs only stored embeddings and the weights' exemplars.
"""

from functools import lru_cache
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from shapesearch_gui.descriptors.weights.sets import Weights
from shapesearch_gui.errors import WeightsError

_THRESHOLD = 0.88  # of the median cosine between an exemplar and the nearest other one
_WIDTH = 0.15  # of the gap between the threshold and 1


def membership(weights: Weights, method: str, shapes: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """(n, 1) in 0..1: high if a model is near an exemplar and its votes are for one class.

    `shapes` are the descriptor's unit shape parts, and `votes` (n, classes) have any length.
    """
    exemplars, threshold = _exemplars(weights.file(method), weights.fingerprint(method))
    nearest = (shapes @ exemplars.T).max(1, keepdims=True)
    confidence = votes.max(1, keepdims=True) / (votes.sum(1, keepdims=True) + 1e-12)
    excess = (nearest * confidence - threshold) / (_WIDTH * (1 - threshold))
    return (1 + np.tanh(excess / 2)) / 2  # the logistic function, without overflow


@lru_cache(8)
def _exemplars(file: Path, fingerprint: str) -> tuple[np.ndarray, float]:
    """The training models' shape parts, and the threshold. `fingerprint` keys the cache."""
    try:
        with safe_open(file, "numpy") as tensors:
            rows = tensors.get_tensor("classifier.exemplars").astype(np.float32)
    except (SafetensorError, OSError) as error:
        raise WeightsError(f"The class exemplars in {file} cannot be read ({error}).") from error
    similar = rows @ rows.T
    np.fill_diagonal(similar, 0)
    filled = similar.max(1)[rows.any(1)]  # A small training set leaves rows of zeros.
    return rows, _THRESHOLD * float(np.median(filled)) if len(filled) else _THRESHOLD
