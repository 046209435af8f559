"""The two dialogs of the Help menu."""

from importlib.metadata import PackageNotFoundError, version

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QLabel, QLayout, QWidget

from shapesearch_gui.gui.widgets import STRETCH, button, column, label, row

GESTURES = {
    "Find similar, in the grid": "Enter, or a double click",
    "Search by looks, in the search box": "Enter",
    "Choose the object in a picture": "Drag, or (Shift and) arrows, then Enter",
    "Clear the filter, or end the search": "Esc",
    "Turn a model": "Drag, or the arrow keys",
    "Zoom": "The wheel, + or \N{MINUS SIGN}",
    "Slide a model": "Shift and drag",
    "Point and click, in 3D": "Shift and the arrow keys, then Space",
    "Turn a model while painting": "Drag with the right button",
    "Next or previous sphere or view": "Page Down, Page Up",
}


def _dialog(parent: QWidget, title: str, body: QLayout) -> QDialog:
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    close = row(STRETCH, button("Close", dialog.accept, "primary"))
    dialog.setLayout(column(body, close, spacing=16, margins=(24, 20, 24, 16)))
    return dialog


def shortcuts(parent: QWidget, actions: dict[str, QAction]) -> QDialog:
    """Make the dialog that lists the keys and mouse gestures."""
    native = QKeySequence.SequenceFormat.NativeText
    keys = {action.iconText(): action.shortcut().toString(native) for action in actions.values()}
    keys["Save an inspector as PNG"] = QKeySequence(QKeySequence.StandardKey.Save).toString(native)
    lines = [(what, how) for what, how in (GESTURES | keys).items() if how]
    table = QGridLayout()
    table.setHorizontalSpacing(20)
    table.setVerticalSpacing(6)
    table.setColumnMinimumWidth(2, 12)
    for position, (what, how) in enumerate(lines):
        half, line = divmod(position, (len(lines) + 1) // 2)
        table.addWidget(label(what), line, 3 * half)
        table.addWidget(label(how, "muted"), line, 3 * half + 1)
    return _dialog(parent, "Keyboard and mouse", table)


def about(parent: QWidget) -> QDialog:
    """Make the About dialog."""
    try:
        release = version("shapesearch")
    except PackageNotFoundError:  # run from a checkout that is not installed
        release = ""
    emblem = QLabel()
    emblem.setPixmap(parent.windowIcon().pixmap(72))
    words = column(
        label(f"ShapeSearch {release}", "title"),
        label("Searches your own 3D models by shape, words and pictures, on your own computer."),
        label("It compares views with GVCNN, surfaces with DLAN and looks with SigLIP.", "muted"),
        spacing=4,
    )
    return _dialog(parent, "About ShapeSearch", row(emblem, words, spacing=18))
