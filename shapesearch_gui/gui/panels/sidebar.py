"""The sidebar: the parts of the library, its folders and its tags, each with a count."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import QStyleOptionViewItem, QTreeWidget, QTreeWidgetItem

from shapesearch_gui.gui.grid.view import Index
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.state.history import Place
from shapesearch_gui.gui.state.sidebar_lines import Line, lines
from shapesearch_gui.gui.theme import icon, ink, scaled_font
from shapesearch_gui.gui.widgets import styled, tooltip
from shapesearch_gui.library.records import Filter

_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
_Arrow = QTreeWidgetItem.ChildIndicatorPolicy


class Item(QTreeWidgetItem):
    line: Line


class Sidebar(QTreeWidget):
    folder_menu = Signal(Path, QPoint)  # a right click on a folder, and where on the screen

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._duplicates = 0
        self._pages: Counter[Path | str] = Counter()
        self._items: dict[Place, Item] = {}
        self._filling = False
        styled(self, "sidebar").setAccessibleName("Library")
        self.setHeaderHidden(True)
        self.setIndentation(14)
        self.setMinimumWidth(150)
        self.setMouseTracking(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._ask_for_menu)
        self.itemSelectionChanged.connect(self._chosen)
        self.itemExpanded.connect(self._folded)
        self.itemCollapsed.connect(self._folded)
        session.library_changed.connect(self._fill)
        session.place_changed.connect(self._mark)

    def set_duplicates(self, groups: int) -> None:
        self._duplicates = groups
        self._fill()

    def item_for(self, place: Place) -> Item | None:
        where = replace(place.where, name="", about=(), tolerance=Filter.tolerance)
        return self._items.get(Place(where=where) if place.page == "models" else Place(place.page))

    def _fill(self) -> None:
        if self._session.overview:
            self._filling, self._items = True, {}
            wanted = lines(
                self._session.overview, self._duplicates, self._session.expanded, self._pages
            )
            self._fill_under(self.invisibleRootItem(), wanted)
            self._mark()
            self.viewport().update()

    def _fill_under(self, parent: QTreeWidgetItem, wanted: list[Line]) -> None:
        """Items are reused, so that the view keeps its scroll position."""
        while parent.childCount() > len(wanted):
            parent.takeChild(parent.childCount() - 1)
        height = self.fontMetrics().height() + 14
        for position, line in enumerate(wanted):
            item = parent.child(position) or Item(parent)
            assert isinstance(item, Item)
            if getattr(item, "line", None) != line:
                item.line = line
                item.setText(0, line.text)
                item.setToolTip(0, tooltip(line.tip))
                item.setSizeHint(0, QSize(0, height if line.glyph else height + 10))
                item.setDisabled(not line.glyph)
                item.setChildIndicatorPolicy(
                    _Arrow.ShowIndicator if line.branches else _Arrow.DontShowIndicator
                )
            if line.place:
                self._items[line.place] = item
            expanded = bool(line.place and line.place.where.folder in self._session.expanded)
            self._fill_under(item, line.children)
            item.setExpanded(expanded)

    def _mark(self) -> None:
        self._filling = True
        item = self.item_for(self._session.place)
        if item is None:
            self.clearSelection()
        elif not item.isSelected():
            self.setCurrentItem(item)
        self._filling = False

    def _chosen(self) -> None:
        """A part of the library narrows a search, and leaves the filters as they are."""
        items, now = self.selectedItems(), self._session.place
        if self._filling or not items or not isinstance(items[0], Item):
            return
        place, more = items[0].line.place, items[0].line.more
        if more:  # The line becomes the next folder or tag.
            self._pages[more] += 1
            self._fill()
            return
        assert place is not None
        if place.page == now.page == "models" and not place.where.removed:
            kept = {key: getattr(now.where, key) for key in ("name", "about", "tolerance")}
            place = replace(now, where=replace(place.where, **kept))
        self._session.go(place)

    def _folded(self, item: Item) -> None:
        folder = item.line.place and item.line.place.where.folder
        if folder and not self._filling:
            expanded = self._session.expanded
            (expanded.add if item.isExpanded() else expanded.discard)(folder)
            self._session.survey()

    def _ask_for_menu(self, point: QPoint) -> None:
        item = self.itemAt(point)
        if isinstance(item, Item) and item.line.place and item.line.place.where.folder:
            self.folder_menu.emit(item.line.place.where.folder, self.viewport().mapToGlobal(point))

    def drawRow(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        item = self.itemFromIndex(index)
        assert isinstance(item, Item)
        line, box = item.line, self.visualRect(index).adjusted(2, 0, -8, 0)
        whole = QRect(0, box.top(), self.viewport().width(), box.height()).adjusted(1, 1, -1, -1)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if not line.glyph:
            painter.setFont(scaled_font(self.font(), 0.85, bold=True))
            painter.setPen(ink("muted"))
            painter.drawText(box.adjusted(0, 12, 0, 0), _LEFT, line.text)
            return
        if item.isSelected():
            painter.setPen(QPen(ink("accent" if self.hasFocus() else "tint")))
            painter.setBrush(ink("tint"))
            painter.drawRoundedRect(whole.toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
        middle = box.center().y() + 1
        if line.branches:
            arrow = icon("caret-down-bold" if item.isExpanded() else "caret-right-bold", "muted")
            arrow.paint(painter, QRect(box.left() - 13, middle - 5, 10, 10))
        colour = "warning" if line.alert else "accent" if item.isSelected() else "muted"
        icon(line.glyph, colour).paint(painter, QRect(box.left(), middle - 8, 16, 16))
        painter.setFont(self.font())
        count = f"{line.count:,}" if line.count else ""
        painter.setPen(ink("muted"))
        painter.drawText(box, _LEFT | Qt.AlignmentFlag.AlignRight, count)
        box.adjust(24, 0, -self.fontMetrics().horizontalAdvance(count) - 6, 0)
        painter.setPen(ink("text"))
        text = self.fontMetrics().elidedText(line.text, Qt.TextElideMode.ElideMiddle, box.width())
        painter.drawText(box, _LEFT, text)
