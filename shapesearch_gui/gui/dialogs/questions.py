"""Dialogs that ask one thing. Each calls `then` with the answer, and runs no event loop."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from shapesearch_gui.gui.settings import Settings
from shapesearch_gui.gui.wording import name_of

Then = Callable[[Path], object]
_Mode = QFileDialog.FileMode


def ask_for_folder(parent: QWidget, title: str, then: Then) -> None:
    """Ask the user for an existing folder."""
    _ask_for_path(parent, title, _Mode.Directory, then)


def ask_for_file(parent: QWidget, title: str, then: Then, kinds: str = "", start: str = "") -> None:
    """Ask the user for an existing file."""
    _ask_for_path(parent, title, _Mode.ExistingFile, then, kinds, start=start)


def ask_for_target(parent: QWidget, title: str, name: str, kinds: str, then: Then) -> None:
    """Ask where to save a file, suggesting `name`.

    Qt's own default suffix is added only after some desktops' dialogs have looked for a file of
    that name, which would then be replaced without a word.
    """

    def chosen(typed: Path) -> None:
        file = typed if typed.suffix else typed.with_name(typed.name + Path(name).suffix)
        if file != typed and file.exists():
            text = "A file of that name is already there."
            confirm(parent, f"Replace {name_of(file)}?", text, "Replace", lambda: then(file))
        else:
            then(file)

    _ask_for_path(parent, title, _Mode.AnyFile, chosen, kinds, name)


def ask_for_text(
    parent: QWidget, title: str, prompt: str, then: Callable[[str], object], text: str = ""
) -> None:
    """Ask the user for a line of text."""
    dialog = QInputDialog(parent)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle(title)
    dialog.setLabelText(prompt)
    dialog.setTextValue(text)
    dialog.textValueSelected.connect(lambda typed: then(typed.strip()))
    dialog.open()


def confirm(
    parent: QWidget, question: str, text: str, verb: str, then: Callable[[], object]
) -> None:
    """Ask before something that cannot be undone."""
    box = QMessageBox(parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setWindowTitle(verb)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{question}\n\n{text}")
    box.addButton(verb, QMessageBox.ButtonRole.DestructiveRole).clicked.connect(lambda: then())
    box.setDefaultButton(box.addButton("Cancel", QMessageBox.ButtonRole.RejectRole))
    box.open()


def _ask_for_path(
    parent: QWidget,
    title: str,
    mode: _Mode,
    then: Then,
    kinds: str = "",
    name: str = "",
    start: str = "",
) -> None:
    """Without a folder to `start` in, it goes on where the last such dialog ended."""
    settings = Settings()
    first = Path(start or settings.last_folder or Path.home(), name)
    dialog = QFileDialog(parent, title, str(first), kinds)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setFileMode(mode)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly, mode == _Mode.Directory)
    if mode == _Mode.AnyFile:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)

    def accepted() -> None:
        path = Path(dialog.selectedFiles()[0])
        if not start:
            settings.last_folder = str(path.parent)
        then(path)

    dialog.accepted.connect(accepted)
    dialog.open()
