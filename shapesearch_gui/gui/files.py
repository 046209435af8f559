"""Commands that choose, write or hand over files."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QStandardPaths, Qt
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from shapesearch_gui.geometry.readers import SUFFIXES
from shapesearch_gui.gui import desktop
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.widgets import menu_text
from shapesearch_gui.gui.wording import counted, name_of

Then = Callable[[Path], object]
_Mode = QFileDialog.FileMode
MOST_PROGRAMS = 6


def ask_for_path(
    parent: QWidget, title: str, start: str, mode: _Mode, then: Then, kinds: str = ""
) -> QFileDialog:
    """A dialog that calls `then` with the choice, and runs no event loop of its own."""
    dialog = QFileDialog(parent, title, start, kinds)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setFileMode(mode)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly, mode == _Mode.Directory)
    if mode == _Mode.AnyFile:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(Path(start).suffix)
    dialog.accepted.connect(lambda: then(Path(dialog.selectedFiles()[0])))
    dialog.open()
    return dialog


class Files:
    def __init__(self, window: QWidget, session: Session) -> None:
        self._window, self._session, self._settings = window, session, session.settings
        self.programs = QMenu(window)
        self.programs.aboutToShow.connect(self._list_programs)

    def choose_folder(self, then: Then) -> None:
        self._ask("Add a folder of models", "", _Mode.Directory, then)

    def choose_query(self) -> None:
        patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in sorted(SUFFIXES))
        kinds = f"3D models ({patterns});;All files (*)"
        self._ask("Search with a file", "", _Mode.ExistingFile, self._session.search, kinds)

    def export_hits(self) -> None:
        session, results = self._session, self._session.results
        assert results is not None

        def write(file: Path) -> int:
            session.library.export_hits([results], file)
            return len(results.hits)

        name = f"Like {name_of(Path(results.query.stem))}.csv"
        self._ask(
            "Export hits", name, _Mode.AnyFile, partial(self._export, write, "hit"), "CSV (*.csv)"
        )

    def export_embeddings(self) -> None:
        """Of the part of the library that is shown, with its filters."""
        write = partial(self._session.library.export_embeddings, where=self._session.place.where)
        then = partial(self._export, write, "embedding")
        self._ask("Export embeddings", "embeddings.npz", _Mode.AnyFile, then, "NumPy (*.npz)")

    def reveal(self, path: Path) -> None:
        def show(file: Path) -> None:
            if not desktop.reveal(file):
                self._session.warn("No file manager could be started.")

        self._session.jobs.start("files", lambda _: desktop.on_disk(path), show)

    def launch(self, program: str = "") -> None:
        """Open the selected model in another program."""
        entry = self._session.selected
        if entry is None:
            return

        def find(_: object) -> Path:
            desktop.on_disk(entry.path)
            return desktop.real_file(entry)

        def start(file: Path) -> None:
            if not desktop.launch(file, program):
                culprit = name_of(Path(program)) + " could not" if program else "No program could"
                step = ("Choose a program", self._choose_program)
                self._session.warn(f"{culprit} open {entry.name}.", step)
            elif program:
                others = [other for other in self._settings.programs if other != program]
                self._settings.programs = [program, *others][:MOST_PROGRAMS]

        self._session.jobs.start("files", find, start)

    def _list_programs(self) -> None:
        self.programs.clear()
        for program in self._settings.programs:
            self.programs.addAction(menu_text(Path(program).stem), partial(self.launch, program))
        self.programs.addSeparator()
        self.programs.addAction("&Choose a program…", self._choose_program)

    def _choose_program(self) -> None:
        start = QStandardPaths.standardLocations(
            QStandardPaths.StandardLocation.ApplicationsLocation
        )
        first = "/usr/bin" if sys.platform == "linux" else start[-1]
        ask_for_path(
            self._window, "Open with", first, _Mode.ExistingFile, lambda p: self.launch(str(p))
        )

    def _export(self, write: Callable[[Path], int], noun: str, file: Path) -> None:
        def done(count: int) -> None:
            step = ("Show in folder", lambda: self.reveal(file))
            self._session.tell(f"Saved {counted(count, noun)} in {name_of(file)}.", step)

        self._session.jobs.start("export", lambda _: write(file), done, name="Exporting", keep=True)

    def _ask(self, title: str, name: str, mode: _Mode, then: Then, kinds: str = "") -> None:
        def chosen(path: Path) -> None:
            self._settings.last_folder = str(path.parent)
            then(path)

        start = Path(self._settings.last_folder or Path.home()) / name
        ask_for_path(self._window, title, str(start), mode, chosen, kinds)
