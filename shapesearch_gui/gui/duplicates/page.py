"""The Duplicates page. In all but huge libraries it keeps up to date even while it is hidden."""

from collections.abc import Callable
from itertools import groupby
from pathlib import Path

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedLayout, QTableView, QWidget

from shapesearch_gui.gui.duplicates.filter_bar import FilterBar, crowded_folders
from shapesearch_gui.gui.duplicates.rows import DuplicateList, DuplicateRow, RowDelegate, RowModel
from shapesearch_gui.gui.duplicates.trashing import Trashing
from shapesearch_gui.gui.empty_state import EmptyState, Message, Step
from shapesearch_gui.gui.exports import export
from shapesearch_gui.gui.jobs import Job
from shapesearch_gui.gui.localised import file_size
from shapesearch_gui.gui.session import INDEXING, SECOND_PASS, Session
from shapesearch_gui.gui.state.browsing import Location
from shapesearch_gui.gui.widgets import (
    STRETCH,
    ElidedLabel,
    button,
    column,
    label,
    long_list,
    row,
    styled,
)
from shapesearch_gui.gui.wording import counted
from shapesearch_gui.library.duplicates import Duplicates, Findings, GroupMember
from shapesearch_gui.progress import Progress

LANE = "duplicates"
UNASKED = 50_000  # models. A larger library is checked only once the user opens the page.
_QUIET = 8  # so few models are checked without a word in the status bar
_RULE = "A file is spare only if its keeper holds all that it does."


