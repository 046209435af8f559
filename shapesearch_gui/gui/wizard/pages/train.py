"""Page 3: the progress of each step of each network, and the time left."""

from collections.abc import Sequence
from itertools import groupby

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QGridLayout

from shapesearch_gui.gui.theme import scaled_font
from shapesearch_gui.gui.widgets import (
    STRETCH,
    Bar,
    ElidedLabel,
    column,
    label,
    row,
    styled,
    tooltip,
)
from shapesearch_gui.gui.wizard.charts import Chart, Curve
from shapesearch_gui.gui.wizard.controller import TrainingController
from shapesearch_gui.gui.wizard.widgets import Page
from shapesearch_gui.gui.wording import duration
from shapesearch_gui.library.paths import shown
from shapesearch_gui.training.networks import NETWORKS, TrainableNetwork, networks_for
from shapesearch_gui.training.workspace import Epoch


class StepCard(QFrame):
    """The loss and validation charts of one training step."""

    def __init__(self, network: TrainableNetwork, step: int) -> None:
        super().__init__()
        self.epochs: list[Epoch] = []
        self.state = label(role="caption")
        self.loss, self.score = Chart("Loss"), Chart("Validation mAP")
        self._loss, self._score = label(role="caption"), label(role="caption")
        name = label(f"{network.descriptor.label}, step {step}")
        name.setFont(scaled_font(self.font(), 1, bold=True))
        charts = row(margins=(0, 4, 0, 0))
        for caption, chart in ((self._loss, self.loss), (self._score, self.score)):
            half = column(caption, chart, spacing=0)
            half.setStretch(1, 1)
            charts.addLayout(half, 1)
        sentence = label(network.steps[step - 1], "muted", wrap=True)
        layout = column(row(name, STRETCH, self.state), sentence, charts, spacing=2)
        layout.setContentsMargins(12, 10, 12, 6)
        layout.setStretch(2, 1)
        styled(self, "card").setLayout(layout)
        self.draw([])

    def draw(self, epochs: Sequence[Epoch]) -> None:
        """Plot a step's epochs. If it has several stages, their curves follow one another."""
        self.epochs, losses, scores, before = list(epochs), [], [], 0
        for _, group in groupby(epochs, lambda epoch: epoch.stage):
            stage = list(group)
            x = [before + epoch.epoch for epoch in stage]
            losses.append(Curve(x[1:], [epoch.loss or 0 for epoch in stage[1:]], "star"))
            scores.append(Curve(x, [epoch.map for epoch in stage]))
            before += stage[0].epochs
        highest = max((loss for line in losses for loss in line.y), default=1)
        lowest = min((epoch.map for epoch in epochs), default=0)
        self.loss.draw(losses, (0, before or 10), (0, highest))
        self.score.draw(scores, (0, before or 10), (min(lowest // 10 * 10, 90), 100))
        last = epochs[-1] if epochs else None
        self._loss.setText(f"Loss  {last.loss:.2f}" if last and last.loss is not None else "Loss")
        self._score.setText(f"Validation mAP  {last.map:.1f}" if last else "Validation mAP")
        if last is None:
            self.state.setText("")
        elif last.epoch == last.epochs:
            self.state.setText("Done")
        else:
            self.state.setText(f"Epoch {before - last.epochs + last.epoch} of {before}")


class TrainPage(Page):
    """Shows the run's status and a card for each step."""

    step = "Train"
    title = "Training"
    text = "With each epoch the loss should fall. mAP scores search up to 100, and should rise."

    def __init__(self, controller: TrainingController) -> None:
        super().__init__()
        self._controller = controller
        self.cards: dict[tuple[str, int], StepCard] = {}  # by network and step
        grid = QGridLayout()
        grid.setSpacing(10)
        for grid_row, (method, network) in enumerate(NETWORKS.items()):
            for step in range(1, len(network.steps) + 1):
                self.cards[method, step] = StepCard(network, step)
                grid.addWidget(self.cards[method, step], grid_row, step - 1)
                grid.setColumnStretch(step - 1, 1)
        self.status, self.left, self._bar = label(wrap=True), label(), Bar()
        self._note = ElidedLabel(role="warning")
        line = row(self.status, self.left, spacing=16)
        line.setStretch(0, 1)
        layout = column(column(line, self._bar, self._note, spacing=6), grid, spacing=12)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._soon = QTimer(self, singleShot=True, interval=150)  # a resumed run replays its past
        self._soon.timeout.connect(self._draw)
        controller.history_changed.connect(lambda: self._soon.isActive() or self._soon.start())
        controller.ticked.connect(self._show)
        controller.changed.connect(self._show)

    def enter(self) -> None:
        assert self._controller.request
        for (method, _), made in self.cards.items():
            made.setVisible(method in networks_for(self._controller.request.options.method))
        self._draw()
        self._show()

    def _draw(self) -> None:
        for key, made in self.cards.items():
            epochs = [
                epoch for epoch in self._controller.history if (epoch.method, epoch.step) == key
            ]
            if epochs != made.epochs:
                made.draw(epochs)

    def _show(self) -> None:
        controller, left = self._controller, self._controller.seconds_left
        training = controller.state == "training"
        styled(self.status, "warning" if controller.failure else "").setText(shown(self._status()))
        self.left.setText(f"About {duration(left)} left" if left is not None else "")
        self._bar.setVisible(training)
        if controller.time_estimate and left is not None:
            whole = sum(controller.time_estimate.phases.values())
            if self._bar.maximum() == 0 or (whole - left) / whole > self._bar.value() / 1000:
                self._bar.fill(whole - left, whole)
        elif not controller.time_estimate or not training:
            self._bar.fill(0, None if training else 1)
        self._note.setVisible(bool(controller.notes))
        self._note.setText(shown("".join(controller.notes[-1:])))
        self._note.setToolTip(tooltip(shown("\n".join(dict.fromkeys(controller.notes[-20:])))))

    def _status(self) -> str:
        controller = self._controller
        if controller.state == "training":
            if controller.progress.cancelled:
                return "Stopping, and keeping the best so far…"
            if not controller.time_estimate:
                return "Getting ready, with a short trial…"
            return controller.progress.title
        if controller.failure:
            return controller.failure
        if controller.state == "idle" or controller.run_store.finished:
            return "Training has finished. Each step kept its best epoch."
        if controller.run_store.has_weights:
            return "Stopped. The best weights so far are kept: see how they do, or resume."
        return "This run is not finished, and has no weights to try yet. You can resume it."
