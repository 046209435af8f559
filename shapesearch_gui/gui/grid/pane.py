"""The library or the hits: a title, the grid, and what stands in for it when it is empty."""

from functools import partial

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QMimeData, Qt, QTimer, QUrl
from PySide6.QtGui import QAction, QDrag
from PySide6.QtWidgets import QSizePolicy, QStackedLayout, QWidget

from shapesearch_gui.gui import desktop
from shapesearch_gui.gui.controllers.second_pass import SecondPass
from shapesearch_gui.gui.empty_state import EmptyState, Message
from shapesearch_gui.gui.grid import messages
from shapesearch_gui.gui.grid.arrangement import RANKED
from shapesearch_gui.gui.grid.heading import Heading, is_ranked
from shapesearch_gui.gui.grid.model import GridModel
from shapesearch_gui.gui.grid.remark import Remark
from shapesearch_gui.gui.grid.selection_bar import SelectionBar
from shapesearch_gui.gui.grid.sheet import Sheet
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.state.browsing import Location
from shapesearch_gui.gui.widgets import column, styled

DELAY_MS = 250  # the old tiles stay this long, which nearly every answer beats
MOST_FILES = 1000  # in one drag
MOST_RUNS = 1000  # of neighbouring tiles, in a selection that is carried over to a new order
_Select = QItemSelectionModel.SelectionFlag


