"""Ranking by true size, to which the embeddings are blind.

The query's *family* is the hits of nearly its shape. They always come in the order of how near
their size is. If the user asks for it, size also counts for every other hit.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shapesearch_gui.descriptors import ranking
from shapesearch_gui.descriptors.fusion import unfuse
from shapesearch_gui.descriptors.registry import COMBINED
from shapesearch_gui.errors import LibraryError
from shapesearch_gui.geometry.alignment.relation import PLAIN_FACTORS
from shapesearch_gui.library.records import Filter
from shapesearch_gui.library.search.compound import CompoundSearch
from shapesearch_gui.library.search.neighbours import NeighbourIndex
from shapesearch_gui.library.search.queries import EmbeddedQuery
from shapesearch_gui.library.search.terms import EmbeddedTerms
from shapesearch_gui.library.store import sizes
from shapesearch_gui.library.store.database import Connection
from shapesearch_gui.library.store.sizes import Sizes

# Closeness is that of `ranking.closeness_to_first`. A distance in size is a mean of log ratios
# of lengths, so that 0.1 is about 10%.
_CLOSE, _BELOW_BEST = 0.84, 0.12  # a member's least closeness, and how far below the closest
_LOOSE, _SERIES, _MOMENTS = 0.72, 10, 0.2  # or this close, if this many have signatures this near
_SHAPE = 0.2  # the distance in size that a difference of 1 in closeness is worth
_KNEE = 0.1  # Beyond this distance size tells less and less, and shape decides more.
_SPAN = 0.1  # the most by which a family's scores fall
_HALVING = 0.25  # the distance that halves a score, when size counts throughout
_LEAST_SCORE = 0.02  # which leaves size something to tell unlike shapes apart by
_SAME, _FAR = 0.025, 0.7  # Other units are assumed if they bring a far family to the same size.
_THIN = 0.02  # of the longest side: ratios of thinner sides are mostly noise
_TAIL = 0.2  # A family that reaches into this last share of the shortlist goes on beyond it.
_TOLERANCES = (0.05, 0.25, 0.75)  # of the ever wider searches among models of the query's size
_ENOUGH = (20, 1, 0)  # members within each of those, with which no wider search is needed
_FETCHED = 100  # models, by each


class ByShape(NamedTuple):
    """A ranking by shape alone, the best first."""

    contents: np.ndarray
    vectors: np.ndarray
    scores: np.ndarray
    same_moments: np.ndarray  # whether each has the query's
    complete: bool  # no other content passes the filter


class _Family(NamedTuple):
    rows: np.ndarray  # of the hits
    sizes: Sizes


class SizeRanking:
    """Puts the hits for one model in their final order."""

    def __init__(
        self,
        db: Connection,
        index: NeighbourIndex,
        query: EmbeddedQuery,
        method: str,
        plain: bool,
        where: Filter,
        hits: ByShape,
    ) -> None:
        self._db, self._index, self._query = db, index, query
        self._method, self._plain, self._where = method, plain, where
        self._vector = index.projection(method, plain)(query.embeddings)[0]
        self._own = _size_of(db, query)
        self._found, self._scores, self._complete = hits.contents, hits.scores, hits.complete
        self._closeness = self._closeness_of(hits.vectors)
        # Another pose can lower the closeness of the very same shape.
        self._closeness[hits.same_moments] = max(self._closeness.max(), _CLOSE)
        self._family = self._find_family()
        similar = hits.vectors @ self._vector
        self._cut_off = (similar[self._family.rows] <= np.quantile(similar, _TAIL)).any()

    def order(self, throughout: bool) -> tuple[np.ndarray, np.ndarray]:
        """The contents, perhaps with more of the query's size, and their falling scores."""
        search_on = not self._complete and (throughout or self._cut_off)
        windows = _windows(self._own, self._where, _TOLERANCES if search_on else ())
        for where, enough in zip(windows, _ENOUGH, strict=False):
            self._add(where)
            if not throughout and (self._distances(1.0) < where.tolerance).sum() >= enough:
                break
        factor = self._unit_factor(search_on)
        if not throughout:
            order, scores = self._family_first(factor)
            return self._found[order], scores
        theirs = sizes.read(self._db, self._found)
        if distances(self._own, theirs).min() < _HALVING:  # The numbers make sense as they are.
            factor = 1.0
        order, scores = self._family_first(factor)
        scores = _weighed(scores, distances(self._own, theirs, factor)[order])
        falling = np.argsort(-scores, kind="stable")
        return self._found[order[falling]], scores[falling]

    def _closeness_of(self, vectors: np.ndarray) -> np.ndarray:
        weights = self._index.weights
        fused = [m for m in self._index.setup.fingerprints if self._method in (m, COMBINED)]
        shapes = unfuse(weights, np.vstack([self._vector, vectors]), fused)[0]
        return ranking.closeness_to_first(weights, shapes)

    def _find_family(self) -> _Family:
        """The closest hits, and less close ones if many have nearly the query's moments.

        A part that was drawn anew and lies askew is not very close to any of its series.
        """
        near = np.flatnonzero(self._closeness >= max(_LOOSE, self._closeness.max() - _BELOW_BEST))
        theirs = sizes.read(self._db, self._found[near])
        alike = np.abs(theirs.signatures - self._own.signatures).max(1) < _MOMENTS
        members = (self._closeness[near] >= _CLOSE) | (alike & (alike.sum() >= _SERIES))
        return _Family(near[members], theirs.take(members))

    def _distances(self, factor: float) -> np.ndarray:
        return distances(self._own, self._family.sizes, factor)

    def _add(self, where: Filter) -> None:
        """Append the nearest shapes that pass the filter, below all that were ranked."""
        found, vectors = self._index.nearest(
            self._db, self._query.embeddings, self._method, _FETCHED, where, self._plain
        )
        new = ~np.isin(found, self._found) & (found != self._query.content)
        if new.any():
            similar = (vectors[new] @ self._vector).clip(0, self._scores.min())
            self._found = np.append(self._found, found[new])
            self._scores = np.append(self._scores, similar)
            self._closeness = np.append(self._closeness, self._closeness_of(vectors[new]))
            self._family = self._find_family()

    def _unit_factor(self, search_on: bool) -> float:
        """What to multiply the query's numbers by, where it or a hit has no unit: mostly 1."""
        bare = ~(self._own.has_unit & self._family.sizes.has_unit)
        if not bare.any() or self._distances(1.0).min() < _FAR:
            return 1.0
        for factor in PLAIN_FACTORS[1:] if search_on else ():
            scaled = replace(self._own, sides=self._own.sides * factor)
            for where in _windows(scaled, self._where, _TOLERANCES[:1]):
                self._add(where)
        nearest, factor = min((self._distances(f).min(initial=_FAR), f) for f in PLAIN_FACTORS)
        return factor if nearest < _SAME else 1.0

    def _family_first(self, factor: float) -> tuple[np.ndarray, np.ndarray]:
        """The rows in order, and their scores. The family's fall with the distance in size."""
        family, falling = self._family.rows, np.argsort(-self._scores, kind="stable")
        rest = falling[~np.isin(falling, family)]
        if not len(family):
            return rest, self._scores[rest]
        costs = _KNEE * np.log1p(self._distances(factor) / _KNEE) - _SHAPE * self._closeness[family]
        rising = np.argsort(costs, kind="stable")
        best = self._scores.max()
        span = min(best - self._scores[rest].max(initial=0), _SPAN)
        scores = best - span * np.tanh((costs[rising] - costs.min()) / (2 * _KNEE))
        return np.append(family[rising], rest), np.append(scores, self._scores[rest])


