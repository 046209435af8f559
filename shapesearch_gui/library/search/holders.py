"""From ranked contents, some of which are parts, to hits that are files, each listed once."""

from collections.abc import Callable, Collection, Mapping
from typing import TypeVar

import numpy as np

from shapesearch_gui.descriptors import ranking
from shapesearch_gui.library.records import Entry, Filter, Hit, IndexedPart
from shapesearch_gui.library.store import listing, parts
from shapesearch_gui.library.store.database import Connection

T = TypeVar("T")
Scores = dict[int, float]  # by content, falling


def rank_enough(
    db: Connection, rank: Callable[[int], tuple[Scores, T]], k: int, where: Filter
) -> tuple[Scores, T]:
    """Ask `rank` for ever more contents until they make more than `k` files, or it has no more.

    One file may hold all of the best few hundred.
    """
    if not parts.exist(db):
        return rank(k)
    count = 2 * k
    while True:
        scores, rest = rank(count)
        ranked = np.fromiter(scores, np.int64)
        among = parts.passing(db, ranked, where)
        files = np.union1d(np.setdiff1d(ranked, among), parts.files_holding(db, among, where))
        if len(files) > k or len(scores) < count:
            return scores, rest
        count *= 4


def listed(
    db: Connection,
    scores: Scores,
    entries: Mapping[int, list[Entry]],
    where: Filter,
    k: int,
    left_out: Collection[int],
) -> list[Hit]:
    """A hit for each file at its best rank, less the entries `left_out`. None is verified yet.

    `entries` are those of the ranked contents. Parts are followed only as far as the first `k`.
    """
    among = set(parts.passing(db, np.fromiter(scores, np.int64), where).tolist())
    hits: dict[int, Hit] = {}
    for content, score in scores.items():
        found: list[tuple[Entry, IndexedPart | None]] = [(e, None) for e in entries[content]]
        if content in among and len(hits) < k:
            found = with_part(db, content, where)
        for entry, part in found:
            if entry.id not in hits and entry.id not in left_out:
                hits[entry.id] = Hit(entry, ranking.below_copy(score), False, part=part)
    return list(hits.values())


def with_part(db: Connection, part: int, where: Filter) -> list[tuple[Entry, IndexedPart | None]]:
    """The files that are just this part, and then those that hold it among others."""
    mark = parts.fingerprint_of(db, part)
    alone = listing.by_content(db, parts.same_files(db, mark) if mark else [], where)
    return [*((entry, None) for entry in alone), *parts.holders(db, part, where)]
