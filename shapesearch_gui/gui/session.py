"""One open library with its browsing state, kept up to date for the widgets."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from PySide6.QtCore import QObject, QTimer, Signal

from shapesearch_gui.descriptors.registry import COMBINED, DESCRIPTORS
from shapesearch_gui.gui.controllers.caches import Entries, Previews, Thumbnails
from shapesearch_gui.gui.empty_state import Step
from shapesearch_gui.gui.jobs import DelayedCancel, Jobs
from shapesearch_gui.gui.settings import Settings
from shapesearch_gui.gui.state import grid_rows
from shapesearch_gui.gui.state.browsing import Browsing, Location
from shapesearch_gui.gui.state.grid_rows import GridRows
from shapesearch_gui.gui.state.overview import Overview, read_overview
from shapesearch_gui.gui.state.query_terms import QueryTerms
from shapesearch_gui.library.library import Library
from shapesearch_gui.library.records import Entry, Fold, Results, Sort
from shapesearch_gui.progress import Progress

POLL_MS = 500
BUSY_POLL_MS = 2000  # while indexing into a grid that is full already: each look costs a repaint
FULL = 50  # rows
FIRST_ROWS = 120  # shown while the rest of a large library is being listed
LARGE = 30_000  # models, from which listing them all takes longer than a frame
INDEXING = "library"  # the lane of every job that indexes
PIECES = "pieces"  # the lane that prepares search with a piece
SECOND_PASS = "second pass"  # the lane of the long job that adds SigLIP, and gives way to those


class Session(QObject):
    """Runs the jobs that list and search the library, and signals each change to the widgets."""

    library_changed = Signal()  # by anyone, also during indexing; `overview` is new
    location_changed = Signal()
    rows_changed = Signal()  # `rows` is new
    results_changed = Signal()
    selection_changed = Signal()
    look_changed = Signal()  # `settings.clay` is new
    told = Signal(str, object)  # news for the user, and a `Step` or None
    announced = Signal(str, object)  # news that stays until it is withdrawn
    warned = Signal(str, object)
    withdrawn = Signal(str)  # a warning that no longer holds

    def __init__(self, library: Library, settings: Settings | None = None) -> None:
        super().__init__()
        self.library = library
        library.groups_on_demand = False  # A list never waits for it: see `controllers.grouping`.
        self.settings = settings or Settings()
        self.jobs = Jobs(
            self, low_priority=(INDEXING, SECOND_PASS, PIECES, "duplicates", "collections")
        )
        self.entries = Entries(self.jobs, library)
        self.thumbnails = Thumbnails(self.jobs, library)
        self.previews = Previews(self.jobs, library)
        self.thumbnails.clay = self.previews.clay = self.settings.clay
        self.browsing = Browsing(self._moved, self.selection_changed.emit)
        self.overview: Overview | None = None
        self.expanded = set(map(Path, self.settings.expanded))
        self.rows = GridRows()  # It lags behind `location` while a job is at work.
        self.results: Results | None = None
        self._query: QueryTerms | None = None
        self._outdated = False
        self._said: set[str] = set()
        self.jobs.failed.connect(self.warn)
        self._poll = QTimer(self, interval=POLL_MS)
        self._poll.timeout.connect(self._look_for_changes)
        self._poll.start()
        self._list(first_rows_first=True)
        self.reload_overview()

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
        """Warn unless this text was shown before, as every rescan or search would repeat it."""
        if text not in self._said:
            self._said.add(text)
            self.warn(text, step)

    def withdraw(self, text: str) -> None:
        """Take a warning away. `warn_once` may then give it again."""
        self._said.discard(text)
        self.withdrawn.emit(text)

    # What is on show

    @property
    def location(self) -> Location:
        return self.browsing.location

    @property
    def selected(self) -> Entry | None:
        return self.browsing.selected

    @property
    def previewing(self) -> bool:
        """Whether the current page may hold a model to show in 3D."""
        overview = self.overview
        something = self.location.query or (
            overview and (overview.status.models or overview.removed)
        )
        return bool(something) and self.location.page != "problems"

    @property
    def methods(self) -> list[str]:
        """The methods to offer. One that a second pass adds is offered once the library has it."""
        have = self.overview.status.methods if self.overview else ()
        return [COMBINED, *(d.name for d in DESCRIPTORS if not d.second_pass or d.name in have)]

    @property
    def method(self) -> str:
        """The method that searches use: the user's choice, if it is offered."""
        return self.settings.method if self.settings.method in self.methods else COMBINED

    def arrange(self, **settings: Any) -> None:
        """Change a setting that the rows depend on, such as the `method` or the `sort`."""
        for name, value in settings.items():
            setattr(self.settings, name, value)
        self.browsing.visit.scroll = 0
        # The first rows may not hold a selection.
        self._moved(first_rows_first=self.selected is None)

    def show_clay(self, clay: bool) -> None:
        """Show models in one plain colour, or with False in their own."""
        self.settings.clay = clay
        self.thumbnails.show_clay(clay)
        self.previews.show_clay(clay)
        self.look_changed.emit()

    # Keeping up with the library

    def refresh(self) -> None:
        """Look at the library again now, after a change that the user is waiting to see."""
        self.reload_overview()
        if self.jobs.busy("search"):  # It may be far into a large file.
            self._outdated = True
        else:
            self._list()

    def reload_overview(self) -> None:
        expanded = frozenset(self.expanded)
        self.jobs.latest(
            "overview",
            lambda _: read_overview(self.library, expanded),
            self._take_overview,
            self.warn_once,
        )

    def _look_for_changes(self) -> None:
        indexing = self.jobs.busy(INDEXING) or self.jobs.busy(SECOND_PASS)
        slowly = indexing and len(self.rows.ids) > FULL
        self._poll.setInterval(BUSY_POLL_MS if slowly else POLL_MS)
        if self.overview is None or any(map(self.jobs.busy, ("overview", "list", "first rows"))):
            return
        # Hits that change places under the pointer are a nuisance, so they wait for indexing.
        waiting = self.results and self.results.hits and indexing
        if self._outdated and not waiting and not self.jobs.busy("search"):
            self._list()
        known, expanded = self.overview.revision, frozenset(self.expanded)

        def look(_: Progress) -> Overview | None:
            return (
                None if self.library.revision() == known else read_overview(self.library, expanded)
            )

        def changed(overview: Overview | None) -> None:
            if overview:
                self._outdated = True
                self._take_overview(overview)
                if self.location.query is None:
                    self._list()

        self.jobs.start("overview", look, changed, self._overview_failed)

    def _take_overview(self, overview: Overview) -> None:
        turned = self.overview and self.overview.status.up != overview.status.up
        self.overview = overview
        self.entries.expire()
        self.thumbnails.expire(only_missing=not turned)
        self.library_changed.emit()

    def _overview_failed(self, reason: str) -> None:
        if reason != self.rows.failure:  # Else the grid says so already.
            self.warn_once(reason)

    def _moved(self, first_rows_first: bool = True) -> None:
        self._list(first_rows_first and not self.browsing.visit.scroll)
        if self.location.query != self._query:
            self._query = self.location.query
            self._set_results(None)
            self.previews.expire()
        self.location_changed.emit()

    def _list(self, first_rows_first: bool = False) -> None:
        """Start loading the rows. A large library can deliver its first rows ahead of the rest."""
        location, library, method = self.location, self.library, self.method
        order = cast(Sort, self.settings.sort), self.settings.descending
        true_size, copies = self.settings.true_size, self.settings.fold_copies
        fold: Fold = "sizes" if self.settings.fold_sizes else "copies" if copies else "none"
        self._outdated = False
        # Apart, so that nothing waits for a search that is loading the networks, nor for a long
        # list that is no longer wanted.
        for lane in ("search", "list", "first rows"):
            self.jobs.cancel(lane)

        def start(lane: str, work: Callable[[Progress], GridRows]) -> None:
            self.jobs.start(
                lane,
                lambda job: grid_rows.folded(library, work(job), fold, job),
                self._take,
                lambda why: self._take(GridRows(location, failure=why)),
                name="Folding sizes" if (fold, lane) == ("sizes", "list") else "",
            )

        if location.page != "models":
            return
        if location.query:
            start(
                "search",
                lambda job: grid_rows.search(
                    library, location, method, true_size, DelayedCancel(job)
                ),
            )
        elif location.where.candidates_for:
            start("search", lambda job: grid_rows.suggest(library, location, job))
        elif first_rows_first and (self.overview is None or self.overview.status.models > LARGE):
            start("first rows", lambda _: grid_rows.browse(library, location, *order, FIRST_ROWS))
        else:
            start("list", lambda _: grid_rows.browse(library, location, *order, None))

    def _take(self, rows: GridRows) -> None:
        self.rows = rows
        if rows.failure:
            self.withdraw(rows.failure)
        if rows.results:
            self.entries.put({hit.entry.id: hit.entry for hit in rows.results.hits})
        self._set_results(rows.results)
        self.rows_changed.emit()
        if rows.partial:
            self._list()

    def _set_results(self, results: Results | None) -> None:
        if results != self.results:
            self.results = results
            self.results_changed.emit()
