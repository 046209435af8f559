"""How a tile looks."""

from PySide6.QtCore import QObject, QRect, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPen, QPixmap, QPixmapCache
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from shapesearch_gui.gui.grid.model import GridModel
from shapesearch_gui.gui.grid.view import Index
from shapesearch_gui.gui.theme import icon, ink, scaled_font

GAP = 5  # half the distance between tiles
RADIUS = 10
_State = QStyle.StateFlag
_CENTRE = Qt.AlignmentFlag.AlignCenter
_CORNER = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom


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
    """Paints a tile: its thumbnail, name, score and badge."""

    def __init__(self, model: GridModel, parent: QObject) -> None:
        super().__init__(parent)
        self._model = model
        QPixmapCache.setCacheLimit(64 * 1024)  # KB: a few screens of tiles at 200%

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        cell, state = option.rect, option.state
        selected = _State.State_Selected in state
        card = QRect(cell.x(), cell.y(), cell.width(), cell.width()).adjusted(GAP, GAP, -GAP, -GAP)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        hovered = _State.State_MouseOver in state
        painter.setBrush(ink("tint" if selected else "hover" if hovered else "tile"))
        if selected or _State.State_HasFocus in state:
            painter.setPen(QPen(ink("accent" if selected else "faint"), 2))
            painter.drawRoundedRect(QRectF(card).adjusted(1, 1, -1, -1), RADIUS - 1, RADIUS - 1)
        else:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.drawRoundedRect(card, RADIUS, RADIUS)
        tile = self._model.tile(index.row())
        if tile is None:
            return
        if tile.picture:
            inset = card.width() // 12
            painter.setOpacity(0.45 if tile.entry.offline else 1)
            draw_picture(painter, card.adjusted(inset, inset, -inset, -inset), tile.picture)
            painter.setOpacity(1)
        corners = card.adjusted(6, 6, -6, -6)
        if tile.entry.favourite:
            star = QRect(corners.right() - 16, corners.top() + 1, 16, 16)
            icon("star-fill", "star").paint(painter, star)
        painter.setFont(scaled_font(option.font, 0.92))
        metrics, (stem, _, suffix) = painter.fontMetrics(), tile.entry.name.rpartition(".")
        words = QRect(card.left() + 2, card.bottom() + 4, card.width() - 4, metrics.height())
        painter.setPen(ink("accent" if selected else "text"))
        name = metrics.elidedText(stem, Qt.TextElideMode.ElideMiddle, words.width())
        painter.drawText(words, _CENTRE | Qt.TextFlag.TextSingleLine, name)
        painter.setFont(scaled_font(option.font, 0.72, bold=True))
        painter.setPen(ink("faint"))
        room = corners.width() - painter.fontMetrics().horizontalAdvance(suffix.upper()) - 16
        bold = scaled_font(option.font, 0.85, bold=True)
        if QFontMetrics(bold).horizontalAdvance(tile.badge) < room:  # A long badge takes its place.
            painter.drawText(corners.adjusted(0, 0, -2, 0), _CORNER, suffix.upper())
        painter.setFont(bold)
        if tile.score is not None:
            self._pill(painter, corners, f"{tile.score:.2f}", "canvas", "muted", top=True)
        if tile.badge:
            self._pill(painter, corners, tile.badge, "warning_tint", "warning", top=False)

    @staticmethod
    def _pill(painter: QPainter, box: QRect, text: str, fill: str, pen: str, top: bool) -> None:
        metrics = painter.fontMetrics()
        text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, box.width() - 12)
        pill = QRect(
            box.left(), box.top(), metrics.horizontalAdvance(text) + 12, metrics.height() + 4
        )
        if not top:
            pill.moveBottom(box.bottom())
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(ink(fill))
        painter.drawRoundedRect(pill, 5, 5)
        painter.setPen(ink(pen))
        painter.drawText(pill, _CENTRE, text)
