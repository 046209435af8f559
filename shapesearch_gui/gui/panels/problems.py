"""The Problems page: each file that could not be read, and why."""

from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QStackedLayout, QWidget

from shapesearch_gui.gui.empty_state import EmptyState, Message
from shapesearch_gui.gui.file_actions import reveal
from shapesearch_gui.gui.grid.view import Index
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.state.browsing import Location
from shapesearch_gui.gui.widgets import (
    STRETCH,
    button,
    column,
    label,
    long_list,
    row,
    styled,
    tooltip,
)
from shapesearch_gui.gui.wording import counted, name_of
from shapesearch_gui.library.library import Library
from shapesearch_gui.library.paths import shown

_ROOT = QModelIndex()
_Role = Qt.ItemDataRole
COLUMNS = ("File", "Cause", "Folder")


class ProblemRow(NamedTuple):
    """One file, or all the files of a format that cannot be read, with the path of one of them."""

    name: str
    reason: str
    path: Path
    files: int = 1


def _rows(library: Library) -> list[ProblemRow]:
    formats = [
        ProblemRow(
            counted(kind.files, f"{kind.program} file"),
            f"This format cannot be read. Export as {kind.export}.",
            kind.example,
            kind.files,
        )
        for kind in library.unreadable()
    ]
    return formats + [ProblemRow(name_of(p.path), p.reason, p.path) for p in library.problems()]


class ProblemModel(QAbstractTableModel):
    """The Qt model of the table of problems."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.problems: list[ProblemRow] = []

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.problems)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        across = orientation == Qt.Orientation.Horizontal
        return COLUMNS[section] if across and role == _Role.DisplayRole else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> str | None:
        problem = self.problems[index.row()]
        if role == _Role.DisplayRole:
            return (problem.name, problem.reason, name_of(problem.path.parent))[index.column()]
        if role == _Role.ToolTipRole:
            return tooltip(f"{shown(problem.path)}\n{problem.reason}")
        return None


class ProblemsPage(QWidget):
    """The page that lists the files that could not be read."""

    retry_asked = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.model = ProblemModel(self)
        self.table = long_list("Problems", self.model, 14)
        header = self.table.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        header.setDefaultSectionSize(200)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.count = label(role="muted")
        self.reveal = button("Show in folder", self._reveal, glyph="folder-open")
        self.reveal.setEnabled(False)
        self.retry = button("Try again", self.retry_asked.emit, glyph="arrow-clockwise")
        head = row(label("Problems", "heading"), self.count, STRETCH, self.reveal, self.retry)
        listing = styled(QWidget(), "canvas")
        listing.setLayout(column(head, self.table, margins=(16, 10, 16, 0)))
        steps = [("Show all models", lambda: session.browsing.go(Location()))]
        text = "A file that cannot be read would be listed here, with the cause."
        self.empty = EmptyState(Message("check", "No problems", text, steps))
        self._stack = QStackedLayout(self)
        self._stack.addWidget(listing)
        self._stack.addWidget(self.empty)

        self.table.activated.connect(self._reveal)
        self.table.selectionModel().selectionChanged.connect(lambda: self.reveal.setEnabled(True))
        session.library_changed.connect(self._load)
        session.location_changed.connect(self._load)

    def _load(self) -> None:
        session, before = self._session, self.model.problems

        def load(_: object) -> list[ProblemRow]:
            problems = _rows(session.library)
            return before if problems == before else problems

        if session.location.page == "problems":
            session.jobs.latest("problems", load, self._show)

    def _show(self, problems: list[ProblemRow]) -> None:
        if problems is not self.model.problems:
            self.model.beginResetModel()
            self.model.problems = problems
            self.model.endResetModel()
            self.reveal.setEnabled(False)
        files = sum(problem.files for problem in problems)
        self.count.setText(f"{counted(files, 'file')} could not be read")
        self._stack.setCurrentIndex(0 if problems else 1)

    def _reveal(self) -> None:
        reveal(self._session, self.model.problems[self.table.currentIndex().row()].path)
