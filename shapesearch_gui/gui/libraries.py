"""The menu that switches between libraries."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMenu, QWidget

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.gui.files import ask_for_path
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.widgets import menu_text
from shapesearch_gui.gui.wording import name_of
from shapesearch_gui.library.places import DATABASE, list_libraries, named_library


class LibraryMenu(QMenu):
    chosen = Signal(Path)

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self.aboutToShow.connect(self._fill)

    def _fill(self) -> None:
        self.clear()
        here = self._session.library.folder
        elsewhere = map(Path, self._session.settings.libraries)
        for folder in dict.fromkeys([*list_libraries(), *elsewhere, here]):
            action = self.addAction(menu_text(name_of(folder)), partial(self._open, folder))
            action.setCheckable(True)
            action.setChecked(folder == here)
        self.addSeparator()
        self.addAction("&New library…", self._ask_for_name)
        self.addAction("&Open a library…", self._ask_for_folder)

    def _ask_for_name(self) -> None:
        dialog = QInputDialog(self._window)
        dialog.setWindowTitle("New library")
        dialog.setLabelText("Each library has its own folders, tags and weights.\nName:")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.textValueSelected.connect(self._create)
        dialog.open()

    def _create(self, name: str) -> None:
        try:
            self.chosen.emit(named_library(name))
        except LibraryError as error:
            self._session.warn(str(error), ("Try again", self._ask_for_name))

    def _ask_for_folder(self) -> None:
        ask_for_path(self._window, "Open a library", "", QFileDialog.FileMode.Directory, self._open)

    def _open(self, folder: Path) -> None:
        """Only a library that exists: else we might start one in a folder of the user's models."""
        settings = self._session.settings
        others = [other for other in settings.libraries if other != str(folder)]
        if not (folder / DATABASE).is_file():
            settings.libraries = others
            self._session.warn(f"There is no ShapeSearch library in {name_of(folder)}.")
        elif folder != self._session.library.folder:
            settings.libraries = others if folder in list_libraries() else [*others, str(folder)]
            self.chosen.emit(folder)
