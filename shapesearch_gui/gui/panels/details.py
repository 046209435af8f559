"""The Details tab: the selected model's facts beside the query's, its up direction and its tags."""

from functools import partial

from PySide6.QtCore import QSize, QStringListModel, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QCompleter, QGridLayout, QLineEdit, QScrollArea, QWidget

from shapesearch_gui.geometry.pose import UPS
from shapesearch_gui.gui import localised, wording
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.theme import icon
from shapesearch_gui.gui.viewer.look_inside import LookInside
from shapesearch_gui.gui.viewer.subject import FileFacts
from shapesearch_gui.gui.viewer.viewport_pair import ViewportPair
from shapesearch_gui.gui.widgets import (
    STRETCH,
    ElidedLabel,
    button,
    column,
    label,
    menu_text,
    row,
    tool,
    tooltip,
)
from shapesearch_gui.library.paths import shown
from shapesearch_gui.library.records import Entry

ROWS = ("Size", "Area", "Geometry", "File", "Modified", "Folder")
NO_UNIT = "\nThe file declares no unit. These are its own numbers."


def describe(facts: Entry | FileFacts) -> dict[str, str]:
    """A model's facts as text, by the names of their rows."""
    count = facts.faces or facts.vertices
    area = f"{wording.length(facts.area)} {facts.unit + '²' if facts.unit else ''}"
    return {
        "Size": wording.dimensions(facts.sides, facts.unit),
        "Area": area.strip() if facts.faces else "",
        "Geometry": wording.counted(count, "face" if facts.faces else "point"),
        "File": f"{facts.path.suffix[1:].upper()}, {localised.file_size(facts.size)}",
        "Modified": localised.date(facts.modified),
        "Folder": wording.name_of(facts.path.parent),
    }


class FactColumn:
    """One model's column in the table of facts."""

    def __init__(self, heading: str, table: QGridLayout, position: int) -> None:
        self.heading = label(heading.upper(), "caption")
        self.cells = {name: ElidedLabel() for name in ROWS}
        self.up = QComboBox()
        self.up.setAccessibleName(f"Up direction of the {heading.lower()} model")
        self.up.setToolTip("The file's axis that points up. Correct it if the model lies wrongly.")
        self.up.addItem("Automatic", None)
        for up in UPS:
            self.up.addItem(up.upper().replace("-", "\N{MINUS SIGN}"), up)
        self.up.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.up.wheelEvent = lambda event: event.ignore()  # type: ignore[method-assign]
        self._widgets = (self.heading, *self.cells.values(), self.up)
        self._table, self._position = table, position
        self._shown: object = object()
        for line, widget in enumerate(self._widgets):
            table.addWidget(widget, line, position)
        table.setAlignment(self.up, Qt.AlignmentFlag.AlignLeft)

    def show(self, facts: Entry | FileFacts | None, up: str | None) -> None:
        self.up.setCurrentIndex(max(self.up.findData(up), 0))
        if facts == self._shown:
            return
        self._shown = facts
        for widget in self._widgets:
            widget.setVisible(facts is not None)
        self._table.setColumnStretch(self._position, int(facts is not None))
        if facts is None:
            return
        told = describe(facts)
        for name, cell in self.cells.items():
            cell.setText(told.get(name) or "\N{EN DASH}")
        self.cells["Size"].setToolTip(tooltip(told["Size"] + NO_UNIT * (not facts.unit)))
        self.cells["Folder"].setToolTip(tooltip(shown(facts.path.parent)))


