"""The browsing state: the query, the filters, the selection and the history."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from shapesearch_gui.library.records import Entry, Filter

FIRST_HITS = 100


@dataclass(frozen=True)
class Location:
    """What the window is asked to show: a page, with its filter and its query."""

    page: str = "models"  # or "duplicates" or "problems"
    where: Filter = field(default_factory=Filter)
    query: Path | None = None
    up: str | None = None  # the user's correction for a query from outside the library
    hits: int = FIRST_HITS


@dataclass
class Visit:
    """One step of the history, with the selection and scroll position that Back restores."""

    location: Location
    selected: int | None = None  # an entry's id
    scroll: int = 0


class Browsing:
    """Holds the current location, the history and the selection, and reports each change."""

    def __init__(
        self, location_changed: Callable[[], object], selection_changed: Callable[[], object]
    ) -> None:
        self._location_changed, self._selection_changed = location_changed, selection_changed
        self._visits = [Visit(Location())]
        self._at = 0
        self.selected: Entry | None = None
        self.beside: Entry | None = None  # shown in place of a query, on the Duplicates page

    @property
    def visit(self) -> Visit:
        return self._visits[self._at]

    @property
    def location(self) -> Location:
        return self.visit.location

    def go(self, location: Location) -> None:
        """Move to a location, as a new step of the history unless it is the current one."""
        if location != self.location:
            self._push(Visit(location))
        self._moved()

    def can_step(self, steps: int) -> bool:
        return 0 <= self._at + steps < len(self._visits)

    def step(self, steps: int) -> None:
        """Go back (-1) or forward (1)."""
        if self.can_step(steps):
            self._at += steps
        self._moved()

    def search(self, path: Path) -> None:
        """Rank the whole library by likeness to a file. Only a size filter carries over."""
        where = self.location.where
        self.go(Location(where=Filter(about=where.about, tolerance=where.tolerance), query=path))

    def end_search(self) -> None:
        """Go on to where the user was browsing before the search."""
        earlier = (v for v in self._visits[self._at :: -1] if v.location.query is None)
        self._push(replace(next(earlier, Visit(Location()))))
        self._moved()

    def amend(self, **changes: Any) -> None:
        """Change fields of the location, without making a step in the history."""
        self.visit.location = replace(self.location, **changes)
        self._moved()

    def set_filter(self, **changes: Any) -> None:
        """Change fields of the filter, without making a step in the history."""
        self.visit.scroll = 0
        self.amend(page="models", where=replace(self.location.where, **changes))

    def select(self, entry: Entry | None, beside: Entry | None = None) -> None:
        """Choose the entry that is previewed, and that commands act on."""
        if (entry, beside) != (self.selected, self.beside):
            self.selected, self.beside = entry, beside
            self._selection_changed()

    def _push(self, visit: Visit) -> None:
        self._at += 1
        self._visits[self._at :] = [visit]

    def _moved(self) -> None:
        if self.beside or self.location.page != "models":
            self.select(None)
        self._location_changed()
