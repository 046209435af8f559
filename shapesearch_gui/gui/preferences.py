"""Preferences. Each takes effect as it is changed."""

import sys
from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QWidget

from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.state.settings import DEVICES, THEMES
from shapesearch_gui.gui.state.upkeep import Upkeep
from shapesearch_gui.gui.theme import theme
from shapesearch_gui.gui.widgets import STRETCH, button, column, form, label, row


def _choice(options: Mapping[str, str], current: str) -> QComboBox:
    box = QComboBox()
    for key, text in options.items():
        box.addItem(text, key)
    box.setCurrentIndex(box.findData(current))
    return box


def _weight_names(_: object) -> list[str]:
    from shapesearch_gui.descriptors.weights import list_weights

    return [weights.name for weights in list_weights()]


class Preferences(QDialog):
    def __init__(self, session: Session, upkeep: Upkeep, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Preferences")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self._session, self._upkeep, self._settings = session, upkeep, session.settings
        self.theme = _choice(THEMES, self._settings.theme)
        here = {
            k: v for k, v in DEVICES.items() if k != ("cuda" if sys.platform == "darwin" else "mps")
        }
        self.device = _choice(here, self._settings.device)
        status = session.overview.status if session.overview else None
        self._in_use = (status.next_weights or status.weights) if status else "default"
        self.weights = _choice({self._in_use: Path(self._in_use).name}, self._in_use)
        self.watch = QCheckBox("Keep up with changes in my folders")
        self.watch.setChecked(self._settings.watch)
        note = "Other weights index this library again, in the background. Search works meanwhile."
        fields = form(
            ("&Theme", self.theme),
            ("&Device", self.device),
            ("&Weights", self.weights),
            ("", label(note, "muted", wrap=True)),
            ("&Folders", self.watch),
        )
        done = row(STRETCH, button("Done", self.accept, "primary"))
        self.setLayout(column(fields, STRETCH, done, spacing=14, margins=(22, 20, 22, 16)))
        self.setMinimumWidth(420)

        self.theme.activated.connect(self._set_theme)
        self.device.activated.connect(self._set_device)
        self.weights.activated.connect(self._set_weights)
        self.watch.toggled.connect(self._set_watch)
        listing = session.jobs.start("files", _weight_names, self._offer_weights)
        self.finished.connect(lambda: listing.cancel())

    def _offer_weights(self, names: list[str]) -> None:
        for name in names:
            if name != self._in_use:
                self.weights.addItem(name, name)

    def _set_theme(self) -> None:
        self._settings.theme = self.theme.currentData()
        theme().choose(self._settings.theme)

    def _set_device(self) -> None:
        self._settings.device = self.device.currentData()
        self._upkeep.use_device(self._settings.device)

    def _set_weights(self) -> None:
        if self.weights.currentData() != self._in_use:
            self._in_use = self.weights.currentData()
            self._upkeep.use_weights(self._in_use)

    def _set_watch(self, on: bool) -> None:
        self._settings.watch = on
        self._upkeep.follow()
