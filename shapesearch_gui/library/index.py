"""Nearest neighbours: Annoy for what it holds, and exact comparison for what is newer."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from shapesearch_gui.library import builds, contents, listing, ranking
from shapesearch_gui.library.builds import Build
from shapesearch_gui.library.catalogue import Catalogue, Connection, integers, scalar, setting
from shapesearch_gui.library.records import Filter
from shapesearch_gui.library.setups import Setup
from shapesearch_gui.library.tasks import Embeddings

if TYPE_CHECKING:
    from shapesearch_gui.descriptors.weights import Weights

Projection = Callable[[Embeddings], np.ndarray]
Found = tuple[np.ndarray, np.ndarray]  # contents (n,), and their unit vectors (n, d)

EXACT_BELOW = 2000  # a filter that leaves fewer entries than this has them all compared
_NOTHING: Found = np.empty(0, np.int64), np.empty((0, 0), np.float32)


class Index:
    """A setup's vectors as of one build, or of none. It is for one thread at a time."""

    def __init__(
        self,
        catalogue: Catalogue,
        db: Connection,
        setup: Setup,
        weights: "Weights",
        build: Build | None,
    ) -> None:
        self.setup, self.weights, self.build = setup, weights, build
        self._recent: dict[str, tuple[int, Found]] = {}  # by method, with the revision seen
        self._everything: tuple[object, Found] | None = None
        self._trees = {}
        self._items = _NOTHING[0]
        if build:
            folder = build.folder(catalogue)
            with np.load(folder / "space.npz") as arrays:
                self.space = ranking.Space.from_arrays(weights, dict(arrays))
            self._items = np.load(folder / "contents.npy")
            for method, width in build.widths.items():
                self._trees[method] = builds.open_tree(folder / f"{method}.ann", width)
        else:
            self._fitted_on = _newest(db)
            self.space = builds.fit_space(db, setup, weights)

    def outgrown(self, db: Connection) -> bool:
        """Whether a whitening that was fitted in the middle of indexing needs fitting again."""
        if self.build or self._fitted_on >= builds.SAMPLE:
            return False
        return _newest(db) > 1.25 * self._fitted_on

    def projection(self, method: str, plain: bool = False) -> Projection:
        if plain:
            return lambda embeddings: ranking.plain(self.weights, embeddings, method)
        return lambda embeddings: self.space.project(embeddings, method)

    def vectors(
        self, db: Connection, wanted: np.ndarray, method: str, plain: bool = False
    ) -> Found:
        spaces = {m: space for m, space in self.setup.spaces.items() if method in (m, "combined")}
        project = self.projection(method, plain)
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
        few = count if where == Filter() else max(count, EXACT_BELOW)
        key = (setting(db, "revision"), method, where, plain, few)
        vector = self.projection(method, plain)(query)[0]
        if self._everything and self._everything[0] == key:
            return _best(self._everything[1], vector, count)
        if listing.count(db, where, limit=few + 1) <= few:
            allowed = listing.contents(db, where)
            # Whole rankings are asked for many queries in a row, so this is worth keeping.
            self._everything = key, self.vectors(db, np.sort(allowed), method, plain)
            return _best(self._everything[1], vector, count)
        # Annoy's order is that of the whitened vectors, so plain ones need a wider net.
        whitened = self.space.project(query, method)[0] if plain else vector
        wanted = self._candidates(db, whitened, method, 8 * count if plain else count, where)
        best = _NOTHING
        for start in range(0, len(wanted), EXACT_BELOW):
            page = self.vectors(db, wanted[start : start + EXACT_BELOW], method, plain)
            best = _best(joined(best, page), vector, count)
        return best

    def _candidates(
        self, db: Connection, vector: np.ndarray, method: str, count: int, where: Filter
    ) -> np.ndarray:
        if where.removed:  # they are in no index
            return listing.contents(db, where)
        recent, vectors = self._newer(db, method)
        recent = recent[np.argsort(-(vectors @ vector))] if len(recent) else recent
        newer = _widening(db, lambda n: recent[:n], len(recent), count, where)
        tree = self._trees.get(method)
        if not tree:
            return newer

        def from_tree(n: int) -> np.ndarray:
            # Annoy's search_k. benchmarks/scale.py shows the recall that this gives.
            nodes_each = max(64, round(0.4 * len(self._items) ** 0.5))
            nodes = max(count * nodes_each, n * builds.TREES // 2)
            return self._items[tree.get_nns_by_vector(vector.tolist(), n, nodes)]

        older = _widening(db, from_tree, len(self._items), count, where)
        found = np.union1d(older, newer)
        # Too few means a library of copies, or that Annoy has let us down, as some of its builds
        # for macOS do.
        return found if len(found) >= count else listing.contents(db, where)

    def _newer(self, db: Connection, method: str) -> Found:
        since, known = self._recent.get(
            method, (self.build.revision if self.build else -1, _NOTHING)
        )
        revision = setting(db, "revision")
        if revision > since:
            sql = f"SELECT id FROM contents c WHERE revision > ? AND {builds.VISIBLE}"
            if len(changed := integers(db, sql, since)):
                kept = ~np.isin(known[0], changed)
                known = joined((known[0][kept], known[1][kept]), self.vectors(db, changed, method))
            self._recent[method] = revision, known
        return known


def joined(*parts: Found) -> Found:
    filled = [part for part in parts if len(part[0])]
    if len(filled) < 2:
        return filled[0] if filled else _NOTHING
    return np.concatenate([part[0] for part in filled]), np.concatenate(
        [part[1] for part in filled]
    )


def _best(found: Found, vector: np.ndarray, count: int) -> Found:
    if len(found[0]) <= count:
        return found
    chosen = np.sort(np.argpartition(-(found[1] @ vector), count)[:count])
    return found[0][chosen], found[1][chosen]


def _widening(
    db: Connection, first: Callable[[int], np.ndarray], size: int, count: int, where: Filter
) -> np.ndarray:
    """Look further and further down a ranking of `size` until `count` contents pass the filter."""
    n = count + 16
    while True:
        passed = listing.passing(db, first(n), where)
        if len(passed) >= count or n >= size:
            return passed[: count + 16]
        n = min(int(n * min(max(1.3 * count / max(len(passed), 1), 2), 16)), size)


def _newest(db: Connection) -> int:
    return scalar(db, "SELECT coalesce(max(id), 0) FROM contents")
