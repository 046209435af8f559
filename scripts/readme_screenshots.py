"""Makes the README's pictures of colours, sizes and parts, from the real window on real data.

    DATA=DIR xvfb-run -a -s "-screen 0 2560x1440x24" python -m scripts.readme_screenshots

DATA holds the sets `coloured`, `freecad` and `projects` of docs/benchmarks.md.
`--all --out DIR` takes each picture in light and dark.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from scripts.scenes.camera import Scene, dismiss, main, select, settle
from shapesearch_gui.gui.app import Launcher
from shapesearch_gui.gui.state.browsing import Location
from shapesearch_gui.gui.state.query_terms import QueryTerms

IN_DOCS = {"readme-colour": "dark", "readme-sizes": "light", "readme-parts": "dark"}
DATA = Path(os.environ.get("DATA", ".")).absolute()
WASHERS = DATA / "freecad/stl/Mechanical Parts/Fasteners/Washers"


def real_data(launcher: Launcher) -> Iterator[Scene]:
    window = launcher.open(None)
    window.activateWindow()
    session = window.session
    window.library_jobs.add([DATA / "coloured", WASHERS, DATA / "projects"])
    settle(window)
    dismiss(window)

    session.browsing.go(Location(query=QueryTerms(words="a green tree")))
    select(window, 1)
    yield "readme-colour", window
    session.browsing.search(next(WASHERS.rglob("ISO7091*_M8FlatWasher.stl")))
    select(window, 1)
    yield "readme-sizes", window
    session.browsing.search(next((DATA / "projects").rglob("Speaker Stand.stl")))
    settle(window)
    model = window.grid.model
    select(window, next(row for row in range(model.rowCount()) if model.hit(row).part))
    yield "readme-parts", window


if __name__ == "__main__":
    main({"real-data": real_data}, IN_DOCS, __doc__)
