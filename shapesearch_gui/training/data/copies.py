"""Finds the copies in a data set. Pairs with equal moments are checked by alignment."""

from bisect import bisect, insort
from collections.abc import Callable

import numpy as np

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import load
from shapesearch_gui.geometry.signature import same
from shapesearch_gui.processes.workers import Workers
from shapesearch_gui.progress import Progress

CopyVerdicts = dict[tuple[str, str], bool]  # by the paths of the original and of the likely copy
_NEIGHBOURS = 128  # originals on each side, by the first moment, whose signatures are compared
_TRIES = 4  # of those, the closest are aligned. A true copy's moments are far closer than others'.
_STAGE = "Checking likely copies"


def originals(signatures: np.ndarray, is_copy: Callable[[int, int], bool]) -> np.ndarray:
    """For each shape, the index of the earlier one that it is a copy of, or its own.

    `is_copy(original, shape)` is asked a few times at most for each shape.
    """
    first = np.arange(len(signatures))
    found: list[tuple[float, int]] = []  # the originals so far, sorted by their first moment
    for i, one in enumerate(signatures):
        place = bisect(found, key := (float(one[0]), i))
        near = np.array(
            [j for _, j in found[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS]], int
        )
        near = near[same(one, signatures[near])]
        closest = near[np.argsort(np.abs(signatures[near] - one).max(1), kind="stable")[:_TRIES]]
        first[i] = next((j for j in closest.tolist() if is_copy(j, i)), i)
        if first[i] == i:
            insort(found, key)
    return first


def copy_checker(
    workers: Workers, progress: Progress, verdicts: CopyVerdicts | None = None
) -> Callable[[str, str], bool]:
    """Make a function that says whether two files are copies. `verdicts` caches its answers."""
    known = {} if verdicts is None else verdicts

    def is_copy(original: str, other: str) -> bool:
        if (original, other) not in known:
            if progress.title != _STAGE:
                progress.stage(_STAGE)
            try:
                verdict = workers.call(_aligns, original, other, progress=progress)
            except ReadError:
                verdict = False
            known[original, other] = verdict
        return known[original, other]

    return is_copy


def _aligns(original: str, other: str) -> bool:
    from shapesearch_gui.geometry.alignment.matching import fit_copy
    from shapesearch_gui.geometry.alignment.surface import Surface

    return fit_copy(Surface(load(original)), Surface(load(other))) is not None
