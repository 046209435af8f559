"""The menu that switches between libraries, and the window for one that cannot be opened."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.gui import desktop
from shapesearch_gui.gui.dialogs.questions import ask_for_folder, ask_for_text
from shapesearch_gui.gui.empty_state import EmptyState, Message
from shapesearch_gui.gui.panels.notices import Notices
from shapesearch_gui.gui.settings import Settings
from shapesearch_gui.gui.widgets import column, menu_text
from shapesearch_gui.gui.wording import name_of
from shapesearch_gui.library.library_folders import DATABASE, list_libraries, named_library
from shapesearch_gui.library.paths import shown


class LibraryMenu(QMenu):
    """The menu that lists the libraries, and opens or creates one."""

    chosen = Signal(Path)
    refused = Signal(str, object)  # why, and a `Step` or None

    def __init__(self, window: QWidget, settings: Settings, here: Path) -> None:
        super().__init__(window)
        self._window, self._settings, self._here = window, settings, here
        self.aboutToShow.connect(self._fill)

    def _fill(self) -> None:
        self.clear()
        elsewhere = map(Path, self._settings.libraries)
        for folder in dict.fromkeys([*list_libraries(), *elsewhere, self._here]):
            action = self.addAction(menu_text(name_of(folder)), partial(self._open, folder))
            action.setCheckable(True)
            action.setChecked(folder == self._here)
        self.addSeparator()
        self.addAction("&New library…", self._ask_for_name)
        self.addAction(
            "&Open a library…", lambda: ask_for_folder(self._window, "Open a library", self._open)
        )

    def _ask_for_name(self) -> None:
        prompt = "Each library has its own folders, tags and weights.\n\nName"
        ask_for_text(self._window, "New library", prompt, self._create)

    def _create(self, name: str) -> None:
        try:
            self.chosen.emit(named_library(name))
        except LibraryError as error:
            self.refused.emit(str(error), ("Try again", self._ask_for_name))

    def _open(self, folder: Path) -> None:
        """Only a library that exists: else we might start one in a folder of the user's models."""
        settings = self._settings
        others = [other for other in settings.libraries if other != str(folder)]
        if not (folder / DATABASE).is_file():
            settings.libraries = others
            self.refused.emit(f"There is no ShapeSearch library in {name_of(folder)}.", None)
        elif folder != self._here:
            settings.libraries = others if folder in list_libraries() else [*others, str(folder)]
            self.chosen.emit(folder)


class OpenFailedWindow(QWidget):
    """The window that says why a library cannot be opened, and offers others."""

    def __init__(self, settings: Settings, folder: Path, reason: str) -> None:
        super().__init__()
        self.setWindowTitle("ShapeSearch")
        self.libraries, self.notices = LibraryMenu(self, settings, folder), Notices()
        self.libraries.refused.connect(self.notices.warn)
        steps = [
            ("Try again", lambda: self.libraries.chosen.emit(folder)),
            ("Another library…", self._drop_down),
            ("Show in folder", lambda: desktop.reveal(folder / DATABASE)),
        ]
        self.state = EmptyState(Message("warning", "Cannot open the library", shown(reason), steps))
        self.setLayout(column(self.notices, self.state, spacing=0))
        self.resize(640, 420)

    def _drop_down(self) -> None:
        button = self.state.buttons[1]
        self.libraries.popup(button.mapToGlobal(button.rect().bottomLeft()))
