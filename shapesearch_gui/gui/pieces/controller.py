"""Starts searches with a region or a piece, and the job that prepares the library for them."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction

from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.gui.session import PIECES, Session
from shapesearch_gui.gui.state.query_terms import QueryTerms
from shapesearch_gui.library.pieces.regions import save_region
from shapesearch_gui.library.pieces.wording import PREPARING


def prepare(session: Session) -> None:
    """Make the features that the library lacks, and then search again."""

    def done(described: int) -> None:
        if described and session.location.query and session.location.query.piece:
            session.refresh()

    if not session.jobs.busy(PIECES):
        session.jobs.start(PIECES, session.library.prepare_pieces, done, name=PREPARING)


class PieceController(QObject):
    """`switch` is the action that turns a search by one model into one for what contains it."""

    def __init__(self, session: Session, switch: QAction) -> None:
        super().__init__(session)
        self._session, self._switch = session, switch
        self._prepared_for: Path | None = None  # After a cancel, only a new piece starts it again.
        switch.setCheckable(True)
        switch.triggered.connect(self._flip)
        session.location_changed.connect(self._show_switch)
        session.rows_changed.connect(self._prepare_if_needed)

    def find_region(self, model: Path, region: Shape) -> None:
        """Search for the models that contain a region of this one."""
        session = self._session
        session.jobs.latest(
            "region",
            lambda job: session.library.run_in_worker(save_region, model, region, progress=job),
            lambda file: session.browsing.start(QueryTerms((file,), contains=True)),
        )

    def _flip(self, on: bool) -> None:
        browsing = self._session.browsing
        query, model = browsing.location.query, browsing.example
        if query and isinstance(model, Path):
            browsing.refine(
                QueryTerms((model,), contains=True) if on else replace(query, contains=False)
            )
        self._show_switch()

    def _show_switch(self) -> None:
        query = self._session.location.query
        self._switch.setChecked(bool(query and query.piece))

    def _prepare_if_needed(self) -> None:
        query, results = self._session.location.query, self._session.results
        piece = query.piece if query else None
        if piece and results and results.unsearched and piece != self._prepared_for:
            self._prepared_for = piece
            prepare(self._session)
