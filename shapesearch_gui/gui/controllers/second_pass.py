"""Adds search by words and pictures in the background, once search by shape is ready."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from shapesearch_gui.gui.empty_state import Message, Step
from shapesearch_gui.gui.jobs import Job
from shapesearch_gui.gui.session import INDEXING, SECOND_PASS, Session
from shapesearch_gui.library.records import Pending
from shapesearch_gui.progress import MissingDescriptor, Progress

FEATURE = "Search by words and pictures"


class SecondPass(QObject):
    """Runs `Library.complete` whenever something is pending and no other indexing is."""

    changed = Signal()  # `pending`, or what `explain` would say
    finished = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._library, self._jobs = session, session.library, session.jobs
        self.pending: Pending | None = None
        self.held = True  # The window is not up yet, or the user has cancelled indexing.
        self._paused = False  # by the user, or by a failure
        self._failure = self._notice = ""
        self._job: Job | None = None
        self._interrupted = False  # The job was cancelled for other indexing, not by the user.
        self._jobs.changed.connect(self._jobs_changed)
        session.library_changed.connect(self.check)

    def check(self) -> None:
        """Ask the library what is pending, and start on it if nothing stands in the way."""
        if not self._library.read_only:
            self._jobs.latest(
                "pending", lambda _: self._library.pending(), self._take, lambda _: self._take([])
            )

    def resume(self) -> None:
        """Go on after a cancel or a failure, or take back a refusal."""
        self._show_notice("")
        self._set_declined(False)

    def decline(self) -> None:
        """Stop, and have the library remember not to start again."""
        self._paused = True
        self._show_notice("")
        self._interrupt()
        self._set_declined(True)

    def note_missing(self, missing: MissingDescriptor) -> bool:
        """Take a job's notice as the cause of a failure, and say whether it was about this pass."""
        ours = self.pending is not None and self.pending.descriptor == missing.name
        if ours and self._job:
            self._failure = missing.cause
        return ours

    def explain(self) -> Message | None:
        """Say why words and pictures do not work yet, or give None if nothing is pending."""
        if self.pending is None:
            return None
        size = download_size(self.pending)
        decline: list[Step] = [("Do not download", self.decline)] if size else []
        if self.pending.declined:
            text = f"It needs a download of {size}. " if size else ""
            text += "It runs on this computer, so your words and pictures are sent nowhere."
            step = (f"Download {size}" if size else "Turn on", self.resume)
            return Message("image", f"{FEATURE} is turned off", text, [step])
        if self._paused and self._failure:
            steps = [("Try again", self.resume), *decline]
            return Message("warning", f"{FEATURE} could not be added", self._failure, steps)
        if self._paused or self.held:
            text = f"It needs a download of {size}." if size else "What it had done is kept."
            return Message(
                "pause", f"{FEATURE} is paused", text, [("Resume", self.resume), *decline]
            )
        doing = f"downloads {size}, and then looks" if size else "looks"
        text = f"ShapeSearch {doing} at each model once. The hits will then appear here."
        text = ("Search by shape comes first. " if self._jobs.busy(INDEXING) else "") + text
        steps = [("End the search", self._session.browsing.end_search), *decline]
        return Message("hourglass", f"{FEATURE} is not ready yet", text, steps)

    def _set_declined(self, declined: bool) -> None:
        def done(_: None) -> None:
            self._paused, self._failure = declined, ""
            self.held = self.held and declined
            self.pending = self.pending and replace(self.pending, declined=declined)
            self.changed.emit()
            self.check()

        self._jobs.start(
            "edits", lambda _: self._library.decline_download(declined), done, keep=True
        )

    def _take(self, pending: list[Pending]) -> None:
        self.pending = first = next(iter(pending), None)
        overview, size = self._session.overview, download_size(first) if first else ""
        self._paused = self._paused and first is not None
        if not first or not (size or self._paused):
            self._show_notice("")
        waiting = self._job or self.held or self._paused or self._jobs.busy(INDEXING)
        if first and not first.declined and overview and overview.status.models and not waiting:
            self._interrupted, self._failure = False, ""
            self._job = self._jobs.start(
                SECOND_PASS, self._complete, self._completed, self._failed, f"Adding {first.title}"
            )
            if size:
                text = f"{FEATURE} is being added in the background. It is a download of {size}."
                self._show_notice(text, ("Do not download", self.decline))
        self.changed.emit()

    def _complete(self, progress: Progress) -> list[Pending]:
        self._library.complete(progress)
        return self._library.pending()

    def _completed(self, pending: list[Pending]) -> None:
        if pending:
            self._failed(self._failure or f"{pending[0].title} is still missing.")
        else:
            self._take(pending)
            self.finished.emit()

    def _failed(self, cause: str) -> None:
        self._paused, self._failure = True, cause
        text = f"{FEATURE} could not be added. {cause}"
        self._show_notice(text, ("Try again", self.resume), alert=True)

    def _jobs_changed(self) -> None:
        job = self._job
        if job and job not in self._jobs.active:
            self._job = None
            if job.cancelled and not self._interrupted:
                self._paused = True
                text = f"{FEATURE} is paused. What it had done is kept."
                self._show_notice(text, ("Resume", self.resume))
            self._session.refresh()
        if self._jobs.busy(INDEXING):
            self._interrupt()
        self.check()

    def _interrupt(self) -> None:
        if self._job and not self._job.cancelled:
            self._interrupted = True
            self._job.cancel()

    def _show_notice(self, text: str, step: Step | None = None, alert: bool = False) -> None:
        """Replace this pass's notice. One that the user has dismissed does not come back."""
        if text != self._notice:
            self._session.withdraw(self._notice)
            self._notice = text
            if text:
                (self._session.warned if alert else self._session.announced).emit(text, step)


def download_size(pending: Pending) -> str:
    """The size of what has yet to be downloaded, or "" if nothing has."""
    return f"{max(pending.download_bytes >> 20, 1):,} MB" if pending.download_bytes else ""
