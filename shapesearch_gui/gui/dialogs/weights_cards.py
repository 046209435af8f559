"""What a set of weights is for and what a switch to it costs, and cards to choose one from."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from shapesearch_gui.descriptors.weights.sets import Weights, list_weights
from shapesearch_gui.gui.choices import Choices
from shapesearch_gui.gui.controllers.library_jobs import LibraryJobs
from shapesearch_gui.gui.controllers.second_pass import FEATURE
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.widgets import button, column, label, row
from shapesearch_gui.gui.wording import counted, name_of
from shapesearch_gui.library.paths import shown
from shapesearch_gui.library.records import Status


def purpose(weights: Weights) -> str:
    """Describe a set of weights in a sentence or two."""
    gvcnn, about = weights.config.gvcnn, weights.config.description.strip()
    reads = (
        f"It reads {counted(len(gvcnn.cameras), 'view')} of each model."
        if gvcnn and not weights.bundled
        else ""
    )
    return shown(f"{about.rstrip('.')}. {reads}".strip() if about else reads)


def cost(name: str, status: Status) -> str:
    """Say what switching the library to the weights of this name would take."""
    now = f"“{name_of(Path(status.weights))}”"
    if name == status.next_weights:
        return f"The library is changing over. Search uses {now} until that is complete."
    if name == status.weights:
        return "Search uses these weights."
    if not status.models:
        return "The library is empty, so switching costs nothing."
    if name == status.previous_weights:
        return "Switching back is quick: only models that were added since are indexed."
    return (
        f"Switching indexes {counted(status.models, 'model')} again, in the background. Search "
        f"goes on with {now} meanwhile, and going back takes one click."
    )


class WeightsCards(QWidget):
    """Cards for choosing the library's weights. A choice changes nothing until Switch."""

    def __init__(self, session: Session, library_jobs: LibraryJobs) -> None:
        super().__init__()
        self._session, self._library_jobs = session, library_jobs
        self._sets: dict[str, Weights] = {}
        self.cards: Choices | None = None
        self.cost = label(role="muted", wrap=True)
        self.cost.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 2)
        self.switch = button("Switch", self._switch)
        self.switch.setEnabled(False)
        foot = row(self.cost, self.switch, spacing=16)
        foot.setStretch(0, 1)
        self._column = column(foot)
        self.setLayout(self._column)
        session.library_changed.connect(self._show)
        listing = session.jobs.start("files", lambda _: list_weights(), self._offer)
        self.destroyed.connect(lambda: listing.cancel())

    def _offer(self, sets: list[Weights]) -> None:
        self._sets = {weights.name: weights for weights in sets}
        bundled = sorted((w for w in sets if w.bundled), key=lambda w: sum(w.sizes.values()))
        options = {w.name: (shown(w.name), purpose(w)) for w in bundled}
        status = self._session.overview.status if self._session.overview else None
        wanted = (status.next_weights or status.weights) if status else ""
        if wanted and wanted not in options:
            about = next((purpose(w) for w in sets if w.name == wanted), "From a folder of yours.")
            options[wanted] = name_of(Path(wanted)), about
        self.cards = Choices(options, wanted)
        self.cards.chosen.connect(self._show)
        self._column.insertWidget(0, self.cards)
        self.setFocusProxy(self.cards)
        self._show()

    def _show(self) -> None:
        if self.cards and self.cards.current and self._session.overview:
            name, status = self.cards.current, self._session.overview.status
            self.cost.setText(self._small_change(name, status) or cost(name, status))
            self.switch.setEnabled(name != (status.next_weights or status.weights))

    def _small_change(self, name: str, status: Status) -> str:
        """Describe a switch that keeps the embeddings of search by shape, or else give ""."""
        old, new = self._sets.get(status.weights), self._sets.get(name)
        if not (old and new and status.models) or name in (status.weights, status.next_weights):
            return ""
        if new.fingerprints.items() < old.fingerprints.items():
            return (
                "Switching is quick, as no model is indexed again. Words and pictures stop working."
            )
        if old.fingerprints.items() < new.fingerprints.items():
            return f"Switching is quick. {FEATURE} is then added in the background."
        return ""

    def _switch(self) -> None:
        assert self.cards is not None
        self.switch.setEnabled(False)
        self._library_jobs.use_weights(self.cards.current)
