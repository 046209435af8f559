"""The query and the selected model side by side, under one camera."""

from collections import OrderedDict
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from shapesearch_gui.gui.jobs import DelayedCancel
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.viewer.display import Display
from shapesearch_gui.gui.viewer.highlights import Highlights
from shapesearch_gui.gui.viewer.loading import load_vtk, preload_libraries
from shapesearch_gui.gui.viewer.opengl import has_opengl
from shapesearch_gui.gui.viewer.picture_view import PictureView
from shapesearch_gui.gui.viewer.subject import FileFacts, Subject, read_subject
from shapesearch_gui.gui.viewer.viewport import Viewport
from shapesearch_gui.gui.widgets import column, label, row, styled
from shapesearch_gui.gui.wording import name_of
from shapesearch_gui.library.records import Entry
from shapesearch_gui.progress import Progress

DELAY_MS = 250  # the last model stays this long, so that a quick read shows no still
NO_OPENGL = "Turning a model needs OpenGL 3.2. Update your graphics driver."
TO_SCALE = "Both models are at one scale."
KEPT = 16  # models in memory
KEPT_VERTICES = 200_000  # each; larger ones are read again


class ViewportLoader(QObject):
    """Loads a model into a viewport: its thumbnail at once, then the model itself."""

    changed = Signal()  # `facts` or `picture`

    def __init__(self, session: Session, viewport: Viewport, kept: OrderedDict) -> None:
        super().__init__(viewport)
        self._session, self._viewport, self._kept = session, viewport, kept
        self._lane = f"read-{viewport.accessibleName()}"
        self._key: object = None
        self._name = ""
        self.facts: Entry | FileFacts | None = None
        self.picture: QImage | None = None
        self._delay = QTimer(self, singleShot=True, interval=DELAY_MS)
        self._delay.timeout.connect(self._show_still)
        viewport.changed.connect(self._delay.stop)
        session.thumbnails.loaded.connect(self._find_picture)

    def clear(self, glyph: str, text: str, name: str = "") -> None:
        self._begin(None, name, None)
        self._viewport.say(glyph, text, name)

    def wait(self, path: Path) -> None:
        """Name a model that is not to be read yet."""
        if self._key != path:
            self._begin(path, name_of(path), None)
            self._delay.start()

    def show(
        self,
        path: Path,
        entry: Entry | None,
        up: str | None = None,
        hash: str = "",
        part: int | None = None,
    ) -> None:
        """A query's `up` and `hash` are those that it was searched with. A `part` shows alone."""
        library = self._session.library
        overview = self._session.overview
        usual = overview.status.up if overview else "auto"
        wanted = up or (entry.up if entry and not part else None) or usual
        key = (path, hash or (entry and entry.hash), entry and entry.offline, wanted, part)
        facts = None if part else entry
        if key == self._key:
            self.facts = facts or self.facts
            self.changed.emit()
            return
        self._begin(key, name_of(path), facts)
        self._delay.start(DELAY_MS if has_opengl() else 0)

        def read(progress: Progress) -> tuple[Subject, FileFacts | None]:
            return library.run_in_worker(
                read_subject, path, wanted, not facts, part, progress=DelayedCancel(progress)
            )

        def done(reading: tuple[Subject, FileFacts | None]) -> None:
            subject, facts = reading
            if facts:
                self.facts, self.picture = facts, QImage.fromData(facts.thumbnail)
                self.changed.emit()
            elif len(subject.shape.vertices) <= KEPT_VERTICES:
                self._kept[key] = subject
                self._kept.move_to_end(key)
                while len(self._kept) > KEPT:
                    self._kept.popitem(last=False)
            if not has_opengl() or self._viewport.subject is None:
                self._show_still()
            elif self._viewport.subject is subject:  # No `changed` will come to stop the timer.
                self._delay.stop()
            self._viewport.show_subject(subject)

        def failed(reason: str) -> None:
            self._delay.stop()
            text = "Its drive or share is absent." if entry and entry.offline else reason
            self._viewport.expect(self._name, self.picture, text)

        if key in self._kept:
            done((self._kept[key], None))
        else:
            self._session.jobs.start(self._lane, read, done, failed)

    def _begin(self, key: object, name: str, entry: Entry | None) -> None:
        self._session.jobs.cancel(self._lane)
        self._viewport.cancel_pending()
        self._delay.stop()
        self._key, self._name, self.facts, self.picture = key, name, entry, None
        self._find_picture()
        self.changed.emit()

    def _find_picture(self) -> None:
        if self.picture is None and isinstance(self.facts, Entry):
            pixmap = self._session.thumbnails.get(self.facts)
            if pixmap:
                self.picture = self._viewport.still.picture = pixmap.toImage()
                self._viewport.still.update()
                self.changed.emit()

    def _show_still(self) -> None:
        self._delay.stop()
        self._viewport.expect(self._name, self.picture)


