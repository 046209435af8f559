"""Small widgets and layouts that every pane is built from. All of them show text as plain text."""

import html
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QAbstractItemModel, QSize, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QProgressBar,
    QPushButton,
    QTableView,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from shapesearch_gui.gui.theme import icon

W = TypeVar("W", bound=QWidget)
L = TypeVar("L", bound=QBoxLayout)
Margins = tuple[int, int, int, int]  # left, top, right, bottom
STRETCH = None  # a gap that grows, in `row` and `column`


def styled(widget: W, role: str) -> W:
    """Give a widget one of the looks in theme.qss."""
    restyle = widget.property("role") is not None
    widget.setProperty("role", role)
    widget.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
    if restyle:
        widget.style().polish(widget)
    return widget


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """Make a label that shows its text as plain text."""
    made = styled(QLabel(), role)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setWordWrap(wrap)
    made.setText(text)
    return made


def tooltip(text: str) -> str:
    """Escape a text for a tooltip, in which Qt would read a file's name as markup."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>" if text else ""


def menu_text(text: str) -> str:
    """Escape a text for a menu or a button, where an ampersand marks a shortcut."""
    return text.replace("&", "&&")


class ElidedLabel(QLabel):
    """A label of one line that shortens its text in the middle instead of widening its pane."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__()
        styled(self, role).setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        box = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideMiddle, box.width())
        with QPainter(self) as painter:
            painter.drawText(box, self.alignment(), text)


class Bar(QProgressBar):
    """A thin progress bar with no text."""

    def __init__(self) -> None:
        super().__init__(textVisible=False)

    def fill(self, done: float, total: float | None) -> None:
        """Show how much is done. With no total, it only shows that something is happening."""
        self.setRange(0, 1000 if total else 0)
        self.setValue(round(1000 * min(max(done / total, 0), 1)) if total else 0)


def long_list(name: str, model: QAbstractItemModel, padding: int) -> QTableView:
    """Make a list of two-line rows that, unlike a `QListView`, lays out only those in view."""
    view = QTableView(showGrid=False)
    view.setModel(model)
    view.setAccessibleName(name)
    view.setTabKeyNavigation(False)
    view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    view.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    view.verticalHeader().hide()
    view.verticalHeader().setDefaultSectionSize(2 * view.fontMetrics().height() + padding)
    return view


def button(
    text: str, clicked: Callable[[], object], role: str = "", glyph: str = ""
) -> QPushButton:
    """Make a push button that calls `clicked`."""
    made = styled(QPushButton(f" {text}" if glyph else text), role)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if glyph:
        made.setIcon(icon(glyph, "on_accent" if role == "primary" else "text"))
    made.clicked.connect(lambda: clicked())
    return made


def tool(action: QAction) -> QToolButton:
    """Make a button that shows only an action's icon."""
    made = QToolButton()
    made.setDefaultAction(action)
    made.setIconSize(QSize(18, 18))
    made.setAccessibleName(action.iconText())
    return made


def row(
    *parts: QWidget | QLayout | None, spacing: int = 8, margins: Margins = (0, 0, 0, 0)
) -> QHBoxLayout:
    """Lay out widgets and layouts from left to right."""
    return _filled(QHBoxLayout(), parts, spacing, margins)


def column(
    *parts: QWidget | QLayout | None, spacing: int = 8, margins: Margins = (0, 0, 0, 0)
) -> QVBoxLayout:
    """Lay out widgets and layouts from top to bottom."""
    return _filled(QVBoxLayout(), parts, spacing, margins)


def form(*fields: tuple[str, QWidget]) -> QGridLayout:
    """Lay out labelled fields. Unlike in a `QFormLayout`, each label is level with its text."""
    layout = QGridLayout()
    layout.setHorizontalSpacing(16)
    layout.setVerticalSpacing(8)
    layout.setColumnStretch(1, 1)
    for line, (text, field) in enumerate(fields):
        name = label(text)
        name.setBuddy(field)
        layout.addWidget(name, line, 0)
        layout.addWidget(field, line, 1)
    return layout


def _filled(
    layout: L, parts: tuple[QWidget | QLayout | None, ...], spacing: int, margins: Margins
) -> L:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*margins)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout
