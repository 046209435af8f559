"""Nearest neighbours: a shortlist from the build and from what is newer, compared exactly."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from shapesearch_gui.descriptors import ranking
from shapesearch_gui.descriptors.registry import COMBINED
from shapesearch_gui.descriptors.siglip.descriptor import SIGLIP
from shapesearch_gui.library.file_tasks import Embeddings
from shapesearch_gui.library.records import EVERYTHING, Filter
from shapesearch_gui.library.search import coloured, index_files
from shapesearch_gui.library.search.index_files import IndexBuild
from shapesearch_gui.library.search.reduced_vectors import ReducedVectors
from shapesearch_gui.library.store import contents, filters, visible
from shapesearch_gui.library.store.database import Connection, Database
from shapesearch_gui.library.store.setups import Setup

if TYPE_CHECKING:
    from shapesearch_gui.descriptors.weights.sets import Weights

T = TypeVar("T")
Projection = Callable[[Embeddings], np.ndarray]
Found = tuple[np.ndarray, np.ndarray]  # contents (n,), and their unit vectors (n, d)

SPARE = 32  # candidates on top of a third more than are wanted, since sketches rank roughly
_PAGE = 2000
_NOTHING: Found = np.empty(0, np.int64), np.empty((0, 0), np.float32)


class NeighbourIndex:
    """A setup's vectors as of one build, or of none. It is for one thread at a time."""

    def __init__(
        self,
        database: Database,
        db: Connection,
        setup: Setup,
        weights: "Weights",
        build: IndexBuild | None,
    ) -> None:
        self.setup, self.weights, self.build = setup, weights, build
        self._recent: dict[str, tuple[int, Found]] = {}  # by method, with the revision seen
        self._kept: dict[str, tuple[object, Any]] = {}
        self._sketches: dict[str, ReducedVectors] = {}
        if build and build.size:
            folder = build.folder(database)
            self.space = ranking.Space.read(weights, folder / "space.npz")
            self._items = build.items(database)
            self._by_entry, self._sides = build.items_by_entry(database), build.sides(database)
            self._parts = build.parts_by_entry(database)
            self._files = build.size - int(np.count_nonzero(np.bincount(self._parts[1])))
            self._sketches = {m: ReducedVectors(folder, m) for m in index_files.methods_of(setup)}
            if f"{coloured.VIEW}.table" in build.files:
                self._sketches[coloured.VIEW] = ReducedVectors(folder, coloured.VIEW, trees=False)
            elif SIGLIP in self._sketches:  # No model of the build has colours.
                self._sketches[coloured.VIEW] = self._sketches[SIGLIP]
        else:
            self._fitted_on = visible.newest_content(db)
            self.space = ranking.Space.fit(weights, index_files.sample(db, setup, weights))

    def outgrown(self, db: Connection) -> bool:
        """Whether a space that was fitted in the middle of indexing needs fitting again."""
        if self._sketches or self._fitted_on >= index_files.SAMPLE:
            return False
        return visible.newest_content(db) > 1.25 * self._fitted_on

    def projection(self, method: str, plain: bool = False) -> Projection:
        if plain:
            return lambda embeddings: ranking.plain(self.weights, embeddings, method)
        return lambda embeddings: self.space.project(embeddings, method)

    def vectors(
        self, db: Connection, wanted: np.ndarray, method: str, plain: bool = False
    ) -> Found:
        spaces = {m: space for m, space in self.setup.spaces.items() if method in (m, COMBINED)}
        project = self.projection(method, plain)
        if method == coloured.VIEW:
            spaces, project = coloured.spaces(self.setup), partial(coloured.project, self.space)
        pages = [(found, project(arrays)) for found, arrays in contents.pages(db, wanted, spaces)]
        return joined(*pages)

    def nearest(
        self,
        db: Connection,
        query: Embeddings,
        method: str,
        count: int,
        where: Filter,
        plain: bool = False,
    ) -> Found:
        """The `count` contents nearest to the query among those that pass the filter."""
        vector = self.projection(method, plain)(query)[0]
        centred = self.space.project(query, method)[0]
        return self._nearest(db, vector, centred, method, count, where, plain)

    def ranked(
        self,
        db: Connection,
        vector: np.ndarray,
        method: str,
        count: int,
        where: Filter,
        scan: bool = False,
    ) -> np.ndarray:
        """The `count` contents nearest to a vector of `space`, the nearest first.

        Annoy's trees serve badly for a vector that lies far from all models, as those of words and
        photos do. With `scan`, every reduced vector is compared instead.
        """
        found, vectors = self._nearest(db, vector, vector, method, count, where, scan=scan)
        return found[np.argsort(-(vectors @ vector), kind="stable")] if len(found) else found

    def _nearest(
        self,
        db: Connection,
        vector: np.ndarray,
        centred: np.ndarray,
        method: str,
        count: int,
        where: Filter,
        plain: bool = False,
        scan: bool = False,
    ) -> Found:
        # The reduced vectors are of centred models, so any other kind needs a wider net.
        net = (8 * count if plain else 5 * count if scan else count + count // 3) + SPARE
        key = (visible.revision(db), where)
        matches = self._keep("matches", key, lambda: filters.estimate(db, where))
        if where.removed or matches <= 2 * net:
            wanted = self._keep("contents", key, lambda: visible.matching(db, where))
            if len(wanted) <= net:  # whole rankings are asked for many queries in a row
                load = partial(self.vectors, db, wanted, method, plain)
                return _best(self._keep(f"{method} vectors", (key, plain), load), vector, count)
        if not where.removed:  # those are in no build
            wanted = np.union1d(
                self._from_build(db, centred, method, net, where, matches, scan),
                self._from_newer(db, centred, method, net if plain else count, where),
            )
        best = _NOTHING
        for start in range(0, len(wanted), _PAGE):
            page = self.vectors(db, wanted[start : start + _PAGE], method, plain)
            best = _best(joined(best, page), vector, count)
        return best

    def _keep(self, what: str, key: object, make: Callable[[], T]) -> T:
        """Searches in a row mostly have the same filter."""
        if what not in self._kept or self._kept[what][0] != key:
            self._kept[what] = key, make()
        return self._kept[what][1]

    def _from_build(
        self,
        db: Connection,
        vector: np.ndarray,
        method: str,
        count: int,
        where: Filter,
        matches: float,
        scan: bool,
    ) -> np.ndarray:
        """By Annoy, unless it is quicker to compare the sketches of all that pass the filter."""
        if not (sketches := self._sketches.get(method)):
            return _NOTHING[0]
        share = min(max(matches, 1) / max(self._files, 1), 1)
        effort = round(sketches.effort(count) / share**0.5)
        if not scan and (where == EVERYTHING or 2 * effort < share * len(self._items)):
            near = self._items[sketches.around(vector, round(2 * count / share), effort)]
            passed = _first_passing(db, near, count, where)
            if len(passed) == count:  # not so when the filter leaves only other kinds of shape
                return passed
        key = (visible.revision(db), where)
        items, asked = self._keep("items", key, lambda: self._items_of(db, where)), count
        while True:
            asked *= 4  # some may have left the library since the build
            near = self._items[sketches.among(vector, asked, items)]
            passed = _first_passing(db, near, count, where)
            if len(passed) == count or asked >= len(items):
                return passed

    def _items_of(self, db: Connection, where: Filter) -> np.ndarray:
        """Those that pass the filter, and some that do not."""
        passes = np.ones(len(self._items), bool)
        rest = replace(where, about=(), tolerance=EVERYTHING.tolerance)
        # Beside a size, a filter that most models pass takes longer to list than it saves.
        if rest != EVERYTHING and not (
            where.about and filters.estimate(db, rest) > self._files / 2
        ):
            entries = filters.members(db, rest)
            marked = np.zeros(len(passes) + 1, bool)
            marked[self._by_entry[entries[entries < len(self._by_entry)]]] = True
            marked[self._parts[1, np.isin(self._parts[0], entries)]] = True
            passes = marked[:-1]
        for side, (least, most) in zip(self._sides, filters.bounds(where), strict=False):
            passes &= (least <= side) & (side <= most)
        return np.flatnonzero(passes)

    def _from_newer(
        self, db: Connection, vector: np.ndarray, method: str, count: int, where: Filter
    ) -> np.ndarray:
        recent, vectors = self._newer(db, method)
        ranked = recent[np.argsort(-(vectors @ vector))] if len(recent) else recent
        return _first_passing(db, ranked, count, where)

    def _newer(self, db: Connection, method: str) -> Found:
        since, known = self._recent.get(
            method, (self.build.revision if self.build else -1, _NOTHING)
        )
        revision = visible.revision(db)
        if revision > since:
            if len(changed := visible.touched_since(db, since)):
                kept = ~np.isin(known[0], changed)
                known = joined((known[0][kept], known[1][kept]), self.vectors(db, changed, method))
            self._recent[method] = revision, known
        return known


def joined(*parts: Found) -> Found:
    filled = [part for part in parts if len(part[0])]
    if len(filled) < 2:
        return filled[0] if filled else _NOTHING
    found, vectors = zip(*filled, strict=True)
    return np.concatenate(found), np.concatenate(vectors)


def _best(found: Found, vector: np.ndarray, count: int) -> Found:
    if len(found[0]) <= count:
        return found
    chosen = np.sort(np.argpartition(-(found[1] @ vector), count)[:count])
    return found[0][chosen], found[1][chosen]


def _first_passing(db: Connection, ranked: np.ndarray, count: int, where: Filter) -> np.ndarray:
    """Look down a ranking of contents only until `count` have passed the filter."""
    passed = ranked[:0]
    for start in range(0, len(ranked), count):
        passed = np.append(passed, visible.passing(db, ranked[start : start + count], where))
        if len(passed) >= count:
            break
    return passed[:count]
