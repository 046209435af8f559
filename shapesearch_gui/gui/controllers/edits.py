"""Tags, favourites, removal and saved searches. Each change can be undone."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

import numpy as np
from PySide6.QtGui import QUndoCommand, QUndoStack

from shapesearch_gui.gui.empty_state import Step
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.wording import counted
from shapesearch_gui.library.organising.searches import SavedSearch
from shapesearch_gui.library.records import Filter

T = TypeVar("T")
Ids = Sequence[int] | np.ndarray
Change = Callable[[Ids], object]


class _Edit(QUndoCommand, Generic[T]):
    """One step of the undo history. `do` returns what `undo` needs, and `done` is then given."""

    def __init__(
        self,
        session: Session,
        text: str,
        do: Callable[[], T],
        undo: Callable[[T], object],
        done: Callable[[T], object] = lambda _: None,
        undone: Callable[[T], object] = lambda _: None,
    ) -> None:
        super().__init__(text)
        self._session, self._do, self._undo = session, do, undo
        self._done, self._undone = done, undone
        self._result: list[T] = []  # empty if `do` has failed

    def redo(self) -> None:
        def work() -> list[T]:
            self._result = []
            self._result = [self._do()]
            return self._result

        self._start(work, self._done)

    def undo(self) -> None:
        def work() -> list[T]:
            for result in self._result:
                self._undo(result)
            return self._result

        self._start(work, self._undone)

    def _start(self, work: Callable[[], list[T]], then: Callable[[T], object]) -> None:
        def finish(results: list[T]) -> None:
            for result in results:
                then(result)
            self._session.refresh()

        self._session.jobs.start("edits", lambda _: work(), finish, name="Saving", keep=True)


class Edits(QUndoStack):
    """Makes the user's changes in jobs, and keeps the undo history."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._library = session, session.library

    def favour(self, ids: Ids, on: bool) -> None:
        self._mark(
            "Add to favourites" if on else "Remove from favourites",
            lambda: ids,
            lambda: self._library.ids(Filter(favourite=True)),
            on,
            lambda ids: self._library.set_favourite(ids, True),
            lambda ids: self._library.set_favourite(ids, False),
        )

    def tag(self, ids: Ids, tag: str, on: bool) -> None:
        """After tagging hits, it offers to tag the query's own models too."""
        self._tag("Add tag" if on else "Remove tag", lambda: ids, tag, on)
        query, known = self._session.location.query, self._session.rows.entries
        own = [entry for path, entry in known.items() if query and path in query.like]
        if on and (lacking := [entry.id for entry in own if tag not in entry.tags]):
            step = "Tag the query too", lambda: self._tag("Add tag", lambda: lacking, tag)
            self._session.tell(f"Tagged {counted(len(ids), 'hit')} “{tag}”.", step)

    def tag_group(self, where: Filter) -> None:
        """Give all models of the filter's collection or trained class its name as a tag."""
        name = where.collection or where.trained_class or ""
        group = Filter(collection=where.collection, trained_class=where.trained_class)
        self._tag("Make a tag", lambda: self._library.ids(group), name)
        self._session.tell(f"“{name}” is now a tag.", self._undo_step())

    def accept(self, ids: Ids, tag: str) -> None:
        self._tag("Accept suggestions", lambda: ids, tag)

    def reject(self, ids: Ids, tag: str) -> None:
        self._reject("Reject suggestions", lambda: ids, tag, True)

    def forget_rejections(self, tag: str) -> None:
        self._reject("Forget rejections", lambda: self._library.rejected(tag), tag, False)

    def retag(self, tag: str, new_name: str | None) -> None:
        """Rename a tag, which merges it into any of that name. With None, delete it."""
        library, session = self._library, self._session
        merging = session.overview and new_name in session.overview.tags
        self.push(
            _Edit(
                session,
                "Delete tag" if new_name is None else "Merge tags" if merging else "Rename tag",
                lambda: (
                    library.delete_tag(tag)
                    if new_name is None
                    else library.rename_tag(tag, new_name)
                ),
                library.undo_tag_change,
                lambda change: self._follow(change.old, change.new),
                lambda change: None if merging else self._follow(change.new, change.old),
            )
        )
        if new_name is None or merging:
            news = f"Merged “{tag}” into “{new_name}”." if merging else f"Deleted the tag “{tag}”."
            session.tell(news, self._undo_step())

    def remove(self, ids: Ids, on: bool) -> None:
        """Take entries out of the library, or with `on` false bring them back."""
        library, text = self._library, "Remove from library" if on else "Restore"
        removed = Filter(removed=True)
        self._mark(
            text, lambda: ids, lambda: library.ids(removed), on, library.remove, library.restore
        )
        if on:
            files = "The file stays" if len(ids) == 1 else "The files stay"
            news = f"Removed {counted(len(ids), 'model')} from the library. {files} on disk."
            self._session.tell(news, ("Undo", lambda: self.remove(ids, False)))

    def save_search(self, name: str, search: SavedSearch) -> None:
        replacing = self._session.overview and name in self._session.overview.saved_searches
        self._put_search("Save search", name, search)
        if replacing:
            self._session.tell(f"Replaced the saved search “{name}”.", self._undo_step())

    def delete_search(self, name: str) -> None:
        self._put_search("Delete search", name, None)
        self._session.tell(f"Deleted the saved search “{name}”.", self._undo_step())

    def rename_search(self, name: str, new_name: str) -> None:
        rename = self._library.rename_search
        do, undo = lambda: rename(name, new_name), lambda _: rename(new_name, name)
        self.push(_Edit(self._session, "Rename search", do, undo))

    def _put_search(self, text: str, name: str, search: SavedSearch | None) -> None:
        library = self._library

        def put(new: SavedSearch | None) -> SavedSearch | None:
            if new:
                return library.save_search(name, new.query, new.where, **new.options)
            return library.delete_search(name)

        self.push(_Edit(self._session, text, lambda: put(search), put))

    def _follow(self, tag: str | None, new_name: str | None) -> None:
        """Keep the window on a tag that gets another name."""
        where = self._session.location.where
        for field in ("tag", "candidates_for"):
            if tag and getattr(where, field) == tag:
                self._session.browsing.set_filter(**{field: new_name})

    def _undo_step(self) -> Step:
        """A notice's button for the latest edit, which never undoes a later one instead."""
        latest = self.command(self.index() - 1)

        def undo() -> None:
            if self.index() and self.command(self.index() - 1) is latest:
                self.undo()
            else:
                self._session.tell(
                    "Other changes came after that. Undo them in the Edit menu first."
                )

        return "Undo", undo

    def _tag(self, text: str, ids: Callable[[], Ids], tag: str, on: bool = True) -> None:
        self._mark(
            text,
            ids,
            lambda: self._library.ids(Filter(tag=tag)),
            on,
            lambda ids: self._library.add_tag(ids, tag),
            lambda ids: self._library.remove_tag(ids, tag),
        )

    def _reject(self, text: str, ids: Callable[[], Ids], tag: str, on: bool) -> None:
        self._mark(
            text,
            ids,
            lambda: self._library.rejected(tag),
            on,
            lambda ids: self._library.reject(ids, tag),
            lambda ids: self._library.reject(ids, tag, False),
        )

    def _mark(
        self,
        text: str,
        ids: Callable[[], Ids],
        marked: Callable[[], Ids],
        on: bool,
        mark: Change,
        unmark: Change,
    ) -> None:
        """Undoing it touches only the entries that it changed."""
        change, undo = (mark, unmark) if on else (unmark, mark)

        def do() -> Ids:
            asked = np.asarray(ids())
            change(changed := asked[np.isin(asked, marked()) != on])
            return changed

        self.push(_Edit(self._session, text, do, undo))
