"""A model in 3D, under a caption. A still stands in until VTK has loaded, or without OpenGL."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QStackedLayout, QWidget

from shapesearch_gui.gui.jobs import Jobs
from shapesearch_gui.gui.theme import colours, icon, ink, theme
from shapesearch_gui.gui.viewer.loading import load_vtk
from shapesearch_gui.gui.viewer.look import Look
from shapesearch_gui.gui.viewer.opengl import has_opengl, opengl_parent
from shapesearch_gui.gui.viewer.subject import Subject, part_title
from shapesearch_gui.gui.widgets import ElidedLabel, column, label, row, styled
from shapesearch_gui.gui.wording import name_of
from shapesearch_gui.progress import Progress

if TYPE_CHECKING:
    from shapesearch_gui.gui.viewer.vtk_mesh import VtkMesh
    from shapesearch_gui.gui.viewer.vtk_scene import VtkScene

UNREADABLE = "This needs the model's file, which cannot be read just now."
_FADED = 0.22  # opacity
_WRAPPED = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap


def _title(subject: Subject, lit: str = "") -> str:
    part, file = lit or subject.part, name_of(subject.path)
    return f"{part_title(part)} in {file}" if part else file


class _Still(QWidget):
    """A picture or an icon, over a line of text."""

    def __init__(self) -> None:
        super().__init__()
        self.picture: QImage | None = None
        self.glyph = self.text = ""

    def paintEvent(self, event: QPaintEvent) -> None:
        box = self.rect().adjusted(14, 0, -14, -10)
        words = (
            self.fontMetrics().boundingRect(box, _WRAPPED, self.text).height() + 8
            if self.text
            else 0
        )
        side = max(min(box.width(), box.height() - words), 0) if self.picture else 32
        square = QRect(0, 0, side, side)
        square.moveCenter(box.center())
        square.translate(0, -words // 2)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            if self.picture:
                painter.drawImage(square, self.picture)
            elif self.glyph:
                icon(self.glyph, "faint").paint(painter, square)
            painter.setPen(ink("muted"))
            box.setTop(square.bottom() + 8)
            painter.drawText(box, _WRAPPED, self.text)


class Viewport(QWidget):
    """Shows one model in 3D, under a caption.

    To draw over the model, add actors to `plotter` and call its `update`. `plotter` exists
    whenever there is a `subject`, unless the machine has no OpenGL.
    """

    changed = Signal()  # `subject` is another model, or None, or `unreadable` has changed
    started = Signal()  # `plotter` now exists

    def __init__(self, jobs: Jobs, caption: str, colour: str = "model") -> None:
        super().__init__()
        self.subject: Subject | None = None
        self.unreadable = False  # There is a model to show, but no `subject`.
        self.plotter: VtkScene | None = None
        self.name = ElidedLabel()
        self.still = _Still()
        self._jobs, self._lane = jobs, f"surface-{caption}"
        self._colour, self._opacity, self._coloured, self._faded = colour, 1.0, True, False
        self._frame: np.ndarray | None = None
        self._view = np.eye(4)
        self._stack = QStackedLayout()
        self._stack.addWidget(self.still)
        self.head = row(label(caption.upper(), "caption"), self.name, margins=(12, 10, 12, 2))
        self.head.setStretch(1, 1)
        body = column(self.head, self._stack, spacing=0)
        body.setStretch(1, 1)
        styled(self, "tile").setLayout(body)
        self.setAccessibleName(caption)
        self.setMinimumSize(150, 150)
        theme().changed.connect(self._tint)

    def start(self) -> None:
        """Make the plotter, once `load_vtk` has run."""
        if self.plotter is None:
            from shapesearch_gui.gui.viewer.vtk_scene import VtkScene

            frame = opengl_parent(self)
            self.plotter = VtkScene(frame)
            frame.setLayout(column(self.plotter))
            self.plotter.setAccessibleName(f"{self.accessibleName()} in 3D")
            self._stack.addWidget(frame)
            self._tint()
            self.started.emit()

    def say(self, glyph: str, text: str, name: str = "") -> None:
        """Show no model, and why."""
        self.cancel_pending()
        self._clear(name, None, glyph, text)

    def expect(self, name: str, picture: QImage | None, problem: str = "") -> None:
        """Show a model's thumbnail while it is being read, or since it cannot be."""
        self._clear(name, picture, "warning" if problem else "hourglass", problem, bool(problem))

    def cancel_pending(self) -> None:
        """Give up a model that `show_subject` has not yet shown."""
        self._jobs.cancel(self._lane)

    def show_subject(self, subject: Subject) -> None:
        if not has_opengl():
            self._set_subject(subject)
            return

        clay = colours().model

        def build(progress: Progress) -> VtkMesh:
            load_vtk(progress)
            from shapesearch_gui.gui.viewer.vtk_mesh import surface

            posed = subject.pose.apply(subject.shape.vertices)
            return surface(posed, subject.shape.faces, subject.normals, subject.colours, clay)

        def show(built: VtkMesh) -> None:
            self.start()
            assert self.plotter is not None
            self.plotter.show_surface(built)
            self.name.setText(_title(subject))
            self._stack.setCurrentIndex(1)
            self._set_subject(subject)

        self._jobs.latest(self._lane, build, show)

    def set_opacity(self, opacity: float) -> None:
        """Set the model's own opacity. 0 hides it, for an overlay that takes its place."""
        self._opacity = opacity
        self._tint()

    def set_look(self, coloured: bool, faded: bool) -> None:
        """Show the file's own colours or clay. What is `faded` lets a part of it stand out."""
        if (coloured, faded) != (self._coloured, self._faded):
            self._coloured, self._faded = coloured, faded
            self._tint()

    def name_part(self, part: str) -> None:
        """Name the part that is lit in the caption, or with "" the model again."""
        if subject := self.subject:
            self.name.setText(_title(subject, part))

    def set_view(self, matrix: np.ndarray) -> None:
        """Move and scale the posed model by a (4, 4) matrix, as for true scale."""
        self._view = matrix
        self._tint()

    def set_frame(self, matrix: np.ndarray | None) -> None:
        """The same for an inspector, whose matrix holds until it sets None."""
        self._frame = matrix
        self._tint()

    def release(self) -> None:
        """Free OpenGL's resources, which must happen before the window goes."""
        if self.plotter is not None:
            self.plotter.close()
            self.plotter = None

    def _clear(
        self, name: str, picture: QImage | None, glyph: str, text: str, unreadable: bool = False
    ) -> None:
        self.name.setText(name)
        self.still.picture, self.still.glyph, self.still.text = picture, glyph, text
        self.still.update()
        self._stack.setCurrentWidget(self.still)
        self._set_subject(None, unreadable)

    def _set_subject(self, subject: Subject | None, unreadable: bool = False) -> None:
        if subject is not self.subject or unreadable != self.unreadable:
            self.subject, self.unreadable = subject, unreadable
            self.changed.emit()

    def _tint(self) -> None:
        if self.plotter is not None:
            opacity = min(self._opacity, _FADED if self._faded else 1)
            clay = getattr(colours(), self._colour)
            self.plotter.place(self._view if self._frame is None else self._frame)
            self.plotter.tint(Look(colours().tile, clay, opacity, self._coloured))
