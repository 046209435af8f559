"""The grid's rows. It holds only their ids; entries and thumbnails load as they come into view."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QAbstractListModel, QModelIndex, Qt
from PySide6.QtGui import QPixmap

from shapesearch_gui.geometry.alignment.relation import Match
from shapesearch_gui.gui.grid import names
from shapesearch_gui.gui.grid.arrangement import RANKED, Arrangement, HitOrder, Stack
from shapesearch_gui.gui.grid.view import Index
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.state.grid_rows import GridRows
from shapesearch_gui.gui.widgets import tooltip
from shapesearch_gui.gui.wording import counted, dimensions
from shapesearch_gui.library.paths import shown
from shapesearch_gui.library.pieces.wording import fit_badge, fit_words
from shapesearch_gui.library.records import Entry, Hit, IndexedPart

_ROOT = QModelIndex()
_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsDragEnabled
_NEIGHBOURS = 3  # rows on either side, from whose names a tile's must be told apart


@dataclass(frozen=True)
class Tile:
    """What is drawn for one row of the grid."""

    entry: Entry
    matched: Entry | IndexedPart  # whose picture and size are shown
    picture: QPixmap | None
    whole: QPixmap | None  # the file's own picture, beside that of a part
    score: float | None
    badge: str  # how it relates to the query
    note: str  # the part that matched, or how much of a piece fits
    caption: names.Caption
    format: str  # "" where the neighbours have the same
    stack: Stack | None


class GridModel(QAbstractListModel):
    """The Qt model of the grid."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._listing = GridRows()
        self.rows = Arrangement(self._listing)

    @property
    def ids(self) -> np.ndarray:
        """Each row's entry."""
        return self.rows.ids

    def take_listing(self, opened: Collection[int] = (), order: HitOrder = RANKED) -> bool:
        """Show the session's rows, and say whether they differ from those before."""
        rows = Arrangement(self._session.rows, opened, order)
        if changed := not np.array_equal(self.ids, rows.ids):
            self.beginResetModel()
        self._listing, self.rows = self._session.rows, rows
        if changed:
            self.endResetModel()
        return changed

    def row_of(self, id: int | None) -> int:
        """The row of the entry with this id, or -1."""
        rows = np.flatnonzero(self.ids == (-1 if id is None else id))
        return int(rows[0]) if len(rows) else -1

    def entry(self, row: int) -> Entry | None:
        """A row's entry, or None until it has loaded."""
        return self._session.entries.get(int(self.ids[row])) if 0 <= row < len(self.ids) else None

    def hit(self, row: int) -> Hit | None:
        results = self._listing.results
        return results.hits[self.rows.places[row]] if results else None

    def tile(self, row: int) -> Tile | None:
        entry = self.entry(row)
        if entry is None:
            return None
        hit = self.hit(row)
        around = map(self.entry, range(row - _NEIGHBOURS, row + _NEIGHBOURS + 1))
        neighbours = tuple(other.path for other in around if other and other is not entry)
        suffix = entry.path.suffix.upper()
        matched, thumbnails = hit.part if hit and hit.part else entry, self._session.thumbnails
        return Tile(
            entry,
            matched,
            thumbnails.get(matched),
            thumbnails.get(entry) if isinstance(matched, IndexedPart) else None,
            hit.score if hit and self.rows.places[row] >= self._listing.named else None,
            "Offline" if entry.offline else _badge(hit.match) if hit and hit.match else "",
            _note(hit) if hit else "",
            names.caption(entry.path, neighbours),
            suffix[1:] if any(other.suffix.upper() != suffix for other in neighbours) else "",
            self.rows.stack(row),
        )

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.ids)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _FLAGS

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        entry = self.entry(index.row())
        if entry and role == Qt.ItemDataRole.DisplayRole:
            return entry.name
        if entry and role == Qt.ItemDataRole.ToolTipRole:
            hit, stack = self.hit(index.row()), self.rows.stack(index.row())
            lines = (
                entry.name,
                hit.match.description if hit and hit.match else "",
                fit_words(hit.fit).capitalize() if hit and hit.fit else "",
                dimensions(entry.sides, entry.unit),
                f"{_note(hit)}: {dimensions(hit.part.sides, entry.unit)}"
                if hit and hit.part
                else "",
                shown(entry.path.parent),
                f"In a stack of {stack.size:,}" if stack else "",
            )
            return tooltip("\n".join(filter(None, lines)))
        return None


def _note(hit: Hit) -> str:
    if hit.fit:
        return fit_badge(hit.fit)
    if not hit.part:
        return ""
    name = " ".join(hit.part.name.split())
    if hit.shared > 1:
        return f"{counted(hit.shared, 'part')}: {name}…"
    return f"{hit.part.count:,} \N{MULTIPLICATION SIGN} {name}" if hit.part.count > 1 else name


def _badge(match: Match) -> str:
    return match.changes.capitalize() if match.places else match.badge
