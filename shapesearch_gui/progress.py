"""How long work reports its progress and learns that it should stop."""

import threading
import time
from dataclasses import dataclass

from shapesearch_gui.errors import Cancelled


@dataclass(frozen=True)
class MissingDescriptor:
    """A notice that search does without one of the weights' descriptors."""

    name: str
    title: str
    used: tuple[str, ...]  # the titles of the descriptors that it does have
    cause: str

    def __str__(self) -> str:
        return f"Search uses {' and '.join(self.used)} alone for now. {self.cause}"


class Progress:
    """The state of one job. Subclasses show it by overriding `changed` and `say`.

    The job calls `stage`, `advance` and `check` from its own thread. Any thread may `cancel`.
    """

    def __init__(self) -> None:
        self.title = ""
        self.done = 0
        self.total: int | None = None
        self._first = 0.0, 0  # when this stage's first steps were done, and how many
        self._stop = threading.Event()

    def stage(self, title: str, total: int | None = None) -> None:
        """Begin a stage of `total` steps, or of unknown length."""
        self.check()
        self.title, self.done, self.total = title, 0, total
        self.changed()

    def advance(self, steps: int = 1) -> None:
        if not self.done:
            self._first = time.monotonic(), steps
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
        """The rest of this stage at its pace since the first step, which also waits for loading."""
        (since, before), done, total = self._first, self.done, self.total
        if not total or done <= before:
            return None
        return (time.monotonic() - since) * max(total - done, 0) / (done - before)

    def changed(self) -> None:
        """Called after each change of stage or count."""

    def say(self, message: str) -> None:
        """Called with something that the user should know, such as a fallback."""

    def lacks(self, missing: MissingDescriptor) -> None:
        """Called when the job has to do without a descriptor."""
        self.say(str(missing))
