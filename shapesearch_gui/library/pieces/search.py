"""Answers a search with a piece, and prepares a library for it on first use."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from shapesearch_gui.descriptors.inference.device import cores
from shapesearch_gui.descriptors.ranking import below_copy
from shapesearch_gui.errors import LibraryError
from shapesearch_gui.geometry.alignment.motion import Motion
from shapesearch_gui.geometry.pieces.records import Outline
from shapesearch_gui.library import paths
from shapesearch_gui.library.engine import Engine
from shapesearch_gui.library.pieces import preparation, tasks
from shapesearch_gui.library.pieces.finder import Finder, Found
from shapesearch_gui.library.pieces.preparation import Stock
from shapesearch_gui.library.pieces.query import Containing
from shapesearch_gui.library.pieces.regions import source_of
from shapesearch_gui.library.pieces.wording import METHOD
from shapesearch_gui.library.records import Entry, Filter, Hit, Results
from shapesearch_gui.library.search.examples import sorted_query
from shapesearch_gui.library.search.queries import naming
from shapesearch_gui.library.store import filters, listing, parts
from shapesearch_gui.library.store.database import Database
from shapesearch_gui.library.store.piece_features import FeatureCache
from shapesearch_gui.progress import Progress

_MOST_HITS = 200  # models: each is read and aligned
_PER_READER = 200  # models


class PieceSearch:
    def __init__(self, database: Database, engine: Engine) -> None:
        self._database, self._engine = database, engine
        self._cache = FeatureCache.of(database)
        self._lock = threading.Lock()
        self._stock: tuple[object, Stock] | None = None
        self._prepared: Stock | None = None  # What it lacks has been tried.

    def prepare(self, progress: Progress) -> int:
        """Returns how many contents it described."""
        stock = self._take_stock()
        workers, stop = self._engine.index_workers, Progress()
        # Each reader costs a second to start, which few models would not repay.
        at_once = min(cores(), 1 + len(stock.lacking) // _PER_READER)
        with ThreadPoolExecutor(at_once, "pieces") as pool:
            call = partial(pool.submit, partial(workers.call, progress=stop))
            try:
                preparation.prepare(self._database, stock, call, at_once, progress)
            finally:
                stop.cancel()
        workers.trim()
        self._prepared = after = self._take_stock()
        return int(np.isin(stock.lacking, after.lacking, invert=True).sum())

    def search(self, asked: Containing, k: int, where: Filter, progress: Progress) -> Results:
        if k < 1:
            raise LibraryError("The number of hits must be at least 1.")
        with sorted_query(asked.piece) as query:
            if not isinstance(model := query.single_model, Path | Entry):
                raise LibraryError("A piece is one mesh or point cloud.")
            path = model.path if isinstance(model, Entry) else model.absolute()
            with naming(path):
                piece = self._engine.workers.call(tasks.read_piece, path, progress=progress)
        if asked.prepare and self._take_stock() is not self._prepared:
            self.prepare(progress)
        stock = self._take_stock()
        shapes, lacking = stock.shapes, stock.lacking
        source, motion = source_of(path) or (path, Motion(np.eye(3)))
        with self._database.read() as db:
            own, wanted = listing.at(db, path), filters.contents(db, where)
            home = listing.at(db, source)
        shapes, lacking = shapes[np.isin(shapes["content"], wanted)], np.isin(lacking, wanted)
        origin, count = (home.content, motion) if home else None, min(k, _MOST_HITS) + bool(own)
        workers = self._engine.workers
        found = Finder(self._database, workers, piece, shapes, origin, count, progress).find()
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

    def _hits(
        self, found: list[Found], outline: Outline, where: Filter, own: Entry | None
    ) -> list[Hit]:
        hits = []
        with self._database.read() as db:
            for one in found:
                inside = parts.of(db, one.content) if one.part else []
                part = next((part for part in inside if part.number == one.part), None)
                fit = one.fit(outline)
                hits += [
                    Hit(entry, below_copy(one.score), False, part=part, fit=fit)
                    for entry in listing.by_content(db, [one.content], where)
                    if not own or entry.id != own.id
                ]
        return hits
