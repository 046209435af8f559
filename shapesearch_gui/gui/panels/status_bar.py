"""The status bar: jobs with their stage, count, time left and Cancel; the device; the tile size."""

import time

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSlider, QStatusBar, QWidget

from shapesearch_gui.gui.jobs import Job
from shapesearch_gui.gui.session import INDEXING, Session
from shapesearch_gui.gui.widgets import STRETCH, Bar, ElidedLabel, button, label, row, tool
from shapesearch_gui.gui.wording import counted, name_of, progress_text
from shapesearch_gui.library.library_folders import named_library

TILE_SIDES = (96, 280)  # pixels
GRACE = 0.25  # seconds; a shorter job would only flicker


class StatusBar(QStatusBar):
    """Shows the running job, or else a summary of the library."""

    def __init__(self, session: Session, actions: dict[str, QAction]) -> None:
        super().__init__()
        self._session, self._jobs = session, session.jobs
        self.text = ElidedLabel(role="muted")
        self.bar = Bar()
        self.bar.setFixedWidth(140)
        self.cancel = button("Cancel", self._cancel, "link")
        self.device = label(role="caption")
        self.device.setToolTip("Where the networks run")
        self.tile_side = QSlider(Qt.Orientation.Horizontal)
        self.tile_side.setSingleStep(24)
        self.tile_side.setRange(*TILE_SIDES)
        self.tile_side.setFixedWidth(110)
        self.tile_side.setToolTip("Thumbnail size")
        self.tile_side.setAccessibleName("Thumbnail size")
        smaller, larger = tool(actions["smaller"]), tool(actions["larger"])
        for step in (smaller, larger):
            step.setIconSize(QSize(14, 14))
            step.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        zoom = row(smaller, self.tile_side, larger, spacing=2)
        parts = (self.bar, self.text, self.cancel, STRETCH, self.device, zoom)
        body = QWidget()
        body.setLayout(row(*parts, spacing=12, margins=(12, 0, 6, 0)))
        body.setFixedHeight(self.fontMetrics().height() + 12)
        self.addPermanentWidget(body, 1)
        self.setSizeGripEnabled(False)
        # Jobs count thousands of steps a second. Looking is cheaper than being told.
        self._timer = QTimer(self, interval=250)
        self._timer.timeout.connect(self._show)
        for signal in (session.jobs.changed, session.library_changed, session.rows_changed):
            signal.connect(self._show)
        self._show()

    def _idle(self) -> str:
        overview, results = self._session.overview, self._session.results
        if results and results.notice:
            return f"Searched with {' and '.join(results.missing[0].used)} alone"
        if results and results.predicted_class:
            return f"The query looks like: {results.predicted_class}"
        folder = self._session.library.folder
        parts = [] if folder == named_library("default") else [f"Library “{name_of(folder)}”"]
        if overview and overview.folders:
            status, folders = overview.status, counted(len(overview.folders), "folder")
            parts.append(f"{counted(status.models, 'model')} in {folders}")
            if status.offline:
                parts.append(f"{status.offline:,} on an absent drive")
        return "  ·  ".join(parts)

    def _named(self) -> list[Job]:
        since = time.monotonic() - GRACE
        named = [job for job in self._jobs.active if job.name and job.queued < since]
        return sorted(named, key=lambda job: job.lane != INDEXING)

    def _cancel(self) -> None:
        for job in self._named()[:1]:
            job.cancel()
        self._show()

    def _show(self) -> None:
        jobs = self._named()
        self.device.setText((self._session.library.device or "").upper())
        self.bar.setVisible(bool(jobs))
        self.cancel.setVisible(bool(jobs) and not jobs[0].keep)
        if any(job.name for job in self._jobs.active):
            self._timer.start()
        else:
            self._timer.stop()
        if not jobs:
            self.text.setText(self._idle())
            return
        job = jobs[0]
        self.bar.fill(job.done, job.total)
        self.cancel.setEnabled(not job.cancelled and not job.keep)
        text = progress_text(job.title or job.name, job.done, job.total, job.seconds_left)
        more = f"  ·  {len(jobs) - 1} more to do" if len(jobs) > 1 else ""
        self.text.setText(("Stopping…" if job.cancelled else text) + more)
