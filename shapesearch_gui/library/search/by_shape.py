"""Ranks the contents for one model: candidates from the index, re-ranked, then by their size."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from shapesearch_gui.descriptors import ranking
from shapesearch_gui.descriptors.registry import COMBINED
from shapesearch_gui.library.records import Filter
from shapesearch_gui.library.search import holders
from shapesearch_gui.library.search.copies import LEADING
from shapesearch_gui.library.search.neighbours import NeighbourIndex, joined
from shapesearch_gui.library.search.queries import EmbeddedQuery
from shapesearch_gui.library.search.true_size import ByShape, SizeRanking
from shapesearch_gui.library.store import contents, parts, visible
from shapesearch_gui.library.store.database import Connection

_ALIKE, _FALL = 0.9, 3  # Below this score, a part's falls with this power.


@dataclass(frozen=True)
class Options:
    """How to search. See `Library.search`."""

    k: int
    method: str
    rerank: bool
    true_size: bool
    where: Filter
    up: str | None


def rank(
    db: Connection, index: NeighbourIndex, query: EmbeddedQuery, how: Options
) -> tuple[holders.Scores, set[int]]:
    """The scores of as many contents as make `k` files, and those with the query's moments."""
    return holders.rank_enough(db, partial(_best, db, index, query, how), how.k, how.where)


def _best(
    db: Connection, index: NeighbourIndex, query: EmbeddedQuery, how: Options, k: int
) -> tuple[holders.Scores, set[int]]:
    method, where, plain = how.method, how.where, not how.rerank
    count = max(k, ranking.SHORTLIST) + 2  # for the query's bytes and its stale entry
    found, vectors = index.nearest(db, query.embeddings, method, count, where, plain)
    complete = len(found) < count
    copies = contents.with_signature(db, query.signature)
    if len(missed := np.setdiff1d(copies, found)):
        missed = visible.passing(db, missed, where)[:count]
        found, vectors = joined((found, vectors), index.vectors(db, missed, method, plain))
    # With the same bytes left out, a query ranks alike from inside and outside the library.
    others = found != query.content
    found, vectors = found[others], vectors[others]
    if not len(found):
        return {}, set()
    vector = index.projection(method, plain)(query.embeddings)[0]
    nominated = np.isin(found, copies)
    if how.rerank:
        fused = [m for m in index.setup.fingerprints if method in (m, COMBINED)]
        strangers = index.space.strangers
        order, scores = ranking.rerank(index.weights, fused, vector, vectors, nominated, strangers)
    else:
        similar = np.minimum(vectors @ vector, 1)
        order = np.argsort(-similar, kind="stable")
        scores = similar[order]
    best = found[order]
    if how.rerank or how.true_size:
        hits = ByShape(best, vectors[order], scores, nominated[order], complete)
        sized = SizeRanking(db, index, query, method, plain, where, hits)
        best, scores = sized.order(throughout=how.true_size)
    if how.rerank and not how.true_size and parts.exist(db):
        best, scores = wholes_first(best, scores, np.isin(best, parts.passing(db, best, where)))
    kept = np.isin(best, copies) | (np.arange(len(best)) <= max(k, LEADING))
    ranked = dict(zip(best[kept].tolist(), scores[kept].tolist(), strict=True))
    return ranked, set(found[nominated].tolist())


def wholes_first(
    found: np.ndarray, scores: np.ndarray, is_part: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A loose likeness to one of a file's parts says less than the same to a whole file."""
    lowered = np.minimum(scores, _ALIKE * (scores / _ALIKE) ** _FALL)
    scores = np.where(is_part, lowered, scores)
    order = np.argsort(-scores, kind="stable")
    return found[order], scores[order]
