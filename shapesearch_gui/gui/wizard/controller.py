"""The state of the wizard's run. It goes on while the wizard is closed; the pages only show it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

from PySide6.QtCore import QObject, QTimer, Signal

from shapesearch_gui.descriptors.weights.saved_sets import save_weights
from shapesearch_gui.errors import Cancelled
from shapesearch_gui.gui.jobs import Failed, Job
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.wizard.run_store import RunStore
from shapesearch_gui.gui.wizard.training_process import TrainingProcess
from shapesearch_gui.progress import Progress
from shapesearch_gui.training.comparison import WeightsComparison, compare
from shapesearch_gui.training.estimate import Forecast, measure
from shapesearch_gui.training.request import TrainingRequest, carry_out
from shapesearch_gui.training.workspace import Epoch, Report, read_report

LANE = "training"  # the only thread that talks to the child
PATIENCE = 15.0  # seconds before a cancelled measurement is killed; starting anew costs nearly that
State = Literal["idle", "training", "paused", "trained", "comparing", "compared"]


class TrainingController(QObject):
    changed = Signal()  # the state
    ticked = Signal()  # a few times a second while it works
    learnt = Signal()  # `history` has changed

    def __init__(self, session: Session, desk: RunStore) -> None:
        super().__init__(session)
        self._session, self._jobs, self.desk = session, session.jobs, desk
        self.child = TrainingProcess()
        self.state: State = "idle"
        self.order: TrainingRequest | None = None
        self.failure = ""  # why the last training or comparison did not end well
        self.progress = Progress()
        self.history: list[Epoch] = []
        self.notes: list[str] = []  # what the run had to say
        self.forecast: Forecast | None = None  # the running order's, once measured
        self.comparison: WeightsComparison | None = None
        self._forecasts: list[tuple[TrainingRequest, Forecast]] = []
        self._estimating: tuple[TrainingRequest, Job] | None = None
        self._timer = QTimer(self, interval=250)
        self._timer.timeout.connect(self.ticked)

    @property
    def busy(self) -> bool:
        return self.state in ("training", "comparing")

    @property
    def seconds_left(self) -> float | None:
        if self.state != "training" or not self.forecast or self.progress.cancelled:
            return None
        return self.forecast.left(self.progress)

    def estimate(
        self, order: TrainingRequest, done: Callable[[Forecast], object], failed: Failed
    ) -> Job:
        """In place of any earlier request."""
        self.cancel_estimate()
        job = self._jobs.start(LANE, partial(self._measure, order), done, failed)
        self._estimating = order, job
        return job

    def cancel_estimate(self) -> None:
        if self._estimating:
            self._estimating[1].cancel()
        self._estimating = None

    def adopt(self, order: TrainingRequest) -> None:
        """Take up the run that an earlier window left on the desk."""

        def recall(report: Report) -> None:
            if self.order is order and self.state != "training":
                self.history = report.history
                self.learnt.emit()

        self.order = order
        if self.desk.has_weights:
            self._jobs.start(LANE, lambda _: read_report(self.desk.out), recall)
        self._become("trained" if self.desk.finished else "paused")

    def start(self, order: TrainingRequest) -> None:
        if self._estimating and self._estimating[0] != order:
            self.cancel_estimate()
        self._train(order, fresh=True)

    def resume(self, device: str = "") -> None:
        assert self.order
        options = replace(self.order.options, device=device or self.order.options.device)
        self._train(replace(self.order, options=options), fresh=False)

    def stop(self) -> None:
        """Training then writes its best weights so far."""
        self.cancel_estimate()
        self.progress.cancel()
        self.changed.emit()

    def compare(self) -> None:
        order, progress = self.order, self._new_progress()
        before: State = "trained" if self.desk.finished else "paused"

        def work(_: Progress) -> WeightsComparison | None:
            old = self._session.library.weights().folder
            try:
                return self.child.run(
                    compare, order, self.desk.out, old, progress=progress, patience=PATIENCE
                )
            except Cancelled:
                return None

        def done(comparison: WeightsComparison | None) -> None:
            self.comparison = comparison
            self._become("compared" if comparison else before)

        self._jobs.start(LANE, work, done, partial(self._become, before))
        self._become("comparing")

    def save(self, name: str, done: Callable[[], object], failed: Failed) -> None:
        """Move the weights to the shelf. That ends the run."""

        def work(_: Progress) -> None:
            save_weights(self.desk.out, name)
            self.desk.clear()

        def saved(_: None) -> None:
            done()
            self._forget()

        self._jobs.start(LANE, work, saved, failed, keep=True)

    def discard(self) -> None:
        self._jobs.start(LANE, lambda _: self.desk.clear(), keep=True)
        self._forget()

    def rest(self) -> None:
        """End the child, which holds a gigabyte or so, if it has nothing to do."""
        if not self.busy:
            self.cancel_estimate()
            self._jobs.start(LANE, lambda _: self.child.end(), keep=True)

    def close(self) -> None:
        """Call before the session closes. A run's finished epochs stay on the desk."""
        self._timer.stop()
        self.child.interrupt()
        self._jobs.start(LANE, lambda _: self.child.end(), keep=True)
        self._jobs.start(LANE, lambda _: self.desk.release(), keep=True)

    def _train(self, order: TrainingRequest, fresh: bool) -> None:
        progress = self._new_progress()
        self.order, self.history, self.forecast, self.comparison = order, [], None, None
        self.notes = []
        self.learnt.emit()

        def heard(epoch: Epoch) -> None:
            self.history.append(epoch)
            self.learnt.emit()

        def work(_: Progress) -> bool:
            if fresh:
                self.desk.clear()
            self.desk.put(order)
            try:
                forecast = self._measure(order, progress)
                progress.stage("Starting")
                self.forecast = forecast
                self.child.run(
                    carry_out,
                    order,
                    self.desk.out,
                    progress=progress,
                    on_epoch=lambda epoch: self._jobs.post(partial(heard, epoch)),
                )
            except Cancelled:
                return False
            return True

        def done(finished: bool) -> None:
            if finished:
                self.compare()
            else:
                self._become("paused")

        self._jobs.start(LANE, work, done, partial(self._become, "paused"))
        self._become("training")

    def _measure(self, order: TrainingRequest, progress: Progress) -> Forecast:
        for known, forecast in self._forecasts:
            if known == order:
                return forecast
        forecast = self.child.run(measure, order, progress=progress, patience=PATIENCE)
        self._forecasts.append((order, forecast))
        return forecast

    def _new_progress(self) -> Progress:
        """Not the job's own: a cancelled job calls nothing back, but a stop has a result."""
        self.progress = Job(LANE, "", lambda note: self.notes.append(str(note)))
        return self.progress

    def _forget(self) -> None:
        self.order, self.history, self.comparison = None, [], None
        self._become("idle")

    def _become(self, state: State, failure: str = "") -> None:
        self.state, self.failure = state, failure
        if self.busy:
            self._timer.start()
        else:
            self._timer.stop()
            if self.order and not (self.forecast and self.forecast.device == "cpu"):
                self.rest()  # Others want the GPU's memory.
        self.changed.emit()
