"""The wizard's window: the list of steps, the page, and the buttons that lead on."""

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
class Move:
    text: str
    do: Callable[[], object]
    possible: bool = True


class Rail(QWidget):
    """The steps, with a tick for each that is behind."""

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
    """Never modal. Closing it only hides it, and a run goes on."""

    def __init__(
        self, session: Session, upkeep: LibraryJobs, desk: RunStore, parent: QWidget
    ) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Train")
        self.coach = TrainingController(session, desk)
        self.data = DataPage(session)
        self.method = MethodPage(session, self.coach, self.data)
        self.train = TrainPage(self.coach)
        self.result = ResultPage(self.coach)
        self.use = UsePage(session, upkeep, self.coach)
        self._pages: list[Page] = [self.data, self.method, self.train, self.result, self.use]
        self.page: Page = self.data
        self._rail = Rail([page.step for page in self._pages])
        self._title, self._text = label(role="title"), label(role="muted", wrap=True)
        self._stack = QStackedWidget()
        for page in self._pages:
            self._stack.addWidget(page)
            page.changed.connect(self._show_moves)
        self._moves: dict[str, Move | None] = {}
        roles = {"aside": "link", "back": "", "other": "", "ahead": "primary"}
        self._buttons = {key: button("", partial(self._move, key), roles[key]) for key in roles}
        aside, *others = self._buttons.values()
        for made in others:
            made.setMinimumWidth(88)
        head = column(self._title, self._text, spacing=2)
        body = column(head, self._stack, spacing=12, margins=(24, 18, 24, 12))
        body.setStretch(1, 1)
        line = styled(QWidget(), "line")
        line.setFixedHeight(1)
        foot = row(aside, STRETCH, *others, margins=(18, 10, 24, 10))
        self.setLayout(row(self._rail, column(body, line, foot, spacing=0), spacing=0))
        self.resize(*SIZE)
        self.move(parent.screen().availableGeometry().center() - self.rect().center())
        for turn, chart in enumerate(self.findChildren(Chart), 1):
            QTimer.singleShot(turn * CHART_MS, chart, chart.build)
        self.coach.changed.connect(self._follow)
        self.go(self.data)

    def go(self, page: Page) -> None:
        self.page, self._rail.current = page, self._pages.index(page)
        self._rail.update()
        self._title.setText(page.title)
        self._text.setText(page.text)
        self._stack.setCurrentWidget(page)
        self._stack.setFocus()  # else the key that pressed Start could press Stop
        page.enter()
        self._show_moves()

    def _follow(self) -> None:
        state = self.coach.state
        if state in ("comparing", "trained"):
            self.go(self.result)
        elif state in ("training", "paused") and not (
            self.page is self.result and self.coach.failure
        ):
            self.go(self.train)
        if not self.isVisible():
            self.coach.rest()
        self._show_moves()

    def _offered(self) -> dict[str, Move | None]:
        """The buttons for this page, as things stand."""
        coach, page, use = self.coach, self.page, self.use
        if page is self.data:
            return {"ahead": Move("Next", partial(self.go, self.method), self.data.ready)}
        if page is self.method:
            start = Move("Start training", self._start, self.method.order is not None)
            return {"back": Move("Back", partial(self.go, self.data)), "ahead": start}
        if page is use and use.saved:
            return {"ahead": Move("Done", self.close)}
        if coach.busy:
            return {
                "aside": Move("Go on in the background", self.close),
                "other": Move("Stop", coach.stop, not coach.progress.cancelled),
            }
        discard = Move("Discard", self._ask_to_discard, not use.saving)
        if page is use:
            return {
                "aside": discard,
                "back": Move("Back", partial(self.go, self.result), not use.saving),
                "other": Move("Only save", partial(use.save, use=False), use.ready),
                "ahead": Move("Save and use", partial(use.save, use=True), use.ready),
            }
        return {
            "aside": discard,
            **(self._after_training() if page is self.train else self._after_comparing()),
        }

    def _after_training(self) -> dict[str, Move | None]:
        coach = self.coach
        see = partial(self.go, self.result) if coach.comparison else coach.compare
        result = Move("See the result", see) if coach.desk.has_weights else None
        if coach.desk.finished:
            return {"ahead": result}
        resume = Move("Resume", coach.resume)
        on_gpu = "GPU" in coach.failure or (coach.forecast and coach.forecast.device != "cpu")
        if coach.failure:
            on_cpu = Move("Resume on the CPU", partial(coach.resume, "cpu")) if on_gpu else None
            return {"back": result, "other": on_cpu, "ahead": resume}
        return {"other": resume, "ahead": result} if result else {"ahead": resume}

    def _after_comparing(self) -> dict[str, Move | None]:
        comparison, onward = self.coach.comparison, partial(self.go, self.use)
        moves: dict[str, Move | None] = {"back": Move("Back", partial(self.go, self.train))}
        if comparison is None:
            skip = Move("Skip the comparison", onward)
            return moves | {"other": skip, "ahead": Move("Compare", self.coach.compare)}
        if comparison.verdict in ("better", "unsure"):
            return moves | {"ahead": Move("Next", onward)}
        keep = Move("Keep the old weights", self._ask_to_discard)
        return moves | {"aside": None, "other": Move("Save them anyway", onward), "ahead": keep}

    def _show_moves(self) -> None:
        self._moves = self._offered()
        for key, made in self._buttons.items():
            move = self._moves.get(key)
            made.setVisible(move is not None)
            if move:
                made.setText(move.text)
                made.setEnabled(move.possible)

    def _move(self, key: str) -> None:
        if move := self._moves.get(key):
            move.do()

    def _start(self) -> None:
        assert self.method.order
        self.coach.start(self.method.order)

    def _ask_to_discard(self) -> None:
        def discard() -> None:
            self.coach.discard()
            self.go(self.method if self.data.ready else self.data)

        text = "What it has learnt is deleted. Your models and the weights in use stay as they are."
        confirm(self, "Discard this training run?", text, "Discard", discard)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.close()
        else:
            super().keyPressEvent(event)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous() and self.coach.state == "idle":
            self.go(self.method if self.page is self.method else self.data)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.data.pause()
        self.coach.rest()
