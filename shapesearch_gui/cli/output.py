"""Results go to standard output; progress and messages to standard error."""

import io
import json
import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from shapesearch_gui.progress import Progress

if TYPE_CHECKING:
    import rich.progress

_LOG_SECONDS = 30


def keep_names_whole() -> None:
    """Windows gives a pipe or a file a legacy code page, in which many paths cannot be written."""
    for stream in (sys.stdout, sys.stderr) if sys.platform == "win32" else ():
        if isinstance(stream, io.TextIOWrapper) and "PYTHONIOENCODING" not in os.environ:
            stream.reconfigure(encoding="utf-8", errors=stream.errors)


def print_json(value: object) -> None:
    print(json.dumps(value, default=str), flush=True)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Plain columns, never wrapped or cut, so that a path can be copied or piped."""
    table = [[_printable(cell, sys.stdout) for cell in row] for row in (headers, *rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        print("  ".join(cell.ljust(w) for cell, w in zip(row, widths, strict=True)).rstrip())


def print_line(text: object = "") -> None:
    print(_printable(text, sys.stdout))


def say(text: str) -> None:
    for line in text.split("\n"):
        print(_printable(line, sys.stderr), file=sys.stderr, flush=True)


def complain(text: str) -> None:
    say(f"shapesearch: {text}")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal; elsewhere a line now and then, once a stage has lasted a while."""
    if not sys.stderr.isatty():
        yield _Log()
        return
    import rich.console
    import rich.progress as bars

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
    )
    console = rich.console.Console(stderr=True)
    shown = bars.Progress(
        *columns,
        console=console,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=sys.stdout.isatty(),
    )
    with shown:
        yield _Bar(shown)


class _Log(Progress):
    def __init__(self) -> None:
        super().__init__()
        self._logged = time.monotonic()

    def changed(self) -> None:
        waiting = self.title.startswith("Waiting")
        if waiting or time.monotonic() - self._logged > _LOG_SECONDS:
            self._logged = time.monotonic()
            say(f"{self.title}: {self.done:,} of {self.total:,}" if self.total else self.title)

    def say(self, message: str) -> None:
        say(message)


class _Bar(Progress):
    def __init__(self, shown: "rich.progress.Progress") -> None:
        super().__init__()
        self._shown = shown

    def stage(self, title: str, total: int | None = None) -> None:
        for task in self._shown.task_ids:
            self._shown.remove_task(task)
        self._shown.add_task(title, total=total)
        super().stage(title, total)

    def changed(self) -> None:
        for task in self._shown.task_ids:
            self._shown.update(task, completed=self.done, total=self.total)

    def say(self, message: str) -> None:
        say(message)


def _printable(value: object, stream: TextIO) -> str:
    """A file's name may hold control codes, or bytes that the stream cannot encode."""
    text = "" if value is None else str(value)
    if not text.isprintable():
        text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    encoding = stream.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
