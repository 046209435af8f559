"""Tags, favourites and removal, each of which can be undone."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtGui import QUndoCommand, QUndoStack

from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.wording import counted
from shapesearch_gui.library.records import Filter

Ids = Sequence[int] | np.ndarray
Change = Callable[[Ids], object]


class _Edit(QUndoCommand):
    """One step of the undo history. Undoing it touches only the entries that it changed."""

    def __init__(
        self, session: Session, text: str, pick: Callable[[], Ids], do: Change, undo: Change
    ) -> None:
        super().__init__(text)
        self._session, self._pick, self._do, self._undo = session, pick, do, undo
        self._ids: Ids = []

    def redo(self) -> None:
        def work() -> None:
            self._ids = self._pick()
            self._do(self._ids)

        self._start(work)

    def undo(self) -> None:
        self._start(lambda: self._undo(self._ids))

    def _start(self, work: Callable[[], object]) -> None:
        session = self._session
        session.jobs.start(
            "edits", lambda _: work(), lambda _: session.refresh(), name="Saving", keep=True
        )


class Edits(QUndoStack):
    """Changes tags, favourites and removal in jobs, and keeps the undo history."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._library = session, session.library

    def favour(self, ids: Ids, on: bool) -> None:
        self._mark(
            "Add to favourites" if on else "Remove from favourites",
            ids,
            Filter(favourite=True),
            on,
            lambda ids: self._library.set_favourite(ids, True),
            lambda ids: self._library.set_favourite(ids, False),
        )

    def tag(self, ids: Ids, tag: str, on: bool) -> None:
        self._mark(
            "Add tag" if on else "Remove tag",
            ids,
            Filter(tag=tag),
            on,
            lambda ids: self._library.add_tag(ids, tag),
            lambda ids: self._library.remove_tag(ids, tag),
        )

    def remove(self, ids: Ids, on: bool) -> None:
        """Take entries out of the library, or with `on` false bring them back."""
        library, text = self._library, "Remove from library" if on else "Restore"
        self._mark(text, ids, Filter(removed=True), on, library.remove, library.restore)
        if on:
            files = "The file stays" if len(ids) == 1 else "The files stay"
            news = f"Removed {counted(len(ids), 'model')} from the library. {files} on disk."
            self._session.tell(news, ("Undo", lambda: self.remove(ids, False)))

    def _mark(
        self, text: str, ids: Ids, marked: Filter, on: bool, mark: Change, unmark: Change
    ) -> None:
        def pick() -> Ids:
            return np.asarray(ids)[np.isin(ids, self._library.ids(marked)) != on]

        do, undo = (mark, unmark) if on else (unmark, mark)
        self.push(_Edit(self._session, text, pick, do, undo))
