"""Messages above the grid, which never take the focus."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QWidget

from shapesearch_gui.gui.empty_state import Step
from shapesearch_gui.gui.theme import icon
from shapesearch_gui.gui.widgets import button, column, label, row, styled, tool

MOST = 3
NEWS_MS = 10_000


class Notice(QFrame):
    """One message, with a button for the next step and one to dismiss it."""

    def __init__(self, text: str, step: Step | None, alert: bool = False) -> None:
        super().__init__()
        self.text = label(text, wrap=True)
        dismiss = QAction(icon("x", "muted"), "Dismiss", self)
        dismiss.triggered.connect(self.dismiss)
        line = row(self.text, margins=(12, 5, 6, 5))
        line.setStretch(0, 1)
        if step:
            self.step = button(step[0], step[1], "link")
            self.step.clicked.connect(self.dismiss)
            line.addWidget(self.step)
        line.addWidget(tool(dismiss))
        styled(self, "alert" if alert else "notice")
        self.setLayout(line)

    def dismiss(self) -> None:
        self.hide()
        self.deleteLater()


class Notices(QWidget):
    """The stack of messages above the grid."""

    def __init__(self) -> None:
        super().__init__()
        self._column = column(spacing=0)
        styled(self, "canvas").setLayout(self._column)

    @property
    def shown(self) -> list[Notice]:
        return [notice for notice in self.findChildren(Notice) if not notice.isHidden()]

    def tell(self, text: str, step: Step | None = None) -> None:
        """Show a message that disappears by itself."""
        notice = Notice(text, step)
        QTimer.singleShot(NEWS_MS, notice, notice.dismiss)
        self._add(notice)

    def announce(self, text: str, step: Step | None = None) -> None:
        """Show a message that stays until it is dismissed or withdrawn."""
        self._add(Notice(text, step))

    def warn(self, text: str, step: Step | None = None) -> None:
        self._add(Notice(text, step, alert=True))

    def withdraw(self, text: str) -> None:
        for old in self.shown:
            if old.text.text() == text:
                old.dismiss()

    def _add(self, notice: Notice) -> None:
        self.withdraw(notice.text.text())
        for old in self.shown[: 1 - MOST]:
            old.dismiss()
        self._column.addWidget(notice)
        notice.show()
