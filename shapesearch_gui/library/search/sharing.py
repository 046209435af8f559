"""A file's parts as the library knows them, and the other files that share those."""

from collections import defaultdict
from pathlib import Path

from shapesearch_gui.geometry.fingerprint import Fingerprint
from shapesearch_gui.library import file_tasks, paths
from shapesearch_gui.library.engine import Engine
from shapesearch_gui.library.found_parts import check_number
from shapesearch_gui.library.records import Entry, Filter, Hit, IndexedPart, Results
from shapesearch_gui.library.search import queries
from shapesearch_gui.library.store import listing, parts
from shapesearch_gui.library.store.database import Database
from shapesearch_gui.progress import Progress

SHARED_PARTS = "shared parts"  # as `Results.method`


def parts_of(
    database: Database, engine: Engine, model: Path | Entry, progress: Progress
) -> list[tuple[IndexedPart, Fingerprint | None]]:
    """The file is read only if indexing has not seen its parts."""
    _, path, identity, digest = queries.recognise(database, engine, model, progress)
    with database.read() as db:
        if (stored := parts.of_bytes(db, digest)) is not None:
            return [(part, parts.fingerprint_of(db, part.content)) for part in stored]
    identity = identity or queries.identify(engine, path, progress)
    seconds = file_tasks.time_limit(identity.size)
    with queries.naming(path):
        read = engine.workers.call(
            file_tasks.list_parts, identity, seconds=seconds, progress=progress
        )
    with database.read() as db:
        return [(queries.placed(db, part, mark), mark) for part, mark in read]


def sharing(
    database: Database,
    engine: Engine,
    model: Path | Entry,
    k: int,
    where: Filter,
    progress: Progress,
) -> Results:
    """Rank files by how many of the model's distinct parts they hold, then by those parts' area.

    A score is the share of the model's parts that the file has.
    """
    own, path, *_ = queries.recognise(database, engine, model, progress)
    wanted = parts_of(database, engine, model, progress)
    with queries.naming(path):
        check_number(1, len(wanted))
    shared: dict[Entry, list[tuple[float, IndexedPart | None]]] = defaultdict(list)
    with database.read() as db:
        for part, mark in wanted:
            progress.check()
            alone = listing.by_content(db, parts.same_files(db, mark) if mark else [], where)
            found = dict.fromkeys(alone) | dict(parts.holders(db, part.content, where))
            for entry, record in found.items():
                shared[entry].append((part.area, record))
    ranked = sorted(
        (entry for entry in shared if not own or entry.id != own.id),
        key=lambda e: (-len(shared[e]), -sum(area for area, _ in shared[e]), str(e.path)),
    )
    hits = []
    for entry in ranked[:k]:
        count, largest = len(shared[entry]), max(shared[entry], key=lambda pair: pair[0])[1]
        hits.append(Hit(entry, count / len(wanted), False, part=largest, shared=count))
    title = f"the parts of {paths.shown(path.name)}"
    return Results(path, own, tuple(hits), SHARED_PARTS, title=title)
