"""A library of models: the one class that the window, the command line and scripts use."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

import numpy as np

from shapesearch_gui.descriptors import registry
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.library import export, file_tasks, marks_file
from shapesearch_gui.library.engine import Engine
from shapesearch_gui.library.indexing import up_direction
from shapesearch_gui.library.indexing.run import IndexingRun
from shapesearch_gui.library.library_folders import library_folder
from shapesearch_gui.library.marks_file import ImportedMarks
from shapesearch_gui.library.organising.api import Organising
from shapesearch_gui.library.parts import Parts
from shapesearch_gui.library.paths import AnyPath
from shapesearch_gui.library.pieces.query import Containing
from shapesearch_gui.library.pieces.search import PieceSearch
from shapesearch_gui.library.records import (
    EVERYTHING,
    Entry,
    Example,
    Filter,
    Fold,
    Folder,
    IndexReport,
    Pending,
    Problem,
    Query,
    Results,
    SharedParts,
    Sort,
    Status,
    Unreadable,
)
from shapesearch_gui.library.search import queries
from shapesearch_gui.library.search.searcher import Searcher
from shapesearch_gui.library.search.stacks import Stacker
from shapesearch_gui.library.store import entry_lines, filters, folders, listing, marks, setups
from shapesearch_gui.library.store.database import Database
from shapesearch_gui.library.store.ordering import Ordering
from shapesearch_gui.progress import Progress

if TYPE_CHECKING:
    from shapesearch_gui.descriptors.explanation.explainer import Explainer
    from shapesearch_gui.descriptors.explanation.score import ScoreBreakdown
    from shapesearch_gui.descriptors.inference.embedder import Embedder
    from shapesearch_gui.descriptors.weights.sets import Weights

T = TypeVar("T")


class Library(Organising):
    """A database of model files, searchable by shape. The files are only ever read.

    Opening is quick and loads no network. Every method may be called from any thread, also while
    another thread or process is indexing. Those that take a `progress` can be slow, and raise
    `Cancelled` when it is cancelled. Failures are `ShapeSearchError`s.

    `folder` defaults to $SHAPESEARCH_LIBRARY, else to the user's data folder, and is created if
    need be. `device` is "auto", "cpu", "cuda" or "mps".
    """

    def __init__(self, folder: AnyPath | None = None, device: str = "auto") -> None:
        self.folder = library_folder(folder)
        self.database = Database(self.folder)
        self.read_only = self.database.read_only  # It can then be searched, but not changed.
        self.engine = Engine(device)
        self._searcher = Searcher(self.database, self.engine)
        self._pieces = PieceSearch(self.database, self.engine)
        self._ordering = Ordering()
        self._stacker = Stacker()
        self.parts = Parts(self.database, self.engine)
        super().__init__(self.database, self.engine, self._searcher)

    def close(self) -> None:
        """Stop the worker processes and close the database. Cancel running jobs first."""
        self.engine.close()
        self._searcher.close()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Indexing. One such job runs on a library at a time; a second waits its turn.

    def index(
        self,
        paths: AnyPath | Iterable[AnyPath] = (),
        *,
        exclude: Sequence[str] | None = None,
        weights: AnyPath | None = None,
        up: str | None = None,
        retry: bool = False,
        scheduler: str | None = None,
        shapes_only: bool = False,
        progress: Progress | None = None,
    ) -> IndexReport:
        """Add folders, archives or files, or bring them up to date; with none, all known folders.

        Only what was added, changed, moved or deleted costs time, and what was done before a
        cancel is kept. A path inside a known folder rescans just that part. `exclude` (glob
        patterns for names or relative paths), `weights` and `up` ("auto", "+y", "+z"...) are
        remembered. With other `weights` or `up`, search uses the old embeddings until the new are
        complete. `retry` reads unchanged problem files again. `scheduler` is a Dask address.
        `shapes_only` leaves out what is `pending`, so that search by shape is ready sooner.
        """
        listed = [paths] if isinstance(paths, str | os.PathLike) else paths
        job = IndexingRun(
            self.database, self.engine, progress or Progress(), scheduler, shapes_only
        )
        return job.index([Path(path) for path in listed], exclude, weights, up, retry)

    def use_weights(
        self, weights: AnyPath, progress: Progress | None = None, *, shapes_only: bool = False
    ) -> IndexReport:
        """Embed the library with other weights, then switch. The next `index` resumes a cancel."""
        job = IndexingRun(self.database, self.engine, progress or Progress(), None, shapes_only)
        return job.embed(weights)

    def pending(self) -> list[Pending]:
        """The descriptors that `complete` would add, and those that were declined."""
        with self.database.read() as db:
            setup, declined = setups.stored(db).current, setups.declined(db)
        return self.engine.pending(setup, declined)

    def complete(self, progress: Progress | None = None) -> IndexReport:
        """Download and add what is `pending`, without a scan. The next call resumes a cancel."""
        return IndexingRun(self.database, self.engine, progress or Progress()).embed()

    def decline_download(self, declined: bool = True) -> None:
        """Keep `index` and `complete` from adding what is `pending`, or with False allow it."""
        with self.database.write() as db:
            later = [kind.name for kind in registry.DESCRIPTORS if kind.second_pass]
            setups.decline(db, later if declined else [])

    def go_back(self) -> None:
        """Return at once to the previous weights, or give up a switch that is not complete."""
        setups.go_back(self.database)

    def remove_folder(self, path: AnyPath, progress: Progress | None = None) -> int:
        """Stop following a folder, and count its models. Adding it again brings its marks back."""
        return IndexingRun(self.database, self.engine, progress or Progress()).forget(Path(path))

    def locate_folder(
        self, folder: AnyPath, new_place: AnyPath, progress: Progress | None = None
    ) -> IndexReport:
        """Follow an added folder that was renamed, or is mounted elsewhere, with all its marks."""
        job = IndexingRun(self.database, self.engine, progress or Progress(), shapes_only=True)
        return job.relocate(Path(folder), Path(new_place))

    def set_up(self, entry: Entry, up: str | None, progress: Progress | None = None) -> Entry:
        """Correct a model's up direction, or clear that with None. It is embedded anew."""
        up_direction.set_up(self.database, self.engine, entry, up, progress or Progress())
        return self.entries_by_id([entry.id])[0]

    # Searching

    def search(
        self,
        query: Example | Query | SharedParts | Containing,
        k: int = 20,
        *,
        method: str = "combined",
        rerank: bool = True,
        true_size: bool = False,
        where: Filter = EVERYTHING,
        up: str | None = None,
        progress: Progress | None = None,
    ) -> Results:
        """The `k` entries most like a model, a picture or a `Query`, less the query's own.

        A model is a path, an entry or a trimesh object; searched for alone, its copies come first.
        It may also be a `PartOf` a file. A hit is a file, whose `part` says what matched in it.
        A picture is a path, a Pillow image or a `Picture`. Words and pictures need SigLIP, and
        raise `DescriptorUnavailable` until the library has it.

        `method` is "combined", "gvcnn", "dlan" or "siglip". `where` applies before the cut to `k`.
        A file whose bytes the library knows needs no network, and an entry does not even need its
        file. `up` overrides the up direction of the query's models.

        Among hits of nearly a model's shape, the nearest in size comes first. With `true_size`,
        size counts for every hit.

        `Containing(piece)` lists only the models that hold the piece, each with its `fit`. Of the
        options, only `where` applies to it.
        """
        progress = progress or Progress()
        if isinstance(query, Containing):
            return self._pieces.search(query, k, where, progress)
        return self._searcher.search(query, k, method, rerank, where, up, progress, true_size)

    def prepare_pieces(self, progress: Progress | None = None) -> int:
        """Make the local features that `Containing` needs, and count the models that got them.

        The first such search does this itself, and indexing keeps them up to date afterwards.
        """
        return self._pieces.prepare(progress or Progress())

    def explain_score(
        self, results: Results, model: AnyPath, progress: Progress | None = None
    ) -> "ScoreBreakdown | None":
        """Each descriptor's part in a model's score. None unless the query was one model."""
        return self._searcher.explain_score(results, Path(model), progress or Progress())

    def neighbours(self, content: int, k: int = 10) -> list[tuple[int, float]]:
        """The `k` other contents nearest to one, with their similarities, not re-ranked."""
        return self._searcher.neighbours(content, k)

    def likely_copies(self, content: int) -> list[int]:
        """The other contents whose surface moments match this one's."""
        return self._searcher.likely_copies(content)

    def warm_up(self, progress: Progress | None = None) -> None:
        """Load the networks, the index and a reader, so that the first search is quick too."""
        self._searcher.warm_up(progress or Progress())

    def weights(self) -> "Weights":
        """The weights that search uses."""
        with self.database.read() as db:
            return self.engine.weights(setups.stored(db).current)

    def embedder(self, progress: Progress | None = None) -> "Embedder":
        """The networks of those weights, loaded if they are not yet."""
        return self.engine.loaded_embedder(self.weights(), progress or Progress())

    def explainer(self, progress: Progress | None = None, download: bool = True) -> "Explainer":
        """What the inspectors ask for spheres and view groups. It loads a network on first use."""
        from shapesearch_gui.descriptors.explanation.explainer import Explainer

        progress = progress or Progress()
        call = partial(self.run_in_worker, progress=progress)
        return Explainer(self.engine.embedder(self.weights()), call, progress, download)

    @property
    def device(self) -> str | None:
        """Where the networks run, once they are loaded."""
        return self.engine.device

    def use_device(self, device: str) -> None:
        """Run later jobs on this device."""
        self.engine.use_device(device)

    def run_in_worker(
        self,
        function: Callable[..., T],
        *arguments: object,
        progress: Progress | None = None,
        slow: bool = False,
    ) -> T:
        """Run a module's function in a worker process. A `slow` one keeps no query waiting."""
        workers = self.engine.index_workers if slow else self.engine.workers
        return workers.call(function, *arguments, progress=progress)

    def read_shape(self, path: AnyPath, progress: Progress | None = None) -> Shape:
        """Load any model in a worker process, so that a reader's crash is only a `ReadError`."""
        return self.run_in_worker(file_tasks.read, Path(path).absolute(), progress=progress)

    # Browsing

    def count(self, where: Filter = EVERYTHING) -> int:
        with self.database.read() as db:
            return filters.count(db, where)

    def ids(
        self,
        where: Filter = EVERYTHING,
        sort: Sort = "name",
        descending: bool = False,
        limit: int | None = None,
    ) -> np.ndarray:
        """The ids of the matching entries in order: a grid's rows, for `entries_by_id` to fill.

        The first few hundred, asked for by `limit`, come at once however large the library is.
        """
        self._group_first(where, sort)
        with self.database.read() as db:
            return self._ordering.ids(db, where, sort, descending, limit)

    def entries(
        self,
        where: Filter = EVERYTHING,
        sort: Sort = "name",
        descending: bool = False,
        offset: int = 0,
        limit: int | None = None,
    ) -> list[Entry]:
        """A page of the matching entries."""
        end = None if limit is None else offset + limit
        self._group_first(where, sort)
        with self.database.read() as db:
            return listing.by_id(db, self._ordering.ids(db, where, sort, descending, end)[offset:])

    def stacks(
        self, ids: Iterable[int], fold: Fold = "copies", progress: Progress | None = None
    ) -> list[list[int]]:
        """These entries in stacks of "copies", or also of a family's "sizes", in their order."""
        listed, stacks = np.fromiter(ids, np.int64), dict[int, list[int]]()
        tops = self.stack_tops(listed, fold, progress)
        for entry, top in zip(listed.tolist(), tops.tolist(), strict=True):
            stacks.setdefault(top, []).append(entry)
        return list(stacks.values())

    def stack_tops(
        self, ids: np.ndarray, fold: Fold = "copies", progress: Progress | None = None
    ) -> np.ndarray:
        """The same for a long list: for each entry, the position of the first of its stack."""
        with self.database.read() as db:
            return self._stacker.tops(db, ids, fold, progress or Progress())

    def entries_by_id(self, ids: Iterable[int]) -> list[Entry]:
        """These entries in this order, less any that no longer exist."""
        with self.database.read() as db:
            return listing.by_id(db, ids)

    def json_by_id(self, ids: np.ndarray) -> list[bytes]:
        """The same entries as lines of JSON, which is many times quicker."""
        with self.database.read() as db:
            return entry_lines.lines(db, ids)

    def paths_by_id(self, ids: Iterable[int]) -> list[str]:
        """Only their paths, which is many times quicker."""
        with self.database.read() as db:
            return listing.paths_of(db, ids)

    def entries_of(self, contents: Iterable[int]) -> list[Entry]:
        """The entries that have these contents."""
        with self.database.read() as db:
            return listing.by_content(db, contents, EVERYTHING)

    def entry_at(self, path: AnyPath) -> Entry | None:
        with self.database.read() as db:
            return listing.at(db, Path(path))

    def thumbnail(self, entry: Entry, clay: bool = False) -> bytes | None:
        """A stored image file with a transparent background. It changes with `up_of(entry)`.

        With `clay`, it lacks the model's own colours.
        """
        with self.database.read() as db:
            return listing.thumbnail(db, entry.content, clay)

    def up_of(self, entry: Entry | None) -> str:
        """The `up` that poses this entry, or a file from outside, as the networks see it."""
        with self.database.read() as db:
            return (entry and entry.up) or setups.stored(db).current.up

    def up_at(self, path: AnyPath, progress: Progress | None = None) -> str:
        """The same for any file. One with the bytes of a corrected entry is corrected too."""
        return queries.up_at(self.database, self.engine, Path(path), progress or Progress())

    def folders(self) -> list[Folder]:
        """The folders, archives and single files that were added."""
        with self.database.read() as db:
            return folders.top(db)

    def subfolders(self, path: AnyPath) -> list[Folder]:
        """The folders and archives directly inside `path` that hold models."""
        with self.database.read() as db:
            return folders.inside(db, Path(path))

    def problems(self) -> list[Problem]:
        with self.database.read() as db:
            return listing.problems(db)

    def unreadable(self) -> list[Unreadable]:
        """The 3D files that were passed over for their format, by kind, the commonest first."""
        with self.database.read() as db:
            return listing.unreadable(db)

    def status(self) -> Status:
        with self.database.read() as db:
            return listing.status(db)

    def revision(self) -> int:
        """A number that grows whenever anyone changes the library. Cheap enough to poll."""
        return self.database.revision()

    # Tags, favourites and removal, by entry id

    def tags(self) -> dict[str, int]:
        """Each tag with its number of entries."""
        with self.database.read() as db:
            return marks.tag_counts(db)

    def add_tag(self, ids: Iterable[int], tag: str) -> None:
        with self.database.write() as db:
            marks.add_tag(db, ids, tag)

    def remove_tag(self, ids: Iterable[int], tag: str) -> None:
        with self.database.write() as db:
            marks.remove_tag(db, ids, tag)

    def set_favourite(self, ids: Iterable[int], favourite: bool = True) -> None:
        with self.database.write() as db:
            marks.set_favourite(db, ids, favourite)

    def remove(self, ids: Iterable[int]) -> int:
        """Take entries out of the library, also for later scans, and count them. Files stay."""
        with self.database.write() as db:
            return marks.remove(db, ids)

    def restore(self, ids: Iterable[int]) -> None:
        """Undo `remove`."""
        with self.database.write() as db:
            marks.restore(db, ids)

    # Export and import

    def export_marks(self, file: AnyPath) -> int:
        """Write all tags, favourites, up directions and removals as JSON, and count the models."""
        with self.database.read() as db:
            return marks_file.export_marks(db, Path(file))

    def import_marks(self, file: AnyPath, progress: Progress | None = None) -> ImportedMarks:
        """Add the marks of such a file. Those of a model that is not here wait for it."""
        job = IndexingRun(self.database, self.engine, progress or Progress(), shapes_only=True)
        return job.import_marks(Path(file))

    def export_hits(self, results: Iterable[Results], file: AnyPath) -> None:
        """Write the hits of searches as CSV."""
        export.hits_csv(results, Path(file))

    def export_embeddings(self, file: AnyPath, where: Filter = EVERYTHING) -> int:
        """Write an .npz of `paths` and an array per descriptor, and return the number of rows."""
        with self.database.read() as db:
            return export.embeddings_npz(db, where, Path(file))
