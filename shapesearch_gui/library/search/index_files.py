"""The search index: a cache of the embeddings, built whole under a new name and then published."""

import json
import os
import shutil
import uuid
import zlib
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from shapesearch_gui.descriptors import ranking
from shapesearch_gui.descriptors.registry import COMBINED
from shapesearch_gui.errors import LibraryError, ReadError
from shapesearch_gui.geometry.readers.stamps import stamp
from shapesearch_gui.library.file_tasks import Embeddings
from shapesearch_gui.library.records import EVERYTHING
from shapesearch_gui.library.search import coloured, reduced_vectors
from shapesearch_gui.library.store import contents, filters, parts, setups, visible
from shapesearch_gui.library.store.database import Connection, Database
from shapesearch_gui.library.store.setups import Setup
from shapesearch_gui.processes.workers import Workers
from shapesearch_gui.progress import Progress

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from shapesearch_gui.descriptors.weights.sets import Weights

FORMAT = 9  # raise it when the files or `ranking.Space` change, and builds are made anew
SAMPLE = 5000  # contents that the centres and the sketches' axes are fitted on
MOST_CHANGES = 5000  # that a search compares exactly before a build is due
_CHECKED_BYTES = 4 << 20  # Larger tables and trees would take longer to check than to search.
_SECONDS = 6 * 3600.0


@dataclass(frozen=True)
class IndexBuild:
    name: str  # of its folder
    revision: int  # contents of a later revision are not in it
    size: int
    files: dict[str, list[int]]  # each one's `_signs`: Annoy crashes on a damaged file

    def folder(self, database: Database) -> Path:
        return _home(database) / self.name

    def items(self, database: Database) -> np.ndarray:
        """The content of each of Annoy's items, whose ids must be dense. They rise."""
        return np.load(self.folder(database) / "contents.npy")

    def items_by_entry(self, database: Database) -> np.ndarray:
        """Each entry's item, or `size` for none. Filters find entries, and this spares their rows.

        An entry that has since appeared or changed has had its content touched.
        """
        return np.load(self.folder(database) / "entries.npy")

    def parts_by_entry(self, database: Database) -> np.ndarray:
        """(2, n): an entry over the item of a part that it holds, for all such pairs."""
        return np.load(self.folder(database) / "parts.npy")

    def sides(self, database: Database) -> np.ndarray:
        """(3, size): each item's `filters.SIDES`."""
        return np.load(self.folder(database) / "sides.npy", mmap_mode="r")


def methods_of(setup: Setup) -> list[str]:
    return [*setup.fingerprints, *([COMBINED] if len(setup.fingerprints) > 1 else [])]


def published(database: Database, db: Connection, setup: Setup) -> IndexBuild | None:
    """The setup's build, unless it is missing or damaged."""
    if record := visible.index_record(db, _key(setup)):
        build = IndexBuild(**json.loads(record))
        if _file_signs(build.folder(database)) == build.files:
            return build
    return None


