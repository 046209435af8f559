"""How soon the real window is up and answers, and how long its event loop ever stalls.

    xvfb-run -a python benchmarks/window.py models FOLDER     # indexing it, and searching
    xvfb-run -a python benchmarks/window.py features FOLDER   # inspectors, exports, the wizard
    xvfb-run -a python benchmarks/window.py library FOLDER    # browsing an existing library
    xvfb-run -a python benchmarks/window.py edits FOLDER      # tagging and removing all of one

The last two suit the made-up libraries of scale.py. `edits` undoes what it does, but give it a
copy of a library that you value. Times are medians. A stall is the gap between two beats of a 5 ms
timer on the GUI thread. It is given without and with the time inside the viewports' OpenGL calls,
which is large only where OpenGL runs in software. Run it twice: a machine's first run also
compiles and downloads.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog
from window_clock import Ask, Stalls, listed, report, settle, timed, until, wait

from shapesearch_gui.descriptors.siglip.descriptor import SIGLIP
from shapesearch_gui.gui.app import Launcher
from shapesearch_gui.gui.settings import SORTS, Settings
from shapesearch_gui.gui.state.browsing import Location
from shapesearch_gui.gui.window import MainWindow
from shapesearch_gui.library.records import Filter

WORDS = ("a sword", "pine tree", "chair", "a hex nut", "car", "gear", "barrel", "house", "bolt")
START = """
import sys
from shapesearch_gui.gui import app, window

def watch(self, session, build=window.MainWindow.__init__):
    build(self, session)
    def tiles():
        if self.isVisible() and self.grid.model.tile(0):
            print("tiles", flush=True)
            self.close()
    self.painted.connect(lambda: print("up", "torch" in sys.modules, flush=True))
    session.thumbnails.loaded.connect(tiles)