def weighed_by_size(
    db: Connection,
    search: CompoundSearch,
    terms: EmbeddedTerms,
    k: int,
    where: Filter,
    rerank: bool,
) -> dict[int, float]:
    """The scores of a query of several terms, lowered as hits differ in size from its models."""
    if not terms.models:
        raise LibraryError("Words and pictures have no size. Add a model to search by true size.")
    owns, scores = [_size_of(db, model) for model in terms.models], dict[int, float]()
    for among in (*_windows(owns[0], where, _TOLERANCES[1:2]), where):
        scores |= search.rank(max(k, ranking.SHORTLIST), among, rerank, terms.unwanted_contents)[0]
    if not scores:
        return scores
    theirs = sizes.read(db, np.array(list(scores)))
    nearest = np.min([distances(own, theirs) for own in owns], 0)
    weighed = _weighed(np.array(list(scores.values())), nearest)
    return dict(zip(scores, weighed.tolist(), strict=True))


def distances(own: Sizes, others: Sizes, factor: float = 1.0) -> np.ndarray:
    """How far each of `others` is in size from the one model of `own`.

    It is a mean over the three sides, and the lengths that the area and the volume amount to: a
    tube's wall or a washer's bore shows only in those. `factor` scales `own`, except beside a
    model that, like it, has a unit.
    """
    shift = np.log(factor) * ~(own.has_unit & others.has_unit)

    def apart(mine: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        """(n,) from (1, k) and (n, k) lengths. It is NaN where either lacks them."""
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = np.log(theirs + _THIN * theirs[:, :1]) - np.log(mine + _THIN * mine[:, :1])
        gaps = np.abs(logs - shift[:, None]).mean(1)
        return np.where(np.isfinite(gaps), gaps, np.nan)

    # A rounded shape's own frame may differ between two copies, but its spreads do not.
    lengths = np.fmin(apart(own.sides, others.sides), apart(_spreads(own), _spreads(others)))
    area = apart(np.sqrt(own.areas)[:, None], np.sqrt(others.areas)[:, None])
    volume = apart(np.cbrt(own.volumes)[:, None], np.cbrt(others.volumes)[:, None])
    return np.nanmean([np.nan_to_num(lengths)] * 3 + [area, volume], 0)


def _spreads(of: Sizes) -> np.ndarray:
    """(n, 3): the surface's standard deviations along its principal axes. See `signature`."""
    thin, middle, relative_area = of.signatures[:, (1, 2, 5)].astype(np.float64).T
    whole = np.sqrt(of.areas / np.maximum(np.expm1(relative_area), 1e-12))
    shares = np.sqrt(np.maximum(1 - thin**2 - middle**2, 0)), middle, thin
    return whole[:, None] * np.column_stack(shares)


def _weighed(scores: np.ndarray, distance: np.ndarray) -> np.ndarray:
    return np.maximum(scores, _LEAST_SCORE) * 0.5 ** (distance / _HALVING)


def _size_of(db: Connection, query: EmbeddedQuery) -> Sizes:
    if (read := query.described) is None:
        return sizes.read(db, np.array([query.content]))
    facts = read.sides, read.area, read.volume or 0.0, read.signature, read.unit is not None
    return Sizes(*(np.array([fact]) for fact in facts))


def _windows(own: Sizes, where: Filter, tolerances: Sequence[float]) -> Iterator[Filter]:
    """The filter, narrowed to about this size. There are none if it asks for a size itself."""
    sides = own.sides[0]
    about = tuple(sides[sides > _THIN * sides[0]].tolist())
    for tolerance in tolerances if about and not where.about else ():
        yield replace(where, about=about, tolerance=tolerance)