class DuplicatesPage(QWidget):
    """The page that finds and lists the groups of copies."""

    counted = Signal(int)  # groups
    compare_asked = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._duplicates = Duplicates(session.library)
        self._trashing = Trashing(self, session, self._duplicates)
        self.findings: Findings | None = None  # all of them
        self.listing: DuplicateList | None = None  # those that pass the filters
        self._kept: set[int] = set()  # the ids of the keepers that the user chose
        self._selected: list[DuplicateRow] = []
        self._ids: list[int] = []
        self._spares: list[GroupMember] = []
        self._spare_selected = ""
        self._job: Job | None = None
        self._outdated = True
        self._models: int | None = None
        self._trouble = ""  # why the last check did not end; none starts by itself meanwhile

        self.model = RowModel(self)
        self.list = long_list("Duplicates", self.model, 28)
        self.list.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
        self.list.setItemDelegate(RowDelegate(self.model, session.thumbnails, self))
        self.list.horizontalHeader().hide()
        self.list.horizontalHeader().setStretchLastSection(True)
        self.summary, self.note = ElidedLabel(role="muted"), label(role="muted", wrap=True)
        self.filters = FilterBar()
        self.select_spare = button("Select spare", self._select_spare, "link")
        self.trash = button("Move to trash…", self._trash, glyph="trash")
        self.keep = button("Keep", self._keep, glyph="push-pin")
        self.keep.setCheckable(True)
        self.keep.setToolTip("Keep the selected files, in place of their copies where possible")
        self.compare = button("Compare", self.compare_asked.emit, glyph="intersect")
        self.dismiss = button("Not a duplicate", self._dismiss, glyph="x")
        self.export = button("Export", self._export, "link")
        self.export.setToolTip("Save the groups as CSV")
        self.restore = button("", self._restore, "link")
        self.resume = button("Resume", self.refresh, "link")
        title = row(label("Duplicates", "heading"), self.summary, self.select_spare)
        title.setStretch(1, 1)
        commands = row(self.compare, self.keep, self.dismiss, STRETCH, self.trash, spacing=6)
        foot = row(self.note, self.resume, self.restore, self.export)
        foot.setStretch(0, 1)
        listing = styled(QWidget(), "canvas")
        parts = title, self.filters, commands, self.list, foot
        listing.setLayout(column(*parts, margins=(16, 14, 16, 8)))
        self.empty = EmptyState()
        self._stack = QStackedLayout(self)
        self._stack.addWidget(listing)
        self._stack.addWidget(self.empty)

        self.list.selectionModel().selectionChanged.connect(self._selection_changed)
        self.filters.changed.connect(self._filter)
        select_all = QShortcut(QKeySequence.StandardKey.SelectAll, self.list)
        select_all.setContext(Qt.ShortcutContext.WidgetShortcut)
        select_all.activated.connect(lambda: self.listing and self._select(self.listing.passing))
        self.list.activated.connect(self._find_similar)
        session.thumbnails.loaded.connect(self.list.viewport().update)
        session.library_changed.connect(self._library_changed)
        session.jobs.changed.connect(self._catch_up)
        session.location_changed.connect(self._preview)
        session.location_changed.connect(self._catch_up)
        self._show()

    @property
    def current(self) -> DuplicateRow | None:
        """The selected row that is on show."""
        # Qt puts the current index on the first row when the list gains the focus.
        if self.list.selectionModel().isSelected(index := self.list.currentIndex()):
            return self.model.rows[index.row()]
        return next(iter(self._selected), None)

    def selected_ids(self) -> np.ndarray:
        return np.array(self._ids, np.int64)

    def refresh(self) -> None:
        """Check again, even after a cancel or a failure."""
        self._trouble = ""
        self._outdate()

    def _library_changed(self) -> None:
        """A second pass changes the library all the time, but not its files."""
        models = self._session.overview.status.models if self._session.overview else None
        if models != self._models or not self._session.jobs.busy(SECOND_PASS):
            self._models = models
            self._outdate()

    def _outdate(self) -> None:
        self._outdated = True
        self._catch_up()

    def _catch_up(self) -> None:
        jobs = self._session.jobs
        if self._job and self._job not in jobs.active:
            if self._job.cancelled:
                self._trouble = "The check was stopped. What it had done is kept."
            self._job = None
        # Indexing has the processor first.
        waiting = self._trouble or jobs.busy(LANE) or jobs.busy(INDEXING) or self._trashing.busy
        overview, visited = self._session.overview, self._session.location.page == "duplicates"
        wanted = overview and (visited or overview.status.models <= UNASKED)
        if self._outdated and wanted and not waiting:
            self._outdated = False
            jobs.start(LANE, lambda _: self._duplicates.pending(), self._find, self._failed)
        self._show()

    def _find(self, pending: int) -> None:
        name = "Finding duplicates" if pending > _QUIET else ""
        kept = self._kept

        def work(progress: Progress) -> tuple[Findings, list[Path]]:
            findings = self._duplicates.find(progress, kept)
            return findings, crowded_folders(findings)

        self._job = self._session.jobs.start(LANE, work, self._found, self._failed, name)
        self._show()

    def _failed(self, reason: str) -> None:
        self._trouble = reason
        self._catch_up()

    def _found(self, outcome: tuple[Findings, list[Path]]) -> None:
        self.findings, folders = outcome
        self.filters.offer(folders)
        self.counted.emit(len(self.findings.groups))
        self._filter()
        self._catch_up()

    def _filter(self) -> None:
        findings, where, relation = self.findings, self.filters.where, self.filters.relation

        def work(_: Progress) -> DuplicateList:
            assert findings is not None
            narrowed = self._duplicates.narrow(findings, where, relation)
            return DuplicateList.of(narrowed, self.listing)

        self._session.jobs.latest("duplicates filter", work, self._listed)

    def _listed(self, listing: DuplicateList) -> None:
        self.listing = listing
        if listing.rows is not self.model.rows:
            current, chosen = self.current, self._selected
            scrolled = self.list.verticalScrollBar().value()
            self.model.set_rows(listing)
            self.list.doItemsLayout()
            self.list.verticalScrollBar().setValue(scrolled)
            if len(chosen) > 1:
                still = {listing.positions.get(line.member.entry.id) for line in chosen}
                self._select([position for position in listing.passing if position in still])
            elif current and (position := listing.position_after(current)) is not None:
                self.list.setCurrentIndex(self.model.index(position))
            self.summary.setText(listing.summary)
        self._selection_changed()

    def _show(self) -> None:
        findings, listing, chosen = self.findings, self.listing, self._selected
        self._stack.setCurrentIndex(0 if findings and findings.groups else 1)
        if not findings or not findings.groups:
            self.empty.say(self._nothing())
            return
        note = f"{len(chosen):,} selected. {self._spare_selected}" if len(chosen) > 1 else _RULE
        note = "No duplicates pass the filter." if listing and not listing.rows else note
        self.note.setText(self._trouble or _unchecked(findings) or note)
        self.resume.setVisible(bool(self._trouble))
        self.restore.setVisible(findings.dismissed > 0)
        self.restore.setText(f"Restore {findings.dismissed:,} dismissed")
        self.select_spare.setEnabled(bool(listing and listing.spare))
        for command in (self.compare, self.keep, self.dismiss):
            command.setEnabled(bool(chosen))
        self.keep.setChecked(bool(chosen) and self._kept.issuperset(self._ids))
        self.trash.setEnabled(bool(self._spares) and not self._trashing.busy)

    def _nothing(self) -> Message:
        steps: list[Step] = [("Show all models", self._leave)]
        if self._trouble:
            return Message("warning", "Not checked", self._trouble, [("Check again", self.refresh)])
        if self._session.jobs.busy(INDEXING):
            return Message("copy", "Waiting for indexing", "Duplicates are found next.", steps)
        if self.findings is None or (self._job and self._job.name):
            return Message("copy", "Finding duplicates…", "You can search meanwhile.", steps)
        if self.findings.dismissed:
            steps.append((f"Restore {self.findings.dismissed:,} dismissed", self._restore))
        text = "A model that was saved twice would show here, even if the copy is moved, scaled, "
        text += "mirrored or remeshed."
        return Message("check", "No duplicates", _unchecked(self.findings) or text, steps)

    def _leave(self) -> None:
        self._session.browsing.go(Location())

    def _select(self, positions: list[int]) -> None:
        """Select these rows, which are in order, as runs of neighbours."""
        selection = QItemSelection()
        for _, numbered in groupby(enumerate(positions), lambda pair: pair[1] - pair[0]):
            run = list(numbered)
            selection.select(self.model.index(run[0][1]), self.model.index(run[-1][1]))
        self.list.selectionModel().select(
            selection, QItemSelectionModel.SelectionFlag.ClearAndSelect
        )

    def _select_spare(self) -> None:
        self._select(self.listing.spare if self.listing else [])
        self.list.setFocus()

    def _selection_changed(self) -> None:
        selection = self.list.selectionModel().selection()
        runs = sorted(
            (run.top(), run.bottom()) for run in map(selection.at, range(selection.size()))
        )
        self._selected = [line for top, last in runs for line in self.model.rows[top : last + 1]]
        self._ids = [line.member.entry.id for line in self._selected]
        self._spares = [line.member for line in self._selected if line.member.spare]
        size = file_size(sum(member.entry.size for member in self._spares))
        self._spare_selected = f"Spare: {len(self._spares):,}, taking {size}."
        self._preview()

    def _preview(self) -> None:
        """Show a copy beside its keeper or its original, or an original alone."""
        if self._session.location.page == "duplicates":
            line = self.current
            pair = (line.member.entry, line.counterpart) if line else (None, None)
            self._session.browsing.select(*pair)
        self._show()

    def _find_similar(self) -> None:
        if line := self.current:
            self._session.browsing.search(line.member.entry.path)

    def _trash(self) -> None:
        self._trashing.begin(self._spares)

    def _keep(self) -> None:
        """A choice replaces the earlier ones in its groups. Choosing again takes it back."""
        chosen = set() if self._kept.issuperset(self._ids) else set(self._ids)
        groups = {id(line.group): line.group for line in self._selected}.values()
        self._kept = self._kept - {m.entry.id for group in groups for m in group.members} | chosen
        self.refresh()

    def _dismiss(self) -> None:
        lines = self._selected

        def dismiss() -> None:
            for line in lines:
                self._duplicates.dismiss(line.group, line.member.entry)

        def undo() -> None:
            for line in lines:
                self._duplicates.restore(line.member.entry)

        self._write(dismiss)
        news = f"“{lines[0].member.entry.name}” no longer counts as a duplicate."
        news = f"{len(lines):,} files no longer count as duplicates." if lines[1:] else news
        self._session.tell(news, ("Undo", lambda: self._write(undo)))

    def _restore(self) -> None:
        self._write(self._duplicates.restore)

    def _write(self, change: Callable[[], None]) -> None:
        # Not in the lane of the check, which may be long.
        jobs = self._session.jobs
        jobs.start("dismissals", lambda _: change(), lambda _: self.refresh(), keep=True)

    def _export(self) -> None:
        findings = self.model.findings

        def write(file: Path) -> str:
            self._duplicates.export(findings, file)
            return counted(len(findings.groups), "group")

        export(self, self._session, "Export duplicates", "Duplicates.csv", write)


def _unchecked(findings: Findings) -> str:
    if not findings.unchecked:
        return ""
    models = counted(findings.unchecked, "model")
    return f"{models} could not be checked: files are out of reach, or have changed."