def is_due(database: Database, db: Connection, setup: Setup, force: bool = False) -> bool:
    """With `force` any change calls for a build; otherwise it takes a tenth of the library."""
    build = published(database, db, setup)
    if not setup.fingerprints or not visible.first_entry(db):
        return False
    if not build or force:
        return True
    newer = len(visible.touched_since(db, build.revision))
    tenth = max(build.size // 10, 2)
    tried = build.items(database)[filters.sample(build.size)]
    lost = build.size * (1 - len(visible.passing(db, tried, EVERYTHING)) / max(len(tried), 1))
    return newer > min(tenth, MOST_CHANGES) or round(lost) > tenth


def make(database: Database, workers: Workers, setup: Setup, progress: Progress) -> None:
    """The caller holds the indexing lock.

    A worker does it: Annoy cannot be interrupted, and a full disk kills whoever writes its files.
    """
    sweep(database)
    folder = _home(database) / uuid.uuid4().hex
    weights = setups.open_weights(setup, exact=False)
    try:
        build = workers.call(_write, folder, setup, weights, seconds=_SECONDS, progress=progress)
    except ReadError as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise LibraryError(
            f"Cannot write the search index in {folder.parent}. Is the disk full?"
        ) from error
    with database.write() as db:
        visible.publish_index(db, _key(setup), json.dumps(asdict(build)))


def sweep(database: Database) -> None:
    """Delete builds that were replaced or cut short. The caller holds the indexing lock."""
    with database.read() as db:
        builds = [published(database, db, setup) for setup in setups.stored(db).all]
    kept = {build.name for build in builds if build}
    for folder in _home(database).glob("[0-9a-f]" * 32):
        if folder.name not in kept:
            shutil.rmtree(folder, ignore_errors=True)  # Windows keeps a file that is in use


def try_lock(lock: "BaseFileLock", seconds: float = 0) -> bool:
    try:
        lock.acquire(timeout=seconds)
    except TimeoutError:
        return False
    return True


def sample(db: Connection, setup: Setup, weights: "Weights") -> Embeddings:
    """The embeddings of a fixed, fair choice of the library's contents."""
    none = {m: np.empty((0, weights.size(m)), np.float32) for m in setup.spaces}
    return contents.embeddings(db, visible.sample(db, SAMPLE), setup.spaces)[1] or none


def _write(folder: Path, setup: Setup, weights: "Weights") -> IndexBuild:
    folder.mkdir(parents=True)
    axes = reduced_vectors.AXES + sum(map(weights.config.evidence_size, setup.spaces))
    pages = [np.empty(0, np.int64)]
    with closing(Database(folder.parent.parent)) as database, database.read() as db:
        revision = visible.revision(db)
        some = sample(db, setup, weights)
        space = ranking.Space.fit(weights, some)
        writers = {
            method: reduced_vectors.ReducedVectorWriter(
                folder, method, space.project(some, method), axes
            )
            for method in methods_of(setup)
        }
        wanted = visible.contents(db)
        for found, embeddings in contents.pages(db, wanted, setup.spaces):
            for method, writer in writers.items():
                writer.add(space.project(embeddings, method))
            pages.append(found)
        items = np.concatenate(pages)
        _write_coloured(folder, db, setup, space, items)
        np.save(folder / "entries.npy", _items_by_entry(db, items))
        np.save(folder / "parts.npy", _parts_by_entry(db, items))
        np.save(folder / "sides.npy", visible.sides(db, items))
    for writer in writers.values():
        writer.finish()
    space.write(folder / "space.npz")
    np.save(folder / "contents.npy", items)
    for file in folder.iterdir():
        with file.open("r+b") as stream:
            os.fsync(stream.fileno())
    return IndexBuild(folder.name, revision, len(items), _file_signs(folder))


def _write_coloured(
    folder: Path, db: Connection, setup: Setup, space: ranking.Space, items: np.ndarray
) -> None:
    """The table that words and pictures scan, if any item has colours."""
    spaces = coloured.spaces(setup)
    having = np.intersect1d(contents.with_colours(db, spaces.values()), items)
    if not len(having):
        return
    # However few have colours, they have a say in the axes.
    chosen = np.concatenate([ids[:: 1 + 2 * len(ids) // SAMPLE] for ids in (having, items)])
    some = coloured.project(space, contents.embeddings(db, chosen, spaces)[1])
    axes = reduced_vectors.AXES
    writer = reduced_vectors.ReducedVectorWriter(folder, coloured.VIEW, some, axes, trees=False)
    for _, embeddings in contents.pages(db, items, spaces):
        writer.add(coloured.project(space, embeddings))
    writer.finish()


def _items_by_entry(db: Connection, items: np.ndarray) -> np.ndarray:
    ids, held = visible.entries_and_contents(db)
    built = np.isin(held, items)
    table = np.full(filters.last_id(db) + 1, len(items), np.int32)
    table[ids[built]] = np.searchsorted(items, held[built])
    return table


def _parts_by_entry(db: Connection, items: np.ndarray) -> np.ndarray:
    ids, held = parts.by_entry(db)
    built = np.isin(held, items)
    return np.array([ids[built], np.searchsorted(items, held[built])], np.int32)


def _file_signs(folder: Path) -> dict[str, list[int]]:
    try:
        files = [file for file in folder.iterdir() if file.name[0] != "."]
        return {file.name: _signs(file, file.stat()) for file in files}
    except OSError:
        return {}


def _signs(file: Path, status: os.stat_result) -> list[int]:
    """What changes when a file is damaged: its size, and its checksum or else its date."""
    if file.suffix in (".npy", ".npz") or status.st_size <= _CHECKED_BYTES:
        return [status.st_size, _checksum(file, stamp(file, status))]
    return [status.st_size, status.st_mtime_ns]


@lru_cache(64)
def _checksum(file: Path, version: str) -> int:
    return zlib.crc32(file.read_bytes())


def _home(database: Database) -> Path:
    return database.folder / "annoy"


def _key(setup: Setup) -> str:
    return f"{FORMAT} {setup.key}"
