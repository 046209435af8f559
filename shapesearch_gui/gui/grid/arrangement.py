"""Which of the listed models the grid shows, and in what order: stacks, and sorted hits."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shapesearch_gui.gui.state.grid_rows import GridRows
from shapesearch_gui.library.paths import sort_name
from shapesearch_gui.library.records import Hit

SCORE = "score"
HitOrder = tuple[str, bool]  # a key of `_KEYS`, and whether it is descending
RANKED: HitOrder = (SCORE, True)

_KEYS: dict[str, Callable[[Hit], Any]] = {
    SCORE: lambda hit: hit.score,
    "name": lambda hit: sort_name(hit.entry.name),
    "longest": lambda hit: (hit.part or hit.entry).sides,
    "middle": lambda hit: (hit.part or hit.entry).sides[1],
    "shortest": lambda hit: (hit.part or hit.entry).sides[2],
    "volume": lambda hit: (hit.part or hit.entry).volume or 0,
    "area": lambda hit: (hit.part or hit.entry).area,
    "faces": lambda hit: hit.entry.faces,
    "date": lambda hit: hit.entry.modified,
}


@dataclass(frozen=True)
class Stack:
    """The stack that a row belongs to."""

    size: int
    open: bool
    on_top: bool  # whether the row is its first
    last: bool  # or the last of it that is shown


class Arrangement:
    """The grid's rows for a listing. A *place* is a position in the listing.

    A stack is open if any of its models is in `opened`, and its models then follow its top.
    """

    def __init__(
        self, listing: GridRows, opened: Collection[int] = (), order: HitOrder = RANKED
    ) -> None:
        self._listed = listing.ids
        every = np.arange(len(listing.ids))
        self._tops = every if listing.tops is None else listing.tops
        self._sizes = np.bincount(self._tops, minlength=len(every))
        self._open = np.zeros(len(every), bool)
        if opened:
            self._open[self._tops[np.isin(listing.ids, list(opened))]] = True
        places = np.flatnonzero((self._tops == every) | self._open[self._tops])
        keys = self._tops[places]
        self.named = int((keys < listing.named).sum())  # rows in the first section
        if listing.results and order != RANKED:
            keys = _ranks(listing.results.hits, listing.named, order)[keys]
        self.places = places[np.argsort(keys, kind="stable")]
        self.ids = listing.ids[self.places]

    def stack(self, row: int) -> Stack | None:
        place = self.places[row]
        top = self._tops[place]
        if (size := int(self._sizes[top])) == 1:
            return None
        last = row + 1 == len(self.places) or self._tops[self.places[row + 1]] != top
        return Stack(size, bool(self._open[top]), bool(top == place), bool(last))

    def stacked_with(self, rows: Sequence[int] | np.ndarray) -> np.ndarray:
        """The ids of these rows and of all that share a stack with one, in the listing's order."""
        chosen = np.zeros(len(self._tops), bool)
        chosen[self._tops[self.places[rows]]] = True
        return self._listed[chosen[self._tops]]

    def folded_among(self, rows: np.ndarray) -> np.ndarray:
        """Those of the rows that are the top of a folded stack."""
        places = self.places[rows]
        return rows[(self._sizes[places] > 1) & ~self._open[places]]

    def count_beneath(self, rows: np.ndarray) -> int:
        """How many models are out of sight beneath these rows."""
        return int((self._sizes[self.places[self.folded_among(rows)]] - 1).sum())

    def hides(self, id: int) -> bool:
        """Whether the entry is listed, but folded away."""
        return id in self._listed and id not in self.ids


def _ranks(hits: Sequence[Hit], named: int, order: HitOrder) -> np.ndarray:
    """Each hit's position once sorted. The first `named` are a section of their own."""
    key, descending = order
    places = sorted(range(len(hits)), key=lambda at: _KEYS[key](hits[at]), reverse=descending)
    return np.argsort(sorted(places, key=lambda at: at >= named))
