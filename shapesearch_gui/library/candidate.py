"""A model as the search for copies sees it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True, eq=False, slots=True)
class Candidate:
    """One content of the library, or a query from outside it."""

    content: int | None
    hash: str
    paths: tuple[Path, ...]  # its files that are within reach
    elements: int  # faces, or a cloud's points
    area: float
    signature: np.ndarray
    age: tuple[int, int, str]  # its oldest file's `seniority`


def seniority(path: Path, modified: float) -> tuple[int, int, str]:
    """The least is the original: the oldest file and, within a minute, the shortest name."""
    return int(modified // 60), len(path.name), str(path)
