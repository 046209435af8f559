"""Take files through hashing, reading and the networks into the database, all steps at once.

The calling thread makes every decision and every write. Only a few files are under way at any
time, and each is committed with all that belongs to it, so a kill loses only those few. A file
waits for its parts, which go through the same steps one by one.
"""

import queue
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from shapesearch_gui.errors import PassingError, ReadError, WorkerError
from shapesearch_gui.library.file_tasks import Changed, Description, File, Identity, Vanished
from shapesearch_gui.library.indexing.jobs import FileJob, PartJob, PartQueue
from shapesearch_gui.library.indexing.local_executor import Executor
from shapesearch_gui.library.store import contents, entries, parts
from shapesearch_gui.library.store.database import Database
from shapesearch_gui.library.store.setups import Setup
from shapesearch_gui.progress import Progress

_ATTEMPTS = 3  # at a file that changes while it is read
_BYTES_AT_ONCE = 500 << 20  # larger files are read one at a time, to bound the memory


def hash_files(
    executor: Executor, files: Iterator[File], progress: Progress
) -> Iterator[tuple[File, Identity]]:
    """Hash files and do no more. One that fails is left out, for `Pipeline` to report."""
    under_way: deque[tuple[File, Future[Identity]]] = deque()
    while True:
        while len(under_way) < 2 * executor.readers and (file := next(files, None)):
            under_way.append((file, executor.identify(file)))
        if not under_way:
            return
        file, future = under_way.popleft()
        while not wait([future], 0.05).done:
            progress.check()
        with suppress(ReadError):
            yield file, future.result()
        progress.advance()


