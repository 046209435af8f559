"""Where the user is in the library, and the way back."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from shapesearch_gui.library.records import Filter

FIRST_HITS = 100


@dataclass(frozen=True)
class Place:
    page: str = "models"  # or "duplicates" or "problems"
    where: Filter = field(default_factory=Filter)
    query: Path | None = None
    up: str | None = None  # the user's correction for a query from outside the library
    hits: int = FIRST_HITS


@dataclass
class Visit:
    place: Place
    selected: int | None = None  # an entry's id
    scroll: int = 0


class History:
    def __init__(self) -> None:
        self._visits = [Visit(Place())]
        self._at = 0

    @property
    def now(self) -> Visit:
        return self._visits[self._at]

    def can_step(self, steps: int) -> bool:
        return 0 <= self._at + steps < len(self._visits)

    def step(self, steps: int) -> None:
        if self.can_step(steps):
            self._at += steps

    def leave_search(self) -> None:
        """Go on to where the user was browsing before it."""
        earlier = (v for v in self._visits[self._at :: -1] if v.place.query is None)
        self._push(replace(next(earlier, Visit(Place()))))

    def go(self, place: Place) -> None:
        if place != self.now.place:
            self._push(Visit(place))

    def _push(self, visit: Visit) -> None:
        self._at += 1
        self._visits[self._at :] = [visit]
