"""Keeps the collections up to date in the background."""

from PySide6.QtCore import QObject, QTimer, Signal

from shapesearch_gui.gui.jobs import Job
from shapesearch_gui.gui.session import INDEXING, SECOND_PASS, Session
from shapesearch_gui.gui.state.overview import Groups, read_groups
from shapesearch_gui.library.records import Status

LANE = "collections"
QUIET_MS = 2000  # without a change to the library, before it is grouped
FEWEST = 20  # models; a smaller library is seen at a glance


class Grouping(QObject):
    """Reads the groups after each change, and finds them anew once the library is at rest."""

    changed = Signal(object)  # the `Groups`

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._groups = session, Groups()
        self._last: tuple[Job, Status] | None = None
        self._failed = False
        self._quiet = QTimer(self, singleShot=True, interval=QUIET_MS)
        self._quiet.timeout.connect(self._regroup)
        session.library_changed.connect(self._read)
        session.location_changed.connect(self._wait_for_quiet)  # The order may have changed.

    def _read(self) -> None:
        library = self._session.library
        self._session.jobs.latest(
            "groups", lambda _: read_groups(library), self._take, lambda why: None
        )

    def _take(self, groups: Groups) -> None:
        if groups != self._groups:
            self._groups = groups
            self.changed.emit(groups)
        self._wait_for_quiet()

    def _wait_for_quiet(self) -> None:
        if self._groups.outdated:
            self._quiet.start()

    def _regroup(self) -> None:
        session, overview = self._session, self._session.overview
        if not overview or not self._groups.outdated:
            return
        if any(map(session.jobs.busy, (INDEXING, SECOND_PASS, LANE))):
            self._quiet.start()
            return
        shown = self._groups.collections or session.settings.sort == "similarity"
        # After a cancel or a failure, it waits until the library has other models or weights.
        stopped = self._last and (self._last[0].cancelled or self._failed)
        if self._last and stopped and self._last[1] == overview.status:
            return
        if shown or overview.status.models >= FEWEST:
            self._failed = False
            job = session.jobs.start(
                LANE, session.library.regroup, None, self._fail, name="Finding collections"
            )
            self._last = job, overview.status

    def _fail(self, reason: str) -> None:
        self._failed = True
        self._session.warn_once(f"Cannot find collections. {reason}")
