"""The list that the user confirms before any file goes to the trash."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import (
    QDialog,
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from shapesearch_gui.gui.duplicates.rows import write
from shapesearch_gui.gui.grid.view import Index
from shapesearch_gui.gui.localised import file_size
from shapesearch_gui.gui.theme import ink, scaled_font
from shapesearch_gui.gui.widgets import STRETCH, button, column, label, long_list, row, tooltip
from shapesearch_gui.gui.wording import counted
from shapesearch_gui.library.duplicates import Move, Refusal, TrashList
from shapesearch_gui.library.paths import shown

T = TypeVar("T")
_ROOT = QModelIndex()
_Role = Qt.ItemDataRole
_PROMISE = (
    "Each keeper stays, and gets the tags and marks of the file that goes. "
    "You can restore files from the system's trash."
)


class _Table(QAbstractTableModel, Generic[T]):
    """A row for each item. The user role of a path is its folder."""

    def __init__(
        self,
        parent: QWidget,
        headers: Sequence[str],
        items: Sequence[T],
        cells: Callable[[T], Sequence[Path | str]],
    ) -> None:
        super().__init__(parent)
        self._headers, self._items, self._cells = headers, items, cells

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._items)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._headers)

    def headerData(self, section: int, _: Qt.Orientation, role: int = 0) -> str | None:
        return self._headers[section % len(self._headers)] if role == _Role.DisplayRole else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> str | None:
        cell = self._cells(self._items[index.row()])[index.column()]
        if role == _Role.DisplayRole:
            return shown(cell)
        if role == _Role.UserRole and isinstance(cell, Path):
            return shown(cell.parent)
        return tooltip(shown(cell)) if role == _Role.ToolTipRole else None


class _PathDelegate(QStyledItemDelegate):
    """Paints a path as its name above its folder."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if (folder := index.data(_Role.UserRole)) is None:
            super().paint(painter, option, index)
            return
        if QStyle.StateFlag.State_Selected in option.state:
            painter.fillRect(option.rect, ink("tint"))
        line = option.rect.adjusted(8, 5, -8, 0)
        line.setHeight(option.fontMetrics.height() + 1)
        painter.save()
        write(painter, line, option.font, "text", Path(index.data()).name)
        line.translate(0, line.height())
        small = scaled_font(option.font, 0.88)
        write(painter, line, small, "muted", folder, elide=Qt.TextElideMode.ElideLeft)
        painter.restore()


def _move_cells(move: Move) -> tuple[Path | str, ...]:
    return move.entry.path, move.keeper.path, move.match.description, file_size(move.entry.size)


def _refusal_cells(refusal: Refusal) -> tuple[Path | str, ...]:
    return refusal.entry.path, refusal.reason


class TrashDialog(QDialog):
    """Shows what would go and what stays. With no moves, it only gives the reasons."""

    def __init__(self, parent: QWidget, plan: TrashList, confirmed: Callable[[], object]) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Move to trash")
        self.resize(900, 560 if plan.moves else 320)
        files, staying = counted(len(plan.moves), "file"), counted(len(plan.refused), "file")
        stay = (
            f"{staying} {'stays where it is' if len(plan.refused) == 1 else 'stay where they are'}"
        )
        question = f"Move {files} ({file_size(plan.size)}) to the trash?"
        self.heading = label(question if plan.moves else stay, "heading")
        body = column(self.heading, spacing=10, margins=(20, 18, 20, 16))
        cancel = button("Cancel" if plan.moves else "Close", self.reject)
        buttons = row(STRETCH, cancel)
        if plan.moves:
            headers = "For the trash", "Keeper", "Verified as", "Size"
            self.moves = _view("For the trash", _Table(self, headers, plan.moves, _move_cells))
            self.moves.setColumnWidth(2, 190)
            self.moves.setColumnWidth(3, 80)
            body.addWidget(label(_PROMISE, "muted", wrap=True))
            body.addWidget(self.moves, 3)
            buttons.addWidget(button(f"Move {files} to the trash", self.accept, "primary"))
        if plan.refused:
            self.refused = _view(
                "Staying", _Table(self, ("File", "Why"), plan.refused, _refusal_cells)
            )
            if plan.moves:
                body.addWidget(label(stay, "warning"))
            body.addWidget(self.refused, 1)
        body.addLayout(buttons)
        self.setLayout(body)
        cancel.setDefault(True)
        cancel.setFocus()
        self.accepted.connect(confirmed)


def _view(name: str, table: QAbstractTableModel) -> QTableView:
    view = long_list(name, table, 12)
    view.setItemDelegate(_PathDelegate(view))
    header = view.horizontalHeader()
    header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    header.setHighlightSections(False)
    for section in (0, 1):
        header.setSectionResizeMode(section, QHeaderView.ResizeMode.Stretch)
    return view
