"""The status bar: jobs with their stage, count, time left and Cancel; the device; the tile size."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QSlider, QStatusBar, QWidget

from shapesearch_gui.gui.jobs import Job, Jobs
from shapesearch_gui.gui.widgets import STRETCH, ElidedLabel, button, label, row
from shapesearch_gui.gui.wording import progress_text

TILE_SIDES = (96, 280)  # pixels


class StatusBar(QStatusBar):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self.text = ElidedLabel(role="muted")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedWidth(140)
        self.cancel = button("Cancel", self._cancel, "link")
        self.device = label(role="caption")
        self.device.setToolTip("Where the networks run")
        self.tile_side = QSlider(Qt.Orientation.Horizontal, singleStep=24, pageStep=48)
        self.tile_side.setRange(*TILE_SIDES)
        self.tile_side.setFixedWidth(110)
        self.tile_side.setToolTip("Thumbnail size")
        self.tile_side.setAccessibleName("Thumbnail size")
        parts = (self.bar, self.text, self.cancel, STRETCH, self.device, self.tile_side)
        body = QWidget()
        body.setLayout(row(*parts, spacing=12, margins=(12, 0, 12, 0)))
        body.setFixedHeight(self.fontMetrics().height() + 12)
        self.addPermanentWidget(body, 1)
        self.setSizeGripEnabled(False)
        self._idle = ""
        # Jobs count thousands of steps a second. Looking is cheaper than being told.
        self._timer = QTimer(self, interval=150)
        self._timer.timeout.connect(self._show)
        jobs.changed.connect(self._show)
        self._show()

    def say(self, text: str) -> None:
        """Shown while no job is."""
        self._idle = text
        self._show()

    def _named(self) -> list[Job]:
        return [job for job in self._jobs.active if job.name]

    def _cancel(self) -> None:
        for job in self._named()[:1]:
            job.cancel()
        self._show()

    def _show(self) -> None:
        jobs = self._named()
        self.bar.setVisible(bool(jobs))
        self.cancel.setVisible(bool(jobs))
        if not jobs:
            self._timer.stop()
            self.text.setText(self._idle)
            return
        self._timer.start()
        job = jobs[0]
        self.bar.setRange(0, 1000 if job.total else 0)
        self.bar.setValue(min(1000 * job.done // job.total, 1000) if job.total else 0)
        self.cancel.setEnabled(not job.cancelled)
        text = progress_text(job.title or job.name, job.done, job.total, job.seconds_left)
        more = f"  ·  {len(jobs) - 1} more to do" if len(jobs) > 1 else ""
        self.text.setText(("Stopping…" if job.cancelled else text) + more)
