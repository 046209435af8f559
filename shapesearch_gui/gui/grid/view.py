"""A grid of equal tiles whose every position is arithmetic.

`QListView` lays out each row of its model, which for a million rows takes seconds at every resize.
This view touches only the rows that can be seen.
"""

from PySide6.QtCore import (
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QRegion, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QFrame, QStyle, QStyleOptionViewItem

Index = QModelIndex | QPersistentModelIndex
_Move = QAbstractItemView.CursorAction
_ARROWS = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down)
MARGIN = 10  # around the grid; tiles keep their own distance from each other


class GridView(QAbstractItemView):
    """A scrolling view of equal tiles."""

    chosen = Signal()  # Enter or a double click, whatever the platform counts as activation
    typed = Signal(str)  # a letter typed with the focus here
    dragged = Signal()  # the user is pulling the selection away

    def __init__(self) -> None:
        super().__init__()
        self._side = 150
        self._hovered = -1
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setDragDropMode(QAbstractItemView.DragDropMode.DragOnly)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setMouseTracking(True)
        self.doubleClicked.connect(self.chosen)

    @property
    def columns(self) -> int:
        return self._columns(self.viewport().width())

    @property
    def cell(self) -> QSize:
        """Tiles stretch to fill the width."""
        return self._cell(self.viewport().width())

    def set_side(self, side: int) -> None:
        """Aim for tiles this wide, and keep the same models in view."""
        first = self.rows_in(self.viewport().rect()).start
        self._side = side
        self._relayout(first)

    def rows_in(self, box: QRect) -> range:
        """The model's rows on the lines of tiles that `box` touches."""
        top, height = box.top() + self.verticalOffset() - MARGIN, self.cell.height()
        first, last = max(top // height, 0), (top + box.height() - 1) // height
        return range(first * self.columns, min((last + 1) * self.columns, self._count()))

    def selected_rows(self) -> list[range]:
        """As ranges, which stay small when everything is selected."""
        selection = self.selectionModel().selection()
        parts = map(selection.at, range(selection.count()))
        return [range(part.top(), part.bottom() + 1) for part in parts]

    def _columns(self, width: int) -> int:
        return max(round((width - 2 * MARGIN) / self._side), 1)

    def _cell(self, width: int) -> QSize:
        side = max((width - 2 * MARGIN) // self._columns(width), 1)
        return QSize(side, side + self.fontMetrics().height() + 8)

    def _count(self) -> int:
        return self.model().rowCount() if self.model() else 0

    def _relayout(self, first: int) -> None:
        self.updateGeometries()
        self.verticalScrollBar().setValue(first // self.columns * self.cell.height())
        self.viewport().update()

    # What QAbstractItemView asks of a layout.

    def updateGeometries(self) -> None:
        lines = -(-self._count() // self.columns)
        bar, seen = self.verticalScrollBar(), self.viewport().height()
        bar.setRange(0, max(lines * self.cell.height() + 2 * MARGIN - seen, 0))
        bar.setEnabled(bar.maximum() > 0)  # which hides it, but keeps its room
        bar.setPageStep(seen)
        bar.setSingleStep(40)

    def visualRect(self, index: Index) -> QRect:
        if not index.isValid():
            return QRect()
        line, column = divmod(index.row(), self.columns)
        cell = self.cell
        top = MARGIN + line * cell.height() - self.verticalOffset()
        return QRect(QPoint(MARGIN + column * cell.width(), top), cell)

    def indexAt(self, point: QPoint) -> QModelIndex:
        column = (point.x() - MARGIN) // self.cell.width()
        line = (point.y() + self.verticalOffset() - MARGIN) // self.cell.height()
        if line < 0 or not 0 <= column < self.columns:
            return QModelIndex()
        return self.model().index(line * self.columns + column, 0)

    def scrollTo(
        self,
        index: Index,
        hint: QAbstractItemView.ScrollHint = QAbstractItemView.ScrollHint.EnsureVisible,
    ) -> None:
        if index.isValid():
            box, bar = self.visualRect(index), self.verticalScrollBar()
            below = max(box.bottom() + MARGIN - self.viewport().height(), 0)
            bar.setValue(bar.value() + min(box.top() - MARGIN, below))

    def moveCursor(self, action: _Move, modifiers: Qt.KeyboardModifier) -> QModelIndex:
        current, last = self.currentIndex().row(), self._count() - 1
        page = self.columns * max(self.viewport().height() // self.cell.height(), 1)
        step = {
            _Move.MoveLeft: -1,
            _Move.MoveRight: 1,
            _Move.MoveUp: -self.columns if current >= self.columns else 0,
            _Move.MoveDown: self.columns,
            _Move.MovePageUp: -page,
            _Move.MovePageDown: page,
            _Move.MoveHome: -last,
            _Move.MoveEnd: last + 1,
        }.get(action, 0)
        return self.model().index(min(max(current + step, 0), last), 0)

    def setSelection(self, box: QRect, command: QItemSelectionModel.SelectionFlag) -> None:
        """From one corner's tile to the other's, in reading order."""
        ends = [self.indexAt(corner) for corner in (box.topLeft(), box.bottomRight())]
        ends = sorted((end for end in ends if end.isValid()), key=QModelIndex.row)
        chosen = QItemSelection(ends[0], ends[-1]) if ends else QItemSelection()
        self.selectionModel().select(chosen, command)

    def visualRegionForSelection(self, selection: QItemSelection) -> QRegion:
        return QRegion(self.viewport().rect())

    def horizontalOffset(self) -> int:
        return 0

    def verticalOffset(self) -> int:
        return self.verticalScrollBar().value()

    def isIndexHidden(self, index: Index) -> bool:
        return False

    def keyboardSearch(self, search: str) -> None:
        if search.strip():
            self.typed.emit(search)

    def selectedIndexes(self) -> list[QModelIndex]:
        """Qt asks only whether there is anything to drag, and would list a million to find out."""
        return [self.model().index(rows.start, 0) for rows in self.selected_rows()[:1]]

    def startDrag(self, actions: Qt.DropAction) -> None:
        self.dragged.emit()

    # Events.

    def paintEvent(self, event: QPaintEvent) -> None:
        current = self.currentIndex().row() if self.hasFocus() else -1
        option = QStyleOptionViewItem()
        self.initViewItemOption(option)
        with QPainter(self.viewport()) as painter:
            for row in self.rows_in(event.rect()):
                index = self.model().index(row, 0)
                option.rect = self.visualRect(index)
                if not event.region().intersects(option.rect):
                    continue
                state = QStyle.StateFlag.State_Enabled
                if self.selectionModel().isSelected(index):
                    state |= QStyle.StateFlag.State_Selected
                if row == self._hovered:
                    state |= QStyle.StateFlag.State_MouseOver
                if row == current:
                    state |= QStyle.StateFlag.State_HasFocus
                option.state = state
                self.itemDelegate().paint(painter, option, index)

    def resizeEvent(self, event: QResizeEvent) -> None:
        before = event.oldSize().width()
        if before > 0 and before != event.size().width():
            line = round(self.verticalOffset() / self._cell(before).height())
            self._relayout(line * self._columns(before))
        else:
            self.updateGeometries()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.chosen.emit()
        elif event.key() in _ARROWS and not self.selected_rows():  # Begin with the outlined tile.
            self.setCurrentIndex(self.model().index(max(self.currentIndex().row(), 0), 0))
        else:
            super().keyPressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(self.indexAt(event.position().toPoint()).row())
        super().mouseMoveEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(-1)

    def _hover(self, row: int) -> None:
        if row != self._hovered:
            for changed in (self._hovered, row):
                self.viewport().update(self.visualRect(self.model().index(changed, 0)))
            self._hovered = row
