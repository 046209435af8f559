"""From a file or an entry to the embeddings to search with, using stored ones where they exist."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.fingerprint import Fingerprint
from shapesearch_gui.geometry.readers import sources
from shapesearch_gui.library import file_tasks, paths
from shapesearch_gui.library.engine import Engine
from shapesearch_gui.library.file_tasks import Description, Embeddings, Identity
from shapesearch_gui.library.records import Entry, IndexedPart, PartOf
from shapesearch_gui.library.store import contents, listing, parts, setups
from shapesearch_gui.library.store.database import Connection, Database
from shapesearch_gui.library.store.setups import Setup
from shapesearch_gui.progress import Progress

Target = Path | Entry | PartOf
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
    part: IndexedPart | None = None  # if it is a part; all but `entry` and `hash` are then its


def as_target(model: "str | os.PathLike[str] | Entry") -> Path | Entry:
    return model if isinstance(model, Entry) else Path(model)


def resolve(
    database: Database,
    engine: Engine,
    target: Target,
    setup: Setup,
    up: str | None,
    progress: Progress,
) -> EmbeddedQuery:
    model, number = (
        (as_target(target.model), target.number) if isinstance(target, PartOf) else (target, None)
    )
    entry, path, identity, digest = recognise(database, engine, model, progress)
    with database.read() as db:
        held = parts.of_bytes(db, digest) if number else None
        part = next((one for one in held or () if one.number == number), None)
        stored_as = digest if number is None else part and contents.hash_of(db, part.content)
        known = contents.find(db, stored_as, setup) if stored_as else None
        usual = (known and known.up) or setup.up
        up = setups.check_up(up or usual)
        if known and up == usual and setup.spaces:
            _, stored = contents.embeddings(db, np.array([known.id]), setup.spaces)
            if stored:
                return EmbeddedQuery(
                    entry, known.id, stored, known.signature, up, digest, part=part
                )
    identity = identity or identify(engine, path, progress)
    key, recent = (identity.hash, str(number), up, setup.key), engine.recent_queries
    described = recent.get(key) or describe(engine, identity, setup, up, progress, number=number)
    if setup.fingerprints.keys() <= described.embeddings.keys():
        engine.recent_queries = dict([*recent.items(), (key, described)][-_REMEMBERED:])
    fresh = {method: vector[None] for method, vector in described.embeddings.items()}
    content = known.id if known else None
    if described.part and described.fingerprint:
        with database.read() as db:
            part = placed(db, described.part, described.fingerprint)
        content = part.content or None
    amounts = max(described.faces, described.vertices), described.area
    return EmbeddedQuery(
        entry, content, fresh, described.signature, up, identity.hash, amounts, described, part
    )


def placed(db: Connection, part: IndexedPart, mark: Fingerprint) -> IndexedPart:
    """A part that was just read, with its content if an indexed file holds it too."""
    return replace(part, content=parts.same_part(db, mark) or 0)


def up_at(database: Database, engine: Engine, path: Path, progress: Progress) -> str:
    *_, digest = recognise(database, engine, path, progress)
    with database.read() as db:
        return contents.correction(db, digest) or setups.stored(db).current.up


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
    number: int | None = None,
) -> Description:
    """Read and embed a file, or its part `number`, with the least delay.

    The networks load while it is read. With `draw` it is described in full, as indexing does.
    """
    embedder = engine.embedder(engine.weights(setup))
    available = embedder.check(setup.fingerprints, progress)
    available.report(progress)
    with naming(identity.path), ThreadPoolExecutor(1) as thread:
        arguments = identity, embedder.weights.select(available.ready), up
        task = file_tasks.describe if draw else partial(file_tasks.describe_query, number=number)
        seconds = file_tasks.time_limit(identity.size)
        reading = thread.submit(
            lambda: engine.workers.call(task, *arguments, seconds=seconds, progress=progress)
        )
        embedder.load(available.ready, progress, hurry=True)
        described = reading.result()
    assert described.inputs
    embeddings = embedder.embed_now(described.inputs)
    embedder.report(progress)
    return described.embedded(embeddings)


def recognise(
    database: Database, engine: Engine, target: Path | Entry, progress: Progress
) -> tuple[Entry | None, Path, Identity | None, str]:
    """The target's entry, path, identity and hash. It is hashed unless an entry vouches for it."""
    with database.read() as db:
        if isinstance(target, Entry):
            entry = next(iter(listing.by_id(db, [target.id])), None)
            path = (entry or target).path
        else:
            entry, path = listing.at(db, target), target.absolute()
        if entry and (isinstance(target, Entry) or _as_indexed(db, entry)):
            return entry, path, None, entry.hash
    identity = identify(engine, path, progress)
    return entry, path, identity, identity.hash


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
