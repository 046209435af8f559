"""The filter on real dimensions: "about this big"."""

from functools import partial
from itertools import takewhile

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QDoubleSpinBox,
    QFrame,
    QPushButton,
    QSpinBox,
)

from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.theme import icon
from shapesearch_gui.gui.widgets import STRETCH, button, column, form, label, row, styled
from shapesearch_gui.gui.wording import dimensions

SIDES = ("Longest side", "Middle side", "Shortest side")


class SizeFilter(QPushButton):
    """A button that names the size in force, and drops down the fields."""

    def __init__(self, session: Session) -> None:
        super().__init__(icon("ruler"), "")
        self._session = session
        self.setCheckable(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setToolTip("Show only models of about a given size")
        self.popup = styled(QFrame(self, Qt.WindowType.Popup), "popup")
        self.popup.setAttribute(Qt.WidgetAttribute.WA_NoMouseReplay)
        self.sides: list[QDoubleSpinBox] = []
        for _ in SIDES:
            side = QDoubleSpinBox(maximum=1e7, decimals=2, suffix=" mm")
            side.setSpecialValueText("Any")
            side.setKeyboardTracking(False)
            side.valueChanged.connect(self._apply)
            side.lineEdit().textEdited.connect(partial(self._enable_after, len(self.sides)))
            self.sides.append(side)
        self.tolerance = QSpinBox(minimum=1, maximum=90, singleStep=5, prefix="± ", suffix=" %")
        self.tolerance.setKeyboardTracking(False)
        self.tolerance.valueChanged.connect(self._apply)
        fields = form(*zip(SIDES, self.sides, strict=True), ("Within", self.tolerance))
        self.like = button("Like the selected model", self._take_selected)
        self.clear = button("Clear", self._clear)
        note = label(
            "A file that has no unit, such as an STL, is taken at its own numbers.", "muted", True
        )
        parts = (
            label("About this big", "heading"),
            fields,
            note,
            row(self.like, STRETCH, self.clear),
        )
        self.popup.setLayout(column(*parts, spacing=10, margins=(16, 14, 16, 14)))
        self.clicked.connect(self.drop_down)
        session.location_changed.connect(self._show)
        self._show()

    def drop_down(self) -> None:
        self._show()
        self.like.setEnabled(self._session.selected is not None)
        self.popup.adjustSize()
        corner = self.mapToGlobal(self.rect().bottomRight())
        self.popup.move(corner.x() - self.popup.width() + 1, corner.y() + 5)
        self.popup.show()
        self.sides[0].setFocus(Qt.FocusReason.TabFocusReason)

    def _apply(self) -> None:
        about = tuple(takewhile(bool, (side.value() for side in self.sides)))
        self._session.browsing.set_filter(about=about, tolerance=self.tolerance.value() / 100)

    def _enable_after(self, position: int, text: str) -> None:
        """Tab chooses the next field before this one's value is taken, and skips a disabled one."""
        for side in self.sides[position + 1 : position + 2]:
            side.setEnabled(True)

    def _take_selected(self) -> None:
        if entry := self._session.selected:
            self._session.browsing.set_filter(about=tuple(filter(None, entry.sides)))

    def _clear(self) -> None:
        self._session.browsing.set_filter(about=())
        self.popup.hide()

    def _show(self) -> None:
        where = self._session.location.where
        self.setChecked(bool(where.about))
        self.setText(f" ≈ {dimensions(where.about, None)}" if where.about else " Size")
        for position, side in enumerate(self.sides):
            with QSignalBlocker(side):
                side.setValue(where.about[position] if position < len(where.about) else 0)
            side.setEnabled(position <= len(where.about))
        with QSignalBlocker(self.tolerance):
            self.tolerance.setValue(round(100 * where.tolerance))
