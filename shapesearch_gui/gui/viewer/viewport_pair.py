"""The query and the selected model side by side, under one camera."""

from collections import OrderedDict
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from shapesearch_gui.gui.jobs import Patient
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.viewer.loading import link_soon, load_vtk
from shapesearch_gui.gui.viewer.opengl import has_opengl
from shapesearch_gui.gui.viewer.subject import Facts, Subject, read_subject
from shapesearch_gui.gui.viewer.viewport import Viewport
from shapesearch_gui.gui.widgets import column, label, row, styled
from shapesearch_gui.gui.wording import name_of
from shapesearch_gui.library.records import Entry
from shapesearch_gui.progress import Progress

PATIENCE_MS = 250  # the last model stays this long, so that a quick read shows no still
NO_OPENGL = "Turning a model needs OpenGL 3.2. Update your graphics driver."
KEPT = 16  # models in memory
KEPT_VERTICES = 200_000  # each; larger ones are read again


class Feed(QObject):
    """Keeps one viewport on one model: its thumbnail at once, then the model itself."""

    changed = Signal()  # `facts` or `picture`

    def __init__(self, session: Session, viewport: Viewport, kept: OrderedDict) -> None:
        super().__init__(viewport)
        self._session, self._viewport, self._kept = session, viewport, kept
        self._lane = f"read-{viewport.accessibleName()}"
        self._key: object = None
        self._name = ""
        self.facts: Entry | Facts | None = None
        self.picture: QImage | None = None
        self._patience = QTimer(self, singleShot=True, interval=PATIENCE_MS)
        self._patience.timeout.connect(self._show_still)
        viewport.changed.connect(self._patience.stop)
        session.thumbnails.loaded.connect(self._find_picture)

    def clear(self, glyph: str, text: str, name: str = "") -> None:
        self._begin(None, name, None)
        self._viewport.say(glyph, text, name)

    def wait(self, path: Path) -> None:
        """Name a model that is not to be read yet."""
        if self._key != path:
            self._begin(path, name_of(path), None)
            self._patience.start()

    def show(self, path: Path, entry: Entry | None, up: str | None = None, hash: str = "") -> None:
        """A query's `up` and `hash` are those that it was searched with."""
        library = self._session.library
        overview = self._session.overview
        usual = overview.status.up if overview else "auto"
        wanted = up or (entry and entry.up) or usual
        key = (path, hash or (entry and entry.hash), entry and entry.offline, wanted)
        if key == self._key:
            self.facts = entry or self.facts
            self.changed.emit()
            return
        self._begin(key, name_of(path), entry)
        self._patience.start(PATIENCE_MS if has_opengl() else 0)

        def read(progress: Progress) -> tuple[Subject, Facts | None]:
            return library.run_in_worker(
                read_subject, path, wanted, not entry, progress=Patient(progress)
            )

        def done(reading: tuple[Subject, Facts | None]) -> None:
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
            self._viewport.show_subject(subject)

        def failed(reason: str) -> None:
            self._patience.stop()
            text = "Its drive or share is absent." if entry and entry.offline else reason
            self._viewport.expect(self._name, self.picture, text)

        if key in self._kept:
            done((self._kept[key], None))
        else:
            self._session.jobs.start(self._lane, read, done, failed)

    def _begin(self, key: object, name: str, entry: Entry | None) -> None:
        self._session.jobs.cancel(self._lane)
        self._viewport.hold()
        self._patience.stop()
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
        self._patience.stop()
        self._viewport.expect(self._name, self.picture)


class ViewportPair(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.query = Viewport(session.jobs, "Query", "query")
        self.selected = Viewport(session.jobs, "Selected")
        kept: OrderedDict[object, Subject] = OrderedDict()
        self.query_feed = Feed(session, self.query, kept)
        self.selected_feed = Feed(session, self.selected, kept)
        both = row(spacing=1)
        for viewport in (self.query, self.selected):
            both.addWidget(viewport, 1)
            viewport.started.connect(self._link)
        self.note = label(NO_OPENGL, "footnote", wrap=True)
        self.note.setAlignment(Qt.AlignmentFlag.AlignCenter)
        whole = column(both, self.note, spacing=1)
        whole.setStretch(0, 1)
        styled(self, "line").setLayout(whole)
        self.note.setVisible(not has_opengl())
        for signal in (session.place_changed, session.listed, session.selection_changed):
            signal.connect(self._show)
        self._show()

    def begin(self) -> None:
        """Load VTK ahead of need. Call it once the window is up."""
        if has_opengl():
            # Ahead of the networks: their import would wait for the linker, with the GIL held.
            self._session.jobs.start(
                "warm", link_soon, lambda _: self._prepare(self.selected, self.query)
            )

    def go_home(self) -> None:
        if self.selected.plotter is not None:
            self.selected.plotter.go_home()

    def shut(self) -> None:
        self.selected.shut()
        self.query.shut()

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
        session, feed = self._session, self.query_feed
        place, results = session.place, session.results
        self.query.setVisible(bool(session.beside or place.query))
        if session.beside:
            feed.show(session.beside.path, session.beside)
        elif place.query is None:
            feed.clear("", "")
        elif results:
            up = results.up if results.hash else place.up  # An empty library reads no query.
            feed.show(place.query, results.entry, up, results.hash)
        elif session.answer.failure and session.answer.place == place:
            feed.clear("warning", "", name_of(place.query))
        else:  # The search has the processor first.
            feed.wait(place.query)
        if session.selected:
            self.selected_feed.show(session.selected.path, session.selected)
        else:
            self.selected_feed.clear("cursor", "Select a model to see it in 3D")
