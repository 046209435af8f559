"""The captions and pills that tiles and the table's lines are both drawn with."""

from functools import lru_cache

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter

from shapesearch_gui.gui.grid import names
from shapesearch_gui.gui.grid.arrangement import Stack
from shapesearch_gui.gui.theme import ink

_Align = Qt.AlignmentFlag
LEFT, RIGHT = _Align.AlignLeft | _Align.AlignVCenter, _Align.AlignRight | _Align.AlignVCenter
CENTRE = _Align.AlignCenter


def draw_text(painter: QPainter, box: QRect, text: str, align: Qt.AlignmentFlag, pen: str) -> None:
    """Draw one line, cut short if need be."""
    painter.setPen(ink(pen))
    text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, box.width())
    painter.drawText(box, align | Qt.TextFlag.TextSingleLine, text)


def draw_caption(
    painter: QPainter, box: QRect, caption: names.Caption, pen: str, centred: bool
) -> None:
    """Draw a name, with what tells it from its neighbours in bold."""
    font = painter.font()
    runs = _fitted(caption, font.toString(), box.width())
    left = box.left() + centred * (box.width() - sum(width for _, _, width in runs)) // 2
    painter.setPen(ink(pen))
    for text, face, width in runs:
        painter.setFont(face)
        place = QRect(left, box.top(), width + 2, box.height())
        painter.drawText(place, LEFT | Qt.TextFlag.TextSingleLine, text)
        left += width
    painter.setFont(font)


@lru_cache(4096)
def _fitted(caption: names.Caption, font: str, room: int) -> list[tuple[str, QFont, int]]:
    """The runs of the caption that fit, each with its font and its width."""
    faces = QFont(), QFont()
    for face in faces:
        face.fromString(font)
    faces[True].setWeight(QFont.Weight.DemiBold)
    metrics = [QFontMetrics(face) for face in faces]

    def fits(runs: names.Caption) -> bool:
        return sum(metrics[run.differs].horizontalAdvance(run.text) for run in runs) <= room

    runs = names.shortened(caption, fits)
    if not fits(runs):
        text, bold = "".join(run.text for run in runs), any(run.differs for run in runs)
        runs = (
            names.Run(metrics[bold].elidedText(text, Qt.TextElideMode.ElideMiddle, room), bold),
        )
    return [(text, faces[bold], metrics[bold].horizontalAdvance(text)) for text, bold in runs]


def pill_size(font: QFont, text: str) -> QSize:
    metrics = QFontMetrics(font)
    return QSize(metrics.horizontalAdvance(text) + 13, metrics.height() + 4)


def draw_pill(painter: QPainter, box: QRect, text: str, fill: str, pen: str) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(ink(fill))
    painter.drawRoundedRect(box, 5, 5)
    draw_text(painter, box.adjusted(6, 0, -6, 0), text, CENTRE, pen)


def handle_text(stack: Stack | None) -> str:
    """The label of the pill that opens or closes a stack. Only its top has one."""
    if not (stack and stack.on_top):
        return ""
    sign = "\N{MINUS SIGN}" if stack.open else "+"
    return f"{sign}{stack.size - 1:,}"
