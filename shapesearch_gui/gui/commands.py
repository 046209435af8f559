"""What each action does, and when it is enabled."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtWidgets import QApplication, QMenu

from shapesearch_gui.gui import help
from shapesearch_gui.gui.actions import SPECS
from shapesearch_gui.gui.files import Files
from shapesearch_gui.gui.preferences import Preferences
from shapesearch_gui.gui.state.history import Place
from shapesearch_gui.gui.theme import icon
from shapesearch_gui.library.paths import shown

if TYPE_CHECKING:
    from shapesearch_gui.gui.window import MainWindow


class Commands(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        session, edits, upkeep = window.session, window.edits, window.upkeep
        self.files = files = Files(window, session)
        slider = window.status.tile_side
        does: dict[str, Callable[[], object]] = {
            "add_folder": lambda: files.choose_folder(lambda folder: upkeep.add([folder])),
            "open_model": files.choose_query,
            "try_samples": upkeep.try_samples,
            "rescan": upkeep.rescan,
            "export_hits": files.export_hits,
            "export_embeddings": files.export_embeddings,
            "train": window.training.open_wizard,
            "weights": window.training.open_weights,
            "quit": window.close,
            "undo": edits.undo,
            "redo": edits.redo,
            "filter_name": lambda: window.toolbar.filter.setFocus(
                Qt.FocusReason.ShortcutFocusReason
            ),
            "filter_size": window.toolbar.size_filter.drop_down,
            "preferences": lambda: Preferences(session, upkeep, window).show(),
            "find_similar": self._find_similar,
            "compare": lambda: window.tabs.setCurrentWidget(window.compare),
            "open_file": files.launch,
            "reveal": lambda: files.reveal(session.selected.path) if session.selected else None,
            "copy_path": self._copy_paths,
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
        window.action["open_with"].setMenu(files.programs)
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
            "job": any(job.name for job in session.jobs.active),
        }
        for key, spec in SPECS.items():
            action[key].setEnabled(bool(holds[spec.needs]))
        starred = bool(entry and entry.favourite)
        action["favourite"].setIcon(icon("star-fill", "star") if starred else icon("star"))
        action["favourite"].setText("Remove from fa&vourites" if starred else "Add to fa&vourites")
        removed = session.place.where.removed
        action["remove"].setText("&Restore to the library" if removed else SPECS["remove"].text)
        action["undo"].setText(f"&Undo {edits.undoText().lower()}".strip())
        action["redo"].setText(f"&Redo {edits.redoText().lower()}".strip())

    def ids(self) -> list[int]:
        """Of the entries that a command is aimed at."""
        if self._session.place.page == "models":
            return self._window.grid.selected_ids()
        return [self._session.selected.id] if self._session.selected else []

    def escape(self) -> None:
        """Take back one thing: the enlarged viewer, else the name filter, else the search."""
        if self._window.action["enlarge"].isChecked():
            self._window.action["enlarge"].trigger()
        elif self._session.place.where.name:
            self._session.narrow(name="")
        else:
            self._window.action["end_search"].trigger()

    def folder_menu(self, folder: Path, point: QPoint) -> None:
        upkeep, overview = self._window.upkeep, self._session.overview
        menu = QMenu(self._window)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(icon("folder-open"), "Show in &folder", lambda: self.files.reveal(folder))
        menu.addAction(icon("arrow-clockwise"), "&Look for changes", lambda: upkeep.rescan(folder))
        if overview and any(top.path == folder for top in overview.folders):
            menu.addAction(
                icon("trash"), "&Remove from library", lambda: upkeep.remove_folder(folder)
            )
        menu.popup(point)

    def _find_similar(self) -> None:
        if self._session.selected:
            self._session.search(self._session.selected.path)

    def _favour(self) -> None:
        if self._session.selected:
            self._window.edits.favour(self.ids(), not self._session.selected.favourite)

    def _ask_for_tag(self) -> None:
        self._window.tabs.setCurrentWidget(self._window.details)
        self._window.details.new_tag.setFocus()

    def _copy_paths(self) -> None:
        ids, library = self.ids(), self._session.library

        def paths(_: object) -> str:
            return "\n".join(shown(entry.path) for entry in library.entries_by_id(ids))

        self._session.jobs.start("files", paths, QApplication.clipboard().setText)
