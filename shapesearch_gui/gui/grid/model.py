"""The grid's rows. It holds only their ids; entries and thumbnails load as they come into view."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QAbstractListModel, QModelIndex, Qt
from PySide6.QtGui import QPixmap

from shapesearch_gui.geometry.alignment.relation import Match
from shapesearch_gui.gui.grid.view import Index
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.widgets import tooltip
from shapesearch_gui.gui.wording import dimensions
from shapesearch_gui.library.paths import shown
from shapesearch_gui.library.records import Entry, Hit

_ROOT = QModelIndex()
_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsDragEnabled


@dataclass(frozen=True)
class Tile:
    """What is drawn for one row of the grid."""

    entry: Entry
    picture: QPixmap | None
    score: float | None
    badge: str


class GridModel(QAbstractListModel):
    """The Qt model of the grid."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.ids = np.empty(0, np.int64)
        self.hits: tuple[Hit, ...] = ()

    def take_listing(self) -> bool:
        """Show the session's rows, and say whether they differ from those before."""
        results = self._session.results
        self.hits = results.hits if results else ()
        if np.array_equal(self.ids, self._session.rows.ids):
            return False
        self.beginResetModel()
        self.ids = self._session.rows.ids
        self.endResetModel()
        return True

    def row_of(self, id: int | None) -> int:
        """The row of the entry with this id, or -1."""
        rows = np.flatnonzero(self.ids == (-1 if id is None else id))
        return int(rows[0]) if len(rows) else -1

    def entry(self, row: int) -> Entry | None:
        """A row's entry, or None until it has loaded."""
        return self._session.entries.get(int(self.ids[row])) if 0 <= row < len(self.ids) else None

    def tile(self, row: int) -> Tile | None:
        entry = self.entry(row)
        if entry is None:
            return None
        hit = self.hits[row] if self.hits else None
        badge = "Offline" if entry.offline else _badge(hit.match) if hit and hit.match else ""
        score = hit.score if hit and row >= self._session.rows.named else None
        return Tile(entry, self._session.thumbnails.get(entry), score, badge)

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.ids)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _FLAGS

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        entry = self.entry(index.row())
        if entry and role == Qt.ItemDataRole.DisplayRole:
            return entry.name
        if entry and role == Qt.ItemDataRole.ToolTipRole:
            size = dimensions(entry.extents, entry.unit)
            match = self.hits[index.row()].match if self.hits else None
            relation = f"{match.description}\n" if match else ""
            return tooltip(f"{entry.name}\n{relation}{size}\n{shown(entry.path.parent)}")
        return None


def _badge(match: Match) -> str:
    return match.changes.capitalize() if match.places else match.badge
