"""Page 2: which networks, which recipe and where, with the time that it will take."""

from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication, QLineEdit, QTabWidget, QWidget

from shapesearch_gui.descriptors.registry import COMBINED
from shapesearch_gui.descriptors.weights.sets import list_weights
from shapesearch_gui.errors import TrainingError
from shapesearch_gui.gui.choices import Choices, DeviceBox
from shapesearch_gui.gui.jobs import Job
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.widgets import STRETCH, button, column, label, row, styled
from shapesearch_gui.gui.wizard.advanced import AdvancedSettings
from shapesearch_gui.gui.wizard.controller import TrainingController
from shapesearch_gui.gui.wizard.pages.data import DataPage
from shapesearch_gui.gui.wizard.widgets import Icon, Page, card
from shapesearch_gui.gui.wording import duration
from shapesearch_gui.library.paths import shown
from shapesearch_gui.training.estimate import TimeEstimate
from shapesearch_gui.training.networks import NETWORKS
from shapesearch_gui.training.recipes import choose_recipe
from shapesearch_gui.training.request import TrainingOptions, TrainingRequest, command_line

SETTLE_MS = 500  # before measuring, since one change often follows another
METHODS = {
    COMBINED: ("Both", "Search uses the two together, so this gains the most."),
    **{name: (network.descriptor.label, network.summary) for name, network in NETWORKS.items()},
}
RECIPES = {
    "fast": ("Fast", "Adapts the bundled weights. The right choice for most sets."),
    "long": ("Long", "Learns for longer, and more deeply. Try it if Fast falls short."),
    "clouds": ("Point clouds", "For scans that are only points, with no surface between them."),
    "paper": ("Paper", "The published sizes, from scratch. For thousands of models and a GPU."),
}


class MethodPage(Page):
    """Edits the training options, and shows the time estimate and the equivalent command."""

    step = "Method"
    title = "Choose how to train"
    text = "If you are unsure, leave everything as it is."

    def __init__(self, session: Session, controller: TrainingController, data: DataPage) -> None:
        super().__init__()
        self._session, self._controller, self._data = session, controller, data
        self.request: TrainingRequest | None = None  # None while a setting is wrong
        self.time_estimate: TimeEstimate | None = None
        self._dataset: Path | None = None
        self._job: Job | None = None
        self.networks = Choices(METHODS, TrainingOptions.method)
        self.recipe = Choices(RECIPES, TrainingOptions.recipe)
        self.device = DeviceBox(session.settings.device)
        self.device.setMinimumWidth(200)
        self.advanced = AdvancedSettings()
        basics = column(spacing=14, margins=(0, 14, 0, 0))
        basics.addLayout(column(label("Networks", "caption"), self.networks, spacing=5))
        basics.addLayout(column(label("Recipe", "caption"), self.recipe, spacing=5))
        basics.addLayout(column(label("Device", "caption"), row(self.device, STRETCH), spacing=5))
        basics.addStretch(1)
        self.tabs = QTabWidget()
        self.tabs.addTab(QWidget(), "Basics")
        self.tabs.addTab(self.advanced, "Advanced")
        self.tabs.widget(0).setLayout(basics)  # type: ignore[union-attr]

        self._icon = Icon("clock", side=28)
        self.estimate, self.detail = label(role="heading"), label(role="muted", wrap=True)
        self._again = button("Try again", self._update, "link")
        words = column(self.estimate, self.detail, spacing=1)
        time_estimate = row(self._icon, words, self._again, spacing=12, margins=(14, 9, 14, 9))
        time_estimate.setStretch(1, 1)
        self.command = QLineEdit(readOnly=True)
        self.command.setAccessibleName("The same from a terminal")
        fixed = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        fixed.setPointSizeF(self.font().pointSizeF() * 0.9)
        self.command.setFont(fixed)
        copy = button("Copy", lambda: QApplication.clipboard().setText(self.command.text()))
        terminal = row(label("From a terminal", "muted"), self.command, copy)
        self.setLayout(column(self.tabs, card(time_estimate), terminal, spacing=10))

        self._settle = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._settle.timeout.connect(self._measure)
        self._watch = QTimer(self, interval=300)
        self._watch.timeout.connect(self._show_progress)
        for signal in (self.networks.chosen, self.recipe.chosen, self.device.activated):
            signal.connect(self._update)
        self.advanced.changed.connect(self._update)

    def enter(self) -> None:
        assert self._data.vetted
        jobs, examples = self._session.jobs, self._data.vetted.examples
        self._dataset = self._data.whole_folder
        if not self._dataset:
            jobs.latest(
                "listing", lambda _: self._controller.run_store.write_list(examples), self._listed
            )
        else:
            jobs.cancel("listing")
        jobs.start("files", lambda _: list_weights(), self.advanced.offer)
        self._update()

    def _listed(self, file: Path) -> None:
        self._dataset = file
        self._show_command()

    def _update(self) -> None:
        assert self._data.vetted and self._data.source
        advanced, found = self.advanced, self._data.vetted
        advanced.show_recipe(self.recipe.current)
        options = TrainingOptions(
            self.networks.current,
            self.recipe.current,
            advanced.init.currentData(),
            advanced.seed.value(),
            self.device.currentData(),
            dict(advanced.settings),
        )
        self._controller.cancel_estimate()
        self._settle.stop()
        self.time_estimate = None
        try:
            choose_recipe(options.recipe, options.settings)
        except TrainingError as error:
            self.request = None
            self._show_estimate("A setting is wrong", str(error), problem=True)
        else:
            self.request = TrainingRequest(
                self._data.source.title, found.examples, found.repeats, options
            )
            self._show_estimate(
                "Measuring the time…", "With a short trial. You need not wait for it."
            )
            self._settle.start()
        self._show_command()
        self.changed.emit()

    def _measure(self) -> None:
        if self.request and self.isVisible():
            self._job = self._controller.estimate(self.request, self._measured, self._failed)
            self._watch.start()

    def _show_progress(self) -> None:
        job = self._job
        if not job or job not in self._session.jobs.active or job.cancelled:
            self._watch.stop()
        elif job.title:
            count = f" {job.done:,} of {job.total:,}" if job.total else ""
            self.detail.setText(
                f"With a short trial, which you need not wait for. {job.title}{count}"
            )

    def _measured(self, time_estimate: TimeEstimate) -> None:
        self.time_estimate = time_estimate
        self.device.offer(time_estimate.devices)
        where = "CPU" if time_estimate.device == "cpu" else "GPU"
        text = f"Measured on this computer's {where}. You can go on searching meanwhile."
        self._show_estimate(f"About {duration(time_estimate.seconds)}", text)

    def _failed(self, reason: str) -> None:
        self._show_estimate("The trial failed", shown(reason), problem=True)

    def _show_estimate(self, title: str, text: str, problem: bool = False) -> None:
        self._icon.set(*(("warning", "warning") if problem else ("clock", "accent")))
        self.estimate.setText(title)
        styled(self.detail, "warning" if problem else "muted").setText(text)
        self._again.setVisible(problem and self.request is not None)

    def _show_command(self) -> None:
        known = self.request and self._dataset and command_line(self._dataset, self.request.options)
        self.command.setText(shown(known or ""))
        self.command.setCursorPosition(0)
