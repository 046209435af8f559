"""Starts the application, and opens one window on one library at a time."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QMessageBox

from shapesearch_gui.errors import ShapeSearchError
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.state.settings import Settings
from shapesearch_gui.gui.theme import theme
from shapesearch_gui.gui.window import MainWindow
from shapesearch_gui.library.library import Library
from shapesearch_gui.library.places import DATABASE
from shapesearch_gui.locations import bundled

# Every call into Qt gives up the GIL. With Python's 5 ms, one paint beside a busy thread would wait
# for seconds to get it back so many times.
SWITCH_SECONDS = 0.0002


class Launcher(QObject):
    def __init__(self) -> None:
        super().__init__()
        self.settings = Settings()
        self.window: MainWindow | None = None
        sys.setswitchinterval(SWITCH_SECONDS)
        # On Linux, timm makes torch import triton, whose LLVM crashes a process in which Mesa's is
        # loaded. Only torch.compile needs it, and None makes it look absent.
        sys.modules.setdefault("triton", None)  # type: ignore[arg-type]
        QApplication.setApplicationName("ShapeSearch")
        QApplication.setDesktopFileName("shapesearch")
        QApplication.setWindowIcon(QIcon(str(bundled("resources") / "icons" / "shapesearch.svg")))
        theme().choose(self.settings.theme)

    def usual_library(self) -> Path | None:
        """The one last chosen in the window, if it is still there; else None, for the default."""
        last = Path(self.settings.library)
        wanted = self.settings.library and not os.environ.get("SHAPESEARCH_LIBRARY")
        return last if wanted and (last / DATABASE).is_file() else None

    def open(self, folder: Path | None) -> MainWindow:
        """Open a window on a library, in place of the one before."""
        library = Library(folder, self.settings.device)
        if self.window:
            QApplication.setQuitOnLastWindowClosed(False)
            self.window.close()
            self.window.deleteLater()
        self.window = MainWindow(Session(library, self.settings))
        self.window.libraries.chosen.connect(self._switch, Qt.ConnectionType.QueuedConnection)
        self.window.show()
        QApplication.setQuitOnLastWindowClosed(True)
        return self.window

    def _switch(self, folder: Path) -> None:
        assert self.window is not None
        try:
            self.open(folder)
            self.settings.library = str(folder)
        except ShapeSearchError as error:
            self.window.session.warn(str(error))


def main(argv: Sequence[str] = ()) -> int:
    """Run the window until it is closed. `argv` does not hold the program's name."""
    parser = argparse.ArgumentParser("shapesearch", description="Open the ShapeSearch window.")
    parser.add_argument(
        "paths", nargs="*", type=Path, help="a model to search with, or folders to add"
    )
    parser.add_argument("--library", type=Path, help="the library's folder")
    arguments = parser.parse_args(argv)
    app = QApplication.instance() or QApplication(["shapesearch"])
    # Python cannot raise KeyboardInterrupt through Qt's loop.
    signal.signal(signal.SIGINT, lambda *_: QApplication.closeAllWindows())
    launcher = Launcher()
    try:
        window = launcher.open(arguments.library or launcher.usual_library())
    except ShapeSearchError as error:
        launcher.settings.library = ""
        print(error, file=sys.stderr)
        box = QMessageBox(QMessageBox.Icon.Critical, "ShapeSearch", str(error))
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.exec()
        return 1
    window.drops.take([path.absolute() for path in arguments.paths])
    return app.exec()
