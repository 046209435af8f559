"""The filters of the Duplicates page: by name, relation and folder."""

from collections import Counter
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from shapesearch_gui.gui.dialogs.questions import ask_for_folder
from shapesearch_gui.gui.widgets import row, tooltip
from shapesearch_gui.library.duplicates import RELATIONS, Findings
from shapesearch_gui.library.paths import shown
from shapesearch_gui.library.records import Filter

_FOLDERS = 20  # on offer. Any other can be chosen in a dialog.


def crowded_folders(findings: Findings) -> list[Path]:
    """The folders that hold the most duplicates, in the order of their paths."""
    counts = Counter(m.entry.path.parent for group in findings.groups for m in group.members)
    return sorted(folder for folder, _ in counts.most_common(_FOLDERS))


class FilterBar(QWidget):
    """A field for a name, and lists of relations and folders."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.name = QLineEdit(placeholderText="Filter by name", clearButtonEnabled=True)
        self.relations, self.folders = QComboBox(), QComboBox()
        self.relations.addItem("Any relation")
        for relation in RELATIONS:
            self.relations.addItem(relation.replace("-", " ").capitalize(), relation)
        for field, name in (
            (self.name, "Name"),
            (self.relations, "Relation"),
            (self.folders, "Folder"),
        ):
            field.setAccessibleName(name)
        self.folders.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.folders.view().setTextElideMode(Qt.TextElideMode.ElideLeft)
        self._folder: Path | None = None
        self._offered: list[Path] = []
        self._listed: list[Path | None] = []
        self._fill()
        line = row(self.name, self.relations, self.folders, spacing=6)
        line.setStretch(0, 1)
        line.setStretch(2, 1)
        self.setLayout(line)
        self.name.textChanged.connect(self.changed)
        self.relations.currentIndexChanged.connect(self.changed)
        self.folders.activated.connect(self._pick)

    @property
    def where(self) -> Filter:
        return Filter(name=self.name.text().strip(), folder=self._folder)

    @property
    def relation(self) -> str | None:
        return self.relations.currentData()

    def offer(self, folders: list[Path]) -> None:
        if folders != self._offered:
            self._offered = folders
            self._fill()

    def _pick(self, position: int) -> None:
        if position < len(self._listed):
            self._choose(self._listed[position])
        else:
            self._fill()
            ask_for_folder(self, "Show the duplicates in a folder", self._choose)

    def _choose(self, folder: Path | None) -> None:
        self._folder = folder
        self._fill()
        self.changed.emit()

    def _fill(self) -> None:
        self._listed = list(dict.fromkeys([None, *self._offered, self._folder]))
        self.folders.clear()
        for position, folder in enumerate(self._listed):
            self.folders.addItem(shown(Path(*folder.parts[-2:])) if folder else "Any folder")
            hint = tooltip(shown(folder or ""))
            self.folders.setItemData(position, hint, Qt.ItemDataRole.ToolTipRole)
        self.folders.addItem("Another folder…")
        self.folders.setCurrentIndex(self._listed.index(self._folder))
