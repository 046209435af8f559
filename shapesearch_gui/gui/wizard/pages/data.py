"""Page 1: which models, in which classes, and what is wrong with any of them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QRect, QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QStackedWidget, QTreeWidgetItem, QWidget

from shapesearch_gui.gui.choices import Choices
from shapesearch_gui.gui.dialogs.questions import ask_for_folder
from shapesearch_gui.gui.empty_state import EmptyState, Message
from shapesearch_gui.gui.grid.delegate import draw_picture
from shapesearch_gui.gui.jobs import Job
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.theme import icon
from shapesearch_gui.gui.widgets import STRETCH, Bar, button, column, label, row, styled, tooltip
from shapesearch_gui.gui.wizard import sources
from shapesearch_gui.gui.wizard.data_warnings import WarningList
from shapesearch_gui.gui.wizard.sources import DataSource
from shapesearch_gui.gui.wizard.widgets import Page, framed, pixmap_of, table
from shapesearch_gui.gui.wording import name_of, progress_text
from shapesearch_gui.library.paths import shown, sort_name
from shapesearch_gui.locations import bundled
from shapesearch_gui.processes.workers import Workers
from shapesearch_gui.progress import Progress
from shapesearch_gui.training.data.copies import CopyVerdicts
from shapesearch_gui.training.data.dataset import Example
from shapesearch_gui.training.data.vetting import FileSummary, VettedExamples

LANE = "classes"
SIDE = 40  # pixels of a thumbnail
SOURCES = {
    "folder": ("A folder…", "Each subfolder is a class"),
    "folders": ("Library folders", "Each folder is a class"),
    "tags": ("Library tags", "Each tag is a class"),
    "samples": ("The samples", "To see how it works"),
}
_WELCOME = Message(
    "stack",
    "Choose your examples",
    "5 to 30 models in each class is plenty. Your files are only read.",
)
_ON, _OFF = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class DataPage(Page):
    """Chooses the labelled models, reads them in a job, and lists their classes."""

    step = "Data"
    title = "Choose the classes to train on"
    text = "A class is a group of models that a search should find for each other, such as hinges."

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._jobs = session, session.jobs
        self.source: DataSource | None = None
        self.vetted: VettedExamples | None = None
        self._examples: list[Example] = []
        self._summaries: dict[str, FileSummary] = {}
        self._verdicts: CopyVerdicts = {}
        self._undrawn: dict[str, list[str]] = {}
        self._job: Job | None = None
        self.rows: dict[str, QTreeWidgetItem] = {}
        self.sources = Choices(SOURCES)
        self.empty = EmptyState(_WELCOME)
        self.classes = table("Class", "Models", "")
        self.warnings = WarningList()
        self.warnings.setFixedWidth(300)
        self.summary, self._bar = label(wrap=True), Bar()
        self._bar.setFixedWidth(140)
        found = QWidget()
        ticks = [
            button(text, partial(self._tick_all, s)) for text, s in (("All", _ON), ("None", _OFF))
        ]
        listed = column(framed(self.classes), row(*ticks, STRETCH, spacing=6), spacing=6)
        found.setLayout(row(listed, self.warnings, spacing=10))
        self._body = QStackedWidget()
        self._body.addWidget(framed(self.empty))
        self._body.addWidget(found)
        foot = row(self._bar, self.summary, spacing=10)
        layout = column(self.sources, self._body, foot, spacing=10)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._bar.hide()
        self._timer = QTimer(self, interval=200)
        self._timer.timeout.connect(self._show_progress)
        self.sources.chosen.connect(self._chosen)
        self.classes.itemChanged.connect(self._check)

    @property
    def ready(self) -> bool:
        """Whether the chosen models are enough to train on."""
        return bool(self.vetted and not self.vetted.error)

    @property
    def whole_folder(self) -> Path | None:
        """The folder, if `shapesearch train` would take the same models from it."""
        assert self.source and self.vetted
        return None if len(self._ticked()) < len(self.rows) else self.source.folder

    def enter(self) -> None:
        if self.rows and not self.vetted:
            self._check()

    def pause(self) -> None:
        """Stop reading files. `enter` goes on with it."""
        self._jobs.cancel(LANE)
        if not self.vetted:
            self._idle("")
        if self.source and not self.rows:
            self.empty.say(_WELCOME)

    def take(self, source: DataSource) -> None:
        """Start reading the models of this source."""
        self.source, self.vetted, self._summaries, self.rows = source, None, {}, {}
        self.sources.choose(source.kind)
        self.classes.clear()
        self.empty.say(Message("magnifying-glass", "Looking for models…"))
        self._body.setCurrentIndex(0)
        self._verdicts = {}
        library, summaries, verdicts = self._session.library, self._summaries, self._verdicts

        def work(progress: Progress) -> VettedExamples:
            with Workers() as workers:
                examples = sources.find_examples(source, library, workers, progress)
                self._jobs.post(lambda: None if progress.cancelled else self._list(examples))
                return sources.read_and_vet(examples, summaries, verdicts, workers, progress)

        self._start(work)

    def _chosen(self, kind: str) -> None:
        if kind == "folder":
            self.sources.choose(self.source.kind if self.source else "")
            title = "Choose a folder of classes"
            ask_for_folder(self, title, lambda f: self.take(DataSource(kind, name_of(f), f)))
        elif kind == "samples":
            self.take(DataSource(kind, "Samples", (bundled("resources") / "samples").resolve()))
        else:
            self.take(DataSource(kind, f"My {kind}"))

    def _ticked(self) -> set[str]:
        return {name for name, item in self.rows.items() if item.checkState(0) == _ON}

    def _tick_all(self, state: Qt.CheckState) -> None:
        with QSignalBlocker(self.classes):  # The models are checked once, not for each class.
            for item in self.rows.values():
                item.setCheckState(0, state)
        self._check()

    def _check(self) -> None:
        ticked, summaries, verdicts = self._ticked(), self._summaries, self._verdicts
        examples = [example for example in self._examples if example.label in ticked]

        def work(progress: Progress) -> VettedExamples:
            with Workers() as workers:
                return sources.read_and_vet(examples, summaries, verdicts, workers, progress)

        self._start(work)

    def _start(self, work: Callable[[Progress], VettedExamples]) -> None:
        self.vetted = None
        self._job = self._jobs.latest(LANE, work, self._show_vetted, self._failed)
        self._timer.start()
        self.changed.emit()

    def _list(self, examples: list[Example]) -> None:
        self._examples, paths = examples, sources.by_class(examples)
        self._undrawn = {name: list(sources.thumbnail_paths(paths[name])) for name in paths}
        blank = self._thumbnail_strip([])
        for name in sorted(paths, key=sort_name):
            item = self.rows[name] = QTreeWidgetItem([name, f"{len(paths[name]):,}"])
            item.setCheckState(0, _ON)
            item.setToolTip(0, tooltip(name))
            item.setData(2, Qt.ItemDataRole.DecorationRole, blank)
        self.classes.addTopLevelItems(list(self.rows.values()))
        self.warnings.hide()
        self._body.setCurrentIndex(1)

    def _show_progress(self) -> None:
        assert self._job
        job = self._job
        self._bar.show()
        self._bar.fill(job.done, job.total)
        text = progress_text(job.title or "Checking", job.done, job.total, job.seconds_left)
        styled(self.summary, "muted").setText(text)
        self._draw()

    def _draw(self) -> None:
        with QSignalBlocker(self.classes):
            for name, paths in list(self._undrawn.items()):
                if name in self.rows and all(path in self._summaries for path in paths):
                    files = [file for path in paths if (file := self._summaries[path].picture)]
                    self.rows[name].setData(
                        2, Qt.ItemDataRole.DecorationRole, self._thumbnail_strip(files)
                    )
                    del self._undrawn[name]

    def _thumbnail_strip(self, files: list[bytes]) -> QPixmap:
        ratio = self.devicePixelRatioF()
        strip = QPixmap(round(sources.PICTURES * (SIDE + 4) * ratio), round(SIDE * ratio))
        strip.setDevicePixelRatio(ratio)
        strip.fill(Qt.GlobalColor.transparent)
        with QPainter(strip) as painter:
            for place, file in enumerate(files):
                draw_picture(painter, QRect(place * (SIDE + 4), 0, SIDE, SIDE), pixmap_of(file))
        return strip

    def _show_vetted(self, found: VettedExamples) -> None:
        self.vetted, sizes = found, found.sizes
        self._draw()
        with QSignalBlocker(self.classes):
            for name, paths in sources.by_class(self._examples).items():
                used = f"{sizes[name]:,} of " if 0 < sizes[name] < len(paths) else ""
                few = ", too few" if name in found.small else ""
                self.rows[name].setText(1, f"{used}{len(paths):,}{few}")
                self.rows[name].setIcon(1, icon("warning", "warning") if few else QIcon())
        self.warnings.set(found)
        tested = sum(example.part == "test" for example in found.examples)
        text = f"{len(found.examples):,} models in {len(sizes):,} classes. "
        if tested:
            text += f"The {tested:,} in test folders are only used to score the result."
        else:
            text += "A few of each class are held out, to score the result."
        self._idle(found.error or text, "warning" if found.error else "")

    def _failed(self, reason: str) -> None:
        self.empty.say(Message("folder-open", "No classes were found", shown(reason)))
        self._body.setCurrentIndex(0)
        self._idle("")

    def _idle(self, text: str, role: str = "") -> None:
        self._timer.stop()
        self._bar.hide()
        styled(self.summary, role).setText(text)
        self.changed.emit()
