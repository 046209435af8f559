"""A linear classifier on SigLIP's embeddings, which votes on a model's class beside the networks.

SigLIP itself is never changed, so its stored embeddings serve any trained weights.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

_RIDGE = 0.5  # beside embeddings whose spread is 1
_SMOOTHING = 0.05  # The networks' labels are smoothed so, which sets the scale of their logits.


@dataclass(frozen=True, eq=False)
class Probe:
    weight: np.ndarray  # (size, classes)
    bias: np.ndarray  # (classes,)

    @classmethod
    def fit(cls, rows: np.ndarray, labels: np.ndarray, classes: int) -> "Probe":
        """Ridge regression from unit embeddings (n, size) to labels. Each class weighs the same."""
        weights = 1 / np.bincount(labels)[labels]
        weights /= weights.mean()
        sure = np.log(1 + classes * (1 - _SMOOTHING) / _SMOOTHING)
        targets = np.eye(classes)[labels] * sure
        centre = np.average(rows, 0, weights)
        offsets = rows - centre
        ridge = _RIDGE * max((offsets**2).sum(1).mean(), 1e-6) * np.eye(rows.shape[1])
        weighed = offsets.T * weights
        weight = np.linalg.solve(weighed @ offsets + ridge, weighed @ targets)
        return cls(weight.astype(np.float32, order="C"), (-centre @ weight).astype(np.float32))

    @classmethod
    def read(cls, file: Path, size: int, classes: int) -> "Probe":
        """Raises `ValueError` unless it has these sizes."""
        tensors = load_file(file)
        if {k: v.shape for k, v in tensors.items()} != {
            "weight": (size, classes),
            "bias": (classes,),
        }:
            raise ValueError("it does not fit the classes")
        return cls(**tensors)

    def to_bytes(self) -> bytes:
        return save({"weight": self.weight, "bias": self.bias})

    def logits(self, rows: np.ndarray) -> np.ndarray:
        return rows @ self.weight + self.bias
