"""Makes the pictures of docs/guide.md from the real window, on the samples.

    xvfb-run -a -s "-screen 0 2560x1440x24" python -m scripts.screenshots [--out DIR] [--all]

`--all` takes every pane, dialog and empty or failed state in light and dark, for a look at the
design. It may be followed by tours: guide, empty, busy, failed, dialogs, weights, no-opengl.
Set QT_SCALE_FACTOR=2 to see them at 200%.
"""

from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from scripts.scenes import dialogs, failures, states
from scripts.scenes.camera import SAMPLES, Scene, main, select
from shapesearch_gui.gui.app import Launcher
from shapesearch_gui.gui.state.browsing import Location
from shapesearch_gui.gui.state.query_terms import QueryTerms
from shapesearch_gui.library.records import Filter, Picture

IN_DOCS = {"welcome": "light", "window": "light", "library": "dark"}


def guide(launcher: Launcher) -> Iterator[Scene]:
    window = launcher.open(None)
    window.activateWindow()
    session = window.session
    yield "welcome", window
    window.action["try_samples"].trigger()
    select(window, 1)
    yield "window", window

    session.browsing.go(Location())
    window.edits.favour(session.library.ids()[2::7], True)
    gears = Filter(folder=SAMPLES / "gears")
    window.edits.tag(session.library.ids(gears)[:6], "to print", True)
    session.browsing.go(Location(where=gears))
    select(window, 2)
    yield "library", window

    for name, words in (("names-and-looks", "mug"), ("nothing-resembles", "a giraffe")):
        session.browsing.go(Location(query=QueryTerms(words=words)))
        yield name, window
    Image.radial_gradient("L").save("photo.png")
    session.browsing.search(Picture(Path("photo.png").absolute(), (0.2, 0.2, 0.8, 0.8)))
    select(window, 2)
    window.action["less_like"].trigger()
    yield "picture", window

    session.browsing.go(Location("duplicates"))
    yield "duplicates", window
    window.duplicates.list.setCurrentIndex(window.duplicates.model.index(1))
    window.action["compare"].trigger()
    yield "compare", window
    window.compare.overlaid.click()
    yield "compare-overlay", window


if __name__ == "__main__":
    TOURS = {
        "guide": guide,
        "empty": states.empty,
        "busy": states.busy,
        "failed": failures.failed,
        "dialogs": dialogs.dialogs,
        "weights": dialogs.weights,
        "no-opengl": failures.no_opengl,
    }
    main(TOURS, IN_DOCS, __doc__)
