"""Example searches, with the first hits of the old weights above those of the new."""

from pathlib import Path

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QGridLayout, QScrollArea, QWidget

from shapesearch_gui.gui.grid.delegate import draw_picture
from shapesearch_gui.gui.theme import icon, ink
from shapesearch_gui.gui.widgets import STRETCH, ElidedLabel, column, label, row, styled, tooltip
from shapesearch_gui.gui.wizard.widgets import pixmap_of
from shapesearch_gui.gui.wording import name_of
from shapesearch_gui.training.comparison import WeightsComparison
from shapesearch_gui.training.data.dataset import Example

SIDE = 46  # pixels of a hit
_KINDS = {1: ["The only search"], 2: ["The best change", "The worst change"]}
_ALL = ["The best change", "The median change", "The worst change"]


class Thumbnail(QWidget):
    """A model's picture, marked with a cross if it is a hit of the wrong class."""

    def __init__(self, example: Example, file: bytes, side: int, wrong: bool = False) -> None:
        super().__init__()
        self.wrong, self._picture = wrong, pixmap_of(file)
        self.setFixedSize(side, side)
        words = f"{name_of(Path(example.path))}\nClass: {example.label or 'none'}"
        self.setToolTip(tooltip(words))
        self.setAccessibleName(words)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(ink("warning"), 1) if self.wrong else QPen(Qt.PenStyle.NoPen))
            painter.setBrush(ink("warning_tint" if self.wrong else "tile"))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
            draw_picture(painter, self.rect().adjusted(3, 3, -3, -3), self._picture)
            if self.wrong:
                icon("x-bold", "warning").paint(painter, QRect(self.width() - 13, 3, 10, 10))


class ExampleSearches(QScrollArea):
    """Shows the searches that gained most, in between and least."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName("Example searches")

    def set(self, comparison: WeightsComparison) -> None:
        kinds = _KINDS.get(len(comparison.shown), _ALL)
        rows = [_search(comparison, *pair) for pair in zip(comparison.shown, kinds, strict=True)]
        body = styled(QWidget(), "canvas")
        body.setLayout(column(*rows, STRETCH, spacing=12, margins=(8, 6, 8, 4)))
        self.setWidget(body)


def _search(comparison: WeightsComparison, index: int, kind: str) -> QGridLayout:
    query, pictures = comparison.queries[index], comparison.pictures
    grid = QGridLayout()
    grid.setHorizontalSpacing(12)
    grid.setVerticalSpacing(4)
    grid.addWidget(Thumbnail(query, pictures[query.path], 2 * SIDE + 4), 0, 0, 2, 1)
    name, group = ElidedLabel(name_of(Path(query.path))), ElidedLabel(query.label, "muted")
    grid.addLayout(
        column(STRETCH, label(kind, "caption"), name, group, STRETCH, spacing=1), 0, 1, 2, 1
    )
    grid.setColumnStretch(1, 1)
    for line, (when, scores) in enumerate((("Before", comparison.old), ("After", comparison.new))):
        hits = [
            Thumbnail(hit, pictures[hit.path], SIDE, wrong=hit.label != query.label)
            for hit in scores.hits[index]
        ]
        score = label(f"{scores.per_query[index]:.0f}", "muted")
        score.setToolTip("This search's average precision, from 0 to 100")
        score.setFixedWidth(score.fontMetrics().horizontalAdvance("1000"))
        grid.addWidget(label(when, "muted"), line, 2, Qt.AlignmentFlag.AlignRight)
        grid.addLayout(row(*hits, spacing=4), line, 3)
        grid.addWidget(score, line, 4)
    return grid
