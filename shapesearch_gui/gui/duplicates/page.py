"""The Duplicates page. In all but huge libraries it keeps up to date even while it is hidden."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedLayout, QWidget

from shapesearch_gui.gui.duplicates.rows import DuplicateList, DuplicateRow, RowDelegate, RowModel
from shapesearch_gui.gui.empty_state import EmptyState, Message, Step
from shapesearch_gui.gui.exports import export
from shapesearch_gui.gui.jobs import Job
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
from shapesearch_gui.library.duplicates import Duplicates, Findings
from shapesearch_gui.library.records import Entry
from shapesearch_gui.progress import Progress

LANE = "duplicates"
UNASKED = 50_000  # models. A larger library is checked only once the user opens the page.
_QUIET = 8  # so few models are checked without a word in the status bar
_RULE = "Another size or a mirror image is not spare. No file is ever deleted."


class DuplicatesPage(QWidget):
    """The page that finds and lists the groups of copies."""

    counted = Signal(int)  # groups
    compare_asked = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._duplicates = Duplicates(session.library)
        self.listing: DuplicateList | None = None
        self._job: Job | None = None
        self._outdated = True
        self._models: int | None = None
        self._trouble = ""  # why the last check did not end; none starts by itself meanwhile

        self.model = RowModel(self)
        self.list = long_list("Duplicates", self.model, 28)
        self.list.setItemDelegate(RowDelegate(self.model, session.thumbnails, self))
        self.list.horizontalHeader().hide()
        self.list.horizontalHeader().setStretchLastSection(True)
        self.summary, self.note = ElidedLabel(role="muted"), label(role="muted", wrap=True)
        self.compare = button("Compare", self.compare_asked.emit, glyph="intersect")
        self.dismiss = button("Not a duplicate", self._dismiss, glyph="x")
        self.export = button("Export", self._export, glyph="export")
        self.export.setToolTip("Save the groups as CSV")
        self.restore = button("", self._restore, "link")
        self.resume = button("Resume", self.refresh, "link")
        title = row(label("Duplicates", "heading"), self.summary)
        title.setStretch(1, 1)
        commands = row(self.compare, self.dismiss, STRETCH, self.export, spacing=6)
        foot = row(self.note, self.resume, self.restore)
        foot.setStretch(0, 1)
        listing = styled(QWidget(), "canvas")
        listing.setLayout(column(title, commands, self.list, foot, margins=(16, 14, 16, 8)))
        self.empty = EmptyState()
        self._stack = QStackedLayout(self)
        self._stack.addWidget(listing)
        self._stack.addWidget(self.empty)

        self.list.selectionModel().selectionChanged.connect(self._preview)
        self.list.activated.connect(self._find_similar)
        session.thumbnails.loaded.connect(self.list.viewport().update)
        session.library_changed.connect(self._library_changed)
        session.jobs.changed.connect(self._catch_up)
        session.location_changed.connect(self._preview)
        session.location_changed.connect(self._catch_up)
        self._show()

    @property
    def findings(self) -> Findings | None:
        return self.listing.findings if self.listing else None

    @property
    def current(self) -> DuplicateRow | None:
        # Not the current index, which Qt puts on the first row when the list gains the focus.
        chosen = self.list.selectionModel().selectedIndexes()
        return self.model.rows[chosen[0].row()] if chosen else None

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
        waiting = self._trouble or jobs.busy(LANE) or jobs.busy(INDEXING)
        overview, visited = self._session.overview, self._session.location.page == "duplicates"
        wanted = overview and (visited or overview.status.models <= UNASKED)
        if self._outdated and wanted and not waiting:
            self._outdated = False
            jobs.start(LANE, lambda _: self._duplicates.pending(), self._find, self._failed)
        self._show()

    def _find(self, pending: int) -> None:
        name = "Finding duplicates" if pending > _QUIET else ""

        def work(progress: Progress) -> DuplicateList:
            return DuplicateList.of(self._duplicates.find(progress), self.listing)

        self._job = self._session.jobs.start(LANE, work, self._found, self._failed, name)
        self._show()

    def _failed(self, reason: str) -> None:
        self._trouble = reason
        self._catch_up()

    def _found(self, listing: DuplicateList) -> None:
        self.listing = listing
        if listing.rows is not self.model.rows:
            current = self.current
            scrolled = self.list.verticalScrollBar().value()
            self.model.set_rows(listing.rows)
            self.list.doItemsLayout()
            self.list.verticalScrollBar().setValue(scrolled)
            if current and (position := listing.position_after(current)) is not None:
                self.list.setCurrentIndex(self.model.index(position))
            self._preview()
            self.summary.setText(listing.summary)
            self.counted.emit(len(listing.findings.groups))
        self._catch_up()

    def _show(self) -> None:
        findings = self.findings
        self._stack.setCurrentIndex(0 if findings and findings.groups else 1)
        if not findings or not findings.groups:
            self.empty.say(self._nothing())
            return
        self.note.setText(self._trouble or _unchecked(findings) or _RULE)
        self.resume.setVisible(bool(self._trouble))
        self.restore.setVisible(findings.dismissed > 0)
        self.restore.setText(f"Restore {findings.dismissed:,} dismissed")
        for command in (self.compare, self.dismiss):
            command.setEnabled(self.current is not None)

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

    def _preview(self) -> None:
        """Show a copy beside its original, or an original alone."""
        if self._session.location.page == "duplicates":
            line = self.current
            beside = line.group.original if line and not line.is_original else None
            self._session.browsing.select(line.member.entry if line else None, beside)
        self._show()

    def _find_similar(self) -> None:
        if line := self.current:
            self._session.browsing.search(line.member.entry.path)

    def _dismiss(self) -> None:
        if line := self.current:
            entry = line.member.entry
            self._write(lambda: self._duplicates.dismiss(line.group, entry))
            undo = ("Undo", lambda: self._restore(entry))
            self._session.tell(f"“{entry.name}” no longer counts as a duplicate.", undo)

    def _restore(self, entry: Entry | None = None) -> None:
        self._write(lambda: self._duplicates.restore(entry))

    def _write(self, change: Callable[[], None]) -> None:
        # Not in the lane of the check, which may be long.
        jobs = self._session.jobs
        jobs.start("dismissals", lambda _: change(), lambda _: self.refresh(), keep=True)

    def _export(self) -> None:
        findings = self.findings
        assert findings is not None

        def write(file: Path) -> str:
            self._duplicates.export(findings, file)
            return counted(len(findings.groups), "group")

        export(self, self._session, "Export duplicates", "Duplicates.csv", write)


def _unchecked(findings: Findings) -> str:
    if not findings.unchecked:
        return ""
    models = counted(findings.unchecked, "model")
    return f"{models} could not be checked: files are out of reach, or have changed."
