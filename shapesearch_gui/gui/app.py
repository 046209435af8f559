"""Starts the application, and opens one window on one library at a time."""

import argparse
import ctypes
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QWidget

from shapesearch_gui.errors import ShapeSearchError
from shapesearch_gui.gui.dialogs.libraries import OpenFailedWindow
from shapesearch_gui.gui.glx import do_without_missing_driver
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.settings import Settings
from shapesearch_gui.gui.theme import emblem_file, theme
from shapesearch_gui.gui.viewer.opengl import ask_for_opengl
from shapesearch_gui.gui.window import MainWindow
from shapesearch_gui.gui.wording import name_of
from shapesearch_gui.library.library import Library
from shapesearch_gui.library.library_folders import DATABASE, library_folder

# Every call into Qt gives up the GIL. With Python's 5 ms, one paint beside a busy thread would wait
# for seconds to get it back so many times.
SWITCH_SECONDS = 0.0002


class Launcher(QObject):
    """Sets up the application, and opens or replaces its window."""

    def __init__(self) -> None:
        super().__init__()
        self.settings = Settings()
        self.window: MainWindow | None = None
        self.open_failed: OpenFailedWindow | None = None
        sys.setswitchinterval(SWITCH_SECONDS)
        # On Linux, timm makes torch import triton, whose LLVM crashes a process in which Mesa's is
        # loaded. Only torch.compile needs it, and None makes it look absent.
        sys.modules.setdefault("triton", None)  # type: ignore[arg-type]
        if sys.platform == "win32":  # Else the task bar shows Python's icon.
            ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID("ShapeSearch")
        QApplication.setApplicationName("ShapeSearch")
        QApplication.setDesktopFileName("shapesearch")
        QApplication.setWindowIcon(QIcon(str(emblem_file())))
        theme().choose(self.settings.theme)

    def start(self, folder: Path | None = None) -> None:
        """Open a library, or a window that says why not. With None, the one last chosen."""
        last = None if folder or os.environ.get("SHAPESEARCH_LIBRARY") else self.settings.library
        if last and (Path(last) / DATABASE).is_file():
            folder = Path(last)
        if self._try(library_folder(folder)) and self.window and last and not folder:
            text = f"The library “{name_of(Path(last))}” is out of reach. This is the default one."
            self.window.session.warn(text, ("Keep this one", self._remember))

    def open(self, folder: Path | None) -> MainWindow:
        """Open a window on a library, in place of the one before."""
        library = Library(folder, self.settings.device)
        self._close()
        self.window = MainWindow(Session(library, self.settings))
        self._show(self.window)
        return self.window

    def _try(self, folder: Path) -> bool:
        try:
            self.open(folder)
        except ShapeSearchError as error:
            if self.window:
                self.window.session.warn(str(error))
            else:
                print(error, file=sys.stderr)
                self._close()
                self.open_failed = OpenFailedWindow(self.settings, folder, str(error))
                self._show(self.open_failed)
            return False
        return True

    def _switch(self, folder: Path) -> None:
        if self._try(folder):
            self._remember()

    def _remember(self) -> None:
        assert self.window is not None
        self.settings.library = str(self.window.session.library.folder)

    def _show(self, window: MainWindow | OpenFailedWindow) -> None:
        window.libraries.chosen.connect(self._switch, Qt.ConnectionType.QueuedConnection)
        window.show()
        QApplication.setQuitOnLastWindowClosed(True)

    def _close(self) -> None:
        old: QWidget | None = self.window or self.open_failed
        if old:
            QApplication.setQuitOnLastWindowClosed(False)
            old.close()
            old.deleteLater()
        self.window = self.open_failed = None


def main(argv: Sequence[str] = ()) -> int:
    """Run the window until it is closed. `argv` does not hold the program's name."""
    parser = argparse.ArgumentParser("shapesearch", description="Open the ShapeSearch window.")
    parser.add_argument(
        "paths", nargs="*", type=Path, help="models or pictures to search with, or folders to add"
    )
    parser.add_argument("--library", type=Path, help="the library's folder")
    arguments = parser.parse_args(argv)
    do_without_missing_driver()
    ask_for_opengl()
    app = QApplication.instance() or QApplication(["shapesearch"])
    # Python cannot raise KeyboardInterrupt through Qt's loop.
    signal.signal(signal.SIGINT, lambda *_: QApplication.closeAllWindows())
    launcher = Launcher()
    launcher.start(arguments.library)
    if launcher.window:
        launcher.window.drops.take([path.absolute() for path in arguments.paths])
    return app.exec() or int(launcher.window is None)
