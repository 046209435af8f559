"""Page 4: how the new weights compare with those in use."""

from pathlib import Path
from statistics import fmean

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QFrame,
    QStackedLayout,
    QTabWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from shapesearch_gui.gui.empty_state import EmptyState, Message
from shapesearch_gui.gui.theme import icon
from shapesearch_gui.gui.widgets import STRETCH, column, label, row, tooltip
from shapesearch_gui.gui.wizard.charts import Chart, Curve
from shapesearch_gui.gui.wizard.confusion import ConfusionMatrix
from shapesearch_gui.gui.wizard.controller import TrainingController
from shapesearch_gui.gui.wizard.searches import ExampleSearches
from shapesearch_gui.gui.wizard.widgets import Icon, Page, card, framed, table
from shapesearch_gui.gui.wording import counted, name_of, progress_text
from shapesearch_gui.library.paths import shown
from shapesearch_gui.training.comparison import WeightsComparison
from shapesearch_gui.training.metrics import RECALLS
from shapesearch_gui.training.other_models import OtherModels

NEARLY_PERFECT = 97  # mAP
VERDICTS = {
    "better": ("check-circle", "accent", "The new weights are better", ""),
    "unsure": (
        "question",
        "accent",
        "The new weights may be better",
        "On so few models, the lead could be chance.",
    ),
    "mixed": (
        "warning",
        "warning",
        "Your classes gain, but some other models lose",
        "Adding those as classes may help.",
    ),
    "same": (
        "minus-circle",
        "warning",
        "The new weights are no better",
        "More models, or the Long recipe, may help.",
    ),
    "worse": (
        "warning",
        "warning",
        "The new weights are worse",
        "Check that each class holds one kind of shape.",
    ),
}


def caveats(comparison: WeightsComparison) -> str:
    """Say which models the scores come from, and what may bias them."""
    held = counted(len(comparison.queries), "model")
    among = f"Each searched among {comparison.models - 1:,} others."
    if comparison.on_validation:
        text = (
            f"Scored on {held} held out of training. {among} They also chose each step's best "
            "epoch, which favours the new weights a little."
        )
    else:
        text = f"Scored on {held} from the test folders, which training never saw. {among}"
    if comparison.old_trained_on_classes:
        text += " The weights in use were trained on these classes, and may have seen these models."
    return text if comparison.finished else f"{text} Training was stopped early."


def about_others(others: OtherModels | None) -> str:
    """Say what the new weights do to the library's other models."""
    if others is None:
        return "The library's folders hold no other models to try."
    text = (
        f"Of {counted(others.count, 'other model')} tried, {others.claimed:,} would be taken for "
        f"one of your classes. {others.same_hits:.0f}% of their first hits stay."
    )
    if not others.folders:
        return f"{text} They are not sorted into folders, so their mAP is unknown."
    old, new = map(fmean, zip(*others.folders.values(), strict=True))
    text += f" By folder, their mAP goes {old:.1f} → {new:.1f}."
    if not others.harmed:
        return f"{text} No folder got noticeably worse."
    worst, folders = others.harmed[0], counted(len(others.folders), "folder")
    before, after = others.folders[worst]
    return (
        f"{text} Searches got worse in {len(others.harmed)} of {folders}, "
        f"most in “{shown(worst)}”: mAP {before:.1f} → {after:.1f}."
    )


def _padded(*parts: QWidget) -> QWidget:
    line = row(*parts, spacing=10, margins=(0, 10, 0, 0))
    for place in range(len(parts)):
        line.setStretch(place, 1)
    made = QWidget()
    made.setLayout(line)
    return made


def _titled(title: str, figure: QWidget, *more: QWidget) -> QFrame:
    layout = column(row(label(title, "muted"), STRETCH, *more), figure, margins=(12, 10, 12, 8))
    layout.setStretch(1, 1)
    return card(layout)


