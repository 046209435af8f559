"""The wizard's window: the list of steps, the current page, and its buttons."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QRect, QRectF, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QKeyEvent, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from shapesearch_gui.gui.controllers.library_jobs import LibraryJobs
from shapesearch_gui.gui.dialogs.questions import confirm
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.theme import icon, ink, scaled_font
from shapesearch_gui.gui.widgets import STRETCH, button, column, label, row, styled
from shapesearch_gui.gui.wizard.charts import Chart
from shapesearch_gui.gui.wizard.controller import TrainingController
from shapesearch_gui.gui.wizard.pages.data import DataPage
from shapesearch_gui.gui.wizard.pages.method import MethodPage
from shapesearch_gui.gui.wizard.pages.result import ResultPage
from shapesearch_gui.gui.wizard.pages.train import TrainPage
from shapesearch_gui.gui.wizard.pages.use import UsePage
from shapesearch_gui.gui.wizard.run_store import RunStore
from shapesearch_gui.gui.wizard.widgets import Page

SIZE = 1040, 650  # fits a screen of 1280 x 720, with its title bar and task bar
CHART_MS = 80  # between the making of two plots, while the user reads the first page


@dataclass(frozen=True)
class ButtonAction:
    """A button's text and what a click on it does."""

    text: str
    do: Callable[[], object]
    enabled: bool = True


class StepList(QWidget):
    """Paints the wizard's steps, with a tick for each that is done."""

    PITCH, DOT = 46, 24

    def __init__(self, steps: list[str]) -> None:
        super().__init__()
        self._steps, self.current = steps, 0
        self.setFixedWidth(150)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), ink("canvas"))
            painter.fillRect(QRect(self.width() - 1, 0, 1, self.height()), ink("line"))
            for place, step in enumerate(self._steps):
                dot = QRect(22, 24 + place * self.PITCH, self.DOT, self.DOT)
                here, behind = place == self.current, place < self.current
                if place:
                    link = QRectF(dot.x() + self.DOT / 2 - 1, dot.y() - 18, 2, 14)
                    painter.fillRect(link, ink("accent" if here or behind else "line"))
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(ink("accent" if here else "tint" if behind else "tile"))
                painter.drawEllipse(dot)
                painter.setFont(scaled_font(self.font(), 1, bold=here))
                painter.setPen(ink("on_accent" if here else "muted"))
                if behind:
                    icon("check-bold", "accent").paint(painter, dot.adjusted(5, 5, -5, -5))
                else:
                    painter.drawText(dot, Qt.AlignmentFlag.AlignCenter, str(place + 1))
                painter.setPen(ink("text" if here or behind else "muted"))
                painter.drawText(dot.adjusted(34, 0, 100, 0), Qt.AlignmentFlag.AlignVCenter, step)


