"""Caches that a paint event can ask without waiting."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage, QPixmap

from shapesearch_gui.errors import ReadError
from shapesearch_gui.gui.images import preview_of
from shapesearch_gui.gui.jobs import Jobs
from shapesearch_gui.gui.state.query_terms import Term
from shapesearch_gui.library.library import Library
from shapesearch_gui.library.records import Entry, IndexedPart, Picture


class BackgroundCache(QObject):
    """Answers from memory, and loads what it lacks in a job.

    Only the newest `batch` of requests is loaded and the rest are dropped, so what has scrolled
    past costs nothing. Whoever still wants a value asks again on `loaded`. It holds `keep` values,
    or twice as many as were in use since the last load, so that a large screen fits.
    """

    loaded = Signal()

    def __init__(
        self, jobs: Jobs, lane: str, load: Callable[[list], Mapping], batch: int, keep: int
    ) -> None:
        super().__init__(jobs)
        self._jobs, self._lane, self._load, self._batch, self._keep = jobs, lane, load, batch, keep
        self._values: OrderedDict[Hashable, Any] = OrderedDict()
        self._fresh: set[Hashable] = set()
        self._wanted: dict[Hashable, Any] = {}
        self._asked: set[Hashable] = set()
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._start)

    def fetch(self, key: Hashable, request: object) -> Any:
        """The value if there is one, even a stale one. `load` gets the `request`s."""
        if key not in self._fresh:
            self._wanted.pop(key, None)
            self._wanted[key] = request
            self._soon.start()
        if key in self._values:
            self._values.move_to_end(key)
            self._asked.add(key)
        return self._values.get(key)

    def put(self, values: Mapping) -> None:
        self._values.update(values)
        self._fresh.update(values)
        keep, self._asked = max(self._keep, 2 * len(self._asked)), set()
        while len(self._values) > keep:
            self._fresh.discard(self._values.popitem(last=False)[0])

    def expire(self, only_missing: bool = False) -> None:
        """Load values again when they are next asked for."""
        self._jobs.cancel(self._lane)
        self._fresh = {key for key in self._fresh if only_missing and self._values[key]}
        self._jobs.start(self._lane, lambda _: None, lambda _: self.loaded.emit())

    def _start(self) -> None:
        wanted, self._wanted = list(self._wanted.items())[-self._batch :], {}
        if not wanted or self._jobs.busy(self._lane):
            return

        def done(values: Mapping) -> None:
            self.put({key: values.get(key) for key, _ in wanted})
            self.loaded.emit()

        def failed(reason: str) -> None:
            self._jobs.failed.emit(reason)
            done({})

        self._jobs.start(self._lane, lambda _: self._load([r for _, r in wanted]), done, failed)


class Entries(BackgroundCache):
    """A cache of the library's entries, by id."""

    def __init__(self, jobs: Jobs, library: Library) -> None:
        def load(ids: list[int]) -> dict[int, Entry]:
            return {entry.id: entry for entry in library.entries_by_id(ids)}

        super().__init__(jobs, "entries", load, batch=256, keep=8192)

    def get(self, id: int) -> Entry | None:
        return self.fetch(id, id)


class ImageCache(BackgroundCache):
    """A cache of images that show models in their own colours, or as clay."""

    clay = False

    def show_clay(self, clay: bool) -> None:
        """The old images stay until the new ones have come, so that nothing blinks."""
        if clay != self.clay:
            self.clay = clay
            self.expire()


class Thumbnails(ImageCache):
    """A cache of the thumbnails of entries and of their parts."""

    def __init__(self, jobs: Jobs, library: Library) -> None:
        def read(model: Entry | IndexedPart) -> bytes | None:
            if isinstance(model, Entry):
                return library.thumbnail(model, self.clay)
            return library.parts.thumbnail(model)  # which has no colours

        def load(models: list[Entry | IndexedPart]) -> dict[Hashable, QImage]:
            files = {self._key(model): read(model) for model in models}
            return {key: QImage.fromData(file) for key, file in files.items() if file}

        super().__init__(jobs, "thumbnails", load, batch=48, keep=256)  # 256 KB each

    def get(self, model: Entry | IndexedPart) -> QPixmap | None:
        return self.fetch(self._key(model), model)

    def put(self, values: Mapping) -> None:
        super().put({key: image and QPixmap.fromImage(image) for key, image in values.items()})

    @staticmethod
    def _key(model: Entry | IndexedPart) -> Hashable:
        return model.content, model.up if isinstance(model, Entry) else None


class Previews(ImageCache):
    """A cache of images of a query's terms: a whole picture, or a library model's thumbnail."""

    SIDE = 1024  # pixels, at most

    def __init__(self, jobs: Jobs, library: Library) -> None:
        def read(term: Term) -> QImage | None:
            if isinstance(term, Picture):
                with suppress(ReadError):  # The search names the cause.
                    return preview_of(term, self.SIDE)
            elif (entry := library.entry_at(term)) and (
                file := library.thumbnail(entry, self.clay)
            ):
                return QImage.fromData(file)
            return None

        def load(terms: list[Term]) -> dict[Hashable, QImage | None]:
            return {self._key(term): read(term) for term in terms}

        super().__init__(jobs, "previews", load, batch=8, keep=16)

    def get(self, term: Term) -> QImage | None:
        return self.fetch(self._key(term), term)

    @staticmethod
    def _key(term: Term) -> Hashable:
        source = term.source if isinstance(term, Picture) else term
        return source if isinstance(source, Path) else id(source)
