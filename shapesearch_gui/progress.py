"""How long work reports its progress and learns that it should stop."""

import threading
import time

from shapesearch_gui.errors import Cancelled


class Progress:
    """The state of one job. Subclasses show it by overriding `changed` and `say`.

    The job calls `stage`, `advance` and `check` from its own thread. Any thread may `cancel`.
    """

    def __init__(self) -> None:
        self.title = ""
        self.done = 0
        self.total: int | None = None
        self._started = time.monotonic()
        self._stop = threading.Event()

    def stage(self, title: str, total: int | None = None) -> None:
        """Begin a stage of `total` steps, or of unknown length."""
        self.check()
        self.title, self.done, self.total = title, 0, total
        self._started = time.monotonic()
        self.changed()

    def advance(self, steps: int = 1) -> None:
        self.done += steps
        self.changed()
        self.check()

    def check(self) -> None:
        """Raise `Cancelled` if the job has been asked to stop."""
        if self.cancelled:
            raise Cancelled("Cancelled.")

    def cancel(self) -> None:
        self._stop.set()

    @property
    def cancelled(self) -> bool:
        return self._stop.is_set()

    @property
    def seconds_left(self) -> float | None:
        """The rest of this stage at its pace so far, once there is a pace."""
        if not self.total or not self.done:
            return None
        return (time.monotonic() - self._started) * max(self.total - self.done, 0) / self.done

    def changed(self) -> None:
        """Called after each change of stage or count."""

    def say(self, message: str) -> None:
        """Called with something that the user should know, such as a fallback."""
