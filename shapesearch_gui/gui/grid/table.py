"""The grid as a table: its columns, its header, and how a line looks.

The lines are the `GridView`'s own rows, so that selection, menus, dragging and keys are the same.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from PySide6.QtCore import QObject, QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import (
    QFont,
    QFontMetrics,
    QKeyEvent,
    QPainter,
    QPen,
    QStandardItem,
    QStandardItemModel,
)
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from shapesearch_gui.gui.grid import painting
from shapesearch_gui.gui.grid.arrangement import SCORE
from shapesearch_gui.gui.grid.delegate import draw_picture
from shapesearch_gui.gui.grid.model import GridModel, Tile
from shapesearch_gui.gui.grid.view import MARGIN, Index
from shapesearch_gui.gui.theme import icon, ink, scaled_font
from shapesearch_gui.gui.widgets import styled
from shapesearch_gui.gui.wording import amount, side_lengths

_State = QStyle.StateFlag
_PADDING = 4
_LEAST_NAME = 160  # pixels, with the thumbnail
_TEXT = 0.88  # the size of the text, as a share of the window's
_NONE = "\N{EN DASH}"


@dataclass(frozen=True)
class Column:
    sort: str
    title: str
    widest: str  # a text that the column must have room for
    text: Callable[[Tile], str]
    tip: str = ""


def _side(sort: str, title: str, position: int) -> Column:
    tip = f"The {sort} side, in mm, or in the file's own numbers if it has no unit"
    return Column(sort, title, "00,000", lambda t: side_lengths(t.matched.sides, 3)[position], tip)


def _date(tile: Tile) -> str:
    try:
        return datetime.fromtimestamp(tile.entry.modified).date().isoformat()
    except (OverflowError, OSError, ValueError):  # A file may claim any time.
        return _NONE


COLUMNS = (
    Column("name", "Name", "", lambda tile: ""),
    Column(SCORE, "Score", "0.00", lambda t: "" if t.score is None else f"{t.score:.2f}"),
    _side("longest", "Long", 0),
    _side("middle", "Mid", 1),
    _side("shortest", "Short", 2),
    Column(
        "volume",
        "Volume",
        "00,000",
        lambda tile: amount(tile.matched.volume) if tile.matched.volume else _NONE,
        "In mm³. Only a closed surface has a volume.",
    ),
    Column("area", "Area", "00,000", lambda t: amount(t.matched.area), "Of the surface, in mm²"),
    Column("faces", "Faces", "00,000", lambda tile: amount(tile.entry.faces)),
    Column("date", "Date", "0000-00-00", _date, "When the file was last changed"),
)
_SORTS = [column.sort for column in COLUMNS]


class TableHeader(QHeaderView):
    """The columns' titles. A click sorts; so do Left and Right, and Space reverses."""

    sorted = Signal(str, bool)  # the column's `sort`, and whether descending

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._order = "name", False
        titles = QStandardItemModel(self)
        for position, column in enumerate(COLUMNS):
            item = QStandardItem(column.title)
            item.setToolTip(column.tip)
            titles.setHorizontalHeaderItem(position, item)
        styled(self, "canvas").setModel(titles)
        self.setAccessibleName("Sort by column")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSectionsClickable(True)
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setFixedHeight(self.fontMetrics().height() + 10)
        self.sectionClicked.connect(self._choose)

    def show_order(self, sort: str, descending: bool, scores: bool) -> None:
        self._order = sort, descending
        self.setSectionHidden(_SORTS.index(SCORE), not scores)
        self.viewport().update()

    def fit(self, width: int) -> QSize:
        """Give the name what the other columns leave of `width`. Returns a line's least size."""
        metrics = QFontMetrics(scaled_font(self.font(), _TEXT, bold=True))
        others = 0
        for position, column in list(enumerate(COLUMNS))[1:]:
            texts = max(map(metrics.horizontalAdvance, (column.widest, column.title)))
            self.resizeSection(position, texts + 2 * _PADDING)
            others += self.sectionSize(position)
        self.resizeSection(0, MARGIN + max(width - 2 * MARGIN - others, _LEAST_NAME))
        return QSize(_LEAST_NAME + others, 2 * self.fontMetrics().height() + 2)

    def paintSection(self, painter: QPainter, rect: QRect, position: int) -> None:
        sort, descending = self._order
        column, box = COLUMNS[position], rect.adjusted(0, 0, -_PADDING, 0)
        chosen = column.sort == sort
        painter.fillRect(rect, ink("canvas"))
        painter.fillRect(rect.adjusted(0, rect.height() - 1, 0, 0), ink("line"))
        painter.setFont(scaled_font(self.font(), _TEXT, bold=chosen))
        box.setLeft(box.left() + (0 if position else MARGIN + _PADDING))
        align = painting.RIGHT if position else painting.LEFT
        pen = "muted" if not chosen else "accent" if self.hasFocus() else "text"
        painting.draw_text(painter, box, column.title, align, pen)
        if chosen:
            width = painter.fontMetrics().horizontalAdvance(column.title)
            middle = box.right() - width // 2 if position else box.left() + width // 2
            arrow = QRect(middle - 5, rect.top() - 2, 10, 10)
            icon("caret-down-fill" if descending else "caret-up-fill", "accent").paint(
                painter, arrow
            )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steps = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Space: 0}
        if (step := steps.get(Qt.Key(event.key()))) is None:
            event.ignore()
            return
        shown = [at for at in range(len(COLUMNS)) if not self.isSectionHidden(at)]
        at = next((n for n, at in enumerate(shown) if _SORTS[at] == self._order[0]), -step)
        self._choose(shown[(at + step) % len(shown)])

    def _choose(self, position: int) -> None:
        sort = _SORTS[position]
        self.sorted.emit(sort, not self._order[1] if sort == self._order[0] else sort == SCORE)


