"""How soon the real window is up and answers, and how long its event loop ever stalls.

    xvfb-run -a python benchmarks/window.py models FOLDER    # indexes FOLDER into a scratch library
    xvfb-run -a python benchmarks/window.py library FOLDER   # browses an existing library

A stall is the gap between two beats of a 5 ms timer on the GUI thread. It is given without and with
the time inside the viewports' OpenGL calls, which is large only where OpenGL runs in software.
Run it twice: a machine's first run also compiles and downloads.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from PySide6.QtCore import QEventLoop, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication

from shapesearch_gui.gui.app import Launcher
from shapesearch_gui.gui.state.history import Place
from shapesearch_gui.gui.state.settings import Settings
from shapesearch_gui.gui.window import MainWindow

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


class Stalls(QObject):
    def __init__(self) -> None:
        super().__init__()
        self.gaps: list[tuple[float, float]] = []  # seconds, without and with OpenGL
        self._last, self._drawing, self._patched = time.perf_counter(), 0.0, False
        self._timer = QTimer(self, interval=5, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._beat)
        self._timer.start()

    @contextmanager
    def during(self, what: str) -> Iterator[None]:
        self._beat()
        self.gaps, started = [], time.perf_counter()
        yield
        own, whole = 1000 * np.max(self.gaps, axis=0)
        took = time.perf_counter() - started
        print(f"Longest stall {what}: {own:.0f} ms ({whole:.0f} with OpenGL), over {took:.1f} s")

    def _beat(self) -> None:
        now = time.perf_counter()
        self.gaps.append((now - self._last - self._drawing, now - self._last))
        self._last, self._drawing = now, 0.0
        # The window loads VTK by itself, and that is part of what is measured.
        scene = getattr(sys.modules.get("shapesearch_gui.gui.viewer.scene"), "Scene", None)
        if scene and not self._patched:
            self._patched = True
            for name in ("initializeGL", "paintGL"):
                setattr(scene, name, self._timed(getattr(scene, name)))

    def _timed(self, method: Callable[..., Any]) -> Callable[..., None]:
        def timed(widget: object) -> None:
            started = time.perf_counter()
            method(widget)
            self._drawing += time.perf_counter() - started

        return timed


def wait(seconds: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop, loop.quit)
    loop.exec()


def settle(window: MainWindow) -> None:
    calm = 0
    while calm < 3:
        wait(0.02)
        calm = 0 if window.session.jobs.active else calm + 1


def answer(window: MainWindow, ask: Callable[[], object]) -> float:
    """Milliseconds from asking until the grid has the new rows."""
    loop, answered = QEventLoop(), []

    def listed() -> None:
        answered.append(time.perf_counter())
        loop.quit()

    window.session.listed.connect(listed)
    started = time.perf_counter()
    ask()
    loop.exec()
    window.session.listed.disconnect(listed)
    assert not window.session.failure, window.session.failure
    settle(window)
    return 1000 * (answered[0] - started)


def report(what: str, times: list[float]) -> None:
    print(f"{what}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")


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


def browse(window: MainWindow, stalls: Stalls, search: bool) -> None:
    session, bar = window.session, window.grid.view.verticalScrollBar()
    answer(window, lambda: session.go(Place()))
    print(f"Rows: {len(session.ids):,}")
    random = np.random.default_rng(0)
    with stalls.during("scrolling"):
        for frame in range(120):
            jump = int(random.integers(bar.maximum() + 1))
            bar.setValue(bar.value() + 60 if frame % 10 else jump)
            wait(0.016)
    entries = session.library.entries_by_id(random.choice(session.ids, 12))
    with stalls.during("filtering"):
        names = [entry.path.stem[-4:] for entry in entries[:4]]
        times = [answer(window, lambda name=name: session.narrow(name=name)) for name in names]
    report("A name filter", times)
    if not search:
        return
    with stalls.during("searching with library models"):
        times = [answer(window, lambda e=entry: session.search(e.path)) for entry in entries]
    report("A library model to hits", times)


def outsiders(window: MainWindow, stalls: Stalls, files: list[Path], huge: Path) -> None:
    with stalls.during("searching with new files"):
        times = [answer(window, lambda file=file: window.drops.take([file])) for file in files]
    report("A new 10,000-face file to hits", times)
    with stalls.during("opening a million faces"):
        took = answer(window, lambda: window.drops.take([huge]))
    print(f"A new 1,000,000-face file to hits: {took:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=("models", "library"))
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--no-search", action="store_true", help="for a catalogue with no embeddings"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch, fresh = Path(name), arguments.kind == "models"
        os.environ["SHAPESEARCH_DATA"] = str(scratch / "data")
        library = scratch / "library" if fresh else arguments.folder
        if fresh:
            files = [torus(scratch / f"{i}.stl", 100, 50, 1 + i / 3) for i in range(10)]
            huge = torus(scratch / "huge.stl", 1000, 500, 3)
        app = QApplication([])
        settings = Settings()
        settings.watch = fresh  # A rescan would drop a made-up library's entries.
        settings.file.sync()
        window = Launcher().open(library)
        if not fresh:  # A made-up library, such as scale.py's, has no files to compare.
            jobs = window.session.jobs
            jobs.changed.connect(lambda: jobs.cancel("duplicates"))
        app.processEvents()
        stalls = Stalls()
        with stalls.during("loading what the window needs later"):
            settle(window)
        if fresh:
            with stalls.during("indexing"):
                window.upkeep.add([arguments.folder.absolute()])
                settle(window)
        browse(window, stalls, not arguments.no_search)
        if fresh:
            outsiders(window, stalls, files, huge)
        elif sys.platform == "linux":
            import resource

            print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10:,} MB")
        window.close()
        start_up(library)


if __name__ == "__main__":
    main()
