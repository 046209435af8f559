"""Makes the pictures of docs/inspectors.md from the real window, on the samples.

    xvfb-run -a -s "-screen 0 2560x1440x24" python -m scripts.inspector_screenshots [--all]

`--out DIR` writes elsewhere. With it, `--all` takes every scene in light and dark.
"""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QLabel

from scripts.scenes.camera import SAMPLES, Scene, main, settle
from shapesearch_gui import cli
from shapesearch_gui.gui.app import Launcher

QUERY, HIT = "airliner 290 mm.ply", "twin prop 164 mm.ply"
IN_DOCS = {"spheres": "light", "match": "dark", "view-groups": "light", "spheres-slide": "light"}


def scenes(launcher: Launcher) -> Iterator[Scene]:
    window = launcher.open(None)
    window.activateWindow()
    session, spheres, groups = window.session, window.spheres, window.groups
    family = SAMPLES / "aeroplanes"

    def land() -> None:
        settle(window)
        while (
            groups.camera_layers
            and groups.camera_layers.flight.state() == groups.camera_layers.flight.State.Running
        ):
            settle(window)

    window.library_jobs.add([family])
    settle(window)
    window.tabs.setCurrentWidget(spheres)
    session.browsing.search(family / QUERY)
    settle(window)
    assert session.results is not None
    row = [hit.entry.name for hit in session.results.hits].index(HIT)
    window.grid.view.setCurrentIndex(window.grid.model.index(row))
    yield "spheres-small", window

    window.action["enlarge"].trigger()
    yield "spheres-leading", window
    spheres.outlines.click()
    yield "spheres-outlines", window
    spheres.outlines.click()
    assert spheres.study is not None
    spheres.choose(0, int(spheres.study.leading(0).min()))
    yield "spheres", window
    spheres.choose(0, None)
    spheres.match.click()
    yield "match", window
    window.action["enlarge"].trigger()

    window.tabs.setCurrentWidget(groups)
    land()
    yield "view-groups-small", window
    window.action["enlarge"].trigger()
    yield "view-groups", window
    groups.rings.button(12).click()
    land()
    yield "view-ring", window
    groups.choose(0, 1)
    land()
    yield "view-chosen", window

    cli.main(["inspect", str(family / QUERY), str(family / HIT), "--out", "."])
    figure, smooth = QLabel(), Qt.TransformationMode.SmoothTransformation
    for name in ("spheres", "view-groups"):
        figure.setPixmap(QPixmap(f"{name}.png").scaledToWidth(1280, smooth))
        figure.resize(figure.pixmap().size())
        yield f"{name}-slide", figure


if __name__ == "__main__":
    main({"inspectors": scenes}, IN_DOCS, __doc__)
