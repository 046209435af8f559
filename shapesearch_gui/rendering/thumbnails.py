"""The pictures that people see in the grid."""

import io

import numpy as np
from PIL import Image

from shapesearch_gui.geometry.pose import Pose
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.rendering.cameras import Camera
from shapesearch_gui.rendering.scene import Scene

CAMERA = Camera(azimuth=305, elevation=24)

# A blue-grey clay that reads on light and on dark backgrounds, by brightness.
_STOPS = (0, 0.3, 0.6, 0.85, 1)
_TONES = ((30, 38, 54), (72, 88, 114), (134, 154, 182), (194, 208, 226), (228, 235, 245))


def thumbnail(shape: Shape, pose: Pose, size: int = 256) -> bytes:
    """Render a WebP file with a transparent background."""
    picture = Scene.of(shape, pose).draw(CAMERA.basis, size, size * 0.92)
    coverage = picture[..., 1]
    image = Image.fromarray((picture[..., 0] / np.maximum(coverage, 1e-3) * 255).astype(np.uint8))
    levels = np.linspace(0, 1, 256)
    palette = np.stack([np.interp(levels, _STOPS, tone) for tone in np.transpose(_TONES)], 1)
    image.putpalette(palette.astype(np.uint8).tobytes())
    image = image.convert("RGB")
    image.putalpha(Image.fromarray((coverage * 255).astype(np.uint8)))
    file = io.BytesIO()
    image.save(file, "WEBP", quality=82, method=0)
    return file.getvalue()
