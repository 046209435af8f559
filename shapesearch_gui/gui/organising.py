"""Connects the sidebar's collections, tags and saved searches with what can be done to them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtWidgets import QMenu, QWidget

from shapesearch_gui.gui.controllers.edits import Edits
from shapesearch_gui.gui.controllers.grouping import Grouping
from shapesearch_gui.gui.dialogs.questions import ask_for_text
from shapesearch_gui.gui.panels.organise_bar import OrganiseBar, show_suggestions
from shapesearch_gui.gui.panels.sidebar import Sidebar
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.state.browsing import Location
from shapesearch_gui.gui.state.saved_locations import location_of, proposed_name, search_at
from shapesearch_gui.gui.state.sidebar_lines import SidebarLine
from shapesearch_gui.gui.theme import icon
from shapesearch_gui.gui.widgets import menu_text
from shapesearch_gui.library.records import Filter
from shapesearch_gui.progress import Progress

MOST_TAGS = 40  # in the menu for merging. Renaming reaches the others.


class Organising(QObject):
    """Runs the sidebar's menus, and holds the `bar` that the window puts above the grid."""

    def __init__(
        self,
        window: QWidget,
        session: Session,
        edits: Edits,
        sidebar: Sidebar,
        selected: Callable[[], np.ndarray],
    ) -> None:
        super().__init__(window)
        self._window, self._session, self._edits, self._sidebar = window, session, edits, sidebar
        self.bar = OrganiseBar(session, edits, selected)
        Grouping(session).changed.connect(sidebar.set_groups)
        sidebar.line_menu.connect(self._show_menu)
        sidebar.saved_chosen.connect(self._open_saved)

    def save_search(self) -> None:
        """Ask for a name under which to keep the query and the filters."""
        session, location = self._session, self._session.location
        if location.page != "models" or (location.where == Filter() and not location.query):
            session.tell("Search or filter first, and then save that.")
            return
        search = search_at(location, session.method, session.settings.true_size)
        save = partial(self._edits.save_search, search=search)
        ask_for_text(self._window, "Save this search", "Name:", save, proposed_name(location))

    def _open_saved(self, name: str) -> None:
        session, before = self._session, self._session.location

        def read(_: Progress) -> tuple[Location, dict[str, Any]]:
            search = session.library.saved_search(name)
            return location_of(search), search.options

        def go(found: tuple[Location, dict[str, Any]]) -> None:
            location, options = found
            if session.location != before:  # The user has gone on meanwhile.
                return
            self._sidebar.set_saved(name, location)
            for key in options.keys() & {"method", "true_size"}:
                setattr(session.settings, key, options[key])
            session.browsing.go(location)

        session.jobs.latest("saved", read, go)

    def _show_menu(self, line: SidebarLine, point: QPoint) -> None:
        menu, edits = QMenu(self._window), self._edits
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        where = line.location.where if line.location else Filter()
        if where.tag:
            self._fill_tag_menu(menu, where.tag)
        elif where.collection or where.trained_class:
            menu.addAction(icon("tag"), "Make it a &tag", lambda: edits.tag_group(where))
        elif name := line.saved:
            self._add_rename(menu, "Rename the search", name, edits.rename_search)
            menu.addAction(icon("trash"), "&Delete", lambda: edits.delete_search(name))
        menu.close() if menu.isEmpty() else menu.popup(point)

    def _fill_tag_menu(self, menu: QMenu, tag: str) -> None:
        session, edits = self._session, self._edits
        suggest = partial(show_suggestions, session, Filter(tag=tag))
        menu.addAction(icon("sparkle"), "&Suggest more", suggest)
        menu.addAction("&Forget rejected suggestions", lambda: edits.forget_rejections(tag))
        menu.addSeparator()
        self._add_rename(menu, "Rename the tag", tag, edits.retag)
        others = [one for one in (session.overview.tags if session.overview else ()) if one != tag]
        if 0 < len(others) <= MOST_TAGS:
            merge = menu.addMenu(icon("git-merge"), "&Merge into")
            for other in others:
                merge.addAction(menu_text(other), partial(edits.retag, tag, other))
        menu.addAction(icon("trash"), "&Delete", lambda: edits.retag(tag, None))

    def _add_rename(
        self, menu: QMenu, title: str, name: str, rename: Callable[[str, str], None]
    ) -> None:
        def renamed(new_name: str) -> None:
            if new_name != name:
                rename(name, new_name)

        ask = partial(ask_for_text, self._window, title, "New name:", renamed, name)
        menu.addAction(icon("pencil-simple"), "&Rename…", ask)
