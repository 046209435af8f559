"""Show in folder, Open, Open with and Copy path."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from shapesearch_gui.gui import desktop
from shapesearch_gui.gui.questions import ask_for_file
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.widgets import menu_text
from shapesearch_gui.gui.wording import name_of
from shapesearch_gui.library.paths import shown
from shapesearch_gui.progress import Progress

MOST_PROGRAMS = 6
_PROGRAMS = {"win32": "C:/Program Files", "darwin": "/Applications"}.get(sys.platform, "/usr/bin")
_AT_ONCE = 5000  # paths between two looks for a cancel


def reveal(session: Session, path: Path) -> None:
    def show(file: Path) -> None:
        if not desktop.reveal(file):
            session.warn("No file manager could be started.")

    session.jobs.start("files", lambda _: desktop.on_disk(path), show)


def copy_paths(session: Session, ids: np.ndarray) -> None:
    def gather(progress: Progress) -> str:
        progress.stage("Copying path", len(ids))
        parts = []
        for start in range(0, len(ids), _AT_ONCE):
            paths = session.library.paths_by_id(ids[start : start + _AT_ONCE])
            parts.append(shown("\n".join(paths)))
            progress.advance(len(paths))
        return "\n".join(filter(None, parts))

    session.jobs.latest("clipboard", gather, QApplication.clipboard().setText, name="Copying")


class ProgramMenu(QMenu):
    """The programs that models were opened with, newest first."""

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window, self._session, self._settings = window, session, session.settings
        self.aboutToShow.connect(self._fill)

    def launch(self, program: str = "") -> None:
        """Open the selected model with a program, or with the system's choice."""
        entry = self._session.selected
        if entry is None:
            return

        def find(_: object) -> Path:
            desktop.on_disk(entry.path)
            return desktop.real_file(entry)

        def start(file: Path) -> None:
            if not desktop.launch(file, program):
                culprit = name_of(Path(program)) + " could not" if program else "No program could"
                step = ("Choose a program", self._choose)
                self._session.warn(f"{culprit} open {entry.name}.", step)
            elif program:
                others = [other for other in self._settings.programs if other != program]
                self._settings.programs = [program, *others][:MOST_PROGRAMS]

        self._session.jobs.start("files", find, start)

    def _fill(self) -> None:
        self.clear()
        for program in self._settings.programs:
            self.addAction(menu_text(Path(program).stem), partial(self.launch, program))
        self.addSeparator()
        self.addAction("&Choose a program…", self._choose)

    def _choose(self) -> None:
        ask_for_file(self._window, "Open with", lambda p: self.launch(str(p)), start=_PROGRAMS)
