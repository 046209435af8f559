"""Labels the hits that are copies or revisions of the query."""

from PySide6.QtCore import QObject

from shapesearch_gui.geometry.alignment.relation import Match
from shapesearch_gui.gui.session import Session


class Badges(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        session.results_changed.connect(self._label)

    def _label(self) -> None:
        hits = self._session.results.hits if self._session.results else ()
        self._session.set_badges({hit.entry.path: _badge(hit.match) for hit in hits if hit.match})


def _badge(match: Match) -> str:
    return match.changes.capitalize() if match.places else match.badge
