"""One run of indexing: scan, follow moves, embed, and then add the descriptors of a second pass."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from shapesearch_gui.descriptors.siglip.descriptor import SIGLIP
from shapesearch_gui.errors import WeightsError
from shapesearch_gui.files.walk import outermost
from shapesearch_gui.geometry.readers.archives import cache as archive_cache
from shapesearch_gui.library import marks_file
from shapesearch_gui.library.engine import Engine
from shapesearch_gui.library.indexing.embedding import EmbeddingPass
from shapesearch_gui.library.indexing.local_executor import Executor, LocalExecutor
from shapesearch_gui.library.indexing.pipeline import hash_files
from shapesearch_gui.library.indexing.scan import scan_folder
from shapesearch_gui.library.paths import AnyPath
from shapesearch_gui.library.pieces.preparation import keep_up
from shapesearch_gui.library.records import IndexReport
from shapesearch_gui.library.search import index_files
from shapesearch_gui.library.store import departures, entries, filters, folders, listing, setups
from shapesearch_gui.library.store.database import Connection, Database
from shapesearch_gui.library.store.moves import Moves
from shapesearch_gui.library.store.scan_tables import ScanTables
from shapesearch_gui.library.store.setups import Setup
from shapesearch_gui.progress import Progress

_TALLIES = ("added", "changed", "moved", "deleted", "unchanged", "problems", "embedded")


class IndexingRun:
    """One job that changes a library's models. With `shapes_only` it leaves out the second pass."""

    _db: Connection
    _executor: Executor
    _chosen: Setup  # with all the descriptors of the weights
    _first: EmbeddingPass

    def __init__(
        self,
        database: Database,
        engine: Engine,
        progress: Progress,
        scheduler: str | None = None,
        shapes_only: bool = False,
    ) -> None:
        self._database, self._engine, self._progress = database, engine, progress
        self._scheduler, self._shapes_only = scheduler, shapes_only
        self._counts: Counter[str] = Counter()

    def index(
        self,
        paths: list[Path],
        exclude: Sequence[str] | None,
        weights: AnyPath | None,
        up: str | None,
        retry: bool,
    ) -> IndexReport:
        with self._turn(), self._begun(weights, up):
            chosen = paths or folders.tops(self._db)
            patterns = [exclude] if isinstance(exclude, str) else exclude
            with self._database.write(self._db) as db:
                for path in paths:
                    folders.recall(db, path)
                starts = outermost([folders.add(db, path, patterns) for path in chosen])
            return self._update(starts, retry)

    def relocate(self, folder: Path, target: Path) -> IndexReport:
        with self._turn(), self._begun():
            with self._database.write(self._db) as db:
                start = folders.relocate(db, folder, target)
            return self._update([start], retry=False, located=True)

    def embed(self, weights: AnyPath | None = None) -> IndexReport:
        """Embed what lacks embeddings, without a scan."""
        with self._turn(), self._begun(weights):
            setups.begin(self._database, self._first.setup)
            self._first.complete()
            return self._finish()

    def import_marks(self, file: Path) -> marks_file.ImportedMarks:
        models = marks_file.read_marks(file)
        with self._turn(), self._database.write() as db:
            imported = marks_file.import_marks(db, models)
        if imported.applied and any(model.up for model in models):
            self.embed()  # those that have a new up direction
        return imported

    def forget(self, path: Path) -> int:
        with self._turn(), self._database.write() as db:
            return folders.forget(db, path)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        lock = self._database.indexing_lock()
        with self._database.explained():
            if not index_files.try_lock(lock):
                self._progress.stage("Waiting for other indexing of this library to end")
                while not index_files.try_lock(lock, seconds=0.1):
                    self._progress.check()
        try:
            self._database.check_pages()
            yield
        finally:
            lock.release()

    @contextmanager
    def _begun(self, name: AnyPath | None = None, up: str | None = None) -> Iterator[None]:
        """Choose the setup, and start the executor that embeds with it."""
        with self._database.connection() as self._db:
            self._chosen, weights = setups.choose(setups.stored(self._db), name, up)
            if self._scheduler:
                from shapesearch_gui.library.indexing.dask_executor import DaskExecutor

                self._executor = DaskExecutor(self._scheduler, self._chosen, weights)
            else:
                self._executor = LocalExecutor(self._engine, weights)
            with closing(self._executor):
                self._first = self._pass(self._first_methods())
                yield

    def _pass(self, methods: Sequence[str]) -> EmbeddingPass:
        workers, setup = self._engine.index_workers, self._chosen.keeping(methods)
        return EmbeddingPass(
            self._database, self._db, self._executor, workers, setup, self._progress
        )

    def _second_pass_methods(self, besides: Sequence[str]) -> list[str]:
        left_out = {*besides, *setups.declined(self._db)}
        descriptors = () if self._shapes_only else self._executor.weights.descriptors.values()
        return [one.name for one in descriptors if one.second_pass and one.name not in left_out]

    def _first_methods(self) -> list[str]:
        """Choose the first pass's descriptors.

        One that is meant for the second pass joins them if the library already has it, or if the
        library is empty and it needs no download.
        """
        stored = setups.stored(self._db)
        have = {*stored.current.fingerprints}
        if stored.previous and stored.previous.spaces == self._chosen.spaces:  # on the way back
            have.update(stored.previous.fingerprints)
        descriptors = self._executor.weights.descriptors.values()
        methods = [one.name for one in descriptors if not one.second_pass or one.name in have]
        if (later := self._second_pass_methods(methods)) and not filters.last_id(self._db):
            methods += self._executor.check(later, self._progress, download=False).ready
        return methods

    def _update(self, starts: list[Path], retry: bool, located: bool = False) -> IndexReport:
        db, first, now = self._db, self._first, time.time()
        scan, moves = ScanTables(self._database, db, now), Moves(self._database, db, now, located)
        setups.begin(self._database, first.setup)
        self._look(scan, moves, starts, retry)
        self._counts["unchanged"] = scan.seen - scan.total
        others = [top for top in folders.tops(db) if top not in starts]
        if others and moves.may_cross_folders():
            with scan.only_for_moves():
                self._look(scan, moves, others, False)
        corrections = moves.apply(first.setup, self._progress)
        self._counts.update(moves.counts)

        if scan.total:
            first.decide()
        first.complete()
        first.take_in(scan.work(), scan.total, corrections)
        settled = setups.is_settled(db, first.setup)
        with self._database.write(db):
            departures.settle(db)
            self._counts["deleted"] = departures.count_deleted(db, now)
        if settled:
            first.complete()  # in case a file has just inherited an up direction
        return self._finish()

    def _look(self, scan: ScanTables, moves: Moves, starts: list[Path], retry: bool) -> None:
        """Scan these paths, and hash the files that may have moved."""
        self._progress.stage("Looking for models")
        for start in starts:
            scan_folder(scan, start, retry, self._progress)
        if suspects := moves.find_suspects():
            self._progress.stage("Looking for moved files", suspects)
            moves.note(hash_files(self._executor, moves.suspects(), self._progress))

    def _finish(self) -> IndexReport:
        with self._database.write(self._db) as db:
            entries.prune(db)
        self._first.build()
        self._counts.update(self._first.counts)
        keep_up(self._database, self._executor.call, self._executor.readers, self._progress)
        self._second_pass()
        self._prepare_queries()
        index_files.sweep(self._database)
        archive_cache.trim(in_use_seconds=0)
        status = listing.status(self._db)
        counts = {name: max(self._counts[name], 0) for name in _TALLIES}
        return IndexReport(offline=status.offline, unreadable=status.unreadable, **counts)

    def _prepare_queries(self) -> None:
        """Export SigLIP's towers for words and pictures now, and not in the first search."""
        if not self._shapes_only and SIGLIP in setups.stored(self._db).current.fingerprints:
            with suppress(WeightsError):  # That search tries again, and names the cause.
                self._engine.query_embedder(self._executor.weights).prepare(self._progress)

    def _second_pass(self) -> None:
        """Search goes on with the first descriptors until every model has the others too."""
        done = list(self._first.setup.fingerprints)
        later = self._second_pass_methods(done)
        if not later or not filters.last_id(self._db):
            return
        second = self._pass([*done, *later])
        second.decide()
        if second.setup == self._first.setup:
            return
        titles = " and ".join(one.title for one in self._executor.weights.select(later))
        second.complete(f"Adding {titles}")
        self._counts["problems"] += second.counts["problems"]
        self._counts["embedded"] = max(self._counts["embedded"], second.counts["embedded"])