class GridPane(QWidget):
    """The middle pane, which shows the grid with its heading, or why it is empty."""

    def __init__(
        self, session: Session, actions: dict[str, QAction], second_pass: SecondPass
    ) -> None:
        super().__init__()
        self._session, self._actions, self._second_pass = session, actions, second_pass
        self._shown: Location | None = None
        self._restoring = self._switched = False
        self._opened: set[int] = set()  # The stacks that hold these entries are open.
        self._hit_order = RANKED
        self.model = GridModel(session)
        self._sheet = Sheet(self.model)
        self._sheet.show_table(session.settings.table)
        self.view, self.header = self._sheet.view, self._sheet.header
        self.selection = SelectionBar(self._select_folded)
        self.empty = EmptyState()
        self._head = head = Heading(session, actions)
        self.title, self.count, self.more, self.sort = head.title, head.count, head.more, head.sort
        self.remark = Remark()
        self._stack = QStackedLayout()
        self._stack.addWidget(self._sheet)
        self._stack.addWidget(self.empty)
        parts = self._head, self.remark, self._stack, self.selection
        styled(self, "canvas").setLayout(column(*parts, spacing=0))
        self.remark.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._delay = QTimer(self, singleShot=True, interval=DELAY_MS)

        self._delay.timeout.connect(self._show_waiting)
        self.view.selectionModel().selectionChanged.connect(self._tell_selection)
        self.view.selectionModel().selectionChanged.connect(self._count_selection)
        self.view.selectionModel().currentChanged.connect(self._tell_selection)
        self.view.verticalScrollBar().valueChanged.connect(self._scrolled)
        self.view.dragged.connect(self._drag)
        self.view.toggled.connect(self._toggle)
        self.header.sorted.connect(self._sort)
        actions["open_stack"].triggered.connect(lambda: self._toggle(self._current_row()))
        actions["table"].triggered.connect(self._show_table)
        for key in ("true_size", "fold_copies", "fold_sizes"):
            actions[key].triggered.connect(partial(self._switch, key))
        session.location_changed.connect(self._delay.start)
        session.rows_changed.connect(self._show_listing)
        session.library_changed.connect(self._show_state)
        session.jobs.changed.connect(self._show_state)
        second_pass.changed.connect(self._show_state)
        session.entries.loaded.connect(self._tell_selection)
        for signal in (session.entries.loaded, session.thumbnails.loaded):
            signal.connect(self.view.viewport().update)

    def selected_ids(self) -> np.ndarray:
        """What commands act on: the models that are seen to be selected, and none folded away."""
        return self.model.ids[self._selected_rows()]

    def drag_data(self) -> QMimeData:
        entries = self._session.library.entries_by_id(self.selected_ids()[:MOST_FILES])
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(file) for file in desktop.files_to_drag(entries)])
        return data

    @property
    def _current(self) -> bool:
        """Whether the rows are those of the place where the user is."""
        return self._shown == self._session.location and not self._restoring

    def _selected_rows(self) -> np.ndarray:
        parts = [np.arange(rows.start, rows.stop) for rows in self.view.selected_rows()]
        return np.concatenate([np.empty(0, np.int64), *parts])

    def _current_row(self) -> int:
        """The selected row that is previewed, or -1."""
        ranges, current = self.view.selected_rows(), self.view.currentIndex().row()
        if any(current in rows for rows in ranges):
            return current
        return ranges[0].start if ranges else -1

    def _switch(self, key: str, _checked: bool = False) -> None:
        """Start from the top with no selection, which would hold its stack open."""
        self.view.clearSelection()
        self._switched = True
        self._session.arrange(**{key: not getattr(self._session.settings, key)})

    def _show_table(self, table: bool) -> None:
        seen = self.view.currentIndex().row() in self.view.rows_in(self.view.viewport().rect())
        self._session.settings.table = table
        self._sheet.show_table(table)
        if not table and self._hit_order != RANKED:  # Tiles would not show why they are so.
            self._sort(*RANKED)
        if seen:
            self.view.scrollTo(self.view.currentIndex())

    def _sort(self, sort: str, descending: bool) -> None:
        """Hits are sorted here, and a listing by the library."""
        if not is_ranked(self._session):
            self._session.arrange(sort=sort, descending=descending)
        elif self._current and self._session.rows.results:
            self._hit_order = sort, descending
            self._session.browsing.visit.scroll = 0
            self._show_listing()

    def _toggle(self, row: int) -> None:
        """Open or close a row's stack. If that hides the previewed model, the top takes over."""
        if not self._current or row < 0 or not (stack := self.model.rows.stack(row)):
            return
        top, *beneath = self.model.rows.stacked_with([row]).tolist()
        visit = self._session.browsing.visit
        if stack.open:
            self._opened -= {top, *beneath}
            visit.selected = top if visit.selected in beneath else visit.selected
        else:
            self._opened.add(top)
        self._show_listing()

    def _select_folded(self) -> None:
        """Open the selected stacks, and select all that is in them."""
        if self._current:
            rows = self.model.rows.folded_among(self._selected_rows())
            chosen = np.union1d(self.selected_ids(), self.model.rows.stacked_with(rows))
            self._opened.update(self.model.ids[rows].tolist())
            self._show_listing()
            self._select(self._current_row(), chosen)
            self.view.setFocus()

    def _show_listing(self) -> None:
        """Keep the user's selection and position, although rows come and go."""
        session, view, model = self._session, self.view, self.model
        visit, same = session.browsing.visit, self._shown == session.location and not self._switched
        ids, before = model.ids, view.currentIndex().row()
        top = view.rows_in(view.viewport().rect()).start if same and visit.scroll else len(ids)
        chosen = self.selected_ids() if same else ids[:0]
        asked_anew = session.location.query != (self._shown and self._shown.query)
        if asked_anew or self._switched:
            self._opened, self._hit_order = set(), RANKED
        self._shown, self._restoring, self._switched = session.location, True, False
        changed = model.take_listing(self._opened, self._hit_order)
        if visit.selected and model.rows.hides(visit.selected):  # The preview stays in sight.
            self._opened.add(visit.selected)
            changed |= model.take_listing(self._opened, self._hit_order)
        divided = model.rows.named < len(model.ids)
        headings = messages.section_headings(session.rows) if divided else ()
        view.set_sections(model.rows.named if headings else 0, *headings)
        if changed or not same:
            moved = model.row_of(ids[top]) if top < len(ids) else -1
            lines = moved // view.columns - top // view.columns if moved >= 0 else 0
            view.verticalScrollBar().setValue(visit.scroll + lines * view.cell.height())
            current = model.row_of(visit.selected)
            if current < 0 and len(chosen):  # It has gone: its neighbour takes over.
                current = min(before, len(model.ids) - 1)
            elif current < 0 and session.results and session.results.hits:
                current = -1 if same and len(ids) else 0  # Hits may follow an empty list.
            self._select(current, chosen)
        self._restoring = False
        self._scrolled()
        self._tell_selection()
        self._count_selection()
        self._show_state()
        if asked_anew and view.isVisible() and not session.location.where.text:
            view.setFocus()
        view.viewport().update()

    def _select(self, current: int, ids: np.ndarray) -> None:
        marked = np.isin(self.model.ids, ids)
        runs = np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)
        selection, at = QItemSelection(), self.model.index
        kept = len(runs) <= MOST_RUNS
        for first, stop in runs.tolist() if kept else ():
            selection.select(at(first), at(stop - 1))
        if current >= 0 and not (kept and marked[current]):
            selection.select(at(current), at(current))
        self.view.setAutoScroll(False)
        self.view.selectionModel().setCurrentIndex(at(current), _Select.NoUpdate)
        self.view.selectionModel().select(selection, _Select.ClearAndSelect)
        self.view.setAutoScroll(True)

    def _scrolled(self) -> None:
        if self._current:
            self._session.browsing.visit.scroll = self.view.verticalOffset()

    def _tell_selection(self) -> None:
        if not self._current:
            return
        current, browsing = self._current_row(), self._session.browsing
        if current >= 0 or not self._session.rows.partial:  # Else its row may be still to come.
            browsing.visit.selected = int(self.model.ids[current]) if current >= 0 else None
        stack = self.model.rows.stack(current) if current >= 0 else None
        self._actions["open_stack"].setVisible(stack is not None)
        self._actions["open_stack"].setText(
            f"{'Fold' if stack and stack.open else 'Open'} the stac&k"
        )
        entry = self.model.entry(current)
        if entry or current < 0:
            browsing.select(entry)

    def _count_selection(self) -> None:
        rows = self._selected_rows()
        self.selection.say(len(rows), self.model.rows.count_beneath(rows))

    def _show_waiting(self) -> None:
        session = self._session
        if session.location.query and session.results is None and not self._current:
            text = messages.waiting(session.location.query)
            stop = [("Cancel", self._actions["end_search"].trigger)]
            self._show_message(Message("hourglass", "Searching", text, stop))

    def _show_state(self) -> None:
        session, rows = self._session, len(self.model.ids)
        if not self._current:
            return
        self._head.describe_rows()
        if session.rows.results:
            self._sheet.show_order(*self._hit_order, scores=True)
        else:
            sort = "" if is_ranked(session) else session.settings.sort
            self._sheet.show_order(sort, session.settings.descending, scores=False)
        if rows:
            self._head.show()
            self.remark.say(*messages.remark(session, self._second_pass))
            self._stack.setCurrentWidget(self._sheet)
        elif session.overview or session.rows.failure:
            self._show_message(messages.why_empty(session, self._actions, self._second_pass))

    def _show_message(self, message: Message) -> None:
        self.empty.say(message)
        self.remark.say("")
        self._head.hide()
        self.selection.hide()
        self._stack.setCurrentWidget(self.empty)

    def _drag(self) -> None:
        drag = QDrag(self.view)
        drag.setMimeData(self.drag_data())
        tile = self.model.tile(self.view.currentIndex().row())
        if tile and tile.picture:
            picture = tile.picture.scaledToWidth(96, Qt.TransformationMode.SmoothTransformation)
            drag.setPixmap(picture)
            drag.setHotSpot(picture.rect().center())
        drag.exec(Qt.DropAction.CopyAction)  # Never a move: the files are not ours.
