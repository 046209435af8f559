"""What each action does, and when it is enabled."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QLineEdit, QMenu

from shapesearch_gui.geometry.readers import SUFFIXES
from shapesearch_gui.gui import exports
from shapesearch_gui.gui.actions import SPECS
from shapesearch_gui.gui.dialogs import help
from shapesearch_gui.gui.dialogs.questions import ask_for_file, ask_for_folder
from shapesearch_gui.gui.file_actions import ProgramMenu, copy_paths, reveal
from shapesearch_gui.gui.panels.sidebar import Sidebar
from shapesearch_gui.gui.state.history import Place
from shapesearch_gui.gui.theme import icon
from shapesearch_gui.gui.wording import name_of

if TYPE_CHECKING:
    from shapesearch_gui.gui.window import MainWindow

_ERASERS = (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)


class Commands(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        session, edits, upkeep = window.session, window.edits, window.upkeep
        programs = ProgramMenu(window, session, self.ids)
        slider = window.status.tile_side
        does: dict[str, Callable[[], object]] = {
            "add_folder": lambda: ask_for_folder(
                window, "Add a folder of models", lambda folder: upkeep.add([folder])
            ),
            "open_model": self._ask_for_query,
            "try_samples": upkeep.try_samples,
            "rescan": upkeep.rescan,
            "export_hits": partial(exports.export_hits, window, session),
            "export_embeddings": partial(exports.export_embeddings, window, session),
            "export_marks": partial(exports.export_marks, window, session),
            "import_marks": lambda: ask_for_file(
                window, "Import tags and marks", upkeep.import_marks, "JSON (*.json);;All files (*)"
            ),
            "train": window.training.open_wizard,
            "weights": window.training.open_weights,
            "quit": window.close,
            "undo": edits.undo,
            "redo": edits.redo,
            "filter_name": lambda: window.toolbar.filter.setFocus(
                Qt.FocusReason.ShortcutFocusReason
            ),
            "filter_size": window.toolbar.size_filter.drop_down,
            "preferences": self._open_preferences,
            "find_similar": self._find_similar,
            "compare": lambda: window.tabs.setCurrentWidget(window.compare),
            "open_file": programs.launch,
            "reveal": lambda: reveal(session, session.selected.path) if session.selected else None,
            "copy_path": lambda: copy_paths(session, self.ids()),
            "favourite": self._favour,
            "add_tag": self._ask_for_tag,
            "remove": lambda: edits.remove(self.ids(), not session.place.where.removed),
            "back": partial(session.step, -1),
            "forward": partial(session.step, 1),
            "end_search": session.end_search,
            "all_models": lambda: session.go(Place()),
            "duplicates": lambda: session.go(Place("duplicates")),
            "problems": lambda: session.go(Place("problems")),
            "spheres": lambda: window.show_tab(window.spheres),
            "groups": lambda: window.show_tab(window.groups),
            "descending": lambda: session.arrange(descending=not session.settings.descending),
            "larger": lambda: slider.setValue(slider.value() + slider.singleStep()),
            "smaller": lambda: slider.setValue(slider.value() - slider.singleStep()),
            "home": window.stage.go_home,
            "stop": window.status.cancel.click,
            "shortcuts": lambda: help.shortcuts(window, window.action).show(),
            "about": lambda: help.about(window).show(),
        }
        for key, do in does.items():
            window.action[key].triggered.connect(lambda _=False, do=do: do())
        window.action["open_with"].setMenu(programs)
        window.action["libraries"].setMenu(window.libraries)
        for signal in (
            session.place_changed,
            session.library_changed,
            session.results_changed,
            session.selection_changed,
            session.jobs.changed,
            edits.indexChanged,
        ):
            signal.connect(self.update)
        window.installEventFilter(self)
        self.update()

    def update(self) -> None:
        session, action, edits = self._session, self._window.action, self._window.edits
        overview, entry = session.overview, session.selected
        holds = {
            "": True,
            "folders": overview and overview.folders,
            "models": overview and overview.status.models,
            "hits": session.results and session.results.hits,
            "query": session.place.query,
            "viewer": session.previewing,
            "entry": entry,
            "pair": entry and (session.place.query or session.beside),
            "back": session.history.can_step(-1),
            "forward": session.history.can_step(1),
            "undo": edits.canUndo(),
            "redo": edits.canRedo(),
            "job": any(job.name and not job.keep for job in session.jobs.active),
        }
        for key, spec in SPECS.items():
            action[key].setEnabled(bool(holds[spec.needs]))
        starred = bool(entry and entry.favourite)
        star = icon("star-fill", "star") if starred else icon("star")
        if star.cacheKey() != action["favourite"].icon().cacheKey():  # Setting it always repaints.
            action["favourite"].setIcon(star)
        action["favourite"].setText("Remove from fa&vourites" if starred else "Add to fa&vourites")
        removed = session.place.where.removed
        action["remove"].setText("&Restore to the library" if removed else SPECS["remove"].text)
        action["undo"].setText(f"&Undo {edits.undoText().lower()}".strip())
        action["redo"].setText(f"&Redo {edits.redoText().lower()}".strip())

    def ids(self) -> np.ndarray:
        """Of the entries that a command is aimed at."""
        if self._session.place.page == "models":
            return self._window.grid.selected_ids()
        return np.array([self._session.selected.id] if self._session.selected else [], np.int64)

    def escape(self) -> None:
        """Take back one thing: the enlarged viewer, else the name filter, else the search."""
        if self._window.action["enlarge"].isChecked():
            self._window.action["enlarge"].trigger()
        elif self._session.place.where.name:
            self._session.narrow(name="")
        else:
            self._window.action["end_search"].trigger()

    def folder_menu(self, folder: Path, point: QPoint) -> None:
        session, upkeep = self._session, self._window.upkeep
        menu = QMenu(self._window)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(icon("folder-open"), "Show in &folder", lambda: reveal(session, folder))
        menu.addAction(icon("arrow-clockwise"), "&Look for changes", lambda: upkeep.rescan(folder))
        if session.overview and any(top.path == folder for top in session.overview.folders):
            menu.addAction(icon("map-pin"), "L&ocate…", lambda: self.locate(folder))
        menu.addAction(icon("trash"), "&Remove from library", lambda: upkeep.remove_folder(folder))
        menu.popup(point)

    def locate(self, folder: Path) -> None:
        """Ask where an added folder is now."""
        then = partial(self._window.upkeep.locate, folder)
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
        patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in sorted(SUFFIXES))
        kinds = f"3D models ({patterns});;All files (*)"
        ask_for_file(self._window, "Search with a file", self._session.search, kinds)

    def _open_preferences(self) -> None:
        from shapesearch_gui.gui.dialogs.preferences import Preferences

        window = self._window
        Preferences(self._session, window.upkeep, window.training.open_weights, window).show()

    def _find_similar(self) -> None:
        if self._session.selected:
            self._session.search(self._session.selected.path)

    def _favour(self) -> None:
        if self._session.selected:
            self._window.edits.favour(self.ids(), not self._session.selected.favourite)

    def _ask_for_tag(self) -> None:
        self._window.tabs.setCurrentWidget(self._window.details)
        self._window.details.new_tag.setFocus()
