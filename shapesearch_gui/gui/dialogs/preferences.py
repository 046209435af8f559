"""Preferences. Each takes effect as it is changed, but for the weights, which take time."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QWidget

from shapesearch_gui.descriptors.inference.device import available_devices
from shapesearch_gui.gui import menu_entry
from shapesearch_gui.gui.choices import DeviceBox
from shapesearch_gui.gui.controllers.library_jobs import LibraryJobs
from shapesearch_gui.gui.controllers.second_pass import FEATURE, download_size
from shapesearch_gui.gui.dialogs.weights_cards import WeightsCards
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.settings import THEMES
from shapesearch_gui.gui.theme import theme
from shapesearch_gui.gui.widgets import STRETCH, button, column, form, label, row


class Preferences(QDialog):
    """The Preferences dialog."""

    def __init__(
        self,
        session: Session,
        library_jobs: LibraryJobs,
        manage: Callable[[], object],
        parent: QWidget,
    ) -> None:
        """`manage` opens the list of all weights."""
        super().__init__(parent)
        self.setWindowTitle("Preferences")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self._session, self._library_jobs, self._settings = session, library_jobs, session.settings
        self.theme = QComboBox()
        for key, text in THEMES.items():
            self.theme.addItem(text, key)
        self.theme.setCurrentIndex(self.theme.findData(self._settings.theme))
        self.device = DeviceBox(self._settings.device)
        self.watch = QCheckBox("Keep up with changes in my folders")
        self.watch.setChecked(self._settings.watch)
        self.in_menu = QCheckBox("Show ShapeSearch in the applications menu")
        self.in_menu.setChecked(menu_entry.entry_path().exists())
        self.weights = WeightsCards(session, library_jobs)
        rows: list[tuple[str, QWidget]] = [
            ("&Theme", self.theme),
            ("&Device", self.device),
            ("&Folders", self.watch),
            ("&Menu", self.in_menu),
        ]
        self.by_looks = QCheckBox(FEATURE)
        if pending := library_jobs.second_pass.pending:
            size = download_size(pending)
            self.by_looks.setText(f"{FEATURE} (a download of {size})" if size else FEATURE)
            self.by_looks.setChecked(not pending.declined)
            rows.append(("&Search", self.by_looks))
        fields = form(*rows)
        every = button("All weights…", manage, "link")
        every.clicked.connect(self.accept)
        head = row(label("Weights for this library", "heading"), STRETCH, every)
        done = button("Done", self.accept, "primary")
        done.setDefault(True)
        parts = (fields, column(head, self.weights), STRETCH, row(STRETCH, done))
        self.setLayout(column(*parts, spacing=18, margins=(22, 20, 22, 16)))
        self.setMinimumSize(680, 420)

        self.theme.activated.connect(self._set_theme)
        self.device.activated.connect(self._set_device)
        self.watch.toggled.connect(self._set_watch)
        self.by_looks.clicked.connect(self._set_by_looks)
        self.in_menu.clicked.connect(self._set_menu)
        looking = session.jobs.start("warm", lambda _: available_devices(), self.device.offer)
        self.finished.connect(lambda: looking.cancel())

    def _set_theme(self) -> None:
        self._settings.theme = self.theme.currentData()
        theme().choose(self._settings.theme)

    def _set_device(self) -> None:
        self._settings.device = self.device.currentData()
        self._library_jobs.use_device(self._settings.device)

    def _set_watch(self, on: bool) -> None:
        self._settings.watch = on
        self._library_jobs.follow()

    def _set_by_looks(self, on: bool) -> None:
        second_pass = self._library_jobs.second_pass
        (second_pass.resume if on else second_pass.decline)()

    def _set_menu(self, on: bool) -> None:
        session, change = self._session, menu_entry.add if on else menu_entry.remove

        def failed(reason: str) -> None:
            session.warn(f"The applications menu could not be changed. {reason}")

        session.jobs.start("files", lambda _: change(), None, failed, keep=True)