class LineDelegate(QStyledItemDelegate):
    """Paints one line of the table."""

    def __init__(self, model: GridModel, header: TableHeader, parent: QObject) -> None:
        super().__init__(parent)
        self._model, self._header = model, header

    def handle(self, cell: QRect, font: QFont, row: int) -> QRect:
        """Where the pill is that opens or closes the row's stack. It is empty if there is none."""
        if not (text := painting.handle_text(self._model.rows.stack(row))):
            return QRect()
        box, size = self._box(cell, 0), painting.pill_size(_pill_font(font), text)
        return QRect(
            QPoint(box.right() - size.width(), box.center().y() - size.height() // 2), size
        )

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        cell, state = option.rect, option.state
        selected, hovered = _State.State_Selected in state, _State.State_MouseOver in state
        outlined = _State.State_HasFocus in state and not selected
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(ink("faint")) if outlined else Qt.PenStyle.NoPen)
        plain = "panel" if index.row() % 2 else "canvas"
        painter.setBrush(ink("tint" if selected else "hover" if hovered else plain))
        painter.drawRoundedRect(cell.adjusted(1, 1, -1, -1), 5, 5)
        if (tile := self._model.tile(index.row())) is None:
            return
        painter.setFont(scaled_font(option.font, _TEXT))
        for position, column in enumerate(COLUMNS):
            if position and not self._header.isSectionHidden(position):
                box = self._box(cell, position)
                painting.draw_text(painter, box, column.text(tile), painting.RIGHT, "muted")
        handle = self.handle(cell, option.font, index.row())
        _draw_name(painter, self._box(cell, 0), option.font, tile, handle)

    def _box(self, cell: QRect, position: int) -> QRect:
        """The room for a column's text. The header's first section takes in the view's margin."""
        left = cell.left() - MARGIN + self._header.sectionPosition(position)
        box = QRect(left, cell.top(), self._header.sectionSize(position) - _PADDING, cell.height())
        return box & cell


def _pill_font(font: QFont) -> QFont:
    return scaled_font(font, 0.8, bold=True)


def _draw_name(painter: QPainter, box: QRect, font: QFont, tile: Tile, handle: QRect) -> None:
    """The first column: the thumbnail, the name over any badge or note, the star and the handle."""
    if tile.stack and not tile.stack.on_top:
        painter.fillRect(QRect(box.left() + 9, box.top(), 2, box.height()), ink("line"))
        box = box.adjusted(14, 0, 0, 0)
    side = box.height() - 4
    if tile.picture:
        painter.setOpacity(0.45 if tile.entry.offline else 1)
        draw_picture(painter, QRect(box.left() + 3, box.top() + 2, side, side), tile.picture)
        painter.setOpacity(1)
    box = box.adjusted(side + 8, 0, 0, 0)
    painter.setFont(_pill_font(font))
    if handle.isValid():
        painting.draw_pill(painter, handle, painting.handle_text(tile.stack), "tile", "accent")
        box.setRight(handle.left() - 4)
    if tile.entry.favourite:
        star = QRect(box.right() - 14, box.center().y() - 7, 14, 14)
        icon("star-fill", "star").paint(painter, star)
        box.setRight(star.left() - 4)
    painter.setFont(scaled_font(font, _TEXT))
    if remark := ", ".join(filter(None, (tile.badge, tile.note))):
        half, pen = box.height() // 2, "warning" if tile.badge else "accent"
        painting.draw_text(painter, box.adjusted(0, half - 1, 0, -1), remark, painting.LEFT, pen)
        box = box.adjusted(0, 1, 0, 1 - half)
    painting.draw_caption(painter, box, tile.caption, "text", centred=False)