class Wizard(QWidget):
    """The training wizard. It is never modal; closing only hides it, and a run goes on."""

    def __init__(
        self, session: Session, library_jobs: LibraryJobs, run_store: RunStore, parent: QWidget
    ) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Train")
        self.controller = TrainingController(session, run_store)
        self.data = DataPage(session)
        self.method = MethodPage(session, self.controller, self.data)
        self.train = TrainPage(self.controller)
        self.result = ResultPage(self.controller)
        self.use = UsePage(session, library_jobs, self.controller)
        self._pages: list[Page] = [self.data, self.method, self.train, self.result, self.use]
        self.page: Page = self.data
        self._step_list = StepList([page.step for page in self._pages])
        self._title, self._text = label(role="title"), label(role="muted", wrap=True)
        self._stack = QStackedWidget()
        for page in self._pages:
            self._stack.addWidget(page)
            page.changed.connect(self._show_buttons)
        self._actions: dict[str, ButtonAction | None] = {}
        roles = {"link": "link", "back": "", "other": "", "next": "primary"}
        self._buttons = {key: button("", partial(self._trigger, key), roles[key]) for key in roles}
        link_button, *others = self._buttons.values()
        for made in others:
            made.setMinimumWidth(88)
        head = column(self._title, self._text, spacing=2)
        body = column(head, self._stack, spacing=12, margins=(24, 18, 24, 12))
        body.setStretch(1, 1)
        line = styled(QWidget(), "line")
        line.setFixedHeight(1)
        foot = row(link_button, STRETCH, *others, margins=(18, 10, 24, 10))
        self.setLayout(row(self._step_list, column(body, line, foot, spacing=0), spacing=0))
        self.resize(*SIZE)
        self.move(parent.screen().availableGeometry().center() - self.rect().center())
        for number, chart in enumerate(self.findChildren(Chart), 1):
            QTimer.singleShot(number * CHART_MS, chart, chart.build)
        self.controller.changed.connect(self._follow)
        self.go(self.data)

    def go(self, page: Page) -> None:
        """Show this page."""
        self.page, self._step_list.current = page, self._pages.index(page)
        self._step_list.update()
        self._title.setText(page.title)
        self._text.setText(page.text)
        self._stack.setCurrentWidget(page)
        self._stack.setFocus()  # else the key that pressed Start could press Stop
        page.enter()
        self._show_buttons()

    def _follow(self) -> None:
        state = self.controller.state
        if state in ("comparing", "trained"):
            self.go(self.result)
        elif state in ("training", "paused") and not (
            self.page is self.result and self.controller.failure
        ):
            self.go(self.train)
        if not self.isVisible():
            self.controller.end_idle_process()
        self._show_buttons()

    def _button_actions(self) -> dict[str, ButtonAction | None]:
        """What each button does on the current page, in the current state."""
        controller, page, use = self.controller, self.page, self.use
        if page is self.data:
            return {"next": ButtonAction("Next", partial(self.go, self.method), self.data.ready)}
        if page is self.method:
            start = ButtonAction("Start training", self._start, self.method.request is not None)
            return {"back": ButtonAction("Back", partial(self.go, self.data)), "next": start}
        if page is use and use.saved:
            return {"next": ButtonAction("Done", self.close)}
        if controller.busy:
            return {
                "link": ButtonAction("Continue in the background", self.close),
                "other": ButtonAction("Stop", controller.stop, not controller.progress.cancelled),
            }
        discard = ButtonAction("Discard", self._ask_to_discard, not use.saving)
        if page is use:
            return {
                "link": discard,
                "back": ButtonAction("Back", partial(self.go, self.result), not use.saving),
                "other": ButtonAction("Only save", partial(use.save, use=False), use.ready),
                "next": ButtonAction("Save and use", partial(use.save, use=True), use.ready),
            }
        return {
            "link": discard,
            **(self._after_training() if page is self.train else self._after_comparing()),
        }

    def _after_training(self) -> dict[str, ButtonAction | None]:
        controller = self.controller
        see = partial(self.go, self.result) if controller.comparison else controller.compare
        result = ButtonAction("See the result", see) if controller.run_store.has_weights else None
        if controller.run_store.finished:
            return {"next": result}
        resume = ButtonAction("Resume", controller.resume)
        on_gpu = "GPU" in controller.failure or (
            controller.time_estimate and controller.time_estimate.device != "cpu"
        )
        if controller.failure:
            on_cpu = (
                ButtonAction("Resume on the CPU", partial(controller.resume, "cpu"))
                if on_gpu
                else None
            )
            return {"back": result, "other": on_cpu, "next": resume}
        return {"other": resume, "next": result} if result else {"next": resume}

    def _after_comparing(self) -> dict[str, ButtonAction | None]:
        comparison, onward = self.controller.comparison, partial(self.go, self.use)
        actions: dict[str, ButtonAction | None] = {
            "back": ButtonAction("Back", partial(self.go, self.train))
        }
        if comparison is None:
            skip = ButtonAction("Skip the comparison", onward)
            return actions | {
                "other": skip,
                "next": ButtonAction("Compare", self.controller.compare),
            }
        if comparison.verdict in ("better", "unsure", "mixed"):
            return actions | {"next": ButtonAction("Next", onward)}
        keep = ButtonAction("Keep the old weights", self._ask_to_discard)
        return actions | {
            "link": None,
            "other": ButtonAction("Save them anyway", onward),
            "next": keep,
        }

    def _show_buttons(self) -> None:
        self._actions = self._button_actions()
        for key, made in self._buttons.items():
            action = self._actions.get(key)
            made.setVisible(action is not None)
            if action:
                made.setText(action.text)
                made.setEnabled(action.enabled)

    def _trigger(self, key: str) -> None:
        if action := self._actions.get(key):
            action.do()

    def _start(self) -> None:
        assert self.method.request
        self.controller.start(self.method.request)

    def _ask_to_discard(self) -> None:
        def discard() -> None:
            self.controller.discard()
            self.go(self.method if self.data.ready else self.data)

        text = "The new weights are deleted. Your models and the weights in use stay as they are."
        confirm(self, "Discard this training run?", text, "Discard", discard)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.close()
        else:
            super().keyPressEvent(event)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous() and self.controller.state == "idle":
            self.go(self.method if self.page is self.method else self.data)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.data.pause()
        self.controller.end_idle_process()
