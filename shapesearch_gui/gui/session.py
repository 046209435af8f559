"""One open library, and where the user is in it. Widgets show this state and ask it to change."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from PySide6.QtCore import QObject, QTimer, Signal

from shapesearch_gui.gui.controllers.caches import Entries, Thumbnails
from shapesearch_gui.gui.empty_state import Step
from shapesearch_gui.gui.jobs import Jobs, Patient
from shapesearch_gui.gui.settings import Settings
from shapesearch_gui.gui.state import answers
from shapesearch_gui.gui.state.answers import Answer
from shapesearch_gui.gui.state.history import History, Place
from shapesearch_gui.gui.state.overview import Overview, survey
from shapesearch_gui.library.library import Library
from shapesearch_gui.library.records import Entry, Filter, Results, Sort
from shapesearch_gui.progress import Progress

POLL_MS = 500
BUSY_POLL_MS = 2000  # while indexing into a grid that is full already: each look costs a repaint
FULL = 50  # rows
FIRST_ROWS = 120  # shown while the rest of a large library is being listed
LARGE = 30_000  # models, from which listing them all takes longer than a frame
INDEXING = "library"  # the lane of every job that indexes


class Session(QObject):
    library_changed = Signal()  # by anyone, also during indexing; `overview` is new
    place_changed = Signal()
    listed = Signal()  # `answer` is new
    results_changed = Signal()
    selection_changed = Signal()
    badges_changed = Signal()
    told = Signal(str, object)  # news for the user, and a `Step` or None
    warned = Signal(str, object)
    withdrawn = Signal(str)  # a warning that no longer holds

    def __init__(self, library: Library, settings: Settings | None = None) -> None:
        super().__init__()
        self.library = library
        self.settings = settings or Settings()
        self.jobs = Jobs(self, modest=(INDEXING, "duplicates"))
        self.entries = Entries(self.jobs, library)
        self.thumbnails = Thumbnails(self.jobs, library)
        self.history = History()
        self.overview: Overview | None = None
        self.expanded = set(map(Path, self.settings.expanded))
        self.answer = Answer()  # It lags behind `place` while a job is at work.
        self.results: Results | None = None
        self.badges: Mapping[Path, str] = {}
        self.selected: Entry | None = None
        self.beside: Entry | None = None
        self._query: Path | None = None
        self._outdated = False
        self._said: set[str] = set()
        self.jobs.failed.connect(self.warn)
        self._poll = QTimer(self, interval=POLL_MS)
        self._poll.timeout.connect(self._look_for_changes)
        self._poll.start()
        self._list(hurry=True)
        self.survey()

    def close(self) -> None:
        self._poll.stop()
        self.settings.expanded = sorted(map(str, self.expanded))
        self.settings.file.sync()
        self.jobs.close()
        self.library.close()

    def tell(self, text: str, step: Step | None = None) -> None:
        self.told.emit(text, step)

    def warn(self, text: str, step: Step | None = None) -> None:
        self.warned.emit(text, step)

    def warn_once(self, text: str, step: Step | None = None) -> None:
        """For a state of affairs, which every rescan or search would report again."""
        if text not in self._said:
            self._said.add(text)
            self.warn(text, step)

    def withdraw(self, text: str) -> None:
        """Take a warning away. `warn_once` may then give it again."""
        self._said.discard(text)
        self.withdrawn.emit(text)

    # Moving about

    @property
    def place(self) -> Place:
        return self.history.now.place

    @property
    def previewing(self) -> bool:
        """Whether the place may hold a model to show in 3D."""
        overview = self.overview
        something = self.place.query or (overview and (overview.status.models or overview.removed))
        return bool(something) and self.place.page != "problems"

    def go(self, place: Place) -> None:
        self.history.go(place)
        self._moved()

    def step(self, steps: int) -> None:
        """Back (-1) or forward (1)."""
        self.history.step(steps)
        self._moved()

    def search(self, path: Path) -> None:
        """Rank the whole library by likeness to a file. Only a size filter carries over."""
        where = self.place.where
        self.go(Place(where=Filter(about=where.about, tolerance=where.tolerance), query=path))

    def end_search(self) -> None:
        self.history.leave_search()
        self._moved()

    def amend(self, **changes: Any) -> None:
        """Change fields of the place, without making a step in the history."""
        self.history.now.place = replace(self.place, **changes)
        self._moved()

    def narrow(self, **changes: Any) -> None:
        """Change fields of the filter."""
        self.history.now.scroll = 0
        self.amend(page="models", where=replace(self.place.where, **changes))

    def arrange(self, **settings: Any) -> None:
        """Change the `method`, the `sort` or `descending`."""
        for name, value in settings.items():
            setattr(self.settings, name, value)
        self.history.now.scroll = 0
        self._moved(hurry=self.selected is None)  # The first rows may not hold a selection.

    def select(self, entry: Entry | None, beside: Entry | None = None) -> None:
        """Preview an entry and aim the commands at it. `beside` stands in for a query."""
        if (entry, beside) != (self.selected, self.beside):
            self.selected, self.beside = entry, beside
            self.selection_changed.emit()

    def set_badges(self, badges: Mapping[Path, str]) -> None:
        """A word to show on some of the hits, by their paths."""
        self.badges = badges
        self.badges_changed.emit()

    # Keeping up with the library

    def refresh(self) -> None:
        """Look at the library again now, after a change that the user is waiting to see."""
        self.survey()
        if self.jobs.busy("search"):  # It may be far into a large file.
            self._outdated = True
        else:
            self._list()

    def survey(self) -> None:
        expanded = frozenset(self.expanded)
        self.jobs.latest(
            "survey", lambda _: survey(self.library, expanded), self._surveyed, self.warn_once
        )

    def _look_for_changes(self) -> None:
        unhurried = self.jobs.busy(INDEXING) and len(self.answer.ids) > FULL
        self._poll.setInterval(BUSY_POLL_MS if unhurried else POLL_MS)
        if self.overview is None or any(map(self.jobs.busy, ("survey", "list", "first rows"))):
            return
        # Hits that change places under the pointer are a nuisance, so they wait for indexing.
        waiting = self.results and self.results.hits and self.jobs.busy(INDEXING)
        if self._outdated and not waiting and not self.jobs.busy("search"):
            self._list()
        known, expanded = self.overview.revision, frozenset(self.expanded)

        def look(_: Progress) -> Overview | None:
            return None if self.library.revision() == known else survey(self.library, expanded)

        def changed(overview: Overview | None) -> None:
            if overview:
                self._outdated = True
                self._surveyed(overview)
                if self.place.query is None:
                    self._list()

        self.jobs.start("survey", look, changed, self._unsurveyed)

    def _surveyed(self, overview: Overview) -> None:
        turned = self.overview and self.overview.status.up != overview.status.up
        self.overview = overview
        self.entries.expire()
        self.thumbnails.expire(only_missing=not turned)
        self.library_changed.emit()

    def _unsurveyed(self, reason: str) -> None:
        if reason != self.answer.failure:  # Else the grid says so already.
            self.warn_once(reason)

    def _moved(self, hurry: bool = True) -> None:
        self._list(hurry and not self.history.now.scroll)
        if self.place.query != self._query:
            self._query = self.place.query
            self._set_results(None)
        if self.beside or self.place.page != "models":
            self.select(None)
        self.place_changed.emit()

    def _list(self, hurry: bool = False) -> None:
        """With `hurry`, a large library's first rows come ahead of the rest."""
        place, library, method = self.place, self.library, self.settings.method
        order = cast(Sort, self.settings.sort), self.settings.descending
        self._outdated = False
        # Apart, so that nothing waits for a search that is loading the networks, nor for a long
        # list that is no longer wanted.
        for lane in ("search", "list", "first rows"):
            self.jobs.cancel(lane)

        def start(lane: str, work: Callable[[Progress], Answer]) -> None:
            self.jobs.start(
                lane, work, self._take, lambda why: self._take(Answer(place, failure=why))
            )

        if place.page != "models":
            return
        if place.query:
            start("search", lambda job: answers.search(library, place, method, Patient(job)))
        elif hurry and (self.overview is None or self.overview.status.models > LARGE):
            start("first rows", lambda _: answers.browse(library, place, *order, FIRST_ROWS))
        else:
            start("list", lambda _: answers.browse(library, place, *order, None))

    def _take(self, answer: Answer) -> None:
        self.answer = answer
        if answer.failure:
            self.withdraw(answer.failure)
        if answer.results:
            self.entries.put({hit.entry.id: hit.entry for hit in answer.results.hits})
        self._set_results(answer.results)
        self.listed.emit()
        if answer.partial:
            self._list()

    def _set_results(self, results: Results | None) -> None:
        if results != self.results:
            if not (results and self.results and results.query == self.results.query):
                self.badges = {}
            self.results = results
            self.results_changed.emit()
