"""A grid of equal cells whose every position is arithmetic: tiles, or the lines of a table.

`QListView` lays out each row of its model, which for a million rows takes seconds at every resize.
This view touches only the rows that can be seen.
"""

from collections.abc import Callable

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

from shapesearch_gui.gui.theme import ink, scaled_font

Index = QModelIndex | QPersistentModelIndex
_Move = QAbstractItemView.CursorAction
_ARROWS = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down)
MARGIN = 10  # around the grid; tiles keep their own distance from each other
HEADING = 26  # the height of a section's heading


class GridView(QAbstractItemView):
    """A scrolling view of equal tiles. A table is the same with one wide tile on each line."""

    chosen = Signal()  # Enter or a double click, whatever the platform counts as activation
    typed = Signal(str)  # a letter typed with the focus here
    dragged = Signal()  # the user is pulling the selection away
    toggled = Signal(int)  # the row whose stack the user wants opened or closed
    resized = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._side = 150
        self._line: QSize | None = None  # in a table, the least size of a line
        self._hovered = -1
        self.handle: Callable[[QModelIndex], QRect] = lambda _: QRect()  # a click here toggles
        self._split = 0  # the first row of the second section
        self.headings: tuple[str, ...] = ()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setDragDropMode(QAbstractItemView.DragDropMode.DragOnly)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setMouseTracking(True)
        self.doubleClicked.connect(self.chosen)

    @property
    def columns(self) -> int:
        return self._columns(self.viewport().width())

    @property
    def cell(self) -> QSize:
        """The size of a tile, which stretches to fill the width."""
        return self._cell(self.viewport().width())

    def set_side(self, side: int) -> None:
        """Aim for tiles this wide, and keep the same models in view."""
        first = self.rows_in(self.viewport().rect()).start
        self._side = side
        self._relayout(first)

    def set_line(self, line: QSize | None) -> None:
        """Show a table whose lines have at least this size, or with None show tiles."""
        if line != self._line:
            first = self.rows_in(self.viewport().rect()).start
            self._line = line
            self._relayout(first)

    def set_sections(self, split: int = 0, *headings: str) -> None:
        """Divide the grid before the row `split`, with a heading for each part. 0 undoes that."""
        self._split, self.headings = split, headings
        self.updateGeometries()

    def rows_in(self, box: QRect) -> range:
        """The model's rows on the lines of tiles that `box` touches."""
        first, last = self._line_at(box.top()), self._line_at(box.bottom())
        return range(self._rows_on(first).start, self._rows_on(last).stop)

    def selected_rows(self) -> list[range]:
        """The selected rows as ranges, which stay small when everything is selected."""
        selection = self.selectionModel().selection()
        parts = map(selection.at, range(selection.count()))
        return [range(part.top(), part.bottom() + 1) for part in parts]

    def _columns(self, width: int) -> int:
        return 1 if self._line else max(round((width - 2 * MARGIN) / self._side), 1)

    def _cell(self, width: int) -> QSize:
        side = max((width - 2 * MARGIN) // self._columns(width), 1)
        if self._line:
            return self._line.expandedTo(QSize(side, 0))
        return QSize(side, side + 2 * self.fontMetrics().height() + 4)

    def _count(self) -> int:
        return self.model().rowCount() if self.model() else 0

    @property
    def _lines_above_split(self) -> int:
        return -(-self._split // self.columns)

    def _position(self, row: int) -> tuple[int, int]:
        """A row's line and column."""
        gap = -self._split % self.columns if row >= self._split else 0
        return divmod(row + gap, self.columns)

    def _rows_on(self, line: int) -> range:
        below = line - self._lines_above_split
        start = line * self.columns if below < 0 else self._split + below * self.columns
        return range(start, min(start + self.columns, self._split if below < 0 else self._count()))

    def _row_near(self, line: int, column: int) -> int:
        rows = self._rows_on(line)
        return min(rows.start + column, rows.stop - 1)

    def _top(self, line: int) -> int:
        """A line's distance from the top of the whole grid."""
        headings = 1 + (line >= self._lines_above_split) if self._split else 0
        return MARGIN + line * self.cell.height() + headings * HEADING

    def _line_at(self, y: int) -> int:
        """The last line that starts at or above this height in the viewport, or else the first."""
        y, split, height = y + self.verticalOffset(), self._lines_above_split, self.cell.height()
        if y >= self._top(split):
            return split + (y - self._top(split)) // height
        return max(min((y - self._top(0)) // height, split - 1), 0)

    def _relayout(self, first: int) -> None:
        self.updateGeometries()
        self.verticalScrollBar().setValue(self._top(self._position(first)[0]) - self._top(0))
        self.viewport().update()

    # What QAbstractItemView asks of a layout.

    def updateGeometries(self) -> None:
        bottom = self._top(self._position(self._count() - 1)[0]) + self.cell.height() + MARGIN
        bar, seen = self.verticalScrollBar(), self.viewport().height()
        bar.setRange(0, max(bottom - seen, 0) if self._count() else 0)
        bar.setEnabled(bar.maximum() > 0)  # which hides it, but keeps its room
        bar.setPageStep(seen)
        bar.setSingleStep(40)
        across, width = self.horizontalScrollBar(), self.viewport().width()
        across.setRange(0, max(self.cell.width() + 2 * MARGIN - width, 0) if self._line else 0)
        across.setPageStep(width)
        across.setSingleStep(40)

    def visualRect(self, index: Index) -> QRect:
        if not index.isValid():
            return QRect()
        line, column = self._position(index.row())
        cell = self.cell
        top = self._top(line) - self.verticalOffset()
        return QRect(QPoint(MARGIN + column * cell.width() - self.horizontalOffset(), top), cell)

    def indexAt(self, point: QPoint) -> QModelIndex:
        column = (point.x() + self.horizontalOffset() - MARGIN) // self.cell.width()
        rows = self._rows_on(self._line_at(point.y()))
        index = self.model().index(rows[column], 0) if 0 <= column < len(rows) else QModelIndex()
        return index if self.visualRect(index).contains(point) else QModelIndex()

    def scrollTo(
        self,
        index: Index,
        hint: QAbstractItemView.ScrollHint = QAbstractItemView.ScrollHint.EnsureVisible,
    ) -> None:
        if index.isValid():
            box, bar = self.visualRect(index), self.verticalScrollBar()
            below = max(box.bottom() + MARGIN - self.viewport().height(), 0)
            bar.setValue(bar.value() + min(box.top() - MARGIN - HEADING * bool(self._split), below))

    def moveCursor(self, action: _Move, modifiers: Qt.KeyboardModifier) -> QModelIndex:
        current, last = self.currentIndex().row(), self._count() - 1
        line, column = self._position(max(current, 0))
        page = self.columns * max(self.viewport().height() // self.cell.height(), 1)
        step = {
            _Move.MoveLeft: -1,
            _Move.MoveRight: 1,
            _Move.MoveUp: self._row_near(line - 1, column) - current if line > 0 else 0,
            _Move.MoveDown: self._row_near(line + 1, column) - current,
            _Move.MovePageUp: -page,
            _Move.MovePageDown: page,
            _Move.MoveHome: -last,
            _Move.MoveEnd: last + 1,
        }.get(action, 0)
        return self.model().index(min(max(current + step, 0), last), 0)

    def setSelection(self, box: QRect, command: QItemSelectionModel.SelectionFlag) -> None:
        """Select from one corner's tile to the other's, in reading order."""
        ends = [self.indexAt(corner) for corner in (box.topLeft(), box.bottomRight())]
        ends = sorted((end for end in ends if end.isValid()), key=QModelIndex.row)
        chosen = QItemSelection(ends[0], ends[-1]) if ends else QItemSelection()
        self.selectionModel().select(chosen, command)

    def visualRegionForSelection(self, selection: QItemSelection) -> QRegion:
        return QRegion(self.viewport().rect())

    def horizontalOffset(self) -> int:
        return self.horizontalScrollBar().value()

    def verticalOffset(self) -> int:
        return self.verticalScrollBar().value()

    def isIndexHidden(self, index: Index) -> bool:
        return False

    def keyboardSearch(self, search: str) -> None:
        if search.strip():
            self.typed.emit(search)

    def selectedIndexes(self) -> list[QModelIndex]:
        """Give one selected index at most: Qt only asks whether there is anything to drag."""
        return [self.model().index(rows.start, 0) for rows in self.selected_rows()[:1]]

    def startDrag(self, actions: Qt.DropAction) -> None:
        self.dragged.emit()

    # Events.

    def paintEvent(self, event: QPaintEvent) -> None:
        current = self.currentIndex().row() if self.hasFocus() else -1
        option = QStyleOptionViewItem()
        self.initViewItemOption(option)
        with QPainter(self.viewport()) as painter:
            self._paint_headings(painter)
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

    def _paint_headings(self, painter: QPainter) -> None:
        painter.setFont(scaled_font(self.font(), 0.92, bold=True))
        painter.setPen(ink("muted"))
        for line, text in zip((0, self._lines_above_split), self.headings, strict=False):
            top = self._top(line) - HEADING - self.verticalOffset()
            box = QRect(MARGIN + 6, top, self.viewport().width() - 2 * MARGIN - 12, HEADING)
            text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, box.width())
            painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, text)

    def resizeEvent(self, event: QResizeEvent) -> None:
        before = event.oldSize().width()
        if before > 0 and before != event.size().width():
            line = round(self.verticalOffset() / self._cell(before).height())
            self._relayout(line * self._columns(before))
        else:
            self.updateGeometries()
        self.resized.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.chosen.emit()
        elif event.key() in _ARROWS and not self.selected_rows():  # Begin with the outlined tile.
            self.setCurrentIndex(self.model().index(max(self.currentIndex().row(), 0), 0))
        elif event.key() == Qt.Key.Key_Space and self.handle(self.currentIndex()).isValid():
            self.toggled.emit(self.currentIndex().row())
        elif self._line and event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            bar, way = self.horizontalScrollBar(), 1 if event.key() == Qt.Key.Key_Right else -1
            bar.setValue(bar.value() + way * bar.singleStep())
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (row := self._handle_under(event)) >= 0:
            self.toggled.emit(row)
        else:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._handle_under(event) < 0:
            super().mouseDoubleClickEvent(event)

    def _handle_under(self, event: QMouseEvent) -> int:
        """The row whose stack's handle is clicked, or -1."""
        index = self.indexAt(point := event.position().toPoint())
        clicked = event.button() == Qt.MouseButton.LeftButton
        return index.row() if clicked and self.handle(index).contains(point) else -1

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
