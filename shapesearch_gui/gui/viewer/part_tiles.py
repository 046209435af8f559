"""A file's parts as small tiles, under the names of their plates or sub-assemblies."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QRect, QRectF, QSize, QStringListModel, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QPainter, QPen, QPixmap, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolTip,
)

from shapesearch_gui.gui.grid.delegate import draw_picture
from shapesearch_gui.gui.grid.view import Index
from shapesearch_gui.gui.theme import icon, ink, scaled_font
from shapesearch_gui.gui.viewer.subject import part_title
from shapesearch_gui.gui.widgets import tooltip
from shapesearch_gui.library.records import IndexedPart

SIDE, GAP = 72, 6  # of a tile's picture, and between tiles
_ELIDE = Qt.TextElideMode.ElideMiddle
_Align = Qt.AlignmentFlag


@dataclass(frozen=True)
class PartTile:
    """A part in one of its groups."""

    part: IndexedPart
    group: str
    count: int  # of its copies there


def part_tiles(parts: Sequence[IndexedPart]) -> list[PartTile]:
    """A tile for each part in each of its groups, group by group."""
    groups: dict[str, list[PartTile]] = {}
    for part in parts:
        loose = part.count - sum(count for _, count in part.groups)
        for group, count in (*part.groups, ("", loose)):
            if count > 0:
                groups.setdefault(group, []).append(PartTile(part, group, count))
    order = sorted(groups, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(9), name.lower()))
    return [tile for group in order for tile in groups[group]]


class PartTiles(QListView):
    """One row that scrolls sideways, or when it is `wrapping` as many rows as the tiles need."""

    chosen = Signal()  # by Enter or a double click
    dragged = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.tiles: list[PartTile] = []
        self.pictures: dict[int, QPixmap] = {}  # by a part's number
        self._names = QStringListModel(self)
        self.setModel(self._names)
        self.setItemDelegate(_Delegate(self))
        self.setAccessibleName("The file's parts")
        self.setFlow(QListView.Flow.LeftToRight)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setDragDropMode(QListView.DragDropMode.DragOnly)
        self.setHorizontalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAutoFillBackground(False)
        self.setMouseTracking(True)
        self.doubleClicked.connect(self.chosen)
        self.horizontalScrollBar().valueChanged.connect(lambda: self.viewport().update())

    @property
    def headed(self) -> bool:
        return len({tile.group for tile in self.tiles}) > 1

    @property
    def overflows(self) -> bool:
        """Whether one row is too short for the tiles."""
        return len(self.tiles) * (SIDE + GAP) > self.width()

    def fill(self, tiles: list[PartTile], pictures: dict[int, QPixmap]) -> None:
        self.pictures = pictures
        if tiles != self.tiles:
            self.tiles = tiles
            self._names.setStringList([tile.part.name for tile in tiles])
        self.fit()
        self.viewport().update()

    def fit(self) -> None:
        """Take the height that the tiles need."""
        line = self.fontMetrics().height()
        cell = QSize(SIDE + GAP, SIDE + line * (1 + self.headed) + 4)
        self.setGridSize(cell)
        across = max((self.width() - 1) // cell.width(), 1)
        rows = -(-len(self.tiles) // across) if self.isWrapping() else 1
        scrolls = self.overflows and not self.isWrapping()
        policies = Qt.ScrollBarPolicy.ScrollBarAlwaysOff, Qt.ScrollBarPolicy.ScrollBarAlwaysOn
        self.setHorizontalScrollBarPolicy(policies[scrolls])
        self.setFixedHeight(
            rows * cell.height() + scrolls * self.horizontalScrollBar().sizeHint().height()
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.overflows and not self.isWrapping():
            bar, turned = self.horizontalScrollBar(), event.angleDelta()
            bar.setValue(bar.value() - (turned.x() or turned.y()))
        else:
            event.ignore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.chosen.emit()
        else:
            super().keyPressEvent(event)

    def startDrag(self, actions: Qt.DropAction) -> None:
        self.dragged.emit()


class _Delegate(QStyledItemDelegate):
    def __init__(self, view: PartTiles) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._view.gridSize()

    def helpEvent(
        self, event: QHelpEvent, view: QAbstractItemView, option: QStyleOptionViewItem, index: Index
    ) -> bool:
        tile = self._view.tiles[index.row()] if index.isValid() else None
        text = f"{tile.part.name}\n{tile.group}".strip() if tile else ""
        QToolTip.showText(event.globalPos(), tooltip(text), view)
        return True

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, state, cell = self._view, option.state, option.rect
        tile, line = view.tiles[index.row()], view.fontMetrics().height()
        card = QRect(cell.x(), cell.y() + line * view.headed, SIDE, SIDE)
        selected = QStyle.StateFlag.State_Selected in state
        focused = QStyle.StateFlag.State_HasFocus in state
        hovered = QStyle.StateFlag.State_MouseOver in state
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setBrush(ink("tint" if selected else "hover" if hovered else "tile"))
        edge = QPen(ink("accent" if selected else "faint"), 2)
        painter.setPen(edge if selected or focused else Qt.PenStyle.NoPen)
        painter.drawRoundedRect(QRectF(card).adjusted(1, 1, -1, -1), 7, 7)
        if picture := view.pictures.get(tile.part.number):
            draw_picture(painter, card.adjusted(5, 5, -5, -5), picture)
        else:
            icon("cube", "faint").paint(painter, card.adjusted(24, 24, -24, -24))
        painter.setFont(scaled_font(option.font, 0.85))
        painter.setPen(ink("accent" if selected else "text"))
        words = QRect(card.left(), card.bottom() + 2, SIDE, line)
        name = painter.fontMetrics().elidedText(part_title(tile.part.name), _ELIDE, SIDE)
        painter.drawText(words, _Align.AlignCenter | Qt.TextFlag.TextSingleLine, name)
        if tile.count > 1:
            painter.setFont(scaled_font(option.font, 0.85, bold=True))
            corner = _Align.AlignRight | _Align.AlignBottom
            count = f"\N{MULTIPLICATION SIGN}{tile.count:,}"
            painter.drawText(card.adjusted(0, 0, -5, -3), corner, count)
        if view.headed:
            self._paint_heading(painter, option, index.row())

    def _paint_heading(self, painter: QPainter, option: QStyleOptionViewItem, row: int) -> None:
        """Each tile draws its own stretch of the heading over its group's tiles in this row."""
        view, cell = self._view, option.rect
        group, span = view.tiles[row].group, QRect(cell)
        for step in (-1, 1):
            other = row + step
            while 0 <= other < len(view.tiles) and view.tiles[other].group == group:
                if (beside := view.visualRect(view.model().index(other, 0))).y() != cell.y():
                    break
                span, other = span.united(beside), other + step
        span.adjust(1, 0, -GAP, 0)
        span.setLeft(max(span.left(), 1))  # It stays in view while its tiles scroll away.
        span.setHeight(view.fontMetrics().height())
        painter.save()
        painter.setClipRect(cell)
        painter.setFont(scaled_font(option.font, 0.8, bold=True))
        painter.setPen(ink("muted"))
        text = painter.fontMetrics().elidedText(group, _ELIDE, span.width())
        painter.drawText(span, _Align.AlignVCenter | Qt.TextFlag.TextSingleLine, text)
        start = span.left() + painter.fontMetrics().horizontalAdvance(text) + 6 * bool(text)
        if start < span.right():
            painter.setPen(ink("line"))
            painter.drawLine(start, span.center().y(), span.right(), span.center().y())
        painter.restore()
