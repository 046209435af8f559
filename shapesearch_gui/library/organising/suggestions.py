"""Suggest further models for a tag, from those that have it and those that were rejected."""

from dataclasses import replace

import numpy as np

from shapesearch_gui.descriptors.diffusion import NeighbourGraph
from shapesearch_gui.library.records import Filter
from shapesearch_gui.library.search import index_files
from shapesearch_gui.library.search.neighbours import NeighbourIndex
from shapesearch_gui.library.store import filters, listing, marks
from shapesearch_gui.library.store.database import Connection
from shapesearch_gui.progress import Progress

_EXAMPLES = 150  # of the tagged models, and of the rejected ones, that are compared
_SEEDS = 40  # of those examples, whose neighbours are the candidates
_CANDIDATES = 600
_DIFFUSED = 0.7  # the share of similarity that is taken after diffusion
_LEAST = 0.75  # similarity to the nearest example


def suggest(
    db: Connection, index: NeighbourIndex, tag: str, where: Filter, progress: Progress
) -> dict[int, float]:
    """The entries that are much like tagged ones and less like rejected ones, with falling scores.

    Each example has its own neighbours, since a tag may cover several kinds of shape.
    """
    method, where = index_files.methods_of(index.setup)[-1], replace(where, candidates_for=tag)
    tagged = filters.contents(db, Filter(tag=tag))
    refused = np.setdiff1d(marks.rejected_contents(db, tag), tagged)
    wanted, unwanted = (
        index.vectors(db, _some(one, _EXAMPLES), method)[1] for one in (tagged, refused)
    )
    if not len(wanted):
        return {}
    seeds, near = _some(wanted, _SEEDS), []
    for seed in seeds:
        progress.check()
        near.append(index.ranked(db, seed, method, max(_CANDIDATES // len(seeds), 30), where))
    found, vectors = index.vectors(db, np.unique(np.concatenate(near)), method)
    if not len(found):
        return {}
    scores = dict(zip(found.tolist(), _scores(vectors, wanted, unwanted).tolist(), strict=True))
    entries = listing.by_content(db, [one for one in scores if scores[one] > 0], where)
    entries.sort(key=lambda entry: -scores[entry.content])
    return {entry.id: min(scores[entry.content], 1) for entry in entries}


def _scores(candidates: np.ndarray, wanted: np.ndarray, unwanted: np.ndarray) -> np.ndarray:
    """Each candidate's similarity to its nearest examples; 0 if far, or nearer a rejected one."""
    rows = np.vstack([candidates, wanted, unwanted.reshape(-1, wanted.shape[1])])
    similar = _DIFFUSED * NeighbourGraph(rows).similarities() + (1 - _DIFFUSED) * rows @ rows.T
    _, like, unlike = np.split(
        similar[: len(candidates)], np.cumsum([len(candidates), len(wanted)]), axis=1
    )
    three = np.sort(like)[:, -3:]
    near = three[:, -1] > unlike.max(1, initial=_LEAST)
    return np.where(near, (three[:, -1] + three.mean(1)) / 2, 0)


def _some(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).astype(int)]
