"""What each action does, and when it is enabled."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QLineEdit, QMenu, QWidget

from shapesearch_gui.geometry.readers import SUFFIXES
from shapesearch_gui.gui import exports
from shapesearch_gui.gui.actions import SPECS
from shapesearch_gui.gui.controllers.edits import Edits
from shapesearch_gui.gui.controllers.library_jobs import LibraryJobs
from shapesearch_gui.gui.dialogs import help
from shapesearch_gui.gui.dialogs.questions import ask_for_file, ask_for_folder
from shapesearch_gui.gui.file_actions import ProgramMenu, copy_paths, reveal
from shapesearch_gui.gui.panels.sidebar import Sidebar
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.state.browsing import Location
from shapesearch_gui.gui.theme import icon
from shapesearch_gui.gui.wording import name_of
from shapesearch_gui.rendering.pictures import PICTURE_SUFFIXES

MOST_EXAMPLES = 100  # selected models in one query
_ERASERS = (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)


class Commands(QObject):
    """Connects the actions that work on the library, and keeps every action's state up to date.

    The window `bind`s those that work on its panes.
    """

    def __init__(
        self,
        window: QWidget,
        session: Session,
        actions: dict[str, QAction],
        library_jobs: LibraryJobs,
        edits: Edits,
        selected_ids: Callable[[], np.ndarray],
    ) -> None:
        super().__init__(window)
        self._window, self._session, self._actions = window, session, actions
        self._library_jobs, self._edits = library_jobs, edits
        self.ids = selected_ids  # of the entries that a command acts on
        programs = ProgramMenu(window, session, self.ids)
        does: dict[str, Callable[[], object]] = {
            "add_folder": lambda: ask_for_folder(
                window, "Add a folder of models", lambda folder: library_jobs.add([folder])
            ),
            "open_model": self._ask_for_query,
            "try_samples": library_jobs.try_samples,
            "rescan": library_jobs.rescan,
            "export_hits": partial(exports.export_hits, window, session),
            "export_embeddings": partial(exports.export_embeddings, window, session),
            "export_marks": partial(exports.export_marks, window, session),
            "import_marks": lambda: ask_for_file(
                window,
                "Import tags and marks",
                library_jobs.import_marks,
                "JSON (*.json);;All files (*)",
            ),
            "quit": window.close,
            "undo": edits.undo,
            "redo": edits.redo,
            "find_similar": lambda: self._with_selection(
                lambda paths: session.browsing.search(*paths)
            ),
            "more_like": lambda: self._with_selection(partial(self._refine, wanted=True)),
            "less_like": lambda: self._with_selection(partial(self._refine, wanted=False)),
            "open_file": programs.launch,
            "reveal": lambda: reveal(session, session.selected.path) if session.selected else None,
            "copy_path": lambda: copy_paths(session, self.ids()),
            "favourite": self._favour,
            "remove": lambda: edits.remove(self.ids(), not session.location.where.removed),
            "back": partial(session.browsing.step, -1),
            "forward": partial(session.browsing.step, 1),
            "end_search": session.browsing.end_search,
            "all_models": lambda: session.browsing.go(Location()),
            "duplicates": lambda: session.browsing.go(Location("duplicates")),
            "problems": lambda: session.browsing.go(Location("problems")),
            "descending": lambda: session.arrange(descending=not session.settings.descending),
            "clay": lambda: session.show_clay(not session.settings.clay),
            "shortcuts": lambda: help.shortcuts(window, actions).show(),
            "about": lambda: help.about(window).show(),
        }
        self.bind(does)
        actions["open_with"].setMenu(programs)
        for signal in (
            session.location_changed,
            session.library_changed,
            session.results_changed,
            session.selection_changed,
            session.look_changed,
            session.jobs.changed,
            edits.indexChanged,
        ):
            signal.connect(self.update)
        window.installEventFilter(self)
        self.update()

    def bind(self, handlers: Mapping[str, Callable[[], object]]) -> None:
        """Have each action, named by its key, call its handler."""
        for key, handler in handlers.items():
            self._actions[key].triggered.connect(lambda _=False, handler=handler: handler())

    def update(self) -> None:
        """Enable the actions that apply now, and set their texts."""
        session, action, edits = self._session, self._actions, self._edits
        overview, entry = session.overview, session.selected
        holds = {
            "": True,
            "folders": overview and overview.folders,
            "models": overview and overview.status.models,
            "hits": session.results and session.results.hits,
            "query": session.location.query,
            "viewer": session.previewing,
            "entry": entry,
            "hit": entry and session.location.query,
            "whole": isinstance(session.browsing.example, Path)
            and not (session.location.query and session.location.query.part),
            "pair": entry
            and (isinstance(session.browsing.example, Path) or session.browsing.beside),
            "back": session.browsing.can_step(-1),
            "forward": session.browsing.can_step(1),
            "undo": edits.canUndo(),
            "redo": edits.canRedo(),
            "job": any(job.name and not job.keep for job in session.jobs.active),
        }
        for key, spec in SPECS.items():
            action[key].setEnabled(bool(holds[spec.needs]))
            if spec.switch:
                action[key].setChecked(getattr(session.settings, key))
        starred = bool(entry and entry.favourite)
        star = icon("star-fill", "star") if starred else icon("star")
        if star.cacheKey() != action["favourite"].icon().cacheKey():  # Setting it always repaints.
            action["favourite"].setIcon(star)
        action["favourite"].setText("Remove from fa&vourites" if starred else "Add to fa&vourites")
        removed = session.location.where.removed
        action["remove"].setText("&Restore to the library" if removed else SPECS["remove"].text)
        action["undo"].setText(f"&Undo {edits.undoText().lower()}".strip())
        action["redo"].setText(f"&Redo {edits.redoText().lower()}".strip())

    def escape(self) -> None:
        """Handle Esc: leave the enlarged viewer, else clear the filter, else end the search."""
        if self._actions["enlarge"].isChecked():
            self._actions["enlarge"].trigger()
        elif self._session.location.where.text:
            self._session.browsing.set_filter(text="")
        else:
            self._actions["end_search"].trigger()

    def folder_menu(self, folder: Path, point: QPoint) -> None:
        """Show a folder's context menu."""
        session, library_jobs = self._session, self._library_jobs
        menu = QMenu(self._window)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(icon("folder-open"), "Show in &folder", lambda: reveal(session, folder))
        menu.addAction(
            icon("arrow-clockwise"), "&Look for changes", lambda: library_jobs.rescan(folder)
        )
        if session.overview and any(top.path == folder for top in session.overview.folders):
            menu.addAction(icon("map-pin"), "L&ocate…", lambda: self.locate(folder))
        menu.addAction(
            icon("trash"), "&Remove from library", lambda: library_jobs.remove_folder(folder)
        )
        menu.popup(point)

    def locate(self, folder: Path) -> None:
        """Ask where an added folder is now."""
        then = partial(self._library_jobs.locate, folder)
        ask_for_folder(self._window, f"Where is “{name_of(folder)}” now?", then)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A key that is meant for a word or a folder must not remove the selected models."""
        if (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and event.key() in _ERASERS
            and isinstance(QApplication.focusWidget(), QLineEdit | QAbstractSpinBox | Sidebar)
        ):
            event.accept()
            return True
        return False

    def _ask_for_query(self) -> None:
        suffixes = sorted({*SUFFIXES, *PICTURE_SUFFIXES})
        patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in suffixes)
        kinds = f"3D models and pictures ({patterns});;All files (*)"
        ask_for_file(self._window, "Search with a file", self._session.browsing.search, kinds)

    def _with_selection(self, then: Callable[[list[Path]], object]) -> None:
        """Call `then` with the paths of the selected models, unless they are too many."""
        session, ids = self._session, self.ids()
        if len(ids) > MOST_EXAMPLES:
            session.warn(f"Select at most {MOST_EXAMPLES} models to search with.")
        elif len(ids) > 1:
            session.jobs.latest(
                "selection", lambda _: list(map(Path, session.library.paths_by_id(ids))), then
            )
        elif session.selected:
            then([session.selected.path])

    def _refine(self, paths: list[Path], wanted: bool) -> None:
        if query := self._session.location.query:
            self._session.browsing.refine(query.adding(paths, wanted))

    def _favour(self) -> None:
        if self._session.selected:
            self._edits.favour(self.ids(), not self._session.selected.favourite)
