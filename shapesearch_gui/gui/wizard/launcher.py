"""Opens the wizard and the weights manager, whose modules are imported on first use."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QPushButton, QWidget

from shapesearch_gui.errors import TrainingError
from shapesearch_gui.gui.controllers.library_jobs import LibraryJobs
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.wizard import RUN_FOLDER
from shapesearch_gui.gui.wording import duration

if TYPE_CHECKING:
    from shapesearch_gui.gui.wizard.run_store import RunStore
    from shapesearch_gui.gui.wizard.wizard import Wizard
    from shapesearch_gui.training.request import TrainingRequest

LANE = "wizard"


class WizardLauncher(QObject):
    """The main window's handle on training. It also shows progress on the Train button."""

    def __init__(
        self, window: QWidget, session: Session, library_jobs: LibraryJobs, button: QPushButton
    ) -> None:
        super().__init__(window)
        self._window, self._session, self._library_jobs = window, session, library_jobs
        self._button, self._caption = button, button.text()
        self._run_store: RunStore | None = None
        self.wizard: Wizard | None = None

    def offer(self) -> None:
        """Tell the user about any run that a crash or a quit left behind."""

        def check_for_run(_: object) -> bool | None:
            if not (self._session.library.folder / RUN_FOLDER).is_dir():
                return None  # which spares start-up the import of `RunStore`
            run_store = self._new_store()
            if not run_store.has_run:
                return None
            try:
                run_store.lock()
            except TrainingError:  # Another window is using the run.
                return None
            run_store.release()
            return run_store.finished

        def notify(finished: bool | None) -> None:
            if finished:
                text = "The weights that you trained have not been saved yet."
                self._session.warn(text, ("See the result", self.open_wizard))
            elif finished is not None:
                text = "A training run was left unfinished. Its finished epochs are kept."
                self._session.warn(text, ("Resume training", lambda: self._open(self._resume)))

        self._session.jobs.start(LANE, check_for_run, notify)

    def open_wizard(self) -> None:
        self._open(lambda: None)

    def open_weights(self) -> None:
        def show(_: object) -> None:
            from shapesearch_gui.gui.wizard.weights_manager import WeightsManager

            WeightsManager(self._session, self._library_jobs, self._window).show()

        module = f"{__package__}.weights_manager"
        self._session.jobs.start(LANE, lambda _: import_module(module), show)

    def close(self) -> None:
        """End any training, and unlock the run store. Call it before the session closes."""
        if self.wizard:
            self.wizard.hide()
            self.wizard.controller.close()
        elif run_store := self._run_store:
            self._session.jobs.start(LANE, lambda _: run_store.release(), keep=True)

    def _new_store(self) -> RunStore:
        from shapesearch_gui.gui.wizard.run_store import RunStore

        return RunStore(self._session.library.folder)

    def _open(self, then: Callable[[], object]) -> None:
        def load(_: object) -> TrainingRequest | TrainingError | None:
            import_module(f"{__package__}.wizard")  # pyqtgraph takes most of a second
            run_store = self._run_store = self._run_store or self._new_store()
            run_store.lock()
            try:
                return run_store.read_request() if run_store.has_run and not self.wizard else None
            except TrainingError as error:
                return error

        def show(left: TrainingRequest | TrainingError | None) -> None:
            wizard = self.wizard or self._make(left)
            wizard.show()
            wizard.raise_()
            wizard.activateWindow()
            then()

        self._session.jobs.start(LANE, load, show)

    def _make(self, left: TrainingRequest | TrainingError | None) -> Wizard:
        from shapesearch_gui.gui.wizard.wizard import Wizard

        assert self._run_store
        self.wizard = Wizard(self._session, self._library_jobs, self._run_store, self._window)
        controller = self.wizard.controller
        controller.ticked.connect(self._show_progress)
        controller.changed.connect(self._show_progress)
        controller.changed.connect(self._announce)
        self.wizard.show()
        if isinstance(left, TrainingError):
            self._session.warn(str(left))
        elif left:
            controller.adopt(left)
            if controller.state == "trained":
                controller.compare()
        return self.wizard

    def _resume(self) -> None:
        if self.wizard and self.wizard.controller.state == "paused":
            self.wizard.controller.resume()

    def _show_progress(self) -> None:
        assert self.wizard
        left = self.wizard.controller.seconds_left
        working = f" Training, {duration(left)} left" if left else " Training…"
        self._button.setText(working if self.wizard.controller.busy else self._caption)

    def _announce(self) -> None:
        """Show a notice if training finishes or fails while the wizard is closed."""
        assert self.wizard
        controller = self.wizard.controller
        if self.wizard.isVisible():
            return
        if controller.state == "compared":
            self._session.warn("Training has finished.", ("See the result", self.open_wizard))
        elif controller.failure:
            self._session.warn(controller.failure, ("Open the wizard", self.open_wizard))
