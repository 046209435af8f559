"""The pictures that people see in the grid: WebP files with a transparent background."""

import io

import numpy as np
from PIL import Image

from shapesearch_gui.geometry.pose import Pose
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.rendering.cameras import Camera
from shapesearch_gui.rendering.painting import Painting
from shapesearch_gui.rendering.scene import Scene

CAMERA = Camera(azimuth=305, elevation=24)
_FILL = 0.92  # of the picture's side


def thumbnail(shape: Shape, pose: Pose, size: int = 256) -> bytes:
    """The shape in its own colours, or in clay if it has none."""
    return _webp(_painting(shape, pose, size).coloured())


def thumbnails(shape: Shape, pose: Pose, size: int = 256) -> tuple[bytes, bytes | None]:
    """Its `thumbnail`, and if that is coloured, the same in clay."""
    painting = _painting(shape, pose, size)
    return _webp(painting.coloured()), _webp(painting.clay()) if shape.colours else None


def _painting(shape: Shape, pose: Pose, size: int) -> Painting:
    return Painting(Scene.of(shape, pose), CAMERA.basis, size, size * _FILL)


def _webp(pixels: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "WEBP", quality=81, method=0)
    return file.getvalue()
