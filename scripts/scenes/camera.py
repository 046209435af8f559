"""Runs tours, each in a window on a new library, and takes a picture wherever one stops."""

import argparse
import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, contextmanager
from pathlib import Path
from types import TracebackType

from PIL import Image, ImageQt
from PySide6.QtCore import QEvent
from PySide6.QtGui import QFont, QFontDatabase
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit, QWidget

from shapesearch_gui.gui.app import Launcher
from shapesearch_gui.gui.theme import colours, theme
from shapesearch_gui.gui.viewer.opengl import ask_for_opengl
from shapesearch_gui.gui.window import MainWindow
from shapesearch_gui.locations import bundled
from shapesearch_gui.progress import Progress

Scene = tuple[str, QWidget]
Tour = Callable[[Launcher], Iterator[Scene]]  # It runs in a scratch folder.
SAMPLES = (bundled("resources") / "samples").resolve()
_CHECKOUT = Path(__file__).parents[2]
_unawaited = {"training"}  # lanes whose work is itself a scene


def until(holds: Callable[[], object]) -> None:
    while not holds():
        QApplication.processEvents()
        time.sleep(0.02)


def settle(window: MainWindow | None) -> None:
    calm = 0

    def idle() -> bool:
        nonlocal calm
        jobs = window.session.jobs.active if window else []
        calm = 0 if any(job.lane not in _unawaited for job in jobs) else calm + 1
        return calm > 6

    until(idle)


def select(window: MainWindow, row: int) -> None:
    settle(window)
    window.grid.view.setCurrentIndex(window.grid.model.index(row))
    settle(window)


def dismiss(window: MainWindow) -> None:
    settle(window)
    for notice in window.notices.shown:
        notice.dismiss()


def on_top() -> QWidget:
    """The dialog or menu that has just opened."""
    until(lambda: QApplication.activePopupWidget() or QApplication.activeModalWidget())
    found = QApplication.activePopupWidget() or QApplication.activeModalWidget()
    assert found is not None
    return found


@contextmanager
def held(window: MainWindow, lane: str, stage: str = "") -> Iterator[None]:
    """Keep a lane's jobs waiting, so that a passing state stands still. A `stage` is on show."""
    release = threading.Event()

    def wait(progress: Progress) -> None:
        progress.stage(stage, 1204)
        progress.advance(212)
        release.wait()

    settle(window)
    _unawaited.add(lane)
    window.session.jobs.start(lane, wait, name=stage)
    try:
        yield
    finally:
        release.set()
        _unawaited.discard(lane)
    settle(window)


def main(tours: Mapping[str, Tour], in_docs: Mapping[str, str], about: str | None) -> None:
    """`in_docs` gives the look of each picture in the docs. They all come from the first tour."""
    parser = argparse.ArgumentParser(
        description=about, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--all", nargs="*", choices=list(tours), metavar="TOUR")
    parser.add_argument("--out", type=Path, help="default: docs/images; needed with --all")
    arguments = parser.parse_args()
    every = arguments.all is not None
    if every and not arguments.out:
        parser.error("--all needs --out")
    out = (arguments.out or _CHECKOUT / "docs" / "images").absolute()
    out.mkdir(parents=True, exist_ok=True)
    sys.excepthook = _stop
    ask_for_opengl()
    app = QApplication([])
    if "Inter" in QFontDatabase.families():  # A bare X server has no desktop to choose a font.
        app.setFont(QFont("Inter", 10))
    os.environ.pop("SHAPESEARCH_LIBRARY", None)
    for tour in (arguments.all or tours) if every else list(tours)[:1]:
        with _launched() as launcher:
            lacking = set(in_docs)
            for name, widget in tours[tour](launcher):
                if every:
                    for look in ("dark", "light")[:: 1 if colours().dark else -1]:
                        _take(launcher, widget, look).save(out / f"{name}-{look}.png")
                elif name in lacking:
                    _for_docs(launcher, widget, in_docs[name], out / f"{name}.png")
                    lacking.remove(name)
                    if not lacking:
                        break
                else:
                    settle(launcher.window)


def _stop(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    """Qt would go on after an error in a slot, and the pictures would show the wrong state."""
    sys.__excepthook__(kind, error, trace)
    os._exit(1)


@contextmanager
def _launched() -> Iterator[Launcher]:
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ["SHAPESEARCH_DATA"] = str(Path(scratch, "data"))
        launcher = Launcher()
        try:
            yield launcher
        finally:
            if launcher.window:
                launcher.window.close()
                launcher.window.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def _take(launcher: Launcher, widget: QWidget, look: str) -> Image.Image:
    theme().choose(look)
    settle(launcher.window)
    return ImageQt.fromqpixmap(widget.grab()).convert("RGB")


def _for_docs(launcher: Launcher, widget: QWidget, look: str, file: Path) -> None:
    """With a palette, which makes the file a third of the size."""
    picture = _take(launcher, widget, look)
    for field in (*widget.findChildren(QLabel), *widget.findChildren(QLineEdit)):
        if field.isVisible() and any(str(p) in field.text() for p in (Path.cwd(), _CHECKOUT)):
            raise SystemExit(f"{file.name} would show a path of this machine: {field.text()}")
    small = picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE)
    small.save(file, optimize=True)
