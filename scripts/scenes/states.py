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
from shapesearch_gui.gui.state.browsing import Location
from shapesearch_gui.gui.state.query_terms import QueryTerms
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


def with_chairs(launcher: Launcher) -> tuple[MainWindow, Path]:
    """A window on a few models, and their folder."""
    window, folder = launcher.open(None), folder_of("Furniture", "chairs", 7)
    window.activateWindow()
    window.library_jobs.add([folder])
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
    window.drops.overlay.hide()
    session.browsing.search(MUG)
    yield "nothing-to-search", window
    session.browsing.end_search()
    window.library_jobs.add([bare])
    yield "no-models-found", window
    dismiss(window)
    (downloads / "empty.stl").touch()
    (downloads / "cut short.ply").write_bytes(MUG.read_bytes()[:900])
    session.browsing.go(Location("problems"))
    yield "no-problems", window
    session.browsing.go(Location())
    window.library_jobs.add([downloads])
    yield "only-bad-files", window
    dismiss(window)
    session.browsing.go(Location("problems"))
    yield "problems", window

    chairs = folder_of("Furniture", "chairs", 7)
    window.library_jobs.add([chairs])
    dismiss(window)
    session.browsing.go(Location())
    yield "no-selection", window
    for name in ("spheres", "groups", "compare"):
        window.tabs.setCurrentWidget(getattr(window, name))
        yield f"{name}-empty", window
    window.tabs.setCurrentWidget(window.details)
    for name, location in {
        "no-favourites": Location(where=Filter(favourite=True)),
        "nothing-removed": Location(where=Filter(removed=True)),
        "no-models-in-folder": Location(where=Filter(folder=bare)),
        "no-such-tag": Location(where=Filter(tag="to print")),
        "no-match": Location(where=Filter(text="teapot", folder=chairs, about=(120, 80))),
        "nothing-to-compare": Location(where=Filter(folder=bare), query=QueryTerms((MUG,))),
        "no-duplicates": Location("duplicates"),
        "outside-query": Location(
            query=QueryTerms((Path(shutil.copy(MUG, "from a friend.ply")).absolute(),))
        ),
    }.items():
        session.browsing.go(location)
        yield name, window
    session.browsing.go(Location())
    window.edits.remove(session.library.ids(), True)
    yield "all-removed", window
    dismiss(window)
    session.browsing.go(Location(where=Filter(removed=True)))
    select(window, 0)
    yield "removed", window


def busy(launcher: Launcher) -> Iterator[Scene]:
    window, _ = with_chairs(launcher)
    session, new = window.session, folder_of("Kitchen")
    window.library_jobs.add([new])
    dismiss(window)

    def linger() -> None:
        """Until the window has lost patience, and says what it is waiting for."""
        end = time.monotonic() + 0.7
        until(lambda: time.monotonic() > end)

    with held(window, INDEXING, "Indexing"):
        session.browsing.go(Location(where=Filter(folder=new)))
        linger()
        yield "indexing", window
        session.browsing.go(Location("duplicates"))
        yield "duplicates-waiting", window
        window.library_jobs.rescan()
        session.jobs.cancel(INDEXING)
    session.browsing.go(Location())
    yield "indexing-stopped", window
    dismiss(window)
    with held(window, "duplicates"):
        window.duplicates.listing = None
        session.browsing.go(Location("duplicates"))
        yield "duplicates-finding", window
        window.duplicates.refresh()
    with held(window, "search"):
        session.browsing.search(MUG)
        linger()
        yield "searching", window
    for lane in ("spheres", "compare"):
        with held(window, lane):
            window.tabs.setCurrentWidget(getattr(window, lane))
            linger()
            yield f"{lane}-working", window
