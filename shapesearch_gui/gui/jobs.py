"""Work off the GUI thread.

Work is a plain function of a `Progress`. It runs in a *lane*: a thread, known by its name, that
does one job at a time in order. Its `done` or `failed` is called back on the GUI thread.
"""

import logging
import os
import sys
import time
from collections.abc import Callable, Container
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from shapesearch_gui.errors import Cancelled, ShapeSearchError
from shapesearch_gui.progress import MissingDescriptor, Progress

T = TypeVar("T")
Failed = Callable[[str], object]
log = logging.getLogger(__name__)


class Job(Progress):
    """The progress of one piece of work in a lane, through which it is also cancelled."""

    def __init__(
        self, lane: str, name: str, say: Callable[[str | MissingDescriptor], None]
    ) -> None:
        super().__init__()
        self.lane = lane
        self.name = name  # a job with a name shows in the status bar
        self.keep = False
        self.queued = time.monotonic()
        self._say = say

    def say(self, message: str) -> None:
        self._say(message)

    def lacks(self, missing: MissingDescriptor) -> None:
        self._say(missing)


class DelayedCancel(Progress):
    """A job's progress that ignores a cancel during the first second.

    Cancelling a read kills its worker process. Most reads end far sooner than a new process starts.
    """

    def __init__(self, job: Progress) -> None:
        super().__init__()
        self._job, self._until = job, time.monotonic() + 1

    @property
    def cancelled(self) -> bool:
        return self._job.cancelled and time.monotonic() > self._until

    def say(self, message: str) -> None:
        self._job.say(message)

    def lacks(self, missing: MissingDescriptor) -> None:
        self._job.lacks(missing)


def _lower_priority() -> None:
    """Only on Linux is niceness a thread's own, and passed to the threads that it starts."""
    if sys.platform == "linux":
        os.nice(4)


class Jobs(QObject):
    """Runs work on background threads, and calls back on the GUI thread."""

    changed = Signal()  # a job with a name was queued or has ended, in whatever way
    said = Signal(object)  # a job has a text or a `MissingDescriptor` for the user
    failed = Signal(str)  # a job with no `failed` of its own has failed
    _call = Signal(object)

    def __init__(self, parent: QObject | None = None, low_priority: Container[str] = ()) -> None:
        """The `low_priority` lanes let the window and searches have the processor first."""
        super().__init__(parent)
        self._low_priority = low_priority
        self.active: list[Job] = []  # running or waiting, oldest first
        self._lanes: dict[str, ThreadPoolExecutor] = {}
        self._closed = False
        self._call.connect(self._called, Qt.ConnectionType.QueuedConnection)

    def start(
        self,
        lane: str,
        work: Callable[[Progress], T],
        done: Callable[[T], object] | None = None,
        failed: Failed | None = None,
        name: str = "",
        keep: bool = False,
    ) -> Job:
        """Run `work` after what its lane already holds. A cancelled job calls nothing back.

        `keep` is for a short write, which must happen even if the window closes first.
        """
        job = Job(lane, name, lambda message: self.post(partial(self.said.emit, message)))
        job.keep = keep
        if self._closed:
            job.cancel()
            return job
        if lane not in self._lanes:
            self._lanes[lane] = ThreadPoolExecutor(
                1, f"gui-{lane}", _lower_priority if lane in self._low_priority else None
            )
        self.active.append(job)
        self._lanes[lane].submit(self._run, job, work, done, failed or self.failed.emit)
        if name:
            self.changed.emit()
        return job

    def latest(
        self,
        lane: str,
        work: Callable[[Progress], T],
        done: Callable[[T], object] | None = None,
        failed: Failed | None = None,
        name: str = "",
    ) -> Job:
        """Cancel what the lane holds, and start this work: the newest request wins."""
        self.cancel(lane)
        return self.start(lane, work, done, failed, name)

    def post(self, call: Callable[[], object]) -> None:
        """From any thread, have `call` made on the GUI thread."""
        self._call.emit(call)

    def cancel(self, lane: str) -> None:
        for job in self.active:
            if job.lane == lane:
                job.cancel()

    def busy(self, lane: str) -> bool:
        return any(job.lane == lane for job in self.active)

    def close(self) -> None:
        """Cancel everything and wait for the threads. Nothing is called back afterwards."""
        self._closed = True
        for job in self.active:
            if not job.keep:
                job.cancel()
        for lane in self._lanes.values():
            lane.shutdown()
        self.active.clear()

    def _run(
        self,
        job: Job,
        work: Callable[[Progress], Any],
        done: Callable[[Any], object] | None,
        failed: Failed,
    ) -> None:
        callback, outcome = None, None
        try:
            job.check()
            callback, outcome = done, work(job)
        except Cancelled:
            pass
        except (ShapeSearchError, OSError) as error:
            callback, outcome = failed, str(error)
        except Exception as error:  # The boundary: a fault in one job must not go unseen.
            log.exception("A job in the lane %r failed", job.lane)
            callback, outcome = failed, f"Something went wrong: {error!r}"
        self.post(partial(self._end, job, callback, outcome))

    def _end(self, job: Job, callback: Callable[[Any], object] | None, outcome: object) -> None:
        self.active.remove(job)
        if callback and not job.cancelled:
            callback(outcome)
        if job.name:
            self.changed.emit()

    def _called(self, call: Callable[[], object]) -> None:
        if not self._closed:
            call()
