"""The jobs that change the library's models or weights, and what the user is told of them."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from shapesearch_gui.descriptors.inference import device
from shapesearch_gui.descriptors.registry import COMBINED
from shapesearch_gui.gui.controllers.auto_rescan import AutoRescan, Done, Work
from shapesearch_gui.gui.controllers.second_pass import SecondPass
from shapesearch_gui.gui.jobs import Job
from shapesearch_gui.gui.session import INDEXING, Session
from shapesearch_gui.gui.state.browsing import Location
from shapesearch_gui.gui.wording import counted, name_of
from shapesearch_gui.library.marks_file import ImportedMarks
from shapesearch_gui.library.paths import shown
from shapesearch_gui.library.records import IndexReport
from shapesearch_gui.locations import bundled
from shapesearch_gui.progress import MissingDescriptor, Progress

SWITCHING = "Changing weights"
SAMPLE_QUERY = "gears/spoked gear 26 teeth.ply"


class LibraryJobs(QObject):
    """Starts the jobs that index or change the library, and reports their outcomes."""

    locate_asked = Signal(Path)  # an added folder that is absent

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._library, self._jobs = session, session.library, session.jobs
        self._running: list[Job] = []
        self._missing: dict[str, str] = {}  # the notices on show, by descriptor
        self._begun = self._warm = False
        self._auto_rescan = AutoRescan(session, partial(self._index, "Checking"))
        self._jobs.changed.connect(self._job_ended)
        self.second_pass = SecondPass(session)
        self.second_pass.finished.connect(self._warm_up)
        session.library_changed.connect(self.follow)
        session.results_changed.connect(self._note_missing)
        session.location_changed.connect(self._offer_to_locate)
        self._jobs.said.connect(self._show_notice)

    def begin(self) -> None:
        """Start warming up and watching folders. Call it once the window is shown."""
        self._begun = True
        self.follow()
        self._auto_rescan.scan_all()
        self.second_pass.held = False
        self.second_pass.check()

    def close(self) -> None:
        """Stop watching folders. Call it after the session's jobs have ended."""
        self._auto_rescan.close()

    # What the user asks for

    def add(self, paths: Sequence[Path]) -> None:
        self._index(
            "Adding",
            lambda p: self._library.index(paths, progress=p, shapes_only=True),
            self._report,
        )

    def try_samples(self) -> None:
        samples = (bundled("resources") / "samples").resolve()
        location = self._session.location
        self._session.expanded.add(samples)

        def search(_: IndexReport) -> None:
            if (
                self._session.location == location
            ):  # Else the user has found something better to do.
                self._session.browsing.search(samples / SAMPLE_QUERY)

        self._index(
            "Adding the samples",
            lambda p: self._library.index(samples, progress=p, shapes_only=True),
            search,
        )

    def rescan(self, folder: Path | None = None, retry: bool = False) -> None:
        paths = [folder] if folder else []
        self._index(
            "Checking",
            lambda p: self._library.index(paths, retry=retry, progress=p, shapes_only=True),
            self._report,
        )

    def remove_folder(self, folder: Path) -> None:
        def done(_: object) -> None:
            self._leave(folder)
            text = f"“{name_of(folder)}” is no longer in the library. Its files are untouched."
            self._session.tell(text, ("Add it again", lambda: self.add([folder])))
            self._session.refresh()

        self._jobs.start(
            INDEXING, lambda p: self._library.remove_folder(folder, p), done, name="Removing"
        )

    def use_weights(self, weights: str | Path) -> None:
        """Change the weights. Search uses the old ones until the new embeddings are complete."""

        def done(_: IndexReport) -> None:
            text = f"Search now uses the weights “{name_of(Path(weights))}”."
            self._session.tell(text, ("Go back", self.go_back))

        self._switch(
            lambda progress: self._library.use_weights(weights, progress, shapes_only=True), done
        )

    def go_back(self) -> None:
        def work(progress: Progress) -> IndexReport:
            self._library.go_back()
            return self._library.index(progress=progress, shapes_only=True)

        self._switch(work)

    def use_device(self, name: str) -> None:
        def work(progress: Progress) -> None:
            self._library.use_device(name)
            if self._warm:
                self._library.warm_up(progress)

        self._jobs.start(
            "warm", work, lambda _: self._session.refresh(), name="Changing the device"
        )

    def set_up(self, ids: Iterable[int], up: str | None) -> None:
        def work(progress: Progress) -> None:
            entries = {e.content: e for e in self._library.entries_by_id(ids) if e.up != up}
            progress.stage("Turning", len(entries))
            for entry in entries.values():
                self._library.set_up(entry, up, progress)
                progress.advance()

        def failed(reason: str) -> None:
            self._session.warn(reason)
            self._session.selection_changed.emit()  # which puts the old direction back on show

        self._jobs.start("turning", work, lambda _: self._session.refresh(), failed, "Turning")

    def locate(self, folder: Path, new_place: Path) -> None:
        def done(report: IndexReport) -> None:
            self._leave(folder)
            self._session.withdraw(_absence(folder))
            self._session.tell(f"“{name_of(folder)}” is now {shown(new_place)}, with its marks.")

        self._index("Locating", lambda p: self._library.locate_folder(folder, new_place, p), done)

    def import_marks(self, file: Path) -> None:
        def done(imported: ImportedMarks) -> None:
            text = f"Imported the marks of {counted(imported.applied, 'model')}."
            if imported.waiting:
                text += f" Those of {imported.waiting:,} more wait until their files are added."
            self._session.tell(text)
            self._session.refresh()

        self._jobs.start(
            INDEXING, lambda p: self._library.import_marks(file, p), done, name="Importing"
        )

    def _leave(self, folder: Path) -> None:
        """Show the whole library if the grid is in a folder that is no longer part of it."""
        browsed = self._session.location.where.folder
        if browsed and browsed.is_relative_to(folder):
            self._session.browsing.go(Location())

    # What happens by itself

    def follow(self) -> None:
        """Watch the library's folders as the settings say, and warm up once it has models."""
        overview = self._session.overview
        if overview is None or not self._begun:
            return
        if overview.status.models and not self._warm:
            self._warm_up()
        self._auto_rescan.follow()

    def _warm_up(self) -> None:
        self._warm = True
        self._jobs.start("warm", self._library.warm_up, None, self._warm_up_failed, "Getting ready")
        if self._session.settings.device != "cpu":
            self._jobs.start("warm", lambda _: device.unused_card(), self._mention_card)

    def _mention_card(self, advice: str | None) -> None:
        def stay() -> None:
            self._session.settings.device = "cpu"

        if advice:
            self._session.warn_once(advice, ("Stay on the CPU", stay))

    def _offer_to_locate(self) -> None:
        """Tell a user who browses an absent folder what they can do."""
        overview, browsed = self._session.overview, self._session.location.where.folder
        for folder in overview.folders if overview else ():
            if folder.offline and browsed and browsed.is_relative_to(folder.path):
                step = ("Locate", partial(self.locate_asked.emit, folder.path))
                self._session.warn_once(_absence(folder.path), step)
            elif folder.offline:
                self._session.withdraw(_absence(folder.path))

    def _warm_up_failed(self, reason: str) -> None:
        """Indexing may mend the cause, such as new weights. If not, a search will name it."""
        self._warm = False

    def _show_notice(self, notice: str | MissingDescriptor) -> None:
        if isinstance(notice, str):
            self._session.warn_once(notice)
        elif not self.second_pass.note_missing(notice) and notice.name not in self._missing:
            # The first notice of it has the cause.
            self._missing[notice.name] = str(notice)
            self._session.warn_once(str(notice), ("Try now", self._download))

    def _note_missing(self) -> None:
        """Show what the last search did without, and withdraw what it no longer lacks."""
        if results := self._session.results:
            for missing in results.missing:
                self._show_notice(missing)
            if results.method == COMBINED:
                self._withdraw(self._missing.keys() - {one.name for one in results.missing})

    def _withdraw(self, names: Iterable[str]) -> None:
        for name in list(names):
            self._session.withdraw(self._missing.pop(name))

    def _download(self) -> None:
        self._withdraw(self._missing)
        self._index(
            "Checking", lambda progress: self._library.index(progress=progress, shapes_only=True)
        )

    def _index(self, name: str, work: Work, done: Done | None = None) -> None:
        self._auto_rescan.paused = self.second_pass.held = False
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
                self._auto_rescan.paused = self.second_pass.held = True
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
        if unread := report.problems + (report.unreadable if parts or not report.unchanged else 0):
            text += f"{counted(unread, 'file')} could not be read."
            self._session.warn(
                text, ("See why", lambda: self._session.browsing.go(Location("problems")))
            )
        else:
            nothing = "Nothing has changed." if report.unchanged else "No models were found."
            self._session.tell(text.strip() or nothing)


def _absence(folder: Path) -> str:
    return f"“{name_of(folder)}” is not there. Plug its drive in or, if it has moved, locate it."
