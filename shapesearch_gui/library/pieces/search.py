"""Answers a search with a piece: stored features give a shortlist, and the files verify it."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from shapesearch_gui.descriptors.inference.device import cores
from shapesearch_gui.descriptors.ranking import below_copy
from shapesearch_gui.errors import LibraryError, ReadError
from shapesearch_gui.geometry.alignment.relation import UNIT_FACTORS
from shapesearch_gui.geometry.pieces.records import Check, Outline, Piece, Placing, Samples
from shapesearch_gui.library import paths
from shapesearch_gui.library.engine import Engine
from shapesearch_gui.library.pieces import preparation, tasks
from shapesearch_gui.library.pieces.preparation import Stock
from shapesearch_gui.library.pieces.query import Containing
from shapesearch_gui.library.pieces.wording import METHOD
from shapesearch_gui.library.records import Entry, Filter, Hit, PieceFit, Results
from shapesearch_gui.library.search.examples import sorted_query
from shapesearch_gui.library.search.queries import naming
from shapesearch_gui.library.store import filters, listing, parts, verdicts
from shapesearch_gui.library.store.database import Database
from shapesearch_gui.library.store.piece_features import FeatureCache
from shapesearch_gui.progress import Progress

MOST_HITS = 200  # models: each is read and aligned
_LISTED, _GOOD, _SURE = 0.5, 0.7, 0.9  # shares of the piece that lie on a model
_TIGHT = 0.85  # A model that only resembles the piece seldom lies this near.
_ALWAYS, _RIVALS = 8, 32  # the placings that are checked in any case, and if they are close
_CLOSE = 0.04  # to the best placing's fit
_MISSES = 4  # in a row end the checking
_FACES = 3_000_000  # are read for one shortlist; stored points stand in for the rest
_DOUBT = 0.85  # times the score of a fit in other units, or on stored points
_SAME = 0.01  # in score: a part that fits as well as its whole file is named


@dataclass(frozen=True, eq=False)
class _Found:
    content: int
    part: int
    check: Check
    verified: bool

    @property
    def score(self) -> float:
        return self.check.score * _DOUBT ** ((not self.verified) + (self.check.motion.scale != 1))

    @property
    def good(self) -> bool:
        return self.check.surface_share >= _GOOD and self.check.tightness >= _TIGHT


class PieceSearch:
    def __init__(self, database: Database, engine: Engine) -> None:
        self._database, self._engine = database, engine
        self._cache = FeatureCache.of(database)
        self._lock = threading.Lock()
        self._stock: tuple[object, Stock] | None = None
        self._prepared: Stock | None = None  # What it lacks has been tried.

    def prepare(self, progress: Progress) -> int:
        """Returns how many contents it described."""
        before = stock = self._take_stock()
        if stock is not self._prepared:
            workers, stop, threads = self._engine.index_workers, Progress(), cores()
            with ThreadPoolExecutor(threads, "pieces") as pool:
                call = partial(pool.submit, partial(workers.call, progress=stop))
                try:
                    # Each reader costs a second to start, which few models would not repay.
                    at_once = min(threads, 1 + len(stock.lacking) // 200)
                    preparation.prepare(self._database, stock, call, at_once, progress)
                finally:
                    stop.cancel()
            workers.trim()
            self._prepared = stock = self._take_stock()
        return int(np.isin(before.lacking, stock.lacking, invert=True).sum())

    def search(self, asked: Containing, k: int, where: Filter, progress: Progress) -> Results:
        if k < 1:
            raise LibraryError("The number of hits must be at least 1.")
        with sorted_query(asked.piece) as query:
            if not isinstance(model := query.single_model, Path | Entry):
                raise LibraryError("A piece is one mesh or point cloud.")
            path = model.path if isinstance(model, Entry) else model.absolute()
            with naming(path):
                piece = self._engine.workers.call(tasks.read_piece, path, progress=progress)
        if asked.prepare:
            self.prepare(progress)
        stock = self._take_stock()
        shapes, lacking = stock.shapes, stock.lacking
        with self._database.read() as db:
            own, wanted = listing.at(db, path), filters.contents(db, where)
        shapes, lacking = shapes[np.isin(shapes["content"], wanted)], np.isin(lacking, wanted)
        found = self._find(piece, shapes, min(k, MOST_HITS) + bool(own), own, progress)
        hits = self._hits(found, piece.outline, where, own)[:k]
        listed = {hit.entry.content for hit in hits}
        return Results(
            query.path,
            own,
            tuple(hits),
            METHOD,
            title=query.title,
            resembles=any(one.good for one in found if one.content in listed),
            unsearched=int(lacking.sum()),
            plain=piece.plain,
        )

    def _take_stock(self) -> Stock:
        """Listing a large library takes a while, so it is kept until either database changes."""
        with self._lock:
            key = self._database.revision(), paths.stamp_now(self._cache.file)
            if not self._stock or self._stock[0] != key:
                self._stock = key, preparation.take_stock(self._database, self._cache)
            return self._stock[1]

    def _find(
        self, piece: Piece, shapes: np.ndarray, k: int, own: Entry | None, progress: Progress
    ) -> list[_Found]:
        """Each content's best fit, in falling order.

        The piece is tried whole, then without its base, and only then in other units.
        """
        found: list[_Found] = []

        def attempt(versions: Sequence[Samples], scales: Sequence[float]) -> list[_Found]:
            """Returns all that is good so far. That a model holds itself does not count."""
            if len(shapes):
                arguments = self._cache, versions, scales, shapes, k
                placings = self._engine.workers.call(tasks.shortlist, *arguments, progress=progress)
                found.extend(self._checked(piece.outline, placings, shapes, k, progress))
            return [one for one in found if one.good and not (own and one.content == own.content)]

        good = attempt(piece.versions[:1], [1.0])
        sure = any(min(one.check.surface_share, one.check.base_share) >= _SURE for one in good)
        if piece.versions[1:] and not sure:
            good = attempt(piece.versions[1:], [1.0])
        if not good and not piece.plain:
            attempt(piece.versions[-1:], list(UNIT_FACTORS))
        best: dict[int, _Found] = {}
        for one in sorted(found, key=lambda one: -one.score - _SAME * bool(one.part)):
            if one.good or (one.check.surface_share >= _LISTED and one.check.motion.scale == 1):
                best.setdefault(one.content, one)
        return sorted(best.values(), key=lambda one: -one.score)

    def _checked(
        self,
        outline: Outline,
        placings: Sequence[Placing],
        shapes: np.ndarray,
        k: int,
        progress: Progress,
    ) -> Iterator[_Found]:
        """Hold the best placings against the models' files, for as long as that finds hits."""
        call = partial(self._engine.workers.call, progress=progress)
        placed = shapes[np.isin(shapes["id"], [placing.shape for placing in placings])]
        rows = {number: rest for number, *rest in placed.tolist()}
        with self._database.read() as db:
            models = {model.content: model for model in verdicts.models(db, placed["content"])}
        good, misses, faces = set[int](), 0, _FACES
        for rank, placing in enumerate(placings):
            rival = rank < _RIVALS and placing.fit > placings[0].fit - _CLOSE
            if rank >= _ALWAYS and not rival and (len(good) >= k or misses >= _MISSES):
                break
            content, part, rung, _ = rows[placing.shape]
            model, check = models.get(content), None
            if model and model.paths and faces > 0:
                faces -= model.elements
                with suppress(ReadError):
                    check = call(tasks.check_file, outline, model, placing.motion)
            stored = outline, self._cache, placing.shape, rung, placing.motion
            one = _Found(content, part, check or call(tasks.check_stored, *stored), bool(check))
            misses = 0 if one.good else misses + 1
            good.update([content] if one.good else [])
            yield one

    def _hits(
        self, found: list[_Found], outline: Outline, where: Filter, own: Entry | None
    ) -> list[Hit]:
        hits = []
        with self._database.read() as db:
            for one in found:
                inside = parts.of(db, one.content) if one.part else []
                part = next((part for part in inside if part.number == one.part), None)
                fit = _fit(one, outline)
                hits += [
                    Hit(entry, below_copy(one.score), False, part=part, fit=fit)
                    for entry in listing.by_content(db, [one.content], where)
                    if not own or entry.id != own.id
                ]
        return hits


def _fit(found: _Found, outline: Outline) -> PieceFit:
    check = found.check
    without_base = check.base_share < _LISTED
    base = 0 if without_base else outline.base_share
    return PieceFit(
        tuple(map(tuple, check.motion.matrix.tolist())),
        base * check.base_share + (1 - base) * check.surface_share,
        check.tolerance,
        check.motion.scale,
        found.verified,
        without_base,
    )
