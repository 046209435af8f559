"""The base of the two inspectors. They follow the viewports, and work only while shown."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from PySide6.QtCore import QEvent, QObject, QPointF, Qt, QTimer
from PySide6.QtGui import QAction, QHideEvent, QKeyEvent, QKeySequence, QMouseEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QLayout, QWidget

from shapesearch_gui.descriptors.explanation.saving import draw_figure
from shapesearch_gui.errors import DescriptorUnavailable, LibraryError, ReadError, WeightsError
from shapesearch_gui.gui.exports import export
from shapesearch_gui.gui.inspectors.diagram_view import MARGIN, PAGE_STEPS, DiagramView
from shapesearch_gui.gui.jobs import DelayedCancel
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.theme import icon, theme
from shapesearch_gui.gui.viewer.subject import Subject
from shapesearch_gui.gui.viewer.viewport import UNREADABLE, Viewport
from shapesearch_gui.gui.widgets import STRETCH, button, column, label, row, tool
from shapesearch_gui.gui.wording import name_of
from shapesearch_gui.progress import Progress
from shapesearch_gui.rendering.diagram import Diagram, Rect, Text
from shapesearch_gui.writing import PNG, replacing

if TYPE_CHECKING:
    from shapesearch_gui.descriptors.explanation.explainer import Explainer
    from shapesearch_gui.descriptors.explanation.score import ScoreBreakdown
    from shapesearch_gui.gui.inspectors.layers import ViewportLayers

# The last result stays this long, so that stepping through hits does not flash.
WORKING_DELAY_MS = 400
WORKING = "Running the network…"


class Inspector(QWidget):
    """A tab that runs a network on the viewports' models, and draws the result.

    `subjects` and `viewports` belong to the result that is shown. The query, if any, is first.
    """

    kind: Literal["spheres", "groups"]
    title: str
    hint: str

    def __init__(self, session: Session, query: Viewport, selected: Viewport) -> None:
        super().__init__()
        self.session, self._all_viewports = session, (query, selected)
        self.subjects: tuple[Subject, ...] = ()
        self.viewports: tuple[Viewport, ...] = ()
        self.overlays: dict[Viewport, Any] = {}  # `ViewportLayers` of the inspector's own kind
        self.score: ScoreBreakdown | None = None  # if the second subject is a hit of the first
        self._chosen: tuple[Subject, int] | None = None
        self._cached: dict[tuple[Subject, Hashable], Any] = {}
        self._current = False  # the answer is that of the viewports and the weights
        self._setup: object = None
        self._pressed: QPointF | None = None
        self._working_timer = QTimer(self, singleShot=True, interval=WORKING_DELAY_MS)
        self._working_timer.timeout.connect(self._show_working)

        self.diagram_view = DiagramView(self.title)
        self.message = label(self.hint, "muted", wrap=True)
        self.again = button("Try again", partial(self.refresh, retry=True))
        self.save = QAction(icon("export"), "Save as PNG…", self, enabled=False)
        self.save.setShortcut(QKeySequence.StandardKey.Save)
        keys = self.save.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        self.save.setToolTip(f"Save as PNG ({keys})")
        self.save_button = tool(self.save)
        self._answer, self._absent = QWidget(), QWidget()
        absent = column(self.message, row(self.again, STRETCH), STRETCH, margins=(16, 12, 16, 8))
        self._absent.setLayout(absent)
        self.setLayout(column(self._absent, self._answer, spacing=0))
        self.setFocusProxy(self.diagram_view)
        self._show_message(self.hint)

        self.save.triggered.connect(self._ask_where)
        self.diagram_view.clicked.connect(self.choose)
        self.diagram_view.stepped.connect(self.step)
        for viewport in self._all_viewports:
            viewport.changed.connect(partial(self._subject_changed, viewport))
        session.library_changed.connect(self._library_changed)
        session.results_changed.connect(self.refresh)
        theme().changed.connect(self.redraw)

    # For subclasses to implement

    def task(self) -> Callable[[Explainer, Sequence[Subject]], Any]:
        """Return the slow work for a job, bound to the controls' current values."""
        raise NotImplementedError

    def take(self, answer: Any) -> None:
        """Store the result of `task`."""
        raise NotImplementedError

    def draw(self) -> None:
        """Update the diagram and the overlays."""
        raise NotImplementedError

    def count(self) -> int:
        """How many spheres or views a model has."""
        raise NotImplementedError

    def figure_content(self) -> object:
        """The data from which `draw_figure` draws the saved PNG."""
        raise NotImplementedError

    def leave(self) -> None:
        """Cancel the work, and remove the overlays from the viewports."""
        self.session.jobs.cancel(self.kind)
        self._working_timer.stop()
        self._erase(*self._all_viewports)

    # For subclasses to call

    def arrange(self, *controls: QLayout) -> None:
        """Lay out these controls above the diagram."""
        above = column(*controls, spacing=4, margins=(MARGIN, 6, MARGIN - 6, 0))
        body = column(above, self.diagram_view, spacing=4)
        body.setStretch(1, 1)
        self._answer.setLayout(body)

    def cached(self, subject: Subject, key: Hashable, make: Callable[[], Any]) -> Any:
        """Cache the result of `make`, so that the query is not run again for every hit."""
        cached = self._cached  # The GUI thread may replace it meanwhile.
        if (subject, key) not in cached:
            cached[subject, key] = make()
        return cached[subject, key]

    @property
    def chosen(self) -> tuple[int, int] | None:
        """The chosen model's index in `subjects`, and its chosen sphere or view."""
        if self._chosen and self._chosen[0] in self.subjects and self._chosen[1] < self.count():
            return self.subjects.index(self._chosen[0]), self._chosen[1]
        return None

    def choose(self, model: int, index: int | None) -> None:
        """Select a model's sphere or view, or with None nothing."""
        self._chosen = None if index is None else (self.subjects[model], index)
        self.redraw()

    def step(self, steps: int) -> None:
        """Move the selection by so many spheres or views, wrapping around."""
        model, index = self.chosen or (0, -1 if steps > 0 else 0)
        self.choose(model, (index + steps) % self.count())

    def overlay(self, model: int, make: Callable[[Viewport], ViewportLayers]) -> Any:
        """The overlay in a model's viewport, created by `make` if there is none."""
        viewport = self.viewports[model]
        if viewport not in self.overlays:
            assert viewport.plotter is not None
            self.overlays[viewport] = make(viewport)
            viewport.plotter.installEventFilter(self)
        return self.overlays[viewport]

    def redraw(self) -> None:
        if self._current and self.isVisible():
            self.draw()

    def refresh(self, retry: bool = False) -> None:
        """Run the network again in a job. With `retry`, a missing file is downloaded."""
        jobs, library = self.session.jobs, self.session.library
        self._current = False
        self.save.setEnabled(False)
        jobs.cancel(self.kind)
        if not self.isVisible():
            self.subjects, self._cached = (), {}  # They may be large.
            return
        viewports = tuple(viewport for viewport in self._all_viewports if viewport.subject)
        subjects = tuple(viewport.subject for viewport in viewports if viewport.subject)
        if not subjects:
            self._show_message(
                UNREADABLE if any(port.unreadable for port in self._all_viewports) else self.hint
            )
            return
        task, results = self.task(), self.session.results
        if not (results and [results.query] == [subject.path for subject in subjects[:-1]]):
            results = None
        if any(subject.part for subject in subjects):  # The score is explained for whole files.
            results = None

        def work(progress: Progress) -> Any:
            self._cached = {key: value for key, value in self._cached.items() if key[0] in subjects}
            delayed = DelayedCancel(progress)
            try:
                answer = task(library.explainer(delayed, download=retry), subjects)
            except DescriptorUnavailable as absent:
                return absent
            if results:
                # The query's file or the weights may have changed since the search.
                with suppress(ReadError, WeightsError, LibraryError):
                    return answer, library.explain_score(results, subjects[1].path, delayed)
            return answer, None

        def done(answer: Any) -> None:
            if isinstance(answer, DescriptorUnavailable):
                self._fail(str(answer), again=True)
                return
            self._working_timer.stop()
            self.subjects, self.viewports, self._current = subjects, viewports, True
            self.score = answer[1]
            self.take(answer[0])
            self._absent.hide()
            self._answer.show()
            self.save.setEnabled(True)
            self.redraw()

        self._working_timer.start(WORKING_DELAY_MS if self.subjects else 0)
        jobs.start(self.kind, work, done, self._fail)

    # Following the window

    def showEvent(self, event: QShowEvent) -> None:
        if self._current:
            self.redraw()
        else:
            self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # as it is when the window is minimised
            self.leave()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self._key(event):
            event.ignore()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Handle keys and clicks on the viewports. A press that moves is a drag."""
        if not self._current:
            return False
        if event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent):
            return self._key(event)
        if isinstance(event, QMouseEvent) and event.button() == Qt.MouseButton.LeftButton:
            pressed, position = self._pressed, event.position()
            self._pressed = position if event.type() == QEvent.Type.MouseButtonPress else None
            near = QApplication.startDragDistance() / 2
            if pressed is not None and (position - pressed).manhattanLength() <= near:
                model = [viewport.plotter is watched for viewport in self.viewports].index(True)
                self.choose(model, self.overlays[self.viewports[model]].pick(position))
        return False

    def _key(self, event: QKeyEvent) -> bool:
        if self._current and event.key() in PAGE_STEPS:
            self.step(PAGE_STEPS[Qt.Key(event.key())])
        elif self._current and event.key() == Qt.Key.Key_Escape and self.chosen:
            self.choose(0, None)
        else:
            return False
        return True

    def _subject_changed(self, viewport: Viewport) -> None:
        self._erase(viewport)
        self.refresh()

    def _library_changed(self) -> None:
        assert self.session.overview is not None
        status = self.session.overview.status
        if self._setup != (setup := (status.weights, status.methods)):
            self._setup = setup
            self.refresh()

    def _show_message(self, text: str, again: bool = False) -> None:
        self._working_timer.stop()
        self.message.setText(text)
        self.again.setVisible(again)
        self._answer.hide()
        self._absent.show()

    def _show_working(self) -> None:
        """Say that the network is running, keeping the controls and their focus if possible."""
        if self.subjects and self._answer.isVisible():
            self.diagram_view.display(
                lambda width, _: Diagram([Text(Rect(0, 4, width, 20), WORKING, "muted")])
            )
        else:
            self._show_message(WORKING)

    def _fail(self, text: str, again: bool = False) -> None:
        self._erase(*self._all_viewports)
        self._show_message(text, again)

    def _erase(self, *viewports: Viewport) -> None:
        for viewport in viewports:
            if (overlay := self.overlays.pop(viewport, None)) and viewport.plotter is not None:
                viewport.plotter.removeEventFilter(self)
                overlay.remove()

    def _ask_where(self) -> None:
        overlay = next(iter(self.overlays.values()), None)
        shapes = [(subject.shape, subject.pose) for subject in self.subjects]
        figure = self.kind, self.figure_content(), shapes, overlay.basis() if overlay else None
        name = f"{name_of(Path(self.subjects[0].path.stem))} {self.title.lower()}.png"

        def write(file: Path) -> str:
            with replacing(file, PNG) as draft:
                draft.write_bytes(self.session.library.run_in_worker(draw_figure, *figure))
            return "the figure"

        export(self, self.session, "Save as PNG", name, write)