class ViewportPair(QWidget):
    """The two viewports, which follow the query and the selection."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.query = Viewport(session.jobs, "Query", "query")
        self.selected = Viewport(session.jobs, "Selected")
        kept: OrderedDict[object, Subject] = OrderedDict()
        self.query_loader = ViewportLoader(session, self.query, kept)
        self.selected_loader = ViewportLoader(session, self.selected, kept)
        self.picture = PictureView(session)
        self.display = Display(session, self.query, self.selected)
        self.highlights = Highlights(session, self.display, self.query, self.selected)
        both = row(spacing=1)
        both.addWidget(self.picture, 1)
        for viewport in (self.query, self.selected):
            both.addWidget(viewport, 1)
            viewport.started.connect(self._link)
        self.note = label(NO_OPENGL, "footnote", wrap=True)
        self.note.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.scale_note = label(TO_SCALE, "footnote")
        self.scale_note.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.scale_note.setToolTip("A file that declares no unit counts as millimetres.")
        self._column = column(both, self.note, self.scale_note, spacing=1)
        self._column.setStretch(0, 1)
        styled(self, "line").setLayout(self._column)
        self.note.setVisible(not has_opengl())
        for signal in (
            session.location_changed,
            session.rows_changed,
            session.selection_changed,
            self.display.lent_changed,
        ):
            signal.connect(self._show)
        self._show()

    def begin(self) -> None:
        """Load VTK ahead of need. Call it once the window is up."""
        if has_opengl():
            # Ahead of the networks: their import would wait for the linker, with the GIL held.
            self._session.jobs.start(
                "warm", preload_libraries, lambda _: self._prepare(self.selected, self.query)
            )

    def add_bar(self, bar: QWidget) -> None:
        """Put a tool's bar under the viewports."""
        self._column.addWidget(bar)

    def set_true_scale(self, true: bool) -> None:
        """Draw both models at one scale, or with False each as large as its viewport allows."""
        self._session.settings.true_scale = true
        self.display.show()
        self._show()

    def reset_view(self) -> None:
        if self.selected.plotter is not None:
            self.selected.plotter.reset_view()

    def release(self) -> None:
        self.selected.release()
        self.query.release()

    def _prepare(self, first: Viewport, *rest: Viewport) -> None:
        """One at a time, which lets other events through."""

        def start(_: None) -> None:
            first.start()
            if rest:
                self._prepare(*rest)

        self._session.jobs.start("vtk", load_vtk, start)

    def _link(self) -> None:
        if self.query.plotter is not None and self.selected.plotter is not None:
            self.selected.plotter.follow(self.query.plotter)

    def _show(self) -> None:
        session, loader = self._session, self.query_loader
        location, results = session.location, session.results
        beside, model = session.browsing.beside, session.browsing.example
        self.query.setVisible(bool(beside) or isinstance(model, Path))
        scaled = session.settings.true_scale and has_opengl() and not self.display.lent
        self.scale_note.setVisible(scaled and not self.query.isHidden())
        if beside:
            loader.show(beside.path, beside)
        elif not isinstance(model, Path):
            loader.clear("", "")
        elif results and results.part and results.query == model:
            entry = session.rows.entries.get(model)
            loader.show(model, entry, location.up, results.hash, results.part.number)
        elif results and results.hash:  # The query is this model alone.
            loader.show(model, results.entry, results.up, results.hash)
        elif results:
            loader.show(model, session.rows.entries.get(model), location.up)
        elif session.rows.failure and session.rows.location == location:
            loader.clear("warning", "", name_of(model))
        else:  # The search has the processor first.
            loader.wait(model)
        if session.selected:
            # The inspectors and Compare take the lit part in place of the whole file.
            part = self.highlights.part(self.selected) if self.display.lent else None
            self.selected_loader.show(session.selected.path, session.selected, part=part)
        else:
            self.selected_loader.clear("cursor", "Select a model to see it in 3D")
