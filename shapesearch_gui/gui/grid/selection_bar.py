"""The line under the grid that says what a command would act on."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from shapesearch_gui.gui.widgets import STRETCH, ElidedLabel, button, row, styled
from shapesearch_gui.gui.wording import counted


class SelectionBar(QWidget):
    """It is hidden while one plain model, or none, is selected."""

    def __init__(self, select_folded: Callable[[], object]) -> None:
        super().__init__()
        self.text = ElidedLabel(role="muted")
        self.button = button("Select those too", select_folded, "link")
        styled(self, "tile").setLayout(row(self.text, self.button, STRETCH, margins=(16, 0, 8, 0)))
        self.setFixedHeight(self.button.sizeHint().height() + 2)
        self.hide()

    def say(self, selected: int, folded: int) -> None:
        """`folded` models are out of sight in the stacks of the `selected` ones."""
        without = f", without {counted(folded, 'model')} folded beneath" if folded else ""
        self.text.setText(f"{selected:,} selected{without}")
        self.button.setVisible(folded > 0)
        self.setVisible(selected > 1 or folded > 0)
