"""Makes the pictures of docs/pieces.md from the real window, on the samples.

    xvfb-run -a -s "-screen 0 2560x1440x24" python -m scripts.piece_screenshots [--all]

`--out DIR` writes elsewhere. With it, `--all` takes every scene in light and dark.
"""

from collections.abc import Iterator

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from scripts.scenes.camera import SAMPLES, Scene, dismiss, held, main, select, settle
from shapesearch_gui.gui.app import Launcher
from shapesearch_gui.gui.session import PIECES
from shapesearch_gui.library.pieces.wording import PREPARING

MODEL = SAMPLES / "brackets" / "gusset bracket 80x47.ply"
IN_DOCS = {"piece-painted": "light", "piece-hits": "light", "piece-missing": "dark"}


def scenes(launcher: Launcher) -> Iterator[Scene]:
    window = launcher.open(None)
    window.activateWindow()
    window.library_jobs.add([SAMPLES / "brackets", SAMPLES / "wrenches"])
    dismiss(window)
    window.session.browsing.search(MODEL)
    settle(window)
    window.action["paint"].trigger()
    window.tools.paint.box.trigger()
    window.tools.paint.through.setChecked(True)
    view = window.viewports.query.plotter
    assert view is not None
    QTest.mousePress(view, Qt.MouseButton.LeftButton, pos=QPoint(4, 4))
    corner = QPoint(view.width() * 9 // 20, view.height() - 4)
    QTest.mouseRelease(view, Qt.MouseButton.LeftButton, pos=corner)
    yield "piece-painted", window

    with held(window, PIECES, PREPARING):
        window.tools.paint.search.click()
        yield "piece-preparing", window
    yield "piece-paused", window
    next(
        b for b in window.grid.empty.findChildren(type(window.grid.more)) if b.text() == "Prepare"
    ).click()
    select(window, 0)
    yield "piece-hits", window
    window.action["compare"].trigger()
    yield "piece-missing", window


if __name__ == "__main__":
    main({"pieces": scenes}, IN_DOCS, __doc__)
