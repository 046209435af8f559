"""How a tile looks."""

from PySide6.QtCore import QObject, QRect, QRectF, Qt
from PySide6.QtGui import QFont, QPainter, QPen, QPixmap, QPixmapCache
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from shapesearch_gui.gui.grid import painting
from shapesearch_gui.gui.grid.arrangement import Stack
from shapesearch_gui.gui.grid.model import GridModel, Tile
from shapesearch_gui.gui.grid.view import Index
from shapesearch_gui.gui.theme import icon, ink, scaled_font
from shapesearch_gui.gui.wording import dimensions

GAP = 5  # half the distance between tiles
RADIUS = 10
_INSET = 6  # of the pills in a card's corners
_State = QStyle.StateFlag


def draw_picture(painter: QPainter, box: QRect, picture: QPixmap) -> None:
    """Draw a thumbnail, scaled smoothly. A painter's own scaling is jagged below half size."""
    ratio = painter.device().devicePixelRatioF()
    side = round(min(box.width(), box.height()) * ratio)
    key, scaled = f"{picture.cacheKey()}-{side}", QPixmap()
    if not QPixmapCache.find(key, scaled):
        smooth = Qt.TransformationMode.SmoothTransformation
        scaled = picture.scaled(side, side, Qt.AspectRatioMode.KeepAspectRatio, smooth)
        scaled.setDevicePixelRatio(ratio)
        QPixmapCache.insert(key, scaled)
    painter.drawPixmap(box.topLeft(), scaled)


class TileDelegate(QStyledItemDelegate):
    """Paints a tile: its thumbnail, name, size, score, badge, matching part and stack."""

    def __init__(self, model: GridModel, parent: QObject) -> None:
        super().__init__(parent)
        self._model = model
        QPixmapCache.setCacheLimit(64 * 1024)  # KB: a few screens of tiles at 200%

    def handle(self, cell: QRect, font: QFont, row: int) -> QRect:
        """Where the pill is that opens or closes the row's stack. It is empty if there is none."""
        if not (text := painting.handle_text(self._model.rows.stack(row))):
            return QRect()
        pill = QRect(cell.topLeft(), painting.pill_size(_pill_font(font), text))
        pill.moveBottomRight(_corners(cell).bottomRight())
        return pill

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        card, tile = _card(option.rect), self._model.tile(index.row())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        _draw_card(painter, card, option.state, self._model.rows.stack(index.row()))
        if tile is None:
            return
        if tile.picture:
            inset = card.width() // 12
            painter.setOpacity(0.45 if tile.entry.offline else 1)
            draw_picture(painter, card.adjusted(inset, inset, -inset, -inset), tile.picture)
            painter.setOpacity(1)
        painter.setFont(scaled_font(option.font, 0.92))
        line = QRect(card.left(), card.bottom() + 4, card.width(), painter.fontMetrics().height())
        pen = "accent" if _State.State_Selected in option.state else "text"
        painting.draw_caption(painter, line, tile.caption, pen, centred=True)
        painter.setFont(scaled_font(option.font, 0.82))
        size = dimensions(tile.matched.sides, tile.entry.unit, digits=3)
        line.translate(0, line.height() - 1)
        painting.draw_text(painter, line, size, painting.CENTRE, "muted")
        handle = self.handle(option.rect, option.font, index.row())
        _draw_corners(painter, _corners(option.rect), option.font, tile, handle)


def _card(cell: QRect) -> QRect:
    return QRect(cell.x(), cell.y(), cell.width(), cell.width()).adjusted(GAP, GAP, -GAP, -GAP)


def _corners(cell: QRect) -> QRect:
    return _card(cell).adjusted(_INSET, _INSET, -_INSET, -_INSET)


def _pill_font(font: QFont) -> QFont:
    return scaled_font(font, 0.85, bold=True)


def _draw_card(painter: QPainter, card: QRect, state: _State, stack: Stack | None) -> None:
    """A folded stack shows the edge of a card behind. An open one's cards lie on one band."""
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(ink("line"))
    if stack and stack.open:
        left, right = (3 if end else 3 * RADIUS for end in (stack.on_top, stack.last))
        band = card.adjusted(-left, -3, right, 3)
        painter.save()
        painter.setClipRect(card.adjusted(-GAP, -GAP, GAP, GAP))
        painter.drawRoundedRect(band, RADIUS + 3, RADIUS + 3)
        painter.restore()
    elif stack:
        painter.drawRoundedRect(card.adjusted(7, -GAP, -7, 0), RADIUS, RADIUS)
    selected, hovered = _State.State_Selected in state, _State.State_MouseOver in state
    painter.setBrush(ink("tint" if selected else "hover" if hovered else "tile"))
    if selected or _State.State_HasFocus in state:
        painter.setPen(QPen(ink("accent" if selected else "faint"), 2))
        painter.drawRoundedRect(QRectF(card).adjusted(1, 1, -1, -1), RADIUS - 1, RADIUS - 1)
    else:
        painter.drawRoundedRect(card, RADIUS, RADIUS)


def _draw_corners(painter: QPainter, box: QRect, font: QFont, tile: Tile, handle: QRect) -> None:
    """The score and the star above; the note, the badge and the handle or format below."""
    corner = box.right()
    if tile.whole:
        side = box.width() // 3
        inset = QRect(box.right() + 1 - side, box.top(), side, side)
        painting.draw_pill(painter, inset, "", "canvas", "muted")
        draw_picture(painter, inset.adjusted(2, 2, -2, -2), tile.whole)
        corner = inset.left() - 2
    if tile.entry.favourite:
        icon("star-fill", "star").paint(painter, QRect(corner - 16, box.top() + 1, 16, 16))
    painter.setFont(bold := _pill_font(font))
    if tile.score is not None:
        score = f"{tile.score:.2f}"
        pill = QRect(box.topLeft(), painting.pill_size(bold, score))
        painting.draw_pill(painter, pill, score, "canvas", "muted")
    free = box.adjusted(0, box.height() - painting.pill_size(bold, "").height(), 0, 0)
    if handle.isValid():
        painting.draw_pill(painter, handle, painting.handle_text(tile.stack), "canvas", "accent")
        free.setRight(handle.left() - 3)
    line = QRect(free)
    for text, *inks in ((tile.note, "canvas", "accent"), (tile.badge, "warning_tint", "warning")):
        if text:
            pill = QRect(line.topLeft(), painting.pill_size(bold, text)) & line
            painting.draw_pill(painter, pill, text, *inks)
            free.setLeft(max(free.left(), pill.right() + 3))
            line.translate(0, -line.height() - 2)
    painter.setFont(scaled_font(font, 0.72, bold=True))
    if not handle.isValid() and painter.fontMetrics().horizontalAdvance(tile.format) < free.width():
        painting.draw_text(
            painter, free.adjusted(0, 4, -1, 0), tile.format, painting.RIGHT, "faint"
        )
