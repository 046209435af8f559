"""The strip above the grid with the next step for a collection, a tag or a tag's suggestions."""

from collections.abc import Callable

import numpy as np
from PySide6.QtWidgets import QFrame

from shapesearch_gui.gui.controllers.edits import Edits
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.state.browsing import Location
from shapesearch_gui.gui.widgets import ElidedLabel, button, row, styled
from shapesearch_gui.library.records import Filter


class OrganiseBar(QFrame):
    """It is hidden anywhere else."""

    def __init__(self, session: Session, edits: Edits, selected: Callable[[], np.ndarray]) -> None:
        super().__init__()
        self._session = session
        self.text = ElidedLabel()

        def where() -> Filter:
            return session.location.where

        def tag() -> str:
            return where().candidates_for or ""

        self._make_tag = button("Make it a &tag", lambda: edits.tag_group(where()), "link")
        self._suggest = button("&Suggest more", lambda: show_suggestions(session, where()), "link")
        self._on_selection = [
            button("&Accept", lambda: edits.accept(selected(), tag()), "link"),
            button("&Reject", lambda: edits.reject(selected(), tag()), "link"),
        ]
        self._accept_all = button(
            "Accept a&ll", lambda: edits.accept(session.rows.ids, tag()), "link"
        )
        buttons = self._make_tag, self._suggest, *self._on_selection, self._accept_all
        line = row(self.text, *buttons, spacing=2, margins=(16, 2, 14, 2))
        line.setStretch(0, 1)
        styled(self, "notice").setLayout(line)
        for signal in (session.location_changed, session.rows_changed, session.selection_changed):
            signal.connect(self._show)
        self.hide()

    def _show(self) -> None:
        session, location = self._session, self._session.location
        where, text = location.where, ""
        if where.candidates_for:
            text = f"Are these “{where.candidates_for}” too?"
        elif where.collection:
            text = "These were grouped by their looks."
        elif where.trained_class:
            text = "The trained networks put these in one class."
        elif where.tag and not location.query:
            text = "Other models may belong here too."
        self.text.setText(text)
        self._make_tag.setVisible(bool(where.collection or where.trained_class))
        self._suggest.setVisible(bool(where.tag) and not where.candidates_for)
        ready = session.rows.location == location  # Else the grid still shows another place.
        for one in (*self._on_selection, self._accept_all):
            one.setVisible(bool(where.candidates_for))
            one.setEnabled(ready and (one is self._accept_all or session.selected is not None))
        shown = text and len(session.rows.ids) and location.page == "models"
        self.setVisible(bool(shown) and not session.library.read_only)


def show_suggestions(session: Session, tagged: Filter) -> None:
    """Go to the suggestions for the filter's tag."""
    session.browsing.go(Location(where=Filter(candidates_for=tagged.tag)))
