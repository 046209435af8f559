"""Lists the files and classes that have a problem, and what is done about each."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from shapesearch_gui.gui.theme import scaled_font
from shapesearch_gui.gui.widgets import STRETCH, ElidedLabel, column, label, row, styled, tooltip
from shapesearch_gui.gui.wizard.widgets import Icon
from shapesearch_gui.gui.wording import name_of
from shapesearch_gui.library.paths import shown
from shapesearch_gui.training.data.dataset import LEAST_PER_CLASS
from shapesearch_gui.training.data.vetting import VettedExamples

MOST_LISTED = 200  # Copies come last, so a long list leaves those out first.
_TOO_SMALL = f"Left out. A class needs at least {LEAST_PER_CLASS} different, usable models."


class WarningRow(QWidget):
    """One warning: an icon, the name of a file or class, and an explanation."""

    def __init__(self, title: str, text: str, path: str = "", harmless: bool = False) -> None:
        super().__init__()
        self.title, self.text = ElidedLabel(title), label(text, "muted", wrap=True)
        self.title.setFont(scaled_font(self.font(), 1, bold=True))
        self.setToolTip(tooltip(f"{path}\n{text}".strip()))
        glyph = Icon("copy", "muted", 18) if harmless else Icon("warning", "warning", 18)
        self.setLayout(row(column(glyph, STRETCH), column(self.title, self.text, spacing=1)))


class WarningList(QFrame):
    """The Worth knowing panel of the Data page. It is hidden while empty."""

    def __init__(self) -> None:
        super().__init__()
        self.notes: list[WarningRow] = []
        self._area = QScrollArea(widgetResizable=True)
        self._area.setAccessibleName("Worth knowing")
        self._area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        heading = label("Worth knowing", "muted")
        styled(self, "card").setLayout(column(heading, self._area, margins=(12, 10, 5, 5)))

    def set(self, vetted: VettedExamples) -> None:
        self.notes = [
            WarningRow(f"Class “{name}”", _TOO_SMALL) for name in vetted.small[:MOST_LISTED]
        ]
        self.notes += [
            WarningRow(
                name_of(Path(f.path)), shown(f.text), shown(f.path), harmless=f.kind == "copy"
            )
            for f in vetted.warnings[:MOST_LISTED]
        ]
        more = len(vetted.small) + len(vetted.warnings) - len(self.notes)
        last = label(f"And {more:,} more." if more else "", "muted")
        body = styled(QWidget(), "canvas")
        body.setLayout(column(*self.notes, last, STRETCH, spacing=12, margins=(0, 2, 6, 0)))
        self._area.setWidget(body)
        self.setVisible(bool(self.notes))
