"""The states in which a pane has nothing to show, or nothing yet."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent
from PySide6.QtWidgets import QApplication

from scripts.scenes.camera import SAMPLES, Scene, dismiss, held, select, settle, until
from shapesearch_gui.gui.app import Launcher
from shapesearch_gui.gui.session import INDEXING
from shapesearch_gui.gui.state.history import Place
from shapesearch_gui.gui.window import MainWindow
from shapesearch_gui.library.records import Filter

MUG = min((SAMPLES / "mugs").iterdir())


def folder_of(name: str, family: str = "", count: int = 0) -> Path:
    """A new folder, with the first few samples of a family."""
    folder = Path(name).absolute()
    folder.mkdir()
    for file in sorted((SAMPLES / family).iterdir())[:count]:
        shutil.copy(file, folder)
    return folder


def stocked(launcher: Launcher) -> tuple[MainWindow, Path]:
    """A window on a few models, and their folder."""
    window, folder = launcher.open(None), folder_of("Furniture", "chairs", 7)
    window.activateWindow()
    window.upkeep.add([folder])
    dismiss(window)
    return window, folder


def empty(launcher: Launcher) -> Iterator[Scene]:
    window = launcher.open(None)
    session, bare, downloads = window.session, folder_of("Photos"), folder_of("Downloads")
    settle(window)
    dragged = QMimeData()
    dragged.setUrls([QUrl.fromLocalFile(MUG)])
    how = Qt.DropAction.CopyAction, dragged, Qt.MouseButton.LeftButton, Qt.KeyboardModifier(0)
    QApplication.sendEvent(window, QDragEnterEvent(QPointF(500, 300), *how))
    yield "dropping", window
    window.drops.veil.hide()
    session.search(MUG)
    yield "nothing-to-search", window
    session.end_search()
    window.upkeep.add([bare])
    yield "no-models-found", window
    dismiss(window)
    (downloads / "empty.stl").touch()
    (downloads / "cut short.ply").write_bytes(MUG.read_bytes()[:900])
    session.go(Place("problems"))
    yield "no-problems", window
    session.go(Place())
    window.upkeep.add([downloads])
    yield "only-bad-files", window
    dismiss(window)
    session.go(Place("problems"))
    yield "problems", window

    chairs = folder_of("Furniture", "chairs", 7)
    window.upkeep.add([chairs])
    dismiss(window)
    session.go(Place())
    yield "no-selection", window
    for name in ("spheres", "groups", "compare"):
        window.tabs.setCurrentWidget(getattr(window, name))
        yield f"{name}-empty", window
    window.tabs.setCurrentWidget(window.details)
    for name, place in {
        "no-favourites": Place(where=Filter(favourite=True)),
        "nothing-removed": Place(where=Filter(removed=True)),
        "no-models-in-folder": Place(where=Filter(folder=bare)),
        "no-such-tag": Place(where=Filter(tag="to print")),
        "no-match": Place(where=Filter("teapot", chairs, about=(120, 80))),
        "nothing-to-compare": Place(where=Filter(folder=bare), query=MUG),
        "no-duplicates": Place("duplicates"),
        "outside-query": Place(query=Path(shutil.copy(MUG, "from a friend.ply")).absolute()),
    }.items():
        session.go(place)
        yield name, window
    session.go(Place())
    window.edits.remove(session.library.ids(), True)
    yield "all-removed", window
    dismiss(window)
    session.go(Place(where=Filter(removed=True)))
    select(window, 0)
    yield "removed", window


def busy(launcher: Launcher) -> Iterator[Scene]:
    window, _ = stocked(launcher)
    session, new = window.session, folder_of("Kitchen")
    window.upkeep.add([new])
    dismiss(window)

    def linger() -> None:
        """Until the window has lost patience, and says what it is waiting for."""
        end = time.monotonic() + 0.7
        until(lambda: time.monotonic() > end)

    with held(window, INDEXING, "Indexing"):
        session.go(Place(where=Filter(folder=new)))
        linger()
        yield "indexing", window
        session.go(Place("duplicates"))
        yield "duplicates-waiting", window
        window.upkeep.rescan()
        session.jobs.cancel(INDEXING)
    session.go(Place())
    yield "indexing-stopped", window
    dismiss(window)
    with held(window, "duplicates"):
        window.duplicates.listing = None
        session.go(Place("duplicates"))
        yield "duplicates-finding", window
        window.duplicates.refresh()
    with held(window, "search"):
        session.search(MUG)
        linger()
        yield "searching", window
    for lane in ("spheres", "compare"):
        with held(window, lane):
            window.tabs.setCurrentWidget(getattr(window, lane))
            linger()
            yield f"{lane}-working", window
