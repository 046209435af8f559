"""Look inside, in the Details tab: the selected file's parts, and what can be done with each."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtGui import QAction, QImage, QKeySequence, QPixmap, QResizeEvent
from PySide6.QtWidgets import QMenu, QWidget

from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.state.query_terms import QueryTerms
from shapesearch_gui.gui.theme import icon
from shapesearch_gui.gui.viewer.part_commands import NamedPart, drag_part, save_part
from shapesearch_gui.gui.viewer.part_tiles import SIDE, PartTiles, part_tiles
from shapesearch_gui.gui.viewer.viewport import Viewport
from shapesearch_gui.gui.viewer.viewport_pair import ViewportPair
from shapesearch_gui.gui.widgets import ElidedLabel, button, column, label, menu_text, row, tool
from shapesearch_gui.gui.wording import counted, dimensions, name_of
from shapesearch_gui.library.library import Library
from shapesearch_gui.library.records import Entry, IndexedPart
from shapesearch_gui.progress import Progress

LANE = "parts"
MOST_LISTED = 15  # files in the menu of Used in


@dataclass(frozen=True)
class Inside:
    """What the library knows of an entry's parts. The last two go by a part's number."""

    entry: Entry
    parts: list[IndexedPart]
    uses: dict[int, int]
    pictures: dict[int, QImage]


def read_inside(library: Library, entry: Entry, progress: Progress) -> Inside:
    parts = library.parts.of(entry, progress)
    files = {part.number: library.parts.thumbnail(part) for part in parts}
    pictures = {number: QImage.fromData(file) for number, file in files.items() if file}
    return Inside(
        entry, parts, dict(zip(files, library.parts.use_counts(parts), strict=True)), pictures
    )


class LookInside(QWidget):
    """It is hidden while the selected file is one model."""

    def __init__(self, session: Session, viewports: ViewportPair, compare: QAction) -> None:
        super().__init__()
        self._session, self._viewports, self._compare = session, viewports, compare
        self._inside: Inside | None = None
        self.tiles, self.summary = PartTiles(), ElidedLabel(role="muted")
        self.all = button("Show all", self._toggle_rows, "link")
        self.shared = QAction(icon("files"), "Find files that share its parts", self)
        head = row(label("LOOK INSIDE", "caption"), self.summary, self.all, tool(self.shared))
        head.setStretch(1, 1)
        self.search = QAction(icon("magnifying-glass"), "Find this part", self)
        self.compare = QAction(icon("intersect"), "Compare the part with the query", self)
        self.save = QAction(icon("floppy-disk"), "Save the part…", self)
        self.save.setShortcut(QKeySequence.StandardKey.Save)
        self.save.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.sides = ElidedLabel(role="muted")
        self.used_in = button("", self._list_uses, "link")
        find = button("Find this part", self.search.trigger)
        self._commands = QWidget()
        commands = row(
            find, self.used_in, self.sides, tool(self.compare), tool(self.save), spacing=4
        )
        commands.setStretch(2, 1)
        self._commands.setLayout(commands)
        self.setLayout(column(head, self.tiles, self._commands, spacing=2))
        self.hide()

        self.tiles.addActions([self.search, self.compare, self.save, self.shared])
        self.tiles.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.tiles.selectionModel().selectionChanged.connect(self._tile_chosen)
        self.tiles.chosen.connect(self.search.trigger)
        self.tiles.dragged.connect(self._drag)
        self.search.triggered.connect(lambda: self._search(self._named()))
        self.compare.triggered.connect(compare.trigger)
        self.save.triggered.connect(lambda: self._save(self._named()))
        self.shared.triggered.connect(self._search_shared)
        compare.enabledChanged.connect(self._show_choice)
        viewports.highlights.changed.connect(self._show_choice)
        for signal in (session.selection_changed, session.library_changed):
            signal.connect(self._read)

    @property
    def part(self) -> IndexedPart | None:
        """The part that is lit in the selected model."""
        number = self._viewports.highlights.part(self._viewports.selected)
        parts = self._inside.parts if self._inside else ()
        return next((part for part in parts if part.number == number), None)

    def add_to_menu(self, viewport: Viewport, menu: QMenu) -> None:
        """Offer the part that is lit in a viewport, which may be the query's."""
        number, lit = self._viewports.highlights.part(viewport), self._viewports.display.lit
        if number and viewport in lit and viewport.subject:
            part = NamedPart(viewport.subject.path, number, lit[viewport].name)
            menu.addAction(self.search.icon(), self.search.text(), partial(self._search, part))
            if viewport is self._viewports.selected:
                menu.addAction(self.compare)
            menu.addAction(self.save.icon(), self.save.text(), partial(self._save, part))
            menu.addSeparator()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.all.setVisible(self.tiles.overflows)

    def _read(self) -> None:
        session, entry = self._session, self._session.selected
        session.jobs.cancel(LANE)
        if self._inside and (not entry or entry.hash != self._inside.entry.hash):
            self._inside = None
            self.setEnabled(False)  # It stays, so that stepping through projects does not flash.
        if entry and entry.parts:
            work = partial(read_inside, session.library, entry)
            # The viewport says why a file cannot be read.
            session.jobs.start(LANE, work, self._take, lambda _: self._take(None))
        else:
            self._take(None)

    def _take(self, inside: Inside | None) -> None:
        self._inside = None  # so that filling the list chooses nothing
        parts = inside.parts if inside else []
        images = inside.pictures if inside else {}
        self.tiles.fill(part_tiles(parts), {n: QPixmap.fromImage(i) for n, i in images.items()})
        self._inside = inside
        copies = sum(part.count for part in parts)
        self.summary.setText(
            counted(len(parts), "part") + f", {copies:,} in all" * (copies > len(parts))
        )
        self.setEnabled(True)
        self.setVisible(bool(parts))
        self.all.setVisible(self.tiles.overflows)
        self._show_choice()

    def _show_choice(self) -> None:
        part, tiles = self.part, self.tiles
        self._commands.setVisible(part is not None)
        self.search.setEnabled(part is not None)
        self.save.setEnabled(part is not None)
        self.compare.setEnabled(part is not None and self._compare.isEnabled())
        if self._inside is None:
            return
        if part:
            self.used_in.setText(f"Used in {counted(self._inside.uses[part.number], 'file')}")
            self.sides.setText(dimensions(part.sides, None, digits=3))
            self.sides.setToolTip(dimensions(part.sides, self._inside.entry.unit))
        if part and part != self._marked():
            first = next(i for i, tile in enumerate(tiles.tiles) if tile.part == part)
            choose = QItemSelectionModel.SelectionFlag.ClearAndSelect
            tiles.selectionModel().setCurrentIndex(tiles.model().index(first, 0), choose)
            tiles.scrollTo(tiles.currentIndex(), PartTiles.ScrollHint.PositionAtCenter)
        elif part is None and self._marked():
            tiles.clearSelection()

    def _marked(self) -> IndexedPart | None:
        """The part whose tile is selected."""
        return next((self.tiles.tiles[i.row()].part for i in self.tiles.selectedIndexes()), None)

    def _tile_chosen(self) -> None:
        if self._inside and (part := self._marked()) != self.part:
            self._viewports.highlights.choose(
                self._viewports.selected, part.number if part else None
            )

    def _toggle_rows(self) -> None:
        self.tiles.setWrapping(not self.tiles.isWrapping())
        self.tiles.fit()
        self.all.setText("Show one row" if self.tiles.isWrapping() else "Show all")

    def _named(self) -> NamedPart | None:
        part, inside = self.part, self._inside
        return NamedPart(inside.entry.path, part.number, part.name) if part and inside else None

    def _search(self, part: NamedPart | None, selected: Entry | None = None) -> None:
        if part:
            self._session.browsing.start(QueryTerms((part.path,), part=part.number))
            if selected:
                self._session.browsing.visit.selected = selected.id

    def _search_shared(self) -> None:
        if self._inside:
            self._session.browsing.start(QueryTerms((self._inside.entry.path,), shared=True))

    def _save(self, part: NamedPart | None) -> None:
        if part:
            save_part(self, self._session, part)

    def _drag(self) -> None:
        if part := self._named():
            picture = self.tiles.pictures.get(part.number) or icon("cube").pixmap(SIDE)
            smooth = Qt.TransformationMode.SmoothTransformation
            drag_part(self.tiles, self._session, part, picture.scaledToWidth(SIDE, smooth))

    def _list_uses(self) -> None:
        """Choosing a file searches with the part, and shows it in that file."""
        part, named, library = self.part, self._named(), self._session.library
        if part is None or named is None:
            return

        def show(entries: list[Entry]) -> None:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            for entry in entries[:MOST_LISTED]:
                text = menu_text(f"{entry.name}, in {name_of(entry.path.parent)}")
                item = menu.addAction(text, partial(self._search, named, entry))
                item.setEnabled(entry.path != named.path)
            if rest := entries[MOST_LISTED:]:
                menu.addAction(f"{len(rest):,} more…", partial(self._search, named))
            menu.popup(self.used_in.mapToGlobal(self.used_in.rect().bottomLeft()))

        self._session.jobs.latest("uses", lambda _: library.parts.used_in(part), show)
