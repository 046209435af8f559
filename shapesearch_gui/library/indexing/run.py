"""One run of indexing: scan, embed what lacks embeddings, take in files, refresh Annoy."""

import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from shapesearch_gui.errors import DescriptorUnavailable, LibraryError
from shapesearch_gui.library import marks_file
from shapesearch_gui.library.engine import Engine
from shapesearch_gui.library.indexing.local_executor import Executor, LocalExecutor
from shapesearch_gui.library.indexing.pipeline import Pipeline, hash_files
from shapesearch_gui.library.indexing.scan import File, Scan
from shapesearch_gui.library.records import IndexReport
from shapesearch_gui.library.search import index_files
from shapesearch_gui.library.store import contents, departures, entries, folders, listing, setups
from shapesearch_gui.library.store.database import Database
from shapesearch_gui.library.store.moves import Moves
from shapesearch_gui.library.store.setups import Setup
from shapesearch_gui.library.store.sql import Connection
from shapesearch_gui.progress import Progress

_FIRST_BUILD = 2000  # a long run builds Annoy here, and again whenever it has half as many more


class IndexingRun:
    def __init__(
        self, database: Database, engine: Engine, progress: Progress, scheduler: str | None = None
    ) -> None:
        self._database, self._engine, self._progress = database, engine, progress
        self._scheduler = scheduler
        self._counts: Counter[str] = Counter()
        self._setup = Setup()
        self._corrections: dict[str, str] = {}
        self._saves, self._next_build = 0, _FIRST_BUILD
        self._built_early = False

    def run(
        self,
        paths: list[Path],
        exclude: Sequence[str] | None,
        weights: str | os.PathLike[str] | None,
        up: str | None,
        retry: bool,
    ) -> IndexReport:
        with (
            self._turn(),
            self._database.connection() as db,
            self._executor(db, weights, up) as executor,
        ):
            starts = self._starts(db, paths, [exclude] if isinstance(exclude, str) else exclude)
            return self._update(db, executor, starts, retry)

    def relocate(self, folder: Path, target: Path) -> IndexReport:
        with (
            self._turn(),
            self._database.connection() as db,
            self._executor(db, None, None) as executor,
        ):
            with self._database.write(db):
                start = folders.relocate(db, folder, target)
            return self._update(db, executor, [start], retry=False)

    def switch(self, weights: str | os.PathLike[str]) -> IndexReport:
        with (
            self._turn(),
            self._database.connection() as db,
            self._executor(db, weights, None) as executor,
        ):
            setups.begin(self._database, self._setup)
            self._complete(db, executor)
            return self._finish(db)

    def import_marks(self, file: Path) -> marks_file.ImportedMarks:
        """It takes a turn, since a model that gets an up direction is embedded anew."""
        models = marks_file.read_marks(file)
        with self._turn(), self._database.connection() as db:
            with self._database.write(db):
                imported = marks_file.import_marks(db, models)
            if imported.applied and any(model.up for model in models):
                with self._executor(db, None, None) as executor:
                    setups.begin(self._database, self._setup)
                    self._complete(db, executor)
        return imported

    def forget(self, path: Path) -> int:
        with self._turn(), self._database.write() as db:
            return folders.forget(db, path)

    def _update(
        self, db: Connection, executor: Executor, starts: list[Path], retry: bool
    ) -> IndexReport:
        now = time.time()
        scan, moves = (
            Scan(self._database, db, now, self._progress),
            Moves(self._database, db, now),
        )

        def look(places: list[Path], retry: bool) -> None:
            self._progress.stage("Looking for models")
            for place in places:
                scan.run(place, retry)
            if suspects := moves.find_suspects():
                self._progress.stage("Looking for moved files", suspects)
                moves.note(hash_files(executor, moves.suspects(), self._progress))

        setups.begin(self._database, self._setup)
        look(starts, retry)
        self._counts["unchanged"] = scan.seen - scan.total
        others = [top for top in folders.outermost(list(folders.patterns(db))) if top not in starts]
        if others and moves.may_cross_folders():
            with scan.only_for_moves():
                look(others, False)
        self._corrections = moves.apply(self._setup, self._progress)
        self._counts.update(moves.counts)
        self._complete(db, executor)
        self._ingest(executor, "Indexing", scan.work(), scan.total, live=True)
        settled = setups.is_settled(db, self._setup)
        with self._database.write(db):
            departures.settle(db)
            self._counts["deleted"] = departures.count_deleted(db, now)
        if settled and not setups.is_settled(db, self._setup):  # A file has inherited an up.
            self._complete(db, executor)
        return self._finish(db)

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

    def _executor(
        self, db: Connection, name: str | os.PathLike[str] | None, up: str | None
    ) -> closing[Executor]:
        self._setup, weights = setups.choose(setups.stored(db), name, up)
        if not self._scheduler:
            return closing(LocalExecutor(self._engine, weights))
        from shapesearch_gui.library.indexing.dask_executor import DaskExecutor

        return closing(DaskExecutor(self._scheduler, self._setup, weights))

    def _starts(
        self, db: Connection, paths: list[Path], exclude: Sequence[str] | None
    ) -> list[Path]:
        chosen = paths or folders.outermost(list(folders.patterns(db)))
        with self._database.write(db):
            for path in paths:
                folders.recall(db, path)
            return folders.outermost([folders.add(db, path, exclude) for path in chosen])

    def _complete(self, db: Connection, executor: Executor) -> None:
        """Embed the known models that lack the setup's embeddings, and only then switch to it."""
        if setups.is_settled(db, self._setup):
            return
        since = self._database.revision()
        lacking = contents.incomplete(db, self._setup)
        if len(lacking) and (usable := self._usable(db, executor)) != self._setup:
            self._setup, lacking = usable, contents.incomplete(db, usable)
        self._embed(db, executor, lacking)
        if self._setup != setups.stored(db).current:
            self._build(force=True)
            self._change_over(db, executor, since)
        with self._database.write(db):
            setups.drop_unneeded(db)
            if not len(lacking):
                setups.settle(db, self._setup)

    def _usable(self, db: Connection, executor: Executor) -> Setup:
        """Without its backbone a setup does with DLAN, but never in place of one with GVCNN."""
        old, new, gvcnn = setups.stored(db).current, self._setup, executor.weights.config.gvcnn
        same_choice = (old.weights, old.up) == (new.weights, new.up)
        if same_choice or not gvcnn or "gvcnn" not in old.fingerprints:
            return new.keeping(executor.load(self._progress))
        from shapesearch_gui.descriptors.gvcnn.download import pretrained_file

        try:
            if not self._scheduler:  # `load` would tell the user that it goes on without
                pretrained_file(gvcnn.backbone, self._progress)
            if "gvcnn" not in executor.load(self._progress):
                raise DescriptorUnavailable("GVCNN's backbone could not be fetched.")
        except DescriptorUnavailable as error:
            setups.begin(self._database, old)  # or every later rescan would fail here too
            raise DescriptorUnavailable(f"The library stays as it is. {error}") from error
        return new

    def _change_over(self, db: Connection, executor: Executor, since: int) -> None:
        """A model that the user turns meanwhile loses its new embeddings, so it is done again."""
        redone: list[int] = []
        while True:
            with self._database.write(db):
                turned = contents.incomplete(db, self._setup, since)
                if not len(turned):
                    contents.touch(db, redone)  # the new build may lack them
                    setups.finish(db, self._setup)
                    return
                since = self._database.revision()
            self._embed(db, executor, turned)
            redone += turned.tolist()

    def _embed(self, db: Connection, executor: Executor, wanted: np.ndarray) -> None:
        files = contents.files(db, wanted)
        self._ingest(executor, "Embedding the library", files, len(wanted), live=False)

    def _ingest(
        self, executor: Executor, title: str, files: Iterator[File], total: int, live: bool
    ) -> None:
        if total:
            self._progress.stage(title, total)
            saved = self._saved if live else lambda: None
            job = Pipeline(
                self._database,
                executor,
                self._setup,
                self._progress,
                self._narrowed,
                saved,
                self._corrections,
            )
            job.run(files)
            self._counts.update(job.counts)

    def _narrowed(self, setup: Setup) -> None:
        self._setup = setup
        with self._database.write() as db:
            setups.finish(db, setup)

    def _saved(self) -> None:
        """Searches meanwhile compare the query with everything newer than the last build."""
        self._saves += 1
        if self._saves >= self._next_build:
            with self._database.read() as db:
                models = listing.status(db).models
            self._next_build = self._saves + max(_FIRST_BUILD, models // 2)
            if self._saves >= models // 3:
                self._build(force=True, announce=False)
                self._built_early = True

    def _build(self, force: bool, announce: bool = True) -> None:
        with self._database.read() as db:
            if not index_files.is_due(self._database, db, self._setup, force):
                return
        if announce:
            self._progress.stage("Building the search index")
        try:
            index_files.make(
                self._database, self._engine.index_workers, self._setup, self._progress
            )
        except LibraryError as error:
            self._progress.say(f"{error} Search works without it, but more slowly.")

    def _finish(self, db: Connection) -> IndexReport:
        with self._database.write(db):
            entries.prune(db)
        self._build(force=self._built_early)
        index_files.sweep(self._database)
        status = listing.status(db)
        tallies = ("added", "changed", "moved", "deleted", "unchanged", "problems", "embedded")
        counts = {name: self._counts[name] for name in tallies}
        return IndexReport(offline=status.offline, unreadable=status.unreadable, **counts)
