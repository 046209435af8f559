"""The colours at points of a shape's surface, with its textures applied."""

import numba
import numpy as np

from shapesearch_gui.geometry.colours import Colours

_SIDE, _ALL_SIDES = 1024, 4096  # pixels: of one texture, and of a square that holds them all


def colours_at(colours: Colours, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(n, 4) float32 sRGB and opacity in 0..1. The opacity is -1 where the file gives no colour.

    A point lies on the face `rows[i]`, at the barycentric `weights[i]`, (n, 3) float32. For a cloud
    `rows` are its points.
    """
    rows = rows.astype(np.int64, copy=False)
    found = _blended(np.ascontiguousarray(colours.corners), rows, weights)
    if colours.texture_numbers is not None and colours.uv is not None and len(rows):
        numbers, uv = colours.texture_numbers[rows], np.ascontiguousarray(colours.uv, np.float32)
        side = min(_SIDE, max(int(_ALL_SIDES / max(len(colours.textures), 1) ** 0.5), 16))
        order = np.argsort(numbers, kind="stable")
        for points in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1):
            number = numbers[points[0]]
            if number >= 0 and (pixels := colours.textures[number].reduced(side)) is not None:
                _apply_texture(found, points, rows, weights, uv, pixels)
    return found


@numba.njit(cache=True, nogil=True, fastmath=True)
def _blended(corners: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    found = np.empty((len(rows), 4), np.float32)
    second, third = min(1, corners.shape[1] - 1), corners.shape[1] - 1
    for i in range(len(rows)):
        row, a, b, c = rows[i], weights[i, 0] / 255, weights[i, 1] / 255, weights[i, 2] / 255
        for k in range(4):
            found[i, k] = a * corners[row, 0, k] + b * corners[row, second, k]
            found[i, k] += c * corners[row, third, k]
        if corners[row, 0, 3] == 0:
            found[i, 3] = -1
    return found


@numba.njit(cache=True, nogil=True)
def _apply_texture(
    found: np.ndarray,
    points: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    uv: np.ndarray,
    pixels: np.ndarray,
) -> None:
    """Multiply by the nearest texel. Blending would mix the cells of a palette."""
    height, width = pixels.shape[0], pixels.shape[1]
    for i in points:
        row = rows[i]
        u, v = np.float64(uv[row, 0, 0]), np.float64(uv[row, 0, 1])
        for corner in range(1, 3):  # so that corners at one spot give that very spot
            u += weights[i, corner] * (np.float64(uv[row, corner, 0]) - uv[row, 0, 0])
            v += weights[i, corner] * (np.float64(uv[row, corner, 1]) - uv[row, 0, 1])
        x = min(max(int((u - np.floor(u)) * width), 0), width - 1)
        y = min(max(int((v - np.floor(v)) * height), 0), height - 1)
        for k in range(4):
            found[i, k] *= pixels[height - 1 - y, x, k] / 255
