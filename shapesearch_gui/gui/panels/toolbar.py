"""The toolbar: history, adding, the query, the method and the filters."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QImage, QKeyEvent, QPixmap
from PySide6.QtWidgets import QComboBox, QFrame, QLabel, QLineEdit, QPushButton, QToolBar, QWidget

from shapesearch_gui.descriptors.registry import COMBINED, DESCRIPTORS
from shapesearch_gui.gui.panels.size_filter import SizeFilter
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.theme import icon
from shapesearch_gui.gui.widgets import STRETCH, ElidedLabel, button, row, styled, tool, tooltip
from shapesearch_gui.gui.wording import name_of
from shapesearch_gui.library.paths import shown

METHODS = {COMBINED: ("Combined", "All the networks together: the best results")} | {
    kind.name: (kind.label, kind.summary) for kind in DESCRIPTORS
}


def action_button(action: QAction) -> QPushButton:
    """Make a push button that triggers an action."""
    made = button(action.iconText(), action.trigger, glyph=action.data())
    made.setToolTip(action.toolTip())
    return made


class QueryChip(QFrame):
    """Shows the query's thumbnail and name, with a button that ends the search."""

    SIDE = 26

    def __init__(self, end: QAction) -> None:
        super().__init__()
        self.picture, self.name, self.end = QLabel(), ElidedLabel(), tool(end)
        self.picture.setFixedSize(self.SIDE, self.SIDE)
        self.picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.name.setMaximumWidth(200)
        self.end.setIconSize(QSize(14, 14))
        parts = row(self.picture, self.name, self.end, spacing=6, margins=(6, 2, 3, 2))
        styled(self, "chip").setLayout(parts)

    def set_picture(self, picture: QImage | None) -> None:
        ratio = self.devicePixelRatioF()
        pixmap = icon("cube", "accent").pixmap(18)
        if picture:
            smooth = Qt.TransformationMode.SmoothTransformation
            pixmap = QPixmap.fromImage(picture.scaledToHeight(round(self.SIDE * ratio), smooth))
            pixmap.setDevicePixelRatio(ratio)
        self.picture.setPixmap(pixmap)


class NameFilter(QLineEdit):
    """The text field that filters by name."""

    left = Signal()  # the user is done typing, and wants the grid

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.left.emit()
        else:
            super().keyPressEvent(event)


class Toolbar(QToolBar):
    """The main window's toolbar."""

    def __init__(self, session: Session, actions: dict[str, QAction]) -> None:
        super().__init__("Toolbar", movable=False)
        self._session = session
        self.toggleViewAction().setVisible(False)
        self.back, self.forward = tool(actions["back"]), tool(actions["forward"])
        for step in (self.back, self.forward):  # They have keys, and must not catch a stray focus.
            step.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.add_folder = action_button(actions["add_folder"])
        self.open_model = action_button(actions["open_model"])
        self.chip = QueryChip(actions["end_search"])
        self.method = QComboBox()
        self.method.setAccessibleName("Method")
        for position, (key, (text, tip)) in enumerate(METHODS.items()):
            self.method.addItem(text, key)
            self.method.setItemData(position, tip, Qt.ItemDataRole.ToolTipRole)
        self.filter = NameFilter(placeholderText="Filter by name", clearButtonEnabled=True)
        self.filter.setAccessibleName("Filter by name")
        self.filter.addAction(icon("funnel", "muted"), QLineEdit.ActionPosition.LeadingPosition)
        self.filter.setMinimumWidth(120)
        self.filter.setMaximumWidth(220)
        self.size_filter = SizeFilter(session)
        history = row(self.back, self.forward, spacing=0)
        left = (history, self.add_folder, self.open_model, self.chip, self.method)
        self._row = row(*left, STRETCH, self.filter, self.size_filter)
        self._row.setStretchFactor(self.filter, 4)
        body = QWidget()
        body.setLayout(self._row)
        body.setFixedHeight(max(self.chip.sizeHint().height(), self.method.sizeHint().height()))
        self.addWidget(body)

        self.method.activated.connect(lambda: session.arrange(method=self.method.currentData()))
        self.filter.textChanged.connect(self._typed)
        session.location_changed.connect(self._show)
        self._show()

    def append(self, action: QAction) -> QPushButton:
        made = action_button(action)
        self._row.addWidget(made)
        return made

    def _typed(self, text: str) -> None:
        if text != self._session.location.where.name:
            self._session.browsing.set_filter(name=text)

    def _show(self) -> None:
        location = self._session.location
        self.chip.setVisible(location.query is not None)
        self.method.setVisible(location.query is not None)
        if location.query:
            self.chip.name.setText(name_of(location.query))
            self.chip.setToolTip(tooltip(shown(location.query)))
        self.method.setCurrentIndex(self.method.findData(self._session.settings.method))
        if self.filter.text() != location.where.name:
            self.filter.setText(location.where.name)
