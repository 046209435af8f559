"""Converts pictures between Qt's images and Pillow's. Pillow loads on first use."""

import os

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage

from shapesearch_gui.library.records import Picture
from shapesearch_gui.rendering.pictures import Box, opaque, open_picture

WHOLE: Box = (0, 0, 1, 1)


def picture_of(image: QImage) -> Picture:
    """Make a picture to search with from an image that was pasted or dropped."""
    from PIL import Image

    pixels = image.convertToFormat(QImage.Format.Format_RGBA8888)
    made = Image.frombytes("RGBA", (pixels.width(), pixels.height()), bytes(pixels.constBits()))
    return Picture(made if image.hasAlphaChannel() else made.convert("RGB"))


def preview_of(picture: Picture, side: int) -> QImage:
    """Read a whole picture, upright and opaque as the network gets it, and shrink it to `side`."""
    source = picture.source
    image = open_picture(source, side) if isinstance(source, str | os.PathLike) else source.copy()
    image.thumbnail((side, side))
    pixels = opaque(image).tobytes()
    return QImage(pixels, *image.size, 3 * image.width, QImage.Format.Format_RGB888).copy()


def box_in(frame: QRectF, box: Box | None) -> QRectF:
    """The rectangle that a box covers when its picture fills `frame`."""
    left, top, right, bottom = box or WHOLE
    width, height = frame.width(), frame.height()
    part = QRectF(left * width, top * height, (right - left) * width, (bottom - top) * height)
    return part.translated(frame.topLeft())
