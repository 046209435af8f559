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
from shapesearch_gui.gui.wizard.sources import library_in_use
from shapesearch_gui.gui.wizard.training_process import TrainingProcess
from shapesearch_gui.progress import Progress
from shapesearch_gui.training.comparison import WeightsComparison, compare
from shapesearch_gui.training.estimate import TimeEstimate, estimate_time
from shapesearch_gui.training.request import TrainingRequest, run_request
from shapesearch_gui.training.workspace import Epoch, TrainingReport, read_report

LANE = "training"  # the only thread that talks to the child
PATIENCE = 15.0  # seconds before a cancelled measurement is killed; starting anew costs nearly that
State = Literal["idle", "training", "paused", "trained", "comparing", "compared"]


class TrainingController(QObject):
    """Starts, stops, compares and saves the wizard's run, in a child process."""

    changed = Signal()  # the state
    ticked = Signal()  # a few times a second while it works
    history_changed = Signal()  # `history` has changed

    def __init__(self, session: Session, run_store: RunStore) -> None:
        super().__init__(session)
        self._session, self._jobs, self.run_store = session, session.jobs, run_store
        self.child = TrainingProcess()
        self.state: State = "idle"
        self.request: TrainingRequest | None = None
        self.failure = ""  # why the last training or comparison did not end well
        self.progress = Progress()
        self.history: list[Epoch] = []
        self.notes: list[str] = []  # the run's messages to the user
        self.time_estimate: TimeEstimate | None = None  # of the current run, once measured
        self.comparison: WeightsComparison | None = None
        self._estimates: list[tuple[TrainingRequest, TimeEstimate]] = []
        self._estimating: tuple[TrainingRequest, Job] | None = None
        self._timer = QTimer(self, interval=250)
        self._timer.timeout.connect(self.ticked)

    @property
    def busy(self) -> bool:
        return self.state in ("training", "comparing")

    @property
    def seconds_left(self) -> float | None:
        if self.state != "training" or not self.time_estimate or self.progress.cancelled:
            return None
        return self.time_estimate.left(self.progress)

    def estimate(
        self, request: TrainingRequest, done: Callable[[TimeEstimate], object], failed: Failed
    ) -> Job:
        """Estimate the time of a run, and cancel any earlier estimate."""
        self.cancel_estimate()
        job = self._jobs.start(LANE, partial(self._measure, request), done, failed)
        self._estimating = request, job
        return job

    def cancel_estimate(self) -> None:
        if self._estimating:
            self._estimating[1].cancel()
        self._estimating = None

    def adopt(self, request: TrainingRequest) -> None:
        """Restore the run that an earlier window left in the run store."""

        def restore_history(report: TrainingReport) -> None:
            if self.request is request and self.state != "training":
                self.history = report.history
                self.history_changed.emit()

        self.request = request
        if self.run_store.has_weights:
            self._jobs.start(LANE, lambda _: read_report(self.run_store.out), restore_history)
        self._set_state("trained" if self.run_store.finished else "paused")

    def start(self, request: TrainingRequest) -> None:
        """Start a new run, deleting the files of any earlier one."""
        if self._estimating and self._estimating[0] != request:
            self.cancel_estimate()
        self._train(request, fresh=True)

    def resume(self, device: str = "") -> None:
        """Continue the run from its checkpoints, on another `device` if one is given."""
        assert self.request
        options = replace(self.request.options, device=device or self.request.options.device)
        self._train(replace(self.request, options=options), fresh=False)

    def stop(self) -> None:
        """Cancel the current work. Training then writes its best weights so far."""
        self.cancel_estimate()
        self.progress.cancel()
        self.changed.emit()

    def compare(self) -> None:
        """Compare the new weights with those that the library uses."""
        request, progress = self.request, self._new_progress()
        before: State = "trained" if self.run_store.finished else "paused"

        def work(_: Progress) -> WeightsComparison | None:
            assert request
            old = library_in_use(self._session.library, request.examples)
            try:
                return self.child.run(
                    compare, request, self.run_store.out, old, progress=progress, patience=PATIENCE
                )
            except Cancelled:
                return None

        def done(comparison: WeightsComparison | None) -> None:
            self.comparison = comparison
            self._set_state("compared" if comparison else before)

        self._jobs.start(LANE, work, done, partial(self._set_state, before))
        self._set_state("comparing")

    def save(self, name: str, done: Callable[[], object], failed: Failed) -> None:
        """Save the weights under `name`, and end the run."""

        def work(_: Progress) -> None:
            save_weights(self.run_store.out, name)
            self.run_store.clear()

        def saved(_: None) -> None:
            done()
            self._reset()

        self._jobs.start(LANE, work, saved, failed, keep=True)

    def discard(self) -> None:
        """Delete the run and its weights."""
        self._jobs.start(LANE, lambda _: self.run_store.clear(), keep=True)
        self._reset()

    def end_idle_process(self) -> None:
        """End the child, which holds a gigabyte or so, if it has nothing to do."""
        if not self.busy:
            self.cancel_estimate()
            self._jobs.start(LANE, lambda _: self.child.end(), keep=True)

    def close(self) -> None:
        """End the child, keeping the finished epochs. Call it before the session closes."""
        self._timer.stop()
        self.child.interrupt()
        self._jobs.start(LANE, lambda _: self.child.end(), keep=True)
        self._jobs.start(LANE, lambda _: self.run_store.release(), keep=True)

    def _train(self, request: TrainingRequest, fresh: bool) -> None:
        progress = self._new_progress()
        self.request, self.history, self.time_estimate, self.comparison = request, [], None, None
        self.notes = []
        self.history_changed.emit()

        def on_epoch(epoch: Epoch) -> None:
            self.history.append(epoch)
            self.history_changed.emit()

        def work(_: Progress) -> bool:
            if fresh:
                self.run_store.clear()
            self.run_store.write_request(request)
            try:
                time_estimate = self._measure(request, progress)
                progress.stage("Starting")
                self.time_estimate = time_estimate
                self.child.run(
                    run_request,
                    request,
                    self.run_store.out,
                    progress=progress,
                    on_epoch=lambda epoch: self._jobs.post(partial(on_epoch, epoch)),
                )
            except Cancelled:
                return False
            return True

        def done(finished: bool) -> None:
            if finished:
                self.compare()
            else:
                self._set_state("paused")

        self._jobs.start(LANE, work, done, partial(self._set_state, "paused"))
        self._set_state("training")

    def _measure(self, request: TrainingRequest, progress: Progress) -> TimeEstimate:
        for known, time_estimate in self._estimates:
            if known == request:
                return time_estimate
        time_estimate = self.child.run(estimate_time, request, progress=progress, patience=PATIENCE)
        self._estimates.append((request, time_estimate))
        return time_estimate

    def _new_progress(self) -> Progress:
        """Make a progress apart from the job's, so that a stopped run still calls back."""
        self.progress = Job(LANE, "", lambda note: self.notes.append(str(note)))
        return self.progress

    def _reset(self) -> None:
        self.request, self.history, self.comparison = None, [], None
        self._set_state("idle")

    def _set_state(self, state: State, failure: str = "") -> None:
        self.state, self.failure = state, failure
        if self.busy:
            self._timer.start()
        else:
            self._timer.stop()
            if self.request and not (self.time_estimate and self.time_estimate.device == "cpu"):
                self.end_idle_process()  # Others want the GPU's memory.
        self.changed.emit()
