"""Draws a point cloud as discs that lie in its surface, and blend where they overlap.

A sparse cloud's normals are too noisy to light it by, so depth counts as much as light does.
"""

from typing import NamedTuple

import numba
import numpy as np

from shapesearch_gui.rendering import raster
from shapesearch_gui.rendering.scene import SUPERSAMPLING, Scene

_BAND = 1.5  # radii: discs this near the front one are of the same surface
_STEP = 0.12  # of the picture's span: the jump in depth from which an edge is inked
_GREY = 0.6


class _Style(NamedTuple):
    radius: float  # times the scene's splat radius
    tilt: float  # 1 lays a disc in the surface, and 0 turns it to the camera
    light: float  # the weights of light and of nearness in its brightness
    depth: float
    ink: float  # a factor on the brightness of an edge


_STYLES = {"discs": _Style(1.3, 1.0, 0.6, 0.6, 0.45), "dots": _Style(0.4, 0.0, 0.0, -0.8, 1.0)}


def draw_cloud(scene: Scene, name: str, basis: np.ndarray, size: int, span: float) -> np.ndarray:
    """Like `Scene.draw`. "discs" close the surface, and "dots" let its inside show through."""
    style, size, span = _STYLES[name], size * SUPERSAMPLING, float(span * SUPERSAMPLING)
    radius = style.radius * scene.splat
    screen, scale = raster.project(scene.vertices, basis, size, span, radius)
    sums = _blended(screen, scene.normals @ basis.T, max(radius * scale, 1.0), style.tilt, size)
    return _shaded(sums, span, style.light, style.depth, style.ink)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _blended(
    screen: np.ndarray, normals: np.ndarray, radius: float, tilt: float, size: int
) -> np.ndarray:
    """(size, size, 3): the weights of the front discs, and their weighted light and height."""
    front = np.full((size, size), -1e9, np.float32)
    sums = np.zeros((size, size, 3), np.float32)
    for blending in (False, True):
        for point in range(len(screen)):
            x, y = screen[point, 0] - 0.5, screen[point, 1] - 0.5
            way = -1.0 if normals[point, 2] < 0 else 1.0
            nx, ny, nz = way * normals[point, 0], way * normals[point, 1], way * normals[point, 2]
            lit = 0.25 + 0.3 * nz + 0.42 * max(-0.45 * nx + 0.65 * ny + 0.61 * nz, 0.0)
            slope = tilt / max(nz, 0.3)  # Seen edge on, a disc would vanish.
            for row in range(max(int(y - radius), 0), min(int(y + radius) + 1, size)):
                for column in range(max(int(x - radius), 0), min(int(x + radius) + 1, size)):
                    rise = slope * (ny * (row - y) - nx * (column - x))
                    off = ((column - x) ** 2 + (row - y) ** 2 + rise**2) / radius**2
                    if off > 1:
                        continue
                    height = screen[point, 2] + rise
                    if not blending:
                        front[row, column] = max(front[row, column], height)
                    elif height > front[row, column] - _BAND * radius:
                        weight = (1.02 - off) ** 2
                        sums[row, column, 0] += weight
                        sums[row, column, 1] += weight * lit
                        sums[row, column, 2] += weight * height
    return sums


@numba.njit(cache=True, nogil=True, fastmath=True)
def _shaded(sums: np.ndarray, span: float, light: float, depth: float, ink: float) -> np.ndarray:
    size = len(sums)
    picture = np.zeros((size // SUPERSAMPLING, size // SUPERSAMPLING, 2), np.float32)
    for row in range(1, size - 1):
        for column in range(1, size - 1):
            weight = sums[row, column, 0]
            if not weight:
                continue
            lit, height = sums[row, column, 1] / weight, sums[row, column, 2] / weight
            value = min(max(_GREY + light * (lit - _GREY) + depth * height / span, 0.0), 1.0)
            for r, c in (
                (row - 1, column),
                (row + 1, column),
                (row, column - 1),
                (row, column + 1),
            ):
                if not sums[r, c, 0] or sums[r, c, 2] / sums[r, c, 0] - height > _STEP * span:
                    value *= ink
                    break
            picture[row // SUPERSAMPLING, column // SUPERSAMPLING, 0] += value / SUPERSAMPLING**2
            picture[row // SUPERSAMPLING, column // SUPERSAMPLING, 1] += 1 / SUPERSAMPLING**2
    return picture
