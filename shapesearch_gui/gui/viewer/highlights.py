"""What is lit on each model: a chosen part, the part that matched, or where a piece fits."""

from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from shapesearch_gui.geometry.parts import Part
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.gui.jobs import DelayedCancel
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.viewer.display import Display
from shapesearch_gui.gui.viewer.part_tasks import matrices_of, part_at, placed, read_parts
from shapesearch_gui.gui.viewer.sight import Sight
from shapesearch_gui.gui.viewer.subject import Subject, numbered
from shapesearch_gui.gui.viewer.viewport import Viewport
from shapesearch_gui.library.records import Hit
from shapesearch_gui.progress import Progress

LANE = "pick"


class Highlights(QObject):
    """Holds the number of the part that is chosen in each viewport."""

    changed = Signal()  # what `part` gives

    def __init__(
        self, session: Session, display: Display, query: Viewport, selected: Viewport
    ) -> None:
        super().__init__(query)
        self._session, self._display = session, display
        self._query, self._selected = query, selected
        self._chosen: dict[Viewport, int | None] = {}  # by the user, for the model on show
        self._read: dict[Viewport, tuple[Subject, tuple[Part, ...]]] = {}
        self._context: dict[Viewport, object] = {}
        for signal in (session.selection_changed, session.results_changed):
            signal.connect(self._follow)
        for viewport in (query, selected):
            viewport.changed.connect(partial(self._read.pop, viewport, None))
            viewport.changed.connect(self._show)

    def part(self, viewport: Viewport) -> int | None:
        """The number of the chosen part, or else of the part that matched."""
        hit = self._hit() if viewport is self._selected else None
        return self._chosen.get(viewport, hit.part.number if hit and hit.part else None)

    def choose(self, viewport: Viewport, number: int | None) -> None:
        self._session.jobs.cancel(LANE)
        self._chosen[viewport] = number
        self._show()
        self.changed.emit()

    def let_go(self) -> bool:
        """Unlight the parts that the user chose, and say whether there were any."""
        chosen = [viewport for viewport, number in self._chosen.items() if number]
        for viewport in chosen:
            self.choose(viewport, None)
        return bool(chosen)

    def pick(self, viewport: Viewport, sight: Sight, pixel: np.ndarray) -> None:
        """Choose the part under a pixel."""
        subject = viewport.subject
        if subject is None or subject.part or not len(subject.shape.faces):
            return

        def work(progress: Progress) -> int | None:
            entry = self._session.library.entry_at(subject.path)
            if entry and not entry.parts:  # That spares reading the file again.
                return None
            return part_at(self._parts(viewport, subject, progress), sight.eye, sight.ray(pixel))

        def done(number: int | None) -> None:
            if viewport.subject is subject:
                self.choose(viewport, number)

        self._session.jobs.latest(LANE, work, done)

    def _hit(self) -> Hit | None:
        results, entry = self._session.results, self._session.selected
        hits = results.hits if results and entry else ()
        return next((hit for hit in hits if entry and hit.entry.id == entry.id), None)

    def _shows_piece(self, hit: Hit | None) -> bool:
        """A piece says more than the part that it lies on, unless the user chose a part."""
        return bool(hit and hit.fit and not self._chosen.get(self._selected))

    def _follow(self) -> None:
        """A choice lasts until the viewport is given another model, or another search begins."""
        browsing = self._session.browsing
        shown = {self._selected: browsing.selected, self._query: browsing.beside}
        for viewport, entry in shown.items():
            context = entry and (entry.id, entry.hash), browsing.location.query, browsing.example
            if context != self._context.get(viewport):
                self._context[viewport] = context
                self._chosen.pop(viewport, None)
        self._show()
        self.changed.emit()

    def _show(self) -> None:
        hit, entry, piece = self._hit(), self._session.selected, self._query.subject
        for viewport in (self._query, self._selected):
            subject, number = viewport.subject, self.part(viewport)
            if subject is None or subject.part:
                self._display.light(viewport)
            elif viewport is self._selected and (not entry or entry.path != subject.path):
                continue  # The last model stays until the next has been read.
            elif number and not (viewport is self._selected and self._shows_piece(hit)):
                make = partial(self._placed_part, viewport, subject, number)
                self._display.light(viewport, number, make)
            elif viewport is self._selected and hit and hit.fit and piece:
                make = partial(_placed_piece, piece.shape, hit.fit.matrix)
                self._display.light(viewport, (piece, hit.fit), make)
            else:
                self._display.light(viewport)

    def _parts(self, viewport: Viewport, subject: Subject, progress: Progress) -> tuple[Part, ...]:
        """In a job. The parts are read once for each model on show."""
        known = self._read.get(viewport)
        if not known or known[0] is not subject:
            run, delayed = self._session.library.run_in_worker, DelayedCancel(progress)
            known = self._read[viewport] = subject, run(read_parts, subject.path, progress=delayed)
        return known[1]

    def _placed_part(
        self, viewport: Viewport, subject: Subject, number: int, progress: Progress
    ) -> tuple[Shape, str]:
        part = numbered(self._parts(viewport, subject, progress), number)
        return placed(part.shape, matrices_of(part)), part.name


def _placed_piece(piece: Shape, matrix: object, _: Progress) -> tuple[Shape, str]:
    return placed(piece, np.array([matrix])), ""
