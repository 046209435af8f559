"""Makes the pictures in docs/images from the real window, on the samples.

    xvfb-run -a -s "-screen 0 2560x1440x24" python scripts/screenshots.py [--all] [--out DIR]

`--all` adds every other pane and empty state, in light and dark, for a look at the design.
Set QT_SCALE_FACTOR=2 to see them at 200%.
"""

import argparse
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from PIL import Image, ImageQt
from PySide6.QtGui import QFont, QFontDatabase
from PySide6.QtWidgets import QApplication, QDialog, QWidget

from shapesearch_gui.gui.app import Launcher
from shapesearch_gui.gui.state.history import Place
from shapesearch_gui.gui.theme import theme
from shapesearch_gui.gui.window import MainWindow
from shapesearch_gui.library.records import Filter
from shapesearch_gui.locations import bundled

IN_DOCS = {"welcome": "light", "window": "light", "library": "dark"}
Scene = tuple[str, QWidget]


def settle(window: MainWindow) -> None:
    calm = 0
    while calm < 10:
        QApplication.processEvents()
        time.sleep(0.01)
        busy = any(job.lane != "training" for job in window.session.jobs.active)  # that is a scene
        calm = 0 if busy else calm + 1


def scenes(window: MainWindow, scratch: Path) -> Iterator[Scene]:
    """Leads the window through its states, and stops at each."""
    session, samples = window.session, (bundled("resources") / "samples").resolve()

    def select(row: int) -> None:
        settle(window)
        window.grid.view.setCurrentIndex(window.grid.model.index(row))
        settle(window)

    yield "welcome", window
    window.action["try_samples"].trigger()
    settle(window)
    select(1)
    yield "window", window

    session.go(Place())
    window.edits.favour([entry.id for entry in session.library.entries()[2::7]], True)
    gears = Filter(folder=samples / "gears")
    window.edits.tag(session.library.ids(gears).tolist()[:6], "to print", True)
    session.go(Place(where=gears))
    select(2)
    yield "library", window

    window.action["filter_size"].trigger()
    yield "size", window.toolbar.size_filter.popup
    window.toolbar.size_filter.popup.hide()
    session.narrow(name="teapot")
    yield "no-match", window
    session.go(Place("duplicates"))
    settle(window)
    window.duplicates.list.setCurrentIndex(window.duplicates.model.index(1))
    window.action["compare"].trigger()
    yield "duplicates", window
    window.tabs.setCurrentIndex(0)
    session.go(Place("problems"))
    yield "no-problems", window

    downloads = scratch / "Downloads"
    downloads.mkdir()
    (downloads / "empty.stl").touch()
    mug = next((samples / "mugs").iterdir())
    (downloads / "cut short.ply").write_bytes(mug.read_bytes()[:900])
    window.upkeep.add([downloads])
    yield "problems", window
    for notice in window.notices.shown:
        notice.dismiss()
    session.search(downloads / "cut short.ply")
    yield "bad-query", window
    session.search(Path(shutil.copy(mug, scratch / "from a friend.ply")))
    yield "outside-query", window
    for key in ("preferences", "shortcuts", "about"):
        window.action[key].trigger()
        dialog = next(found for found in window.findChildren(QDialog) if found.isVisible())
        yield key, dialog
        dialog.close()


def save(widget: QWidget, file: Path) -> None:
    """With a palette, which makes the file a third of the size."""
    picture = ImageQt.fromqpixmap(widget.grab()).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE).save(
        file, optimize=True
    )


def main(
    scenes: Callable[[MainWindow, Path], Iterator[Scene]], in_docs: dict[str, str], about: str
) -> None:
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs" / "images")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    app = QApplication([])
    if "Inter" in QFontDatabase.families():  # A bare X server has no desktop to choose a font.
        app.setFont(QFont("Inter", 10))
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SHAPESEARCH_DATA"] = str(Path(scratch, "data"))
        window = Launcher().open(Path(scratch, "library"))
        window.activateWindow()
        for name, widget in scenes(window, Path(scratch)):
            if not arguments.all and name not in IN_DOCS:
                break
            both = {f"{name}-{look}": look for look in ("light", "dark")}
            for stem, look in (both if arguments.all else {name: IN_DOCS[name]}).items():
                theme().choose(look)
                settle(window)
                save(widget, arguments.out / f"{stem}.png")
        window.close()


if __name__ == "__main__":
    main(scenes, IN_DOCS, __doc__)
