"""From ranked contents, some of which are parts, to hits that are files, each listed once."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np

from shapesearch_gui.descriptors import ranking
from shapesearch_gui.geometry.readers.formats import CAD_SUFFIXES
from shapesearch_gui.library.records import Entry, Filter, Hit, IndexedPart
from shapesearch_gui.library.store import listing, parts
from shapesearch_gui.library.store.database import Connection

T = TypeVar("T")
Scores = dict[int, float]  # by content, falling
_NEAR = 10  # ranks around a part, in which a file is looked for that is the part in other triangles
_AS_GOOD = 0.7  # of a part's score
_SIDES, _AREA, _VOLUME = 0.0015, 0.006, 0.012  # how far a STEP file and its STL export differ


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
    ranked = list(scores)
    for at, (content, score) in enumerate(scores.items()):
        found: list[tuple[Entry, IndexedPart | None]] = [(e, None) for e in entries[content]]
        if content in among and len(hits) < k:
            near = ranked[max(at - _NEAR, 0) : at + _NEAR]
            found = _with_part(db, content, [e for other in near for e in entries[other]], where)
        for entry, part in found:
            if entry.id not in hits and entry.id not in left_out:
                hits[entry.id] = Hit(entry, ranking.below_copy(score), False, part=part)
    return list(hits.values())


def whole_if_as_good(hit: Hit, scores: Scores) -> Hit:
    """To words and pictures, a car's body is the car."""
    main = hit.part and hit.part.area > hit.entry.area / 2
    whole = scores.get(hit.entry.content, 0) > _AS_GOOD * hit.score
    return replace(hit, part=None) if main and whole else hit


def _with_part(
    db: Connection, part: int, near: list[Entry], where: Filter
) -> list[tuple[Entry, IndexedPart | None]]:
    """The files that are just this part, and then those that hold it among others."""
    mark, holding = parts.fingerprint_of(db, part), parts.holders(db, part, where)
    alone = listing.by_content(db, parts.same_files(db, mark) if mark else [], where)
    # Two programs never cut a CAD model into the same triangles.
    from_cad = any(_is_cad(entry) for entry, _ in holding)
    remeshed = [e for e in near if _is_cad(e) != from_cad and holding]
    unlike = {entry: _unlikeness(entry, holding[0][1]) for entry in remeshed}
    least = min([1.0, *unlike.values()])
    alone += [entry for entry in remeshed if unlike[entry] == least]
    return [*((entry, None) for entry in alone), *holding]


def _unlikeness(entry: Entry, part: IndexedPart) -> float:
    """At most 1 if they differ in size by no more than another tessellation would make them."""
    volume = abs(entry.volume / part.volume - 1) if entry.volume and part.volume else 0
    sides = np.abs(np.subtract(entry.sides, part.sides)).max() / part.sides[0]
    return max(sides / _SIDES, abs(entry.area / part.area - 1) / _AREA, volume / _VOLUME)


def _is_cad(entry: Entry) -> bool:
    return entry.path.suffix.lower() in CAD_SUFFIXES
