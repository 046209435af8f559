"""Makes the local features that the library's models lack, and drops those that none needs."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from shapesearch_gui.errors import ReadError
from shapesearch_gui.library.candidate import Candidate
from shapesearch_gui.library.pieces import tasks
from shapesearch_gui.library.pieces.wording import PREPARING
from shapesearch_gui.library.records import EVERYTHING
from shapesearch_gui.library.store import filters, parts, piece_features, verdicts
from shapesearch_gui.library.store.database import Database
from shapesearch_gui.library.store.piece_features import CacheLost, Described, FeatureCache
from shapesearch_gui.progress import Progress

_SAVE_SECONDS = 2.0
_PAGE = 1000

Call = Callable[..., Future[Described]]  # runs a module's function in a reader's process


@dataclass(frozen=True, eq=False)
class Stock:
    """What the cache holds for the library at one moment."""

    shapes: np.ndarray  # of `piece_features.SHAPE`
    lacking: np.ndarray  # the listed contents that have none
    unused: list[str]  # hashes
    parts: dict[int, int]  # how many each content has, if any


def take_stock(database: Database, cache: FeatureCache) -> Stock:
    with database.read() as db:
        known, listed = piece_features.hashes(db), filters.contents(db, EVERYTHING)
        counts = parts.counts(db)
    contents = {digest: (content, counts.get(content, 0)) for digest, content in known.items()}

    def look(seed: Path | None) -> Stock:
        cache.create(seed)
        shapes, unused = cache.listing(contents)
        return Stock(shapes, listed[~np.isin(listed, shapes["content"])], unused, counts)

    with suppress(CacheLost):  # It has been deleted, and the second look makes a new one.
        return look(database.folder)
    return look(None)


def prepare(database: Database, stock: Stock, call: Call, at_once: int, progress: Progress) -> None:
    """Describe the lacking models that can be read. What was done before a cancel is kept."""
    cache = FeatureCache.of(database)
    if stock.unused:
        cache.forget(stock.unused)
    if len(stock.lacking):
        progress.stage(PREPARING, len(stock.lacking))
    models = _reachable(database, stock.lacking, progress)
    running: set[Future[Described]] = set()
    done: list[Described] = []
    saved = time.monotonic()
    try:
        while True:
            for model in islice(models, at_once - len(running)):
                running.add(call(tasks.describe, model, stock.parts.get(model.content or 0, 0)))
            if not running:
                break
            ended, running = wait(running, 0.1, FIRST_COMPLETED)
            for future in ended:
                with suppress(ReadError):  # It stays lacking, and each search counts it.
                    done.append(future.result())
                progress.advance()
            progress.check()
            if done and time.monotonic() - saved > _SAVE_SECONDS:
                batch, done, saved = done, [], time.monotonic()
                cache.add(batch)
    finally:
        if done:
            cache.add(done)
    cache.mark_in_use()


def keep_up(database: Database, call: Call, at_once: int, progress: Progress) -> None:
    """Follow a run of indexing, if this library was ever prepared."""
    cache = FeatureCache.of(database)
    with suppress(CacheLost):  # The next search makes it again.
        if cache.in_use:
            prepare(database, take_stock(database, cache), call, at_once, progress)


def _reachable(database: Database, contents: np.ndarray, progress: Progress) -> Iterator[Candidate]:
    for start in range(0, len(contents), _PAGE):
        page = contents[start : start + _PAGE]
        with database.read() as db:
            models = [model for model in verdicts.models(db, page) if model.paths]
        if len(models) < len(page):
            progress.advance(len(page) - len(models))
        yield from models
