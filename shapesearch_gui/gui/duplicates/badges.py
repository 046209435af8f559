"""Marks the hits that are copies of the query, after the ranking has been shown."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject

from shapesearch_gui.gui.jobs import Patient
from shapesearch_gui.gui.session import Session
from shapesearch_gui.library.duplicates import Duplicates
from shapesearch_gui.library.records import Results
from shapesearch_gui.progress import Progress

LANE = "badges"


class Badges(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._duplicates = Duplicates(session.library)
        session.results_changed.connect(self._verify)

    def _verify(self) -> None:
        session, results = self._session, self._session.results
        if results is None:
            session.jobs.cancel(LANE)
            return

        def work(progress: Progress) -> dict[Path, str]:
            badges = {}
            for entry, match in self._duplicates.among_hits(results, Patient(progress)):
                progress.check()
                badges[entry.path] = match.badge
                session.jobs.post(partial(self._add, results, entry.path, match.badge))
            return badges

        # The last word also takes away badges that no longer hold.
        session.jobs.latest(LANE, work, session.set_badges)

    def _add(self, results: Results, path: Path, badge: str) -> None:
        if results is self._session.results:
            self._session.set_badges({**self._session.badges, path: badge})
