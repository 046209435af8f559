"""Narrows any number of stored shapes down to the few that a piece may lie on, with its poses."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from shapesearch_gui.geometry.pieces.layout import LEADING, RECORD, cell_of
from shapesearch_gui.geometry.pieces.probe import Probe
from shapesearch_gui.geometry.pieces.records import Placing, Samples

Read = Callable[[np.ndarray, np.dtype], np.ndarray]  # some shapes' records, or their leading parts

# How many go on to a vote by all keypoints, to a few poses, and to many.
VOTED, POSED, SETTLED = 6000, 400, 48
_FEW_TRIES, _MANY_TRIES, _POLISHED = 12, 80, 4
# The least radius of a piece, in a model's cells. A speck fits anything, so other units ask more.
_LEAST_CELLS, _LEAST_CELLS_RESCALED = 1.5, 5.0
_SMALLER = 0.01  # of fit, for each doubling of size: of equals, the smallest is likeliest
_PAGE = 500  # records in memory
_PAIR = np.dtype([("id", np.int64), ("probe", np.int64), ("room", float)])


def shortlist(
    versions: Sequence[Samples],
    scales: Sequence[float],
    shapes: np.ndarray,
    read: Read,
    usual: np.ndarray,
    count: int,
) -> list[Placing]:
    """The `count` likeliest placings of any of a piece's versions, at any of these scales.

    `shapes` has the fields "id", "rung" and "span". `usual` are some of the library's spin images.
    """
    probes, pairs = _probes(versions, scales, shapes, usual)

    def pages(dtype: np.dtype) -> Iterator[tuple[Probe, np.ndarray, np.ndarray]]:
        for number, probe in enumerate(probes):
            own = np.flatnonzero(pairs["probe"] == number)
            for start in range(0, len(own), _PAGE):
                rows = own[start : start + _PAGE]
                yield probe, rows, read(pairs["id"][rows], dtype)

    count = max(count, SETTLED)
    stages: tuple[tuple[int, np.dtype, Callable[[Probe, np.ndarray], np.ndarray]], ...] = (
        (VOTED, LEADING, lambda probe, records: probe.quick_matcher.vote(records)),
        (POSED, RECORD, lambda probe, records: probe.matcher.vote(records)),
        (0, RECORD, lambda probe, records: probe.place(records, _FEW_TRIES, 0)[1]),
    )
    for kept, dtype, rate in stages:
        if len(pairs) > max(kept, count):
            scores = np.empty(len(pairs))
            for probe, rows, records in pages(dtype):
                scores[rows] = rate(probe, records) - _SMALLER * pairs["room"][rows]
            pairs = pairs[np.sort(np.argsort(-scores, kind="stable")[: max(kept, count)])]
    found = []
    for probe, rows, records in pages(RECORD):
        poses, fits = probe.place(records, _MANY_TRIES, _POLISHED)
        for pair, record, pose, fit in zip(pairs[rows], records, poses, fits, strict=True):
            shape, _, room = pair.tolist()
            found.append(Placing(shape, probe.motion(record, pose), float(fit), room))
    return sorted(found, key=lambda placing: _SMALLER * placing.room - placing.fit)


def _probes(
    versions: Sequence[Samples], scales: Sequence[float], shapes: np.ndarray, usual: np.ndarray
) -> tuple[list[Probe], np.ndarray]:
    """A probe for each rung with shapes of a size to hold the piece, and which shapes those are."""
    probes: list[Probe] = []
    pairs = [np.empty(0, _PAIR)]
    for samples in versions:
        for scale in scales:
            width = samples.width * scale
            roomy = shapes[shapes["span"] >= width]
            least = _LEAST_CELLS if scale == 1 else _LEAST_CELLS_RESCALED
            for rung in np.unique(roomy["rung"]).tolist():
                if samples.radius * scale >= least * cell_of(rung):
                    own = roomy[roomy["rung"] == rung]
                    room = np.log2(own["span"] / max(width, 1e-3 * samples.radius * scale))
                    columns = [own["id"], np.full(len(own), len(probes)), room]
                    pairs.append(np.rec.fromarrays(columns, _PAIR))
                    probes.append(Probe(samples, scale, rung, usual))
    return probes, np.concatenate(pairs)
