"""The toolbar: history, adding, the search box, the query, the method and the size filter."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QPushButton, QToolBar, QWidget

from shapesearch_gui.descriptors.registry import COMBINED, DESCRIPTORS
from shapesearch_gui.gui.panels.query_chips import HEIGHT, QueryChips
from shapesearch_gui.gui.panels.search_box import SearchBox
from shapesearch_gui.gui.panels.size_filter import SizeFilter
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.widgets import STRETCH, button, row, tool

METHODS = {COMBINED: ("Combined", "All the networks together: the best results")} | {
    kind.name: (kind.label, kind.summary) for kind in DESCRIPTORS
}


def action_button(action: QAction) -> QPushButton:
    """Make a push button that triggers an action."""
    made = button(action.iconText(), action.trigger, glyph=action.data())
    made.setToolTip(action.toolTip())
    return made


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
        self.search_box = SearchBox(session, actions["paste"])
        self.query = QueryChips(session)
        self.method = QComboBox()
        self.method.setAccessibleName("Method")
        self.method.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.size_filter = SizeFilter(session)
        history = row(self.back, self.forward, spacing=0)
        left = (history, self.add_folder, self.open_model, self.search_box, self.query)
        self._row = row(*left, STRETCH, self.method, self.size_filter)
        self._row.setStretchFactor(self.search_box, 100)
        body = QWidget()
        body.setLayout(self._row)
        body.setFixedHeight(max(HEIGHT, self.method.sizeHint().height()))
        self.addWidget(body)

        self.method.activated.connect(lambda: session.arrange(method=self.method.currentData()))
        session.library_changed.connect(self._show)
        session.location_changed.connect(self._show)
        self._show()

    def append(self, action: QAction) -> QPushButton:
        made = action_button(action)
        self._row.addWidget(made)
        return made

    def _show(self) -> None:
        session, query = self._session, self._session.location.query
        if session.methods != [self.method.itemData(i) for i in range(self.method.count())]:
            self.method.clear()
            for position, method in enumerate(session.methods):
                text, tip = METHODS[method]
                self.method.addItem(text, method)
                self.method.setItemData(position, tip, Qt.ItemDataRole.ToolTipRole)
        self.method.setCurrentIndex(self.method.findData(session.method))
        self.method.setVisible(bool(query and query.models))
