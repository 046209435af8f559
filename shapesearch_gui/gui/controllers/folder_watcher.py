"""Receives the system's notifications of changes in the library's folders."""

import contextlib
from collections.abc import Callable, Iterable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from shapesearch_gui.geometry.readers import sources

# Not opening and closing, which our own reading causes.
_KINDS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]


class FolderWatcher(events.FileSystemEventHandler):
    """Calls `changed`, from its own thread, with the folder that holds each change.

    Starting to follow a large tree is slow on Linux: call `follow` in a job.
    """

    def __init__(self, changed: Callable[[Path], None], ignored: Iterable[Path]) -> None:
        self._changed, self._ignored = changed, tuple(ignored)
        self._watches: dict[Path, ObservedWatch] = {}
        self._observer = Observer()
        self._observer.start()

    def follow(self, folders: set[Path]) -> None:
        for folder in self._watches.keys() - folders:
            with contextlib.suppress(KeyError):  # A watch ends by itself when its folder goes.
                self._observer.unschedule(self._watches.pop(folder))
        for folder in folders - self._watches.keys():
            # The system may run out of watches. The regular rescan covers those folders.
            with contextlib.suppress(OSError):
                if folder.is_dir():
                    self._watches[folder] = self._observer.schedule(
                        self, str(folder), recursive=True, event_filter=_KINDS
                    )

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for name in filter(None, (event.src_path, event.dest_path)):
            path = Path(str(name))
            ours = any(path.is_relative_to(folder) for folder in self._ignored)
            if not ours and not sources.is_litter(path.name):
                self._changed(path.parent)