class Pipeline:
    """Takes files in with the descriptors of a setup, all of which must be available.

    `saved` is called after each content that was embedded. `corrections` are the up directions of
    new bytes, by their hash.
    """

    def __init__(
        self,
        database: Database,
        executor: Executor,
        setup: Setup,
        progress: Progress,
        saved: Callable[[], None],
        corrections: Mapping[str, str],
    ) -> None:
        self.counts: Counter[str] = Counter()
        self._database, self._executor, self._setup, self._progress = (
            database,
            executor,
            setup,
            progress,
        )
        self._saved, self._corrections = saved, corrections
        self._loaded: set[str] = set()
        self._under_way = self._reading = self._bytes = self._embedding = 0
        self._to_read: deque[FileJob] = deque()
        self._to_embed: list[tuple[FileJob | PartJob, Description]] = []
        self._parts = PartQueue(setup)
        self._twins: dict[str, list[FileJob]] = {}  # waiting for the same bytes, by their hash
        self._finished: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()

    def run(self, files: Iterator[File]) -> None:
        executor = self._executor
        while True:
            window = 2 * (executor.threads * executor.batch + executor.readers) + executor.batch
            while self._under_way < window and (file := next(files, None)):
                self._to_read.append(FileJob(file))
                self._under_way += 1
            if not self._under_way:
                return
            self._start_embedding()
            self._start_parts(window)
            self._start_reading()
            executor.adjust_readers(
                networks_idle=bool(self._to_read or self._parts.to_read)
                and self._embedding < executor.threads
            )
            self._progress.check()
            try:
                handle = self._finished.get(timeout=0.05)
            except queue.Empty:
                continue
            handle()

    def _start_parts(self, window: int) -> None:
        executor, waiting = self._executor, self._parts.to_read
        while waiting and self._reading < executor.readers and self._parts.started < window:
            job = waiting.popleft()
            self._reading += 1
            up = self._setup.up
            reading = executor.describe(job.file, job.part.shape, up, job.methods, job.draw)
            self._then(reading, self._part_read, job)

    def _start_reading(self) -> None:
        while self._to_read and self._reading < self._executor.readers:
            job = self._to_read[0]
            if self._reading and self._bytes + job.file.size > _BYTES_AT_ONCE:
                return
            self._to_read.popleft()
            self._reading += 1
            self._bytes += job.file.size
            if not job.identity:
                self._then(self._executor.identify(job.file), self._read, job)
                continue
            up = job.correction or self._setup.up
            reading = self._executor.describe(job.file, job.identity, up, job.methods, job.draw)
            self._then(reading, self._read, job)
            if not job.file.was_problem:
                self._load(job.methods)  # while the reader starts

    def _start_embedding(self) -> None:
        executor = self._executor
        # An idle thread takes what there is; otherwise only full batches join the queue.
        while self._to_embed and (
            self._embedding < executor.threads or len(self._to_embed) >= executor.batch
        ):
            taken, self._to_embed = (
                self._to_embed[: executor.batch],
                self._to_embed[executor.batch :],
            )
            self._embedding += 1
            self._then(
                executor.embed([item[1] for item in taken]),
                self._embedded,
                [item[0] for item in taken],
            )

    def _then(
        self, future: Future[Any], handler: Callable[[Any, Any], None], subject: object
    ) -> None:
        future.add_done_callback(lambda done: self._finished.put(partial(handler, subject, done)))

    def _load(self, methods: Sequence[str]) -> None:
        if self._loaded.issuperset(methods):
            return
        progress = self._progress
        title, total, done = progress.title, progress.total, progress.done
        self._executor.load(methods, progress)
        self._loaded.update(methods)
        progress.stage(title, total)  # after any stages of the loading, and with a fresh pace
        progress.advance(done)

    def _read(self, job: FileJob, future: Future[Identity | Description]) -> None:
        self._reading -= 1
        self._bytes -= job.file.size
        try:
            result = future.result()
        except ReadError as error:
            self._failed(job, error)
            return
        if isinstance(result, Identity):
            job.identity = result
            self._identified(job)
            return
        if result.parts:
            with self._database.read() as db:
                for part in result.parts:
                    self._parts.add(db, job, part)
        self._described(job, result)

    def _part_read(self, job: PartJob, future: Future[Description]) -> None:
        self._reading -= 1
        try:
            described = future.result()
        except ReadError as error:
            for holder, _ in job.waiting if isinstance(error, PassingError) else ():
                holder.error = error
            self._part_done(job, None)
        else:
            self._described(job, described)

    def _described(self, job: FileJob | PartJob, described: Description) -> None:
        self._load(job.methods)
        if described.inputs and job.methods:
            self._to_embed.append((job, described))
        else:
            self._save(job, described)

    def _identified(self, job: FileJob) -> None:
        assert job.identity
        if job.identity.hash in self._twins:
            self._twins[job.identity.hash].append(job)
            return
        with self._database.write() as db:
            known = contents.find(db, job.identity.hash, self._setup)
            if not known or not known.complete:
                job.correction = known.up if known else self._corrections.get(job.identity.hash)
                if not known and not job.correction:
                    job.correction = contents.inherited_correction(
                        db, job.identity.hash, job.file.path
                    )
                job.methods, job.draw = contents.lacking(db, known, self._setup)
                self._twins[job.identity.hash] = []
                self._to_read.appendleft(job)
                return
            outcome = entries.link(db, job.file, job.identity, known.id)
        self._done(outcome)

    def _embedded(self, jobs: list[FileJob | PartJob], future: Future[list[Description]]) -> None:
        self._embedding -= 1
        self._start_embedding()
        for job, described in zip(jobs, future.result(), strict=True):
            self._save(job, described)

    def _save(self, job: FileJob | PartJob, described: Description) -> None:
        if isinstance(job, FileJob):
            job.described = described
            self._save_file(job)
        elif _is_finite(described):
            with self._database.write() as db:
                content = contents.save_part(db, job.digest, described, self._setup)
            self._part_done(job, content)
            self._saved()
        else:
            self._part_done(job, None)

    def _part_done(self, job: PartJob, content: int | None) -> None:
        for holder in self._parts.finish(job, content):
            self._save_file(holder)

    def _save_file(self, job: FileJob) -> None:
        """Once it has been embedded, and so have its parts."""
        assert job.identity
        if job.awaited or not (described := job.described):
            return
        if job.error or not _is_finite(described):
            self._failed(job, job.error or ReadError("The networks could not describe this shape."))
            return
        with self._database.write() as db:
            content = contents.save(db, job.identity.hash, described, self._setup, job.correction)
            parts.link(db, content, described.parts or (), job.held)
            outcome = entries.link(db, job.file, job.identity, content)
        self.counts["embedded"] += 1
        self._done(outcome)
        self._release_twins(job)
        self._saved()

    def _failed(self, job: FileJob, error: ReadError) -> None:
        self._release_twins(job)
        if isinstance(error, Vanished):  # the next scan tells a deletion from an unplugged drive
            self._done("vanished")
        elif isinstance(error, Changed) and job.attempt < _ATTEMPTS:
            self._to_read.append(FileJob(job.file, job.attempt + 1))
        else:
            if isinstance(error, WorkerError) and not job.identity:
                error = PassingError(str(error))  # hashing hangs only when the disk does
            with self._database.write() as db:
                entries.refuse(db, job.file, error)
            self._done("problems")

    def _release_twins(self, job: FileJob) -> None:
        for twin in self._twins.pop(job.identity.hash) if job.identity else ():
            self._identified(twin)

    def _done(self, outcome: str) -> None:
        self.counts[outcome] += 1
        self._under_way -= 1
        self._progress.advance()


def _is_finite(described: Description) -> bool:
    return all(np.isfinite(vector).all() for vector in described.embeddings.values())
