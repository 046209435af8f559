"""The pictures that people see in the grid: WebP files with a transparent background."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from shapesearch_gui.geometry.parts import Model, Part
from shapesearch_gui.geometry.pose import Pose
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.rendering.cameras import Camera
from shapesearch_gui.rendering.painting import Painting
from shapesearch_gui.rendering.part_sheet import is_scattered, part_sheet
from shapesearch_gui.rendering.scene import Scene

CAMERA = Camera(azimuth=305, elevation=24)
_SIZE = 256
_FILL = 0.92  # of the picture's side


def thumbnail(shape: Shape, pose: Pose, size: int = _SIZE) -> bytes:
    """The shape in its own colours, or in clay if it has none."""
    return _webp(Painting(Scene.of(shape, pose), CAMERA.basis, size, size * _FILL).coloured())


def thumbnails(model: Model, parts: Sequence[Part], pose: Pose) -> tuple[bytes, bytes | None]:
    """A file's picture and, if that is coloured, the same in clay.

    It shows the file's searchable `parts` side by side if they are scattered.
    """
    if is_scattered(model, parts):
        scene, basis = part_sheet(parts, CAMERA.basis @ pose.rotation), np.eye(3)
    else:
        scene, basis = Scene.of(model.shape, pose), CAMERA.basis
    painting = Painting(scene, basis, _SIZE, _SIZE * _FILL)
    return _webp(painting.coloured()), _webp(painting.clay()) if scene.colours else None


def _webp(pixels: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "WEBP", quality=81, method=0)
    return file.getvalue()
