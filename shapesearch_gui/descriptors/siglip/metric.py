"""A metric for comparing models by SigLIP, which shrinks what varies among one model's views."""

from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from shapesearch_gui.locations import bundled

_DIRECTIONS = 256  # that are shrunk; the others hardly vary
_RIDGE = 2.0  # in mean variances


def metric_file(network: str) -> Path:
    return bundled("models_weights") / f"{network}.metric.safetensors"


def apply_metric(network: str, rows: np.ndarray) -> np.ndarray:
    """Rows (n, size) of a network for which no metric is bundled stay as they are."""
    directions = _directions(metric_file(network))
    return rows if directions is None else rows - (rows @ directions) @ directions.T


def fit_metric(views: np.ndarray) -> bytes:
    """The metric's file, from the embeddings (models, views, size) of single views."""
    spread = (views - views.mean(1, keepdims=True)).reshape(-1, views.shape[2])
    variances, axes = np.linalg.eigh(spread.T @ spread)
    kept = (1 + variances.clip(0) / (_RIDGE * variances.mean())) ** -0.5
    directions = (axes * np.sqrt(1 - kept))[:, -_DIRECTIONS:]
    return save({"directions": np.ascontiguousarray(directions, np.float16)})


@cache
def _directions(file: Path) -> np.ndarray | None:
    return load_file(file)["directions"].astype(np.float32) if file.exists() else None