class ResultPage(Page):
    """Shows the verdict, the scores, example searches and confusion matrices."""

    step = "Result"
    title = "Did it help?"
    text = "mAP is 100 when every search lists the models of its own class before all others."

    def __init__(self, controller: TrainingController) -> None:
        super().__init__()
        self._controller = controller
        self._shown: WeightsComparison | None = None
        self.waiting = EmptyState()
        self._icon = Icon(side=36)
        self.verdict, self._advice = label(role="heading"), label(role="muted", wrap=True)
        self.score, self._first = label(role="title"), label(role="muted")
        self.caveats = label(role="muted", wrap=True)
        self.others = label(wrap=True)
        for figure in (self.score, self._first):
            figure.setAlignment(Qt.AlignmentFlag.AlignRight)
        words = column(STRETCH, self.verdict, self._advice, STRETCH, spacing=1)
        figures = column(self.score, self._first, spacing=0)
        banner = row(self._icon, words, figures, spacing=12, margins=(14, 8, 16, 8))
        banner.setStretch(1, 1)

        self.curves = Chart("Precision and recall", "Recall (%)", "Precision (%)")
        self.classes = table("Class", "Before", "After", "Change")
        self.confusion = ConfusionMatrix("Confusion before"), ConfusionMatrix("Confusion after")
        self.searches = ExampleSearches()
        self.held_out = table("Model", "Class", "Before", "After")
        self.held_out.header().setMinimumSectionSize(110)
        self.tabs = QTabWidget()
        key = label("Dashed: before.  Solid: after.", "caption")
        curves = _titled("Precision and recall", self.curves, key)
        self.tabs.addTab(_padded(curves, framed(self.classes)), "Scores")
        self.tabs.addTab(_padded(framed(self.searches)), "Example searches")
        matrices = [
            _titled(
                when,
                matrix,
                label("Rows: the query's class.  Columns: its first hit's.", "caption"),
            )
            for when, matrix in zip(("Before", "After"), self.confusion, strict=True)
        ]
        self.tabs.addTab(_padded(*matrices), "Confusion")
        self.tabs.addTab(_padded(framed(self.held_out)), "Held-out models")
        self.folders = table("Folder", "Before", "After", "Change")
        self.tabs.addTab(_padded(framed(self.folders)), "Other models")
        layout = column(card(banner), self.others, self.tabs, self.caveats, spacing=6)
        layout.setStretch(2, 1)
        found = QWidget()
        found.setLayout(layout)
        self._stack = QStackedLayout(self)
        self._stack.addWidget(framed(self.waiting))
        self._stack.addWidget(found)
        controller.changed.connect(self.enter)
        controller.ticked.connect(self.enter)

    def enter(self) -> None:
        controller, progress = self._controller, self._controller.progress
        self._stack.setCurrentIndex(1 if controller.comparison else 0)
        if controller.comparison and controller.comparison is not self._shown:
            self._show(controller.comparison)
        elif controller.state == "comparing":
            text = progress_text(progress.title or "Starting", progress.done, progress.total, None)
            self.waiting.say(Message("scales", "Comparing with the weights in use", text))
        elif not controller.comparison:
            text = f"{shown(controller.failure)} The new weights are kept.".strip()
            self.waiting.say(Message("scales", "They have not been compared", text))

    def _show(self, comparison: WeightsComparison) -> None:
        self._shown, old, new = comparison, comparison.old, comparison.new
        glyph, colour, verdict, advice = VERDICTS[comparison.verdict]
        if comparison.verdict == "same" and old.map >= NEARLY_PERFECT:
            advice = "Those already tell these classes apart."
        self._icon.set(glyph, colour)
        self.verdict.setText(verdict)
        self._advice.setText(f"Compared with “{shown(old.name)}”. {advice}")
        self.score.setText(f"mAP {old.map:.1f} → {new.map:.1f}")
        self._first.setText(f"First hit right: {old.nearest:.0f}% → {new.nearest:.0f}%")
        self.caveats.setText(caveats(comparison))
        recalls = (100 * RECALLS).tolist()
        lines = [
            Curve(recalls, old.precision.tolist(), "muted", dashed=True),
            Curve(recalls, new.precision.tolist()),
        ]
        lowest = min(old.precision.min(), new.precision.min())
        self.curves.draw(lines, (0, 100), (min(lowest // 20 * 20, 60), 100))
        names = [*comparison.classes, *(["No class"] if comparison.others else [])]
        for matrix, scores in zip(self.confusion, (old, new), strict=True):
            matrix.set(names, scores.confusion[: len(names), : len(names)])
        self.searches.set(comparison)
        _fill(self.classes, {c: (old.per_class[c], after) for c, after in new.per_class.items()})
        folders = comparison.others.folders if comparison.others else {}
        _fill(self.folders, dict(sorted(folders.items(), key=lambda f: f[1][1] - f[1][0])))
        self.tabs.setTabVisible(self.tabs.count() - 1, bool(folders))
        self.others.setText(about_others(comparison.others))
        self.held_out.clear()
        for query, *both in zip(comparison.queries, old.per_query, new.per_query, strict=True):
            item = _row(name_of(Path(query.path)), [query.label, *(f"{ap:.0f}" for ap in both)])
            item.setToolTip(0, tooltip(shown(query.path)))
            self.held_out.addTopLevelItem(item)


def _fill(changes: QTreeWidget, scores: dict[str, tuple[float, float]]) -> None:
    """List each name with its mAP before and after."""
    changes.clear()
    for name, (before, after) in scores.items():
        change = round(after, 1) - round(before, 1)
        item = _row(name, [f"{before:.1f}", f"{after:.1f}", f"{change:+.1f}"])
        if abs(change) >= 1:
            item.setIcon(
                3, icon(*(("arrow-up", "accent") if change > 0 else ("arrow-down", "warning")))
            )
        changes.addTopLevelItem(item)


def _row(name: str, cells: list[str]) -> QTreeWidgetItem:
    item = QTreeWidgetItem([name, *cells])
    item.setToolTip(0, tooltip(name))
    return item
