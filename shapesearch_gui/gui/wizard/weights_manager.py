"""The sets of weights: use, rename, export, import and delete."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QPushButton, QTreeWidgetItem, QWidget

from shapesearch_gui.descriptors.weights import saved_sets
from shapesearch_gui.descriptors.weights.sets import Weights, list_weights
from shapesearch_gui.gui.controllers.library_jobs import LibraryJobs
from shapesearch_gui.gui.dialogs.questions import (
    ask_for_file,
    ask_for_target,
    ask_for_text,
    confirm,
)
from shapesearch_gui.gui.dialogs.weights_cards import cost, purpose
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.theme import icon
from shapesearch_gui.gui.widgets import STRETCH, button, column, label, row, styled, tooltip
from shapesearch_gui.gui.wizard.naming import free_name
from shapesearch_gui.gui.wizard.widgets import framed, table
from shapesearch_gui.gui.wording import name_of
from shapesearch_gui.library import saved_weights
from shapesearch_gui.library.paths import shown

LANE = "weights"
KINDS = "Exported weights (*.zip);;All files (*)"


class WeightsManager(QDialog):
    """The dialog of File > Weights."""

    def __init__(self, session: Session, library_jobs: LibraryJobs, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Weights")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self._session, self._library_jobs = session, library_jobs
        self._sets: list[Weights] = []
        self._open = True
        self.table = table("Name", "State", "Networks", "About", stretch=3)
        self.table.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.table.header().setMinimumSectionSize(130)
        self.message, self.about = label(wrap=True), label(wrap=True)
        self.cost = label(role="muted", wrap=True)
        chosen = QWidget()
        chosen.setLayout(column(self.about, self.cost, STRETCH, spacing=2))
        chosen.setMinimumHeight(4 * self.fontMetrics().lineSpacing() + 4)
        self._use = button("Use for search", self._switch, glyph="check")
        self._rename = button("Rename…", self._ask_for_name, glyph="pencil-simple")
        self._export = button("Export…", self._ask_for_target, glyph="export")
        self._delete = button("Delete", self._ask_to_delete, glyph="trash")
        import_button = button("Import…", self._ask_for_source, glyph="download-simple")
        text = "Weights are what the networks have learnt. Each library searches with one set."
        tools = row(self._use, self._rename, self._export, self._delete, STRETCH, import_button)
        foot = row(self.message, button("Done", self.accept, "primary"), spacing=16)
        foot.setStretch(0, 1)
        parts = (label(text, "muted"), framed(self.table), chosen, tools, foot)
        self.setLayout(column(*parts, spacing=12, margins=(22, 18, 22, 16)))
        for made in self.findChildren(QPushButton):
            made.setAutoDefault(False)
        self.resize(760, 440)
        self.table.currentItemChanged.connect(self._show_states)
        session.library_changed.connect(self._show_states)
        self._show_states()
        self._do(lambda: "")

    @property
    def chosen(self) -> Weights | None:
        place = self.table.currentIndex().row()
        return self._sets[place] if 0 <= place < len(self._sets) else None

    def done(self, result: int) -> None:
        self._open = False
        super().done(result)

    def _do(self, change: Callable[[], str], select: str = "") -> None:
        """Run `change` in a job, show the message that it returns, and list the sets again."""

        def listed(outcome: tuple[str, list[Weights]]) -> None:
            self._session.refresh()
            if self._open:
                styled(self.message, "muted").setText(outcome[0])
                self._list(outcome[1], select)

        def failed(reason: str) -> None:
            if self._open:
                styled(self.message, "warning").setText(shown(reason))
            else:
                self._session.warn(reason)

        self._session.jobs.start(
            LANE, lambda _: (change(), list_weights()), listed, failed, keep=True
        )

    def _list(self, sets: list[Weights], select: str) -> None:
        select = select or (self.chosen.name if self.chosen else self._roles()[0])
        self.table.clear()
        self._sets = sets
        for weights in sets:
            networks = " + ".join(one.title for one in weights.descriptors.values())
            about = weights.config.description
            item = QTreeWidgetItem(self.table, [shown(weights.name), "", networks, about])
            item.setIcon(0, icon("package" if weights.bundled else "graduation-cap", "muted"))
            item.setToolTip(3, tooltip(about))
        names = [weights.name for weights in sets]
        place = names.index(select) if select in names else 0
        self.table.setCurrentIndex(self.table.model().index(place, 0))
        self._show_states()

    def _roles(self) -> tuple[str, str | None, str | None]:
        """The names of the weights in use, being changed to, and used before."""
        if not self._session.overview:
            return "", None, None
        status = self._session.overview.status
        return status.weights, status.next_weights, status.previous_weights

    def _show_states(self) -> None:
        current, coming, previous = self._roles()
        states = {previous: "Used before", coming: "Being indexed", current: "In use"}
        for place, weights in enumerate(self._sets):
            if item := self.table.topLevelItem(place):
                item.setText(1, states.get(weights.name, "Bundled" if weights.bundled else ""))
        chosen = self.chosen
        if chosen and (overview := self._session.overview):
            self.about.setText(purpose(chosen))
            self.cost.setText(cost(chosen.name, overview.status))
        own = bool(chosen and not chosen.bundled)
        self._use.setEnabled(bool(chosen and (coming or chosen.name != current)))
        self._export.setEnabled(chosen is not None)
        self._rename.setEnabled(own)
        self._delete.setEnabled(own)

    def _libraries(self) -> list[Path]:
        return [self._session.library.folder, *map(Path, self._session.settings.libraries)]

    def _switch(self) -> None:
        assert self.chosen
        self._library_jobs.use_weights(self.chosen.name)
        self.message.clear()

    def _ask_for_name(self) -> None:
        assert self.chosen
        name, libraries = self.chosen.name, self._libraries()

        def rename(new: str) -> None:
            def change() -> str:
                saved_weights.rename_weights(name, new, libraries)
                return f"“{name}” is now called “{new}”."

            if new != name:
                self._do(change, new)

        ask_for_text(self, "Rename weights", "New name", rename, name)

    def _ask_to_delete(self) -> None:
        assert self.chosen
        name, libraries = self.chosen.name, self._libraries()

        def change() -> str:
            saved_weights.delete_weights(name, libraries)
            return f"“{name}” has been deleted."

        text = "This cannot be undone. Export them first if you may want them again."
        confirm(self, f"Delete the weights “{name}”?", text, "Delete", lambda: self._do(change))

    def _ask_for_target(self) -> None:
        weights = self.chosen
        assert weights

        def write(file: Path) -> str:
            saved_sets.export_weights(weights, file)
            return f"Saved as {name_of(file)}. It holds the names of the classes, but no models."

        name = f"{weights.name}.zip"
        ask_for_target(self, "Export weights", name, KINDS, lambda f: self._do(lambda: write(f)))

    def _ask_for_source(self) -> None:
        def read(file: Path) -> str:
            name = free_name(file.stem)
            saved_sets.save_weights(file, name)
            return f"Imported as “{name}”."

        ask_for_file(self, "Import weights", lambda file: self._do(lambda: read(file)), KINDS)
