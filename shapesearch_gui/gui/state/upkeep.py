"""Keeps the library up to date: the jobs that index, and when they start by themselves."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from shapesearch_gui.gui.jobs import Job
from shapesearch_gui.gui.session import INDEXING, Session
from shapesearch_gui.gui.state.history import Place
from shapesearch_gui.gui.wording import counted, name_of
from shapesearch_gui.library.records import Entry, IndexReport
from shapesearch_gui.locations import bundled, cache_folder, data_folder
from shapesearch_gui.progress import Progress

if TYPE_CHECKING:
    from shapesearch_gui.gui.state.watcher import Watcher

Work = Callable[[Progress], IndexReport]
Done = Callable[[IndexReport], None]
SWITCHING = "Changing weights"
SAMPLE_QUERY = "gears/spoked gear 26 teeth.ply"
SETTLE_MS = 1500  # a file that is being copied changes many times
RESCAN_SECONDS = 300  # network shares announce no changes, nor does a drive that comes back
RESCAN_SHARE = 0.05  # of the time, at most, for a library that is slow to scan


class Upkeep(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._library, self._jobs = session, session.library, session.jobs
        self.paused = False  # The user cancelled, so nothing starts by itself.
        self._running: list[Job] = []
        self._watcher: Watcher | None = None
        self._watched: set[Path] = set()
        self._touched: set[Path] = set()
        self._begun = self._warm = False
        self._settle = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._settle.timeout.connect(self._scan_touched)
        self._again = QTimer(self, singleShot=True)
        self._again.timeout.connect(self._scan_all)
        self._jobs.changed.connect(self._job_ended)
        session.library_changed.connect(self.follow)
        session.results_changed.connect(self._offer_download)

    def begin(self) -> None:
        """Start the work that nobody asks for. Call it once the window is up."""
        self._begun = True
        self.follow()
        self._scan_all()

    def close(self) -> None:
        """Call after the session's jobs have ended."""
        self._settle.stop()
        self._again.stop()
        if self._watcher:
            self._watcher.close()

    # What the user asks for

    def add(self, paths: Sequence[Path]) -> None:
        self._index("Adding", lambda p: self._library.index(paths, progress=p), self._report)

    def try_samples(self) -> None:
        samples = (bundled("resources") / "samples").resolve()
        place = self._session.place
        self._session.expanded.add(samples)

        def search(_: IndexReport) -> None:
            if self._session.place == place:  # Else the user has found something better to do.
                self._session.search(samples / SAMPLE_QUERY)

        self._index(
            "Adding the samples", lambda p: self._library.index(samples, progress=p), search
        )

    def rescan(self, folder: Path | None = None, retry: bool = False) -> None:
        paths = [folder] if folder else []
        self._index(
            "Checking", lambda p: self._library.index(paths, retry=retry, progress=p), self._report
        )

    def remove_folder(self, folder: Path) -> None:
        def done(_: object) -> None:
            shown = self._session.place.where.folder
            if shown and shown.is_relative_to(folder):
                self._session.go(Place())
            text = f"“{name_of(folder)}” is no longer in the library. Its files are untouched."
            self._session.tell(text, ("Add it again", lambda: self.add([folder])))
            self._session.refresh()

        self._jobs.start(
            INDEXING, lambda p: self._library.remove_folder(folder, p), done, name="Removing"
        )

    def use_weights(self, weights: str | Path) -> None:
        """Search goes on with the old weights until the new embeddings are complete."""

        def done(_: IndexReport) -> None:
            text = f"Search now uses the weights “{Path(weights).name}”."
            self._session.tell(text, ("Go back", self.go_back))

        self._switch(lambda progress: self._library.use_weights(weights, progress), done)

    def go_back(self) -> None:
        def work(progress: Progress) -> IndexReport:
            self._library.go_back()
            return self._library.index(progress=progress)

        self._switch(work)

    def use_device(self, device: str) -> None:
        def work(progress: Progress) -> None:
            self._library.engine.use_device(device)
            if self._warm:
                self._library.warm_up(progress)

        self._jobs.start("warm", work, name="Changing the device")

    def set_up(self, entry: Entry, up: str | None) -> None:
        def failed(reason: str) -> None:
            self._session.warn(reason)
            self._session.selection_changed.emit()  # which puts the old direction back on show

        if any(job.name and job.total for job in self._running):
            self._session.tell(f"{entry.name} will be turned as soon as indexing has ended.")
        self._jobs.start(
            INDEXING,
            lambda progress: self._library.set_up(entry, up, progress),
            lambda _: self._session.refresh(),
            failed,
            "Turning the model",
        )

    # What happens by itself

    def follow(self) -> None:
        """Watch the library's folders as the settings say, and warm up once it has models."""
        overview = self._session.overview
        if overview is None or not self._begun:
            return
        if overview.status.models and not self._warm:
            self._warm = True
            self._jobs.start("warm", self._library.warm_up, None, self._stay_cold, "Getting ready")
        watch = self._session.settings.watch
        folders = {folder.path for folder in overview.folders if watch and not folder.offline}
        if folders != self._watched:
            self._watched = folders
            self._jobs.latest("watch", lambda _: self._watch(folders))

    def _stay_cold(self, reason: str) -> None:
        """Indexing may mend the cause, such as new weights. If not, a search will name it."""
        self._warm = False

    def _offer_download(self) -> None:
        results = self._session.results
        if results and results.notice:
            self._session.warn_once(results.notice, ("Try now", self.rescan))

    def _watch(self, folders: set[Path]) -> None:
        from shapesearch_gui.gui.state.watcher import Watcher

        ours = (self._library.folder, data_folder(), cache_folder())
        self._watcher = self._watcher or Watcher(
            lambda folder: self._jobs.post(lambda: self._touch(folder)), ours
        )
        self._watcher.follow(folders)

    def _touch(self, folder: Path) -> None:
        self._touched.add(folder)
        self._settle.start()

    def _scan_touched(self) -> None:
        if self._jobs.busy(INDEXING):
            self._settle.start()
            return
        touched, self._touched = self._touched, set()
        groups = {root: [p for p in touched if p.is_relative_to(root)] for root in self._watched}

        def scan(progress: Progress) -> IndexReport:
            parts = []
            for root, inside in groups.items():
                if inside:
                    part = Path(os.path.commonpath(inside))
                    while part != root and not part.is_dir():
                        part = part.parent
                    parts.append(part)
            return self._library.index(parts, progress=progress)

        if any(groups.values()) and not self.paused:
            self._index("Checking", scan)

    def _scan_all(self) -> None:
        self._again.start(RESCAN_SECONDS * 1000)
        if self.paused or not self._session.settings.watch or self._jobs.busy(INDEXING):
            return
        started = time.monotonic()

        def done(report: IndexReport) -> None:
            if not report.embedded:
                pause = max(RESCAN_SECONDS, (time.monotonic() - started) / RESCAN_SHARE)
                self._again.start(int(pause * 1000))

        self._index("Checking", lambda progress: self._library.index(progress=progress), done)

    def _index(self, name: str, work: Work, done: Done | None = None) -> None:
        self.paused = False
        self._running.append(self._jobs.start(INDEXING, work, done, name=name))

    def _switch(self, work: Work, done: Done | None = None) -> None:
        """The newest choice of weights wins, without a word about the one that it stops."""
        for job in [job for job in self._running if job.name == SWITCHING]:
            self._running.remove(job)
            job.cancel()
        self._index(SWITCHING, work, done)

    def _job_ended(self) -> None:
        for job in [job for job in self._running if job not in self._jobs.active]:
            self._running.remove(job)
            self._session.refresh()
            if job.cancelled:
                self.paused = True
                text = "Indexing has stopped. What it had done is kept, and can be searched."
                self._session.warn(text, ("Resume", self.rescan))

    def _report(self, report: IndexReport) -> None:
        changes = {
            "added": report.added,
            "updated": report.changed,
            "moved": report.moved,
            "gone": report.deleted,
        }
        parts = [f"{counted(count, 'model')} {what}" for what, count in changes.items() if count]
        text = f"{', '.join(parts)}. " if parts else ""
        if report.offline:
            text += f"{counted(report.offline, 'model')} on an absent drive can still be searched. "
        if report.problems:
            text += f"{counted(report.problems, 'file')} could not be read."
            self._session.warn(text, ("See why", lambda: self._session.go(Place("problems"))))
        else:
            nothing = "Nothing has changed." if report.unchanged else "No models were found."
            self._session.tell(text.strip() or nothing)
