"""The pictures that the networks are shown: grey for shapes, and coloured for words and photos."""

from collections.abc import Sequence
from functools import partial

import numba
import numpy as np

from shapesearch_gui.rendering.cameras import Camera
from shapesearch_gui.rendering.discs import draw_cloud
from shapesearch_gui.rendering.painting import Painting
from shapesearch_gui.rendering.scene import Scene

_FILL = 0.96  # of the picture's side, at most
_PROBE = 48  # pixels along the side of the rough picture that sets the zoom


def render_views(
    scene: Scene, cameras: Sequence[Camera], size: int, patch: int = 0, patches: int = 0
) -> np.ndarray:
    """Render a grey view from each camera: (views, size, size) uint8, on white.

    With `patches`, each view is zoomed until the shape touches about that many squares of side
    `patch`. A transformer that reads only those sees a thin shape in as much detail as a bulky one.
    """
    views = np.empty((len(cameras), size, size), np.uint8)
    for view, camera in zip(views, cameras, strict=True):
        basis, span = camera.basis, size * _FILL
        plain = len(scene.faces) or camera.clouds == "splats"
        draw = scene.draw if plain else partial(draw_cloud, scene, camera.clouds)
        if patches:
            covered = draw(basis, _PROBE, _PROBE)[..., 1] > 0
            span = _zoom(np.argwhere(covered) / _PROBE + (0.5 / _PROBE - 0.5), size, patch, patches)
        picture = draw(basis, size, span)
        view[:] = (picture[..., 0] - picture[..., 1]) * 255 + 255.5
    return views


def coloured_views(scene: Scene, cameras: Sequence[Camera], size: int) -> np.ndarray:
    """Render a view in the scene's colours from each camera: (views, size, size, 3), on white."""
    pictures = np.array([Painting(scene, c.basis, size, size * _FILL).coloured() for c in cameras])
    return (255.5 - (255 - pictures[..., :3]) * (pictures[..., 3:] / 255)).astype(np.uint8)


@numba.njit(cache=True, nogil=True)
def _zoom(spots: np.ndarray, size: int, patch: int, patches: int) -> float:
    """The largest span at which `spots` (n, 2), in -0.5..0.5, touch at most `patches` squares."""
    span = size * _FILL
    while span > 2 * patch:
        touched = np.zeros((size // patch, size // patch), np.bool_)
        for i in range(len(spots)):
            row, column = spots[i, 0] * span + size / 2, spots[i, 1] * span + size / 2
            touched[int(row / patch), int(column / patch)] = True
        if touched.sum() <= patches:
            break
        span *= 0.96
    return span


def trial_views(side: int) -> np.ndarray:
    """Three synthetic views (3, side, side), shaded like real ones, for exporting a network."""
    y, x = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]
    depths = [
        0.6 - np.hypot(x, y),
        0.15 - np.abs(np.hypot(x, 1.5 * y) - 0.7),
        np.minimum(0.12 - np.minimum(np.abs(x + y / 2), np.abs(y - x / 3)), 0.9 - np.hypot(x, y)),
    ]
    lit = [np.select([d < 0, d < 2 / side], [1, 0.3], 0.55 + d / 2 - (x + y) / 6) for d in depths]
    return (np.array(lit) * 255).astype(np.uint8)
