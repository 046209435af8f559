"""Show in folder, Open, Open with and Copy path."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from shapesearch_gui.gui import desktop
from shapesearch_gui.gui.dialogs.questions import ask_for_file, confirm
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.widgets import menu_text
from shapesearch_gui.gui.wording import name_of
from shapesearch_gui.library.paths import shown
from shapesearch_gui.progress import Progress

MOST_PROGRAMS = 6
OPENED_UNASKED, MOST_OPENED = 12, 200  # models
_PROGRAMS = {"win32": "C:/Program Files", "darwin": "/Applications"}.get(sys.platform, "/usr/bin")
_AT_ONCE = 5000  # paths between two looks for a cancel


def reveal(session: Session, path: Path) -> None:
    """Show a model or a folder in the file manager."""

    def show(file: Path) -> None:
        if not desktop.reveal(file):
            session.warn("No file manager could be started.")

    session.jobs.start("files", lambda _: desktop.on_disk(path), show)


def copy_paths(session: Session, ids: np.ndarray) -> None:
    """Put these entries' paths on the clipboard."""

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
    """The Open with menu, which lists the programs used before, newest first."""

    def __init__(
        self, window: QWidget, session: Session, selection: Callable[[], np.ndarray]
    ) -> None:
        super().__init__(window)
        self._window, self._session, self._settings = window, session, session.settings
        self._selection = selection
        self.aboutToShow.connect(self._fill)

    def launch(self, program: str = "") -> None:
        """Open the selected models with a program, or with the system's choice."""
        ids = self._selection()
        if len(ids) > MOST_OPENED:
            self._session.warn(f"At most {MOST_OPENED} models can be opened at once.")
        elif len(ids) > OPENED_UNASKED:
            text = "Some programs open a window for each."
            start = partial(self._launch, ids, program)
            confirm(self._window, f"Open {len(ids)} models?", text, "Open", start)
        elif len(ids):
            self._launch(ids, program)

    def _launch(self, ids: np.ndarray, program: str) -> None:
        def find(_: object) -> list[Path]:
            entries = self._session.library.entries_by_id(ids)
            for entry in entries:
                desktop.on_disk(entry.path)
            return list(map(desktop.real_file, entries))

        def start(files: list[Path]) -> None:
            if not desktop.launch(files, program):
                culprit = name_of(Path(program)) + " could not" if program else "No program could"
                what = name_of(files[0]) if len(files) == 1 else "these models"
                self._session.warn(f"{culprit} open {what}.", ("Choose a program", self._choose))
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
