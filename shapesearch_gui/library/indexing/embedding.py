"""Embed a library's models with a setup, switch search over to it, and keep its index built."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

from shapesearch_gui.errors import DescriptorUnavailable, LibraryError
from shapesearch_gui.library.file_tasks import File
from shapesearch_gui.library.indexing.local_executor import Executor
from shapesearch_gui.library.indexing.pipeline import Pipeline
from shapesearch_gui.library.search import index_files
from shapesearch_gui.library.store import contents, listing, setups
from shapesearch_gui.library.store.database import Connection, Database
from shapesearch_gui.library.store.setups import Setup
from shapesearch_gui.processes.workers import Workers
from shapesearch_gui.progress import Progress

_FIRST_BUILD = 2000  # a long run builds Annoy here, and again whenever it has half as many more


class EmbeddingPass:
    """One pass over the library with one `setup`, which `decide` may narrow."""

    def __init__(
        self,
        database: Database,
        db: Connection,
        executor: Executor,
        workers: Workers,
        setup: Setup,
        progress: Progress,
    ) -> None:
        self.setup = setup
        self.counts: Counter[str] = Counter()
        self._database, self._db, self._progress = database, db, progress
        self._executor, self._workers = executor, workers
        self._decided = self._built_early = False
        self._saves, self._next_build = 0, _FIRST_BUILD

    def decide(self) -> None:
        """Find out, once, which descriptors this machine can use, and do without the others.

        Other weights never take the place of ones that have a descriptor which they would lack.
        """
        if self._decided:
            return
        self._decided, old, new = True, setups.stored(self._db).current, self.setup
        available = self._executor.check(tuple(new.fingerprints), self._progress)
        if (old.weights, old.up) != (new.weights, new.up):
            descriptors = self._executor.weights.descriptors
            needed = [m for m in new.fingerprints if not descriptors[m].second_pass]
            try:
                available.require(old.fingerprints.keys() & needed, "The library stays as it is.")
            except DescriptorUnavailable:
                setups.begin(self._database, old)  # or every later rescan would fail here too
                raise
        available.report(self._progress)
        self.setup = new.keeping(available.ready)

    def complete(self, title: str = "Embedding the library") -> None:
        """Embed the known models that lack the setup's embeddings, and only then switch to it."""
        db, wanted = self._db, self.setup
        if setups.is_settled(db, wanted):
            return
        since = self._database.revision()
        if len(lacking := contents.incomplete(db, wanted)):
            self.decide()
            lacking = lacking if self.setup == wanted else contents.incomplete(db, self.setup)
        self._embed_known(title, lacking)
        if self.setup != setups.stored(db).current:
            self.build(force=True)
            self._change_over(title, since)
        with self._database.write(db):
            setups.drop_unneeded(db)
            if not len(lacking):
                setups.settle(db, self.setup)

    def take_in(self, files: Iterator[File], total: int, corrections: Mapping[str, str]) -> None:
        """Index new and changed files, each of which can be found as soon as it is saved."""
        self._run("Indexing", files, total, corrections, live=True)

    def build(self, force: bool = False, announce: bool = True) -> None:
        """Build the search index if it is due."""
        with self._database.read() as db:
            if not index_files.is_due(self._database, db, self.setup, force or self._built_early):
                return
        if announce:
            self._progress.stage("Building the search index")
        try:
            index_files.make(self._database, self._workers, self.setup, self._progress)
        except LibraryError as error:
            self._progress.say(f"{error} Search works without it, but more slowly.")

    def _change_over(self, title: str, since: int) -> None:
        """A model that the user turns meanwhile loses its new embeddings, so it is done again."""
        redone: list[int] = []
        while True:
            with self._database.write(self._db) as db:
                turned = contents.incomplete(db, self.setup, since)
                if not len(turned):
                    contents.touch(db, redone)  # the new build may lack them
                    setups.finish(db, self.setup)
                    return
                since = self._database.revision()
            self._embed_known(title, turned)
            redone += turned.tolist()

    def _embed_known(self, title: str, wanted: np.ndarray) -> None:
        self._run(title, contents.files(self._db, wanted), len(wanted), {}, live=False)

    def _run(
        self,
        title: str,
        files: Iterator[File],
        total: int,
        corrections: Mapping[str, str],
        live: bool,
    ) -> None:
        if total:
            self._progress.stage(title, total)
            saved = self._saved if live else lambda: None
            pipeline = Pipeline(
                self._database, self._executor, self.setup, self._progress, saved, corrections
            )
            pipeline.run(files)
            if not live:  # The scan counts these files too, and finds them unchanged by then.
                pipeline.counts["unchanged"] = -pipeline.counts["changed"]
            self.counts.update(pipeline.counts)

    def _saved(self) -> None:
        """Searches meanwhile compare the query with everything newer than the last build."""
        self._saves += 1
        if self._saves >= self._next_build:
            with self._database.read() as db:
                models = listing.status(db).models
            self._next_build = self._saves + max(_FIRST_BUILD, models // 2)
            if self._saves >= models // 3:
                self._built_early = True
                self.build(announce=False)