window.MainWindow.__init__ = watch
app.main(sys.argv[1:])
"""


def torus(file: Path, around: int, across: int, thickness: float) -> Path:
    """A ring of 2 x `around` x `across` faces."""
    trimesh.creation.torus(10, thickness, around, across).export(file)
    return file


def start_up(library: Path) -> None:
    times: dict[str, list[float]] = {"up": [], "tiles": []}
    for _ in range(3):
        started = time.perf_counter()
        command = [sys.executable, "-c", START, "--library", str(library)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
            assert child.stdout
            for line in child.stdout:
                assert "True" not in line, "torch was loaded before the window was up"
                times[line.split()[0]].append(1000 * (time.perf_counter() - started))
    report("From a new process to the first paint", times["up"])
    report("From a new process to the first tiles", times["tiles"])


def browse(window: MainWindow, stalls: Stalls) -> None:
    session, view, random = window.session, window.grid.view, np.random.default_rng(0)
    listed(window, lambda: session.browsing.go(Location()))
    print(f"Rows: {len(session.rows.ids):,}")
    bar = view.verticalScrollBar()

    def jump() -> None:
        bar.setValue(int(random.integers(bar.maximum() + 1)))

    def filled() -> bool:
        return all(map(window.grid.model.entry, view.rows_in(view.viewport().rect())))

    with stalls.during("scrolling"):
        for frame in range(120):
            if frame % 10:
                bar.setValue(bar.value() + 60)
            else:
                jump()
            wait(0.016)
        report("A jump of the scroll bar", [timed(window, jump, filled)[0] for _ in range(9)])
    bar.setValue(0)
    entries = session.library.entries_by_id(random.choice(session.rows.ids, 12))
    some, go = (
        entries[:5],
        lambda **fields: partial(session.browsing.go, Location(where=Filter(**fields))),
    )
    assert session.overview is not None
    asks: dict[str, list[Ask]] = {
        "A common name": [go(text=e.name[:n]) for e in some[:2] for n in (1, 3, 4)],
        "A rare name": [go(text=entry.path.stem[-6:]) for entry in some],
        "A size": [go(about=(max(entry.extents),)) for entry in some],
        "A folder": [go(folder=f.path) for f in session.overview.folders[:3]]
        + [go(folder=entry.path.parent) for entry in some[:3]],
        "Another order": [go()] + [partial(session.arrange, sort=s) for s in reversed(SORTS)],
    }
    with stalls.during("filtering and sorting"):
        for what, several in asks.items():
            first, whole = zip(*(listed(window, ask) for ask in several), strict=True)
            report(f"{what}, to the first rows", first)
            report(f"{what}, to all rows", whole)
    if session.overview.status.methods:
        with stalls.during("searching with library models"):
            times = [listed(window, partial(session.browsing.search, e.path))[0] for e in entries]
            report("A library model to hits", times)


def words_and_photos(window: MainWindow, stalls: Stalls, scratch: Path) -> None:
    """Time new queries, which no cache answers. The photos are JPEGs of 12 megapixels."""
    browsing, random = window.session.browsing, np.random.default_rng(0)

    def enter(words: str) -> float:
        listed(window, partial(browsing.type_text, words))
        return listed(window, browsing.submit_text)[0]

    photos = [scratch / f"photo {number}.jpg" for number in range(9)]
    for photo in photos:
        blots = Image.fromarray(random.integers(256, size=(150, 200, 3), dtype=np.uint8))
        blots.resize((4000, 3000)).save(photo)
    listed(window, lambda: browsing.go(Location()))
    with stalls.during("searching with words"):
        report("Words to hits", [enter(words) for words in WORDS])
    with stalls.during("searching with photos"):
        times = [listed(window, partial(window.drops.take, [photo]))[0] for photo in photos]
        report("A photo to hits", times)


def edit(window: MainWindow, stalls: Stalls) -> None:
    jobs, action = window.session.jobs, window.action
    print(f"Rows: {len(window.session.rows.ids):,}")
    for what, ask in {
        "Selecting all": window.grid.view.selectAll,
        "Tagging them": partial(window.details.tagged.emit, "benchmark", True),
        "Undoing that": action["undo"].trigger,
        "Copying their paths": action["copy_path"].trigger,
        "Removing them": action["remove"].trigger,
        "Bringing them back": action["undo"].trigger,
    }.items():
        with stalls.during(what.lower()):
            report(what, timed(window, ask, lambda: not jobs.active))


def outside_files(window: MainWindow, stalls: Stalls, files: list[Path], huge: Path) -> None:
    for what, some in (("10,000", files), ("1,000,000", [huge])):
        with stalls.during(f"searching with new files of {what} faces"):
            times = [listed(window, partial(window.drops.take, [file]))[0] for file in some]
            report(f"A new file of {what} faces to hits", times)


def features(window: MainWindow, stalls: Stalls, queries: dict[str, Path]) -> None:
    session, action = window.session, window.action

    def measure(what: str, ask: Ask) -> None:
        with stalls.during("meanwhile"):
            report(what, timed(window, ask, lambda: not session.jobs.active))

    def save(ask: Ask, name: str) -> Ask:
        ask()
        dialog = next(d for d in window.findChildren(QFileDialog) if d.isVisible())
        dialog.selectFile(str(next(iter(queries.values())).with_name(name)))
        wait(0.2)
        return dialog.accept

    for size, file in queries.items():
        listed(window, partial(session.browsing.search, file))
        for tab in (window.spheres, window.groups, window.compare):
            title = window.tabs.tabText(window.tabs.indexOf(tab))
            measure(f"{title}, {size} faces", partial(window.show_tab, tab))
            if tab is window.spheres:
                measure("  its Match", window.spheres.match.click)
                window.spheres.match.setChecked(False)
            if tab is not window.compare:
                until(tab.save.isEnabled)  # New collections make it work again.
                measure("  its PNG", save(tab.save.trigger, f"{title} {size}.png"))
        window.show_tab(window.details)
    measure("Export hits", save(action["export_hits"].trigger, "hits.csv"))
    measure("Export embeddings", save(action["export_embeddings"].trigger, "all.npz"))
    measure("The Duplicates page", action["duplicates"].trigger)
    measure("The wizard's first page", action["train"].trigger)
    assert window.training.wizard is not None
    data = window.training.wizard.data
    measure("Checking the library's folders there", partial(data.sources.chosen.emit, "folders"))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("kind", choices=("models", "features", "library", "edits"))
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    kind, folder = arguments.kind, arguments.folder.absolute()
    with tempfile.TemporaryDirectory() as name:
        scratch, fresh = Path(name), kind in ("models", "features")
        os.environ["SHAPESEARCH_DATA"] = str(scratch / "data")
        library = scratch / "library" if fresh else folder
        if fresh:
            files = [torus(scratch / f"{i}.stl", 100, 50, 1 + i / 3) for i in range(10)]
            huge = torus(scratch / "huge.stl", 1000, 500, 3)
        QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
        app = QApplication([])
        settings = Settings()
        settings.watch = fresh  # A rescan would drop a made-up library's entries.
        settings.file.sync()
        window = Launcher().open(library)
        if not fresh:  # A made-up library has no files to compare.
            jobs = window.session.jobs
            jobs.changed.connect(lambda: jobs.cancel("duplicates"))
        app.processEvents()
        stalls = Stalls()
        with stalls.during("after the first paint, loading what the window needs later"):
            settle(window)
        if fresh:
            with stalls.during("indexing"):
                window.library_jobs.add([folder])
                settle(window)
        if kind == "features":
            features(window, stalls, {"10,000": files[0], "1,000,000": huge})
        elif kind == "edits":
            edit(window, stalls)
        else:
            browse(window, stalls)
            if SIGLIP in window.session.methods:
                words_and_photos(window, stalls, scratch)
        if kind == "models":
            outside_files(window, stalls, files, huge)
        if not fresh and sys.platform == "linux":
            import resource

            print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10:,} MB")
        window.close()
        if kind in ("models", "library"):
            start_up(library)


if __name__ == "__main__":
    main()
