"""Times what the window does, and how long its event loop stalls meanwhile."""

import statistics
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from PySide6.QtCore import QEventLoop, QObject, Qt, QTimer

from shapesearch_gui.gui.window import MainWindow

Ask = Callable[[], object]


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
        print(f"  longest stall {what}: {own:.0f} ms ({whole:.0f} with OpenGL), over {took:.1f} s")

    def _beat(self) -> None:
        now = time.perf_counter()
        self.gaps.append((now - self._last - self._drawing, now - self._last))
        self._last, self._drawing = now, 0.0
        # The window loads VTK by itself, and that is part of what is measured.
        scene = getattr(sys.modules.get("shapesearch_gui.gui.viewer.vtk_scene"), "VtkScene", None)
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


def until(holds: Callable[[], object]) -> None:
    while not holds():
        wait(0.001)


def timed(window: MainWindow, ask: Ask, *ends: Callable[[], object]) -> list[float]:
    """Milliseconds from asking until each of the `ends` holds, in turn."""
    started, times = time.perf_counter(), []
    ask()
    for end in ends:
        until(end)
        times.append(1000 * (time.perf_counter() - started))
    settle(window)
    return times


def listed(window: MainWindow, ask: Ask) -> list[float]:
    """Milliseconds until the grid has its first new rows, and until it has them all."""
    session, before = window.session, window.session.rows
    times = timed(window, ask, lambda: session.rows is not before, lambda: not session.rows.partial)
    assert not session.rows.failure, session.rows.failure
    return times


def report(what: str, times: Iterable[float]) -> None:
    some = list(times)
    spread = f", slowest {max(some):,.0f} of {len(some)}" if len(some) > 1 else ""
    print(f"{what}: {statistics.median(some):,.0f} ms{spread}", flush=True)
