"""The line above the grid: its title and count, and the controls of the search or the order."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QComboBox, QMenu, QToolButton, QWidget

from shapesearch_gui.gui.grid import messages
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.settings import SORTS
from shapesearch_gui.gui.theme import icon
from shapesearch_gui.gui.widgets import STRETCH, ElidedLabel, button, label, row, styled, tool

_REFINERS = ("more_like", "less_like", "contains", "true_size")
_Style = Qt.ToolButtonStyle


class Heading(QWidget):
    """Shows only the controls that apply to the rows below."""

    def __init__(self, session: Session, actions: dict[str, QAction]) -> None:
        super().__init__()
        self._session, self._actions = session, actions
        self.title, self.count = ElidedLabel(role="heading"), label(role="muted")
        self.more = button(
            "Show more", lambda: session.browsing.amend(hits=2 * session.location.hits), "link"
        )
        self.sort = styled(QComboBox(), "quiet")
        self.sort.setAccessibleName("Sort by")
        for key, text in SORTS.items():
            self.sort.addItem(text, key)
        self.sort.activated.connect(lambda: session.arrange(sort=self.sort.currentData()))
        actions["true_size"].setToolTip("Let size count for every hit, beside shape")
        self._refiners = {key: tool(actions[key]) for key in _REFINERS}
        for refiner in self._refiners.values():
            refiner.setIconSize(QSize(15, 15))
        self._reverse, self._export = tool(actions["descending"]), tool(actions["export_hits"])
        self.layouts = _menu_button([actions[k] for k in ("table", "fold_copies", "fold_sizes")])
        ends = self.sort, self._reverse, self._export, self.layouts
        self._buttons = row(*self._refiners.values(), *ends, spacing=2)
        self.setLayout(
            row(self.title, self.count, self.more, STRETCH, self._buttons, margins=(16, 8, 20, 0))
        )
        self.setMinimumWidth(1)  # `_fit` makes it fit.
        self.setFixedHeight(self.sort.sizeHint().height() + 10)
        self.hide()

    def describe_rows(self) -> None:
        session = self._session
        rows, query = session.rows, session.location.query
        self.title.setText(messages.title(session.location))
        self.count.setText(messages.count(rows))
        longest = max(rows.named, len(rows.ids) - rows.named)
        self.more.setVisible(session.results is not None and longest == session.location.hits)
        self._export.setVisible(query is not None)
        for key, refiner in self._refiners.items():
            applies = {"true_size": query and query.has_size, "contains": query and query.models}
            refiner.setVisible(bool(applies.get(key, query)))
        self.sort.setCurrentIndex(self.sort.findData(session.settings.sort))
        self._actions["descending"].setIcon(
            icon("arrow-down" if session.settings.descending else "arrow-up", "muted")
        )
        for control in (self.sort, self._reverse):
            control.setVisible(not is_ranked(session))
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        """Show the buttons' texts only while there is room. The thumbs need theirs least."""
        for bare in (0, 2, 3, 4):
            for position, refiner in enumerate(self._refiners.values()):
                wordy = position >= bare
                refiner.setToolButtonStyle(
                    _Style.ToolButtonTextBesideIcon if wordy else _Style.ToolButtonIconOnly
                )
            self._buttons.invalidate()
            if self.sizeHint().width() <= self.width():
                break


def is_ranked(session: Session) -> bool:
    """Whether the rows have an order of their own, which the user's choice of sort leaves alone."""
    return session.location.query is not None or session.location.where.candidates_for is not None


def _menu_button(actions: list[QAction]) -> QToolButton:
    made = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
    made.setIcon(icon("rows", "muted"))
    made.setIconSize(QSize(18, 18))
    made.setToolTip("Table and stacks")
    made.setAccessibleName("Table and stacks")
    menu = QMenu(made)
    menu.addActions(actions)
    made.setMenu(menu)
    return made