class Details(QScrollArea):
    """The Details tab."""

    turned = Signal(object)  # a new up direction for the selection, or None
    query_turned = Signal(object, object)  # the query's entry, and its new up direction or None
    tagged = Signal(str, bool)  # a tag to put on the selection, or to take off it

    def __init__(
        self, session: Session, viewports: ViewportPair, actions: dict[str, QAction]
    ) -> None:
        super().__init__(widgetResizable=True)
        self._session, self._viewports = session, viewports
        self._tags: tuple[str, ...] = ()
        table = QGridLayout()
        table.setHorizontalSpacing(14)
        table.setVerticalSpacing(7)
        for line, name in enumerate((*ROWS, "Up"), start=1):
            table.addWidget(label(name, "muted"), line, 0)
        self.query, self.selected = FactColumn("Query", table, 1), FactColumn("Selected", table, 2)
        self.find_similar = button("Find similar", actions["find_similar"].trigger, "primary")
        self.restore = button("Restore", actions["remove"].trigger, "primary")
        tools = [tool(actions[key]) for key in ("favourite", "reveal", "open_file", "copy_path")]
        self.new_tag = QLineEdit(placeholderText="Add a tag")
        self.new_tag.setAccessibleName("Add a tag")
        self.new_tag.addAction(icon("tag", "muted"), QLineEdit.ActionPosition.LeadingPosition)
        self._known = QStringListModel(self)
        completer = QCompleter(self._known, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.new_tag.setCompleter(completer)
        self.tag_row = row(spacing=4)
        self._facts, self._doing = QWidget(), QWidget()
        self._facts.setLayout(column(table))
        commands = row(self.find_similar, self.restore, *tools, self.new_tag, spacing=4)
        commands.insertSpacing(2, 4)
        self._doing.setLayout(column(commands, row(self.tag_row, STRETCH), spacing=6))
        self._hint = label(role="muted", wrap=True)
        self._hint.setText("Double-click a model to find similar ones, or drop a file here.")
        self.inside = LookInside(session, viewports, actions["compare"])
        body = QWidget()
        parts = (self._doing, self.inside, self._facts, self._hint, STRETCH)
        body.setLayout(column(*parts, spacing=12, margins=(16, 12, 16, 8)))
        self.setWidget(body)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

        self.new_tag.returnPressed.connect(self._add_tag, Qt.ConnectionType.QueuedConnection)
        self.query.up.activated.connect(self._turn_query)
        self.selected.up.activated.connect(lambda: self.turned.emit(self.selected.up.currentData()))
        viewports.query_loader.changed.connect(self._show)
        viewports.selected_loader.changed.connect(self._show)
        session.library_changed.connect(self._learn_tags)
        self._show()

    def _show(self) -> None:
        query, entry = self._viewports.query_loader.facts, self._session.selected
        self.query.show(query, query.up if isinstance(query, Entry) else self._correction())
        terms = self._session.location.query
        # A correction for a file from outside would apply to every model of the query.
        self.query.up.setEnabled(isinstance(query, Entry) or not terms or len(terms.models) == 1)
        self.selected.show(entry, entry.up if entry else None)
        self.selected.heading.setVisible(bool(query and entry))
        self._facts.setVisible(bool(query or entry))
        self._hint.setVisible(not (query or entry))
        self._doing.setVisible(entry is not None)
        self.restore.setVisible(self._session.location.where.removed)
        self.find_similar.setVisible(not self._session.location.where.removed)
        if (tags := entry.tags if entry else ()) != self._tags:
            self._tags = tags
            self._show_tags()

    def _show_tags(self) -> None:
        while (item := self.tag_row.takeAt(0)) and (old := item.widget()):
            old.hide()
            old.deleteLater()
        for tag in self._tags:
            chip = button(menu_text(tag), partial(self.tagged.emit, tag, False), "tag")
            chip.setIcon(icon("x", "muted"))
            chip.setIconSize(QSize(10, 10))
            chip.setLayoutDirection(Qt.LayoutDirection.RightToLeft)
            chip.setMinimumWidth(36)
            chip.setToolTip(tooltip(f"Remove the tag {tag}"))
            self.tag_row.addWidget(chip)

    def _learn_tags(self) -> None:
        tags = list(self._session.overview.tags) if self._session.overview else []
        if tags != self._known.stringList():
            self._known.setStringList(tags)

    def _add_tag(self) -> None:
        if tag := " ".join(self.new_tag.text().split()):
            self.tagged.emit(tag, True)
        self.new_tag.clear()

    def _turn_query(self) -> None:
        facts, up = self._viewports.query_loader.facts, self.query.up.currentData()
        if isinstance(facts, Entry):
            self.query_turned.emit(facts, up)
        else:
            self._session.browsing.amend(up=up or self._usual_up())

    def _usual_up(self) -> str:
        return self._session.overview.status.up if self._session.overview else "auto"

    def _correction(self) -> str | None:
        """The up direction chosen for a query from outside, or inherited from its copy."""
        results = self._session.results
        up = self._session.location.up or (results.up if results and results.hash else None)
        return None if up == self._usual_up() else up
