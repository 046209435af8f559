"""The line above the grid that says something about its rows."""

from PySide6.QtWidgets import QFrame

from shapesearch_gui.gui.empty_state import Step
from shapesearch_gui.gui.widgets import button, label, row, styled


class Remark(QFrame):
    """A sentence with an optional button. It is hidden while it has nothing to say."""

    def __init__(self) -> None:
        super().__init__()
        self._step: Step | None = None
        self.text = label(wrap=True)
        self.button = button("", lambda: self._step and self._step[1](), "link")
        line = row(self.text, self.button, margins=(10, 5, 6, 5))
        line.setStretch(0, 1)
        strip = styled(QFrame(), "chip")
        strip.setLayout(line)
        self.setLayout(row(strip, margins=(15, 4, 27, 0)))
        self.hide()

    def say(self, text: str, step: Step | None = None) -> None:
        self._step = step
        self.text.setText(text)
        self.button.setText(step[0] if step else "")
        self.button.setVisible(step is not None)
        self.setVisible(bool(text))
