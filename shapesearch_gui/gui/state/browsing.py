"""The browsing state: the query, the filters, the selection and the history."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from shapesearch_gui.gui.state.query_terms import QueryTerms, Term
from shapesearch_gui.library.records import Entry, Filter, Picture
from shapesearch_gui.rendering.pictures import Box

FIRST_HITS = 100


@dataclass(frozen=True)
class Location:
    """What the window is asked to show: a page, with its filter and its query."""

    page: str = "models"  # or "duplicates" or "problems"
    where: Filter = field(default_factory=Filter)
    query: QueryTerms | None = None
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
        self._example: Term | None = None

    @property
    def visit(self) -> Visit:
        return self._visits[self._at]

    @property
    def location(self) -> Location:
        return self.visit.location

    @property
    def example(self) -> Term | None:
        """The query's model or picture that the viewer shows: the chosen one, else the first."""
        like = self.location.query.like if self.location.query else ()
        return self._example if self._example in like else next(iter(like), None)

    def show_example(self, example: Term) -> None:
        """Choose which of the query's models and pictures the viewer shows."""
        self._example = example
        self._selection_changed()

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

    def search(self, *terms: Term) -> None:
        """Start a new search with files or pictures."""
        if terms:
            self.start(QueryTerms.of(terms))

    def start(self, query: QueryTerms) -> None:
        """Start a new search. Only a size filter carries over."""
        where = Filter(about=self.location.where.about, tolerance=self.location.where.tolerance)
        self._example = None
        self.go(Location(where=where, query=query))

    def type_text(self, text: str) -> None:
        """Filter by names, folder names and tags. Typing ends a search that has only words."""
        query = self.location.query
        if text and query and query.only_words:
            self._push(Visit(Location(where=self.location.where)))
        self.set_filter(text=text)

    def submit_text(self) -> None:
        """Turn the typed text into the query's words, in place of any earlier ones."""
        where = self.location.where
        if words := " ".join(where.text.split()):
            self.visit.location = replace(self.location, where=replace(where, text=""))
            self.refine(replace(self.location.query or QueryTerms(), words=words, shared=False))

    def refine(self, query: QueryTerms) -> None:
        """Go on to a changed query, with the same filters. An empty one ends the search."""
        old = self.location
        if query.like or query.words:
            same_models = old.query and old.query.models == query.models
            self.go(Location(where=old.where, query=query, up=old.up if same_models else None))
        else:
            self.end_search()

    def set_box(self, box: Box | None) -> None:
        """Search with a part of the picture that the viewer shows, or with None all of it."""
        query, picture = self.location.query, self.example
        if query and isinstance(picture, Picture):
            self._example = replace(picture, box=box)
            self.refine(query.replacing(picture, self._example))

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
