"""The sidebar: the parts of the library, its collections, folders and tags, each with a count."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import QStyleOptionViewItem, QTreeWidget, QTreeWidgetItem

from shapesearch_gui.gui.grid.view import Index
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.state.browsing import Location
from shapesearch_gui.gui.state.overview import Groups
from shapesearch_gui.gui.state.sidebar_lines import SidebarLine, lines
from shapesearch_gui.gui.theme import icon, ink, scaled_font
from shapesearch_gui.gui.widgets import styled, tooltip
from shapesearch_gui.library.records import Filter

_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
_Arrow = QTreeWidgetItem.ChildIndicatorPolicy


class SidebarItem(QTreeWidgetItem):
    """The tree item that shows a `SidebarLine`."""

    line: SidebarLine


class Sidebar(QTreeWidget):
    """The tree of pages, collections, folders, tags and saved searches."""

    folder_menu = Signal(Path, QPoint)  # a right click on a folder, and where on the screen
    line_menu = Signal(object, QPoint)  # the same on any other `SidebarLine`
    saved_chosen = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._duplicates = 0
        self._groups = Groups()
        self._saved: tuple[str, Location | None] = "", None  # the search that was opened last
        self._pages: Counter[Path | str] = Counter()
        self._items: dict[Location | str, SidebarItem] = {}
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
        self.itemClicked.connect(self._clicked)
        self.itemExpanded.connect(self._folded)
        self.itemCollapsed.connect(self._folded)
        session.library_changed.connect(self._fill)
        session.location_changed.connect(self._mark)

    def set_duplicates(self, groups: int) -> None:
        self._duplicates = groups
        self._fill()

    def set_groups(self, groups: Groups) -> None:
        self._groups = groups
        self._fill()

    def set_saved(self, name: str, location: Location) -> None:
        """Have a saved search's line marked while the window is at this location."""
        self._saved = name, location

    def item_for(self, location: Location) -> SidebarItem | None:
        if item := self._saved_item(location):
            return item
        where = replace(location.where, text="", about=(), tolerance=Filter.tolerance)
        where = Filter(tag=where.candidates_for) if where.candidates_for else where
        return self._items.get(
            Location(where=where) if location.page == "models" else Location(location.page)
        )

    def _saved_item(self, location: Location) -> SidebarItem | None:
        name, saved = self._saved
        here = saved and saved == replace(location, hits=saved.hits)
        return self._items.get(name) if here else None

    def _fill(self) -> None:
        if overview := self._session.overview:
            self._filling, self._items = True, {}
            expanded: set[Path | str] = {*self._session.expanded}
            expanded.update(self._session.settings.open_sections)
            wanted = lines(overview, self._groups, self._duplicates, expanded, self._pages)
            self._fill_under(self.invisibleRootItem(), wanted)
            self._filling = False
            current = self.currentItem()
            # The keyboard may be on its way into a section.
            if not (self.hasFocus() and isinstance(current, SidebarItem) and current.line.section):
                self._mark()
            self.viewport().update()

    def _fill_under(self, parent: QTreeWidgetItem, wanted: list[SidebarLine]) -> None:
        """Items are reused, so that the view keeps its scroll position."""
        while parent.childCount() > len(wanted):
            parent.takeChild(parent.childCount() - 1)
        height = self.fontMetrics().height() + 14
        for position, line in enumerate(wanted):
            item = parent.child(position) or SidebarItem(parent)
            assert isinstance(item, SidebarItem)
            if getattr(item, "line", None) != line:
                item.line = line
                item.setText(0, line.text)
                item.setToolTip(0, tooltip(line.tip))
                item.setSizeHint(0, QSize(0, height if line.glyph else height + 10))
                item.setDisabled(not line.glyph)
                item.setChildIndicatorPolicy(
                    _Arrow.ShowIndicator if line.branches else _Arrow.DontShowIndicator
                )
            if key := line.location or line.saved:
                self._items[key] = item
            expanded = bool(line.location and line.location.where.folder in self._session.expanded)
            self._fill_under(item, line.children)
            item.setExpanded(expanded or bool(line.section and line.children))

    def _mark(self) -> None:
        self._filling = True
        item = self.item_for(self._session.location)
        if item is None:
            self.clearSelection()
        elif not item.isSelected():
            self.setCurrentItem(item)
        self._filling = False

    def _chosen(self) -> None:
        """A part of the library narrows a search, and leaves the filters as they are."""
        items, now = self.selectedItems(), self._session.location
        if self._filling or not items or not isinstance(items[0], SidebarItem):
            return
        line = items[0].line
        if line.more:  # The line becomes the next of its kind.
            self._pages[line.more] += 1
            self._fill()
        elif line.saved:
            self.saved_chosen.emit(line.saved)
        elif location := line.location:
            narrows = location.page == now.page == "models" and not location.where.removed
            if narrows and not self._saved_item(now):  # A saved search is a place of its own.
                kept = {key: getattr(now.where, key) for key in ("text", "about", "tolerance")}
                location = replace(now, where=replace(location.where, **kept))
            self._session.browsing.go(location)

    def _clicked(self, item: SidebarItem) -> None:
        suggested = self._session.location.where.candidates_for
        if item.line.section:
            item.setExpanded(not item.isExpanded())
            self._mark()
        elif suggested and item.line.location and item.line.location.where.tag == suggested:
            self._chosen()  # Its line was marked already.

    def _folded(self, item: SidebarItem) -> None:
        if self._filling:
            return
        if section := item.line.section:
            others = [one for one in self._session.settings.open_sections if one != section]
            self._session.settings.open_sections = others + [section] * item.isExpanded()
            self._pages.pop(section, None)
            self._fill()
        elif folder := item.line.location and item.line.location.where.folder:
            expanded = self._session.expanded
            (expanded.add if item.isExpanded() else expanded.discard)(folder)
            self._session.reload_overview()

    def _ask_for_menu(self, point: QPoint) -> None:
        item, place = self.itemAt(point), self.viewport().mapToGlobal(point)
        if not isinstance(item, SidebarItem):
            return
        if item.line.location and item.line.location.where.folder:
            self.folder_menu.emit(item.line.location.where.folder, place)
        else:
            self.line_menu.emit(item.line, place)

    def drawRow(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        item = self.itemFromIndex(index)
        assert isinstance(item, SidebarItem)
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
