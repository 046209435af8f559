"""Page 5: names and saves the weights, and shows the library's switch to them."""

from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLineEdit, QStackedLayout, QWidget

from shapesearch_gui.gui.controllers.library_jobs import LibraryJobs
from shapesearch_gui.gui.empty_state import EmptyState, Message
from shapesearch_gui.gui.session import INDEXING, Session
from shapesearch_gui.gui.widgets import STRETCH, column, label, menu_text, row, styled
from shapesearch_gui.gui.wizard.controller import TrainingController
from shapesearch_gui.gui.wizard.naming import free_name
from shapesearch_gui.gui.wizard.widgets import Icon, Page, card, framed
from shapesearch_gui.gui.wording import name_of, progress_text
from shapesearch_gui.library.paths import shown


class UsePage(Page):
    """Asks for a name, and then shows the progress of indexing with the new weights."""

    step = "Use"
    title = "Save and use the weights"
    text = "Saved weights can serve any of your libraries. File ▸ Weights lists them."

    def __init__(
        self, session: Session, library_jobs: LibraryJobs, controller: TrainingController
    ) -> None:
        super().__init__()
        self._session, self._library_jobs, self._controller = session, library_jobs, controller
        self.saved = ""  # their name
        self.saving = False
        self._old = "default"
        self.name = QLineEdit(maxLength=80)
        self.name.setAccessibleName("Name")
        self.name.setMaximumWidth(380)
        self.problem = label(role="warning", wrap=True)
        self._facts = [label(wrap=True) for _ in range(3)]
        facts = column(spacing=14, margins=(0, 4, 0, 0))
        glyphs = ("arrows-clockwise", "magnifying-glass", "arrow-counter-clockwise")
        for glyph, fact in zip(glyphs, self._facts, strict=True):
            facts.addLayout(row(Icon(glyph), fact, spacing=12))
        naming = column(label("Name", "caption"), self.name, self.problem, spacing=5)
        parts = (naming, label("When you use them", "caption"), facts)
        form = QWidget()
        form.setLayout(column(card(column(*parts, margins=(22, 20, 22, 24))), STRETCH))
        self.state = EmptyState()
        self._stack = QStackedLayout(self)
        self._stack.addWidget(form)
        self._stack.addWidget(framed(self.state))
        self._timer = QTimer(self, interval=250)
        self._timer.timeout.connect(self._follow)
        self.name.textChanged.connect(self._typed)
        self.name.returnPressed.connect(lambda: self.save(use=True))

    @property
    def ready(self) -> bool:
        return bool(self.name.text().strip()) and not self.saving

    def enter(self) -> None:
        request, overview = self._controller.request, self._session.overview
        assert request and overview
        self.saved, self._old = "", overview.status.weights
        self._stack.setCurrentIndex(0)
        old = name_of(Path(self._old))
        facts = (
            "The library is indexed again, in the background.",
            f"Search goes on with “{old}” until that is complete.",
            f"Going back to “{old}” takes one click, and no new indexing.",
        )
        for fact, text in zip(self._facts, facts, strict=True):
            fact.setText(text)

        def suggest(name: str) -> None:
            if not self.name.isModified():
                self.name.setText(name)
                self.name.selectAll()

        self._session.jobs.start("files", lambda _: free_name(request.title), suggest)
        self.name.setFocus()

    def save(self, use: bool) -> None:
        """Save the weights under the typed name. With `use`, switch the library to them."""
        name = self.name.text().strip()
        if not self.ready or self.saved:
            return

        def done() -> None:
            self.saved, self.saving = name, False
            self.name.clear()
            self.name.setModified(False)
            if use:
                self._library_jobs.use_weights(name)
            self._stack.setCurrentIndex(1)
            self._timer.start()
            self._follow()

        def failed(reason: str) -> None:
            self.saving = False
            self.problem.setText(shown(reason))
            self.changed.emit()

        self.saving = True
        self._controller.save(name, done, failed)
        self.changed.emit()

    def _typed(self) -> None:
        self.problem.clear()
        self.changed.emit()

    def _follow(self) -> None:
        overview, old = self._session.overview, name_of(Path(self._old))
        if not self.isVisible() or not self.saved or not overview:
            self._timer.stop()
            return
        jobs = [job for job in self._session.jobs.active if job.lane == INDEXING]
        back = [(menu_text(f"Go back to “{old}”"), self._go_back)]
        status = overview.status
        if status.weights == self.saved:
            text = "Try a search in the main window."
            message = Message("check", f"Search now uses “{self.saved}”", text, back)
        elif jobs and status.next_weights == self.saved:
            job = jobs[0]
            text = progress_text(job.title or job.name, job.done, job.total, job.seconds_left)
            text += f"\nSearch uses “{old}” until then. You can close this window."
            message = Message("arrows-clockwise", f"Changing to “{self.saved}”", text, back)
        else:
            text = f"Search uses “{name_of(Path(status.weights))}”."
            steps = [] if jobs else [("Use them now", self._use)]
            message = Message("floppy-disk", f"Saved as “{self.saved}”", text, steps)
        if message.title == self.state.title.text() and len(message.steps) == len(
            self.state.buttons
        ):
            self.state.text.setText(message.text)  # Replacing a button could lose a click.
        else:
            self.state.say(message)
            for made in self.state.buttons:  # Only Done should stand out.
                styled(made, "")

    def _use(self) -> None:
        self._library_jobs.use_weights(self.saved)

    def _go_back(self) -> None:
        self._library_jobs.use_weights(self._old)
