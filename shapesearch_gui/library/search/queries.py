"""From a file or an entry to the embeddings to search with, using stored ones where they exist."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import sources
from shapesearch_gui.library import file_tasks, paths
from shapesearch_gui.library.engine import Engine
from shapesearch_gui.library.file_tasks import Description, Embeddings, Identity
from shapesearch_gui.library.records import Entry
from shapesearch_gui.library.store import contents, listing, setups
from shapesearch_gui.library.store.database import Connection, Database
from shapesearch_gui.library.store.setups import Setup
from shapesearch_gui.progress import Progress

_REMEMBERED = 32  # queries from outside, since each change of a filter asks again


@dataclass(frozen=True, eq=False)
class EmbeddedQuery:
    entry: Entry | None  # the library's entry at the query's path
    content: int | None  # the library's content with the same bytes
    embeddings: Embeddings  # (1, size) each
    signature: np.ndarray
    up: str = "auto"
    hash: str = ""
    amounts: tuple[int, float] | None = None  # its faces or points and its area, if it was read
    described: Description | None = None  # with its sides, area, volume and unit, if it was read


def resolve(
    database: Database,
    engine: Engine,
    target: Path | Entry,
    setup: Setup,
    up: str | None,
    progress: Progress,
) -> EmbeddedQuery:
    entry, path, identity = _recognise(database, engine, target, progress)
    with database.read() as db:
        digest = _hash(entry, identity)
        known = contents.find(db, digest, setup)
        usual = (known and known.up) or setup.up
        up = setups.check_up(up or usual)
        if known and up == usual and setup.spaces:
            _, stored = contents.embeddings(db, np.array([known.id]), setup.spaces)
            if stored:
                return EmbeddedQuery(entry, known.id, stored, known.signature, up, digest)
    identity = identity or identify(engine, path, progress)
    key, recent = (identity.hash, up, setup.key), engine.recent_queries
    described = recent.get(key) or describe(engine, identity, setup, up, progress)
    if setup.fingerprints.keys() <= described.embeddings.keys():
        engine.recent_queries = dict([*recent.items(), (key, described)][-_REMEMBERED:])
    fresh = {method: vector[None] for method, vector in described.embeddings.items()}
    content = known.id if known else None
    amounts = max(described.faces, described.vertices), described.area
    return EmbeddedQuery(
        entry, content, fresh, described.signature, up, identity.hash, amounts, described
    )


def up_at(database: Database, engine: Engine, path: Path, progress: Progress) -> str:
    entry, _, identity = _recognise(database, engine, path, progress)
    with database.read() as db:
        corrected = contents.correction(db, _hash(entry, identity))
        return corrected or setups.stored(db).current.up


def identify(engine: Engine, path: Path, progress: Progress) -> Identity:
    with naming(path):
        return engine.workers.call(file_tasks.identify, path, progress=progress)


def describe(
    engine: Engine,
    identity: Identity,
    setup: Setup,
    up: str,
    progress: Progress,
    draw: bool = False,
) -> Description:
    """Read and embed one file with the least delay: the networks load while it is read."""
    embedder = engine.embedder(engine.weights(setup))
    available = embedder.check(setup.fingerprints, progress)
    available.report(progress)
    with naming(identity.path), ThreadPoolExecutor(1) as thread:
        arguments = (identity, embedder.weights.select(available.ready), up, draw)
        seconds = file_tasks.time_limit(identity.size)
        reading = thread.submit(
            lambda: engine.workers.call(
                file_tasks.describe, *arguments, seconds=seconds, progress=progress
            )
        )
        embedder.load(available.ready, progress)
        described = reading.result()
    assert described.inputs
    embeddings = embedder.embed_now(described.inputs)
    embedder.report(progress)
    return described.embedded(embeddings)


def _recognise(
    database: Database, engine: Engine, target: Path | Entry, progress: Progress
) -> tuple[Entry | None, Path, Identity | None]:
    """The target's entry and path. The file is hashed only if no entry can vouch for its bytes."""
    with database.read() as db:
        if isinstance(target, Entry):
            entry = next(iter(listing.by_id(db, [target.id])), None)
            path = (entry or target).path
        else:
            entry, path = listing.at(db, target), target.absolute()
        trusted = entry and (isinstance(target, Entry) or _as_indexed(db, entry))
    return entry, path, None if trusted else identify(engine, path, progress)


def _hash(entry: Entry | None, identity: Identity | None) -> str:
    known = identity or entry
    assert known
    return known.hash


def _as_indexed(db: Connection, entry: Entry) -> bool:
    """Whether the stored content is still the file's. An offline model is taken to be."""
    now = paths.stamp_now(sources.container(entry.path))
    if not now:
        return entry.offline
    stamp, companions = listing.stamps(db, entry)
    return now == stamp and all(paths.stamp_now(path) == was for path, was in companions.items())


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except ReadError as error:
        raise ReadError(f"{paths.shown(path.name)}: {error}") from error
