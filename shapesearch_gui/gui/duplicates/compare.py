"""The Compare tab: the selected model aligned on the query. It works only while it is shown."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QButtonGroup, QCheckBox, QWidget

from shapesearch_gui.geometry.alignment.difference import Comparison
from shapesearch_gui.geometry.alignment.relation import TOLERANCE
from shapesearch_gui.geometry.pieces.records import PieceComparison
from shapesearch_gui.gui.duplicates.legend import Legend
from shapesearch_gui.gui.jobs import DelayedCancel
from shapesearch_gui.gui.pieces.fits import fit_on
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.theme import theme
from shapesearch_gui.gui.viewer.opengl import has_opengl
from shapesearch_gui.gui.viewer.viewport import UNREADABLE, Viewport
from shapesearch_gui.gui.widgets import STRETCH, ElidedLabel, button, column, label, row
from shapesearch_gui.gui.wording import length
from shapesearch_gui.library.pieces import tasks as piece_tasks
from shapesearch_gui.library.records import PieceFit
from shapesearch_gui.library.verification import alignment_tasks
from shapesearch_gui.progress import Progress

if TYPE_CHECKING:
    from shapesearch_gui.gui.duplicates.overlay import Meshes, Overlay

LANE = "compare"
_LARGE = 1_500_000  # faces. A smaller pair goes to the warm worker that searches use, briefly.
HINT = "Select a hit, or a copy under Duplicates, to see how it differs from the query."
NO_MODEL = "Only two models can be compared. Double-click a hit to make it the query."


def scale_top(comparison: Comparison) -> float:
    """The distance at which the colour scale ends. It is never so low that a copy looks red."""
    if isinstance(comparison, PieceComparison):
        return comparison.top
    if comparison.match and comparison.match.places:  # A revision's changes show, however small.
        return comparison.largest
    return max(comparison.largest, TOLERANCE * comparison.size)


class CompareTab(QWidget):
    """The tab that aligns the selected model on the query, and shows where they differ."""

    def __init__(self, session: Session, query: Viewport, selected: Viewport) -> None:
        super().__init__()
        self._session, self._query, self._selected = session, query, selected
        self.comparison: Comparison | None = None
        self._meshes: Meshes | None = None
        self._overlay: Overlay | None = None
        self._outdated = True
        self._resize: bool | None = None  # the user's choice, for this pair
        self._fit: PieceFit | None = None  # of the query on the model, if it is a piece

        self.message = label(HINT, "muted", wrap=True)
        self.verdict = ElidedLabel(role="heading")
        self.largest, self.mean = label(), label()
        self.note = label(role="muted", wrap=True)
        self.legend = Legend()
        self.by_distance, self.overlaid = (button(t, self._draw) for t in ("Distance", "Overlay"))
        self._ways = QButtonGroup(self)
        for way in (self.by_distance, self.overlaid):
            way.setCheckable(True)
            self._ways.addButton(way)
        self.by_distance.setChecked(True)
        self.match_sizes = QCheckBox("Match sizes")
        self.match_sizes.setToolTip("Scale the selected model to fit the query")
        figures = row(label("Largest", "muted"), self.largest, label("Mean", "muted"), self.mean)
        figures.insertSpacing(2, 12)
        figures.addStretch(1)
        ways = row(self.by_distance, self.overlaid, self.match_sizes, STRETCH)
        self._answer = QWidget()
        self._answer.setLayout(column(self.verdict, figures, ways, self.legend, self.note))
        self._answer.hide()
        self.setLayout(column(self.message, self._answer, STRETCH, margins=(16, 12, 16, 8)))

        self.match_sizes.clicked.connect(self._choose_size)
        query.changed.connect(self._pair_changed)
        selected.changed.connect(self._pair_changed)
        session.location_changed.connect(self._location_changed)
        session.results_changed.connect(self._results_changed)
        theme().changed.connect(self._draw)

    def showEvent(self, event: QShowEvent) -> None:
        if self._outdated:
            self._compare()
        else:
            self._draw()

    def hideEvent(self, event: QHideEvent) -> None:
        self._session.jobs.cancel(LANE)
        self._erase()

    def _pair_changed(self) -> None:
        self._resize, self._outdated = None, True
        self.comparison = self._meshes = None
        self._erase()
        if self.isVisible():
            self._compare()

    def _results_changed(self) -> None:
        subject = self._selected.subject
        if subject and fit_on(self._session.results, subject.path) != self._fit:
            self._pair_changed()

    def _location_changed(self) -> None:
        if self._query.subject is None:
            self._say(self._why_no_pair())

    def _choose_size(self, resize: bool) -> None:
        self._resize, self._outdated = resize, True
        self._compare()

    def _compare(self) -> None:
        query, selected, resize = self._query.subject, self._selected.subject, self._resize
        if query is None or selected is None:
            self._session.jobs.cancel(LANE)
            self._say(self._why_no_pair())
            return
        library, drawing = self._session.library, has_opengl()
        self._fit = fit = fit_on(self._session.results, selected.path)

        def work(progress: Progress) -> tuple[Comparison, Meshes | None]:
            shapes = query.shape, selected.shape
            elements = sum(len(shape.faces) or len(shape.vertices) for shape in shapes)
            comparison = library.run_in_worker(
                piece_tasks.compare if fit else alignment_tasks.compare,
                *shapes,
                fit or resize,
                progress=DelayedCancel(progress),
                slow=elements > _LARGE,
            )
            if not drawing:
                return comparison, None
            from shapesearch_gui.gui.duplicates.overlay import build

            return comparison, build(comparison, query.pose, scale_top(comparison))

        if self.comparison is None:
            self._say("Aligning…")
        self._session.jobs.latest(LANE, work, self._compared, self._say)

    def _why_no_pair(self) -> str:
        if self._query.unreadable or self._selected.unreadable:
            return UNREADABLE
        browsing = self._session.browsing
        return (
            NO_MODEL if browsing.location.query and not isinstance(browsing.example, Path) else HINT
        )

    def _say(self, text: str) -> None:
        self.message.setText(text)
        self.message.show()
        self._answer.hide()

    def _compared(self, outcome: tuple[Comparison, Meshes | None]) -> None:
        comparison, self._meshes = outcome
        self.comparison, self._outdated = comparison, False

        def measure(value: float) -> str:
            return f"{length(float(f'{value:.3g}'))} {comparison.unit or ''}".strip()

        share = comparison.largest / comparison.size
        self.verdict.setText(comparison.verdict)
        self.largest.setText(f"{measure(comparison.largest)} ({share:.1%} of its size)")
        self.mean.setText(measure(comparison.mean))
        top = scale_top(comparison)
        self.legend.set_ticks("0", measure(top / 2), measure(top))
        self.match_sizes.setChecked(comparison.resized or self._resize is True)
        self.match_sizes.setVisible(not self._fit)
        self.message.hide()
        self._answer.show()
        self._draw()

    def _draw(self) -> None:
        self._erase()
        comparison, overlaid = self.comparison, self.overlaid.isChecked()
        if comparison is None or not self.isVisible():
            return
        self.legend.setVisible(self._meshes is not None and not overlaid)
        for way in self._ways.buttons():
            way.setVisible(self._meshes is not None)
        notes = ["The query is orange, and the selected model blue."] if overlaid else []
        if self._fit and not overlaid:
            notes.append("What is missing is dark red. The figures are the piece's distances.")
        if comparison.resized:
            scale = length(comparison.motion.scale)
            notes.append(f"The selected model is shown at {scale} times its size.")
        if comparison.motion.mirrors:
            notes.append("It is mirrored to fit.")
        if not comparison.unit:
            notes.append("Lengths are in the query's own numbers: it declares no unit.")
        self.note.setText(" ".join(notes))
        if self._meshes:
            from shapesearch_gui.gui.duplicates.overlay import Overlay

            self._overlay = Overlay(self._meshes, self._query, self._selected, overlaid)

    def _erase(self) -> None:
        if self._overlay:
            self._overlay.remove()
            self._overlay = None
