"""Paints a scene as people expect it: in its own colours or in clay, smooth between its creases."""

from dataclasses import replace
from typing import NamedTuple

import numba
import numpy as np

from shapesearch_gui.geometry.colour_sampling import colours_at
from shapesearch_gui.rendering import raster
from shapesearch_gui.rendering.normals import corner_normals
from shapesearch_gui.rendering.scene import SUPERSAMPLING, Scene

# A blue-grey clay that reads on light and on dark backgrounds, by brightness.
_STOPS = (0, 0.3, 0.6, 0.85, 1)
_TONES = ((30, 38, 54), (72, 88, 114), (134, 154, 182), (194, 208, 226), (228, 235, 245))
_CLAY = np.stack(
    [np.interp(np.linspace(0, 1, 256), _STOPS, tone) / 255 for tone in zip(*_TONES, strict=True)], 1
)
_INSIDE, _EDGE, _OUTLINE = range(3)
_LAYERS = 4  # of glass or of cut-out leaves that are seen through
_LEAST_OPACITY = 110  # of 255, so that a model that is all glass shows
_NO_COLOURS, _NO_CLEAR = np.empty((0, 4), np.float32), np.empty((0, 0), np.float32)


class _Layer(NamedTuple):
    """The nearest surface at each sample."""

    heights: np.ndarray  # (side, side)
    ids: np.ndarray  # (side, side): the faces or points
    flat: np.ndarray  # (m, 3): their own normals
    slots: np.ndarray  # (m,): the rows in the next two of those that are seen
    planes: np.ndarray  # (seen, 2, 3): two barycentric weights, as linear in (column, row, 1)
    smooth: np.ndarray  # (seen, 3, 3): the smooth normal in the picture's axes, likewise


class Painting:
    """One view of a scene, whose longer side is `span` pixels long.

    Its pictures are (size, size, 4) uint8 RGBA, with a transparent background.
    """

    def __init__(self, scene: Scene, basis: np.ndarray, size: int, span: float) -> None:
        self._scene, self._basis, self._size = scene, basis, size
        self._side, self._span = size * SUPERSAMPLING, float(span * SUPERSAMPLING)
        self._screen, self._scale = raster.project(
            scene.vertices, basis, self._side, self._span, scene.splat
        )
        self._front = self._layer(scene)

    def clay(self) -> np.ndarray:
        sums = np.zeros((self._size, self._size, 4), np.float32)
        self._add(sums, self._front, _NO_COLOURS, _NO_CLEAR)
        return _bytes(sums)

    def coloured(self) -> np.ndarray:
        """What has no colour is clay. A model that its textures cut away whole is clay too."""
        scene, layer = self._scene, self._front
        if (colours := scene.colours) is None:
            return self.clay()
        corners = colours.corners.copy()
        corners[..., 3] = np.maximum(corners[..., 3], _LEAST_OPACITY) * (corners[..., 3] > 0)
        colours, clear = replace(colours, corners=corners), np.ones_like(layer.heights)
        sums = np.zeros((self._size, self._size, 4), np.float32)
        for remaining in reversed(range(_LAYERS)):
            rows = layer.ids[covered := layer.ids != raster.EMPTY]
            weights = _barycentric(layer.ids, layer.slots, layer.planes, len(rows))
            self._add(sums, layer, colours_at(colours, rows, weights), clear)
            behind = np.ones(len(scene.normals), bool)
            behind[rows[clear[covered] > 0.02]] = False
            if not (remaining and len(scene.faces)) or behind.all() or not behind.any():
                break
            scene = replace(scene, faces=scene.faces[behind], normals=scene.normals[behind])
            layer, colours = self._layer(scene), colours.take(behind)
        shown = (clear < 0.9).sum() > 0.01 * (self._front.ids >= 0).sum()
        return _bytes(sums) if shown else self.clay()

    def _layer(self, scene: Scene) -> _Layer:
        heights, ids = scene.nearest(self._screen, self._scale, self._side)
        ids[[0, -1]] = ids[:, [0, -1]] = raster.EMPTY  # so that every sample has four neighbours
        seen, slots = _seen(ids, len(scene.normals))
        if len(scene.faces):
            corners = corner_normals(scene.vertices, scene.faces, seen)
        else:
            corners = scene.normals[seen, None].repeat(3, axis=1).astype(np.float32)
        linear = _planes(self._screen, scene.faces, seen, scene.normals, corners, self._basis)
        return _Layer(heights, ids, scene.normals, slots, *linear)

    def _add(self, sums: np.ndarray, layer: _Layer, found: np.ndarray, clear: np.ndarray) -> None:
        crease, step = self._scene.edges
        buffers = layer.heights, layer.ids, layer.flat, layer.slots, layer.smooth
        _shade(sums, *buffers, found, clear, _CLAY, self._span, crease, step * self._span)


@numba.njit(cache=True, nogil=True)
def _seen(ids: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct faces in the picture, and each face's place among them."""
    seen, slots = np.empty(min(count, ids.size), np.int64), np.full(count, -1, np.int32)
    distinct, last = 0, raster.EMPTY
    for face in ids.reshape(-1):
        if face != last:
            last = face
            if face != raster.EMPTY and slots[face] < 0:
                seen[distinct], slots[face] = face, distinct
                distinct += 1
    return seen[:distinct], slots


@numba.njit(cache=True, nogil=True, fastmath=True)
def _planes(
    screen: np.ndarray,
    faces: np.ndarray,
    seen: np.ndarray,
    flat: np.ndarray,
    corners: np.ndarray,
    basis: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """A layer's `planes` and `smooth`. Normals are turned towards the camera."""
    planes, smooth = np.zeros((len(seen), 2, 3)), np.zeros((len(seen), 3, 3))
    for i in range(len(seen)):
        face, facing = seen[i], 0.0
        if len(faces):
            a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
            ax, ay = screen[a, 0] - 0.5, screen[a, 1] - 0.5
            bx, by = screen[b, 0] - 0.5 - ax, screen[b, 1] - 0.5 - ay
            cx, cy = screen[c, 0] - 0.5 - ax, screen[c, 1] - 0.5 - ay
            area = bx * cy - cx * by
            if abs(area) > 1e-3:
                planes[i, 0, 0], planes[i, 0, 1] = cy / area, -cx / area
                planes[i, 1, 0], planes[i, 1, 1] = -by / area, bx / area
                for k in range(2):
                    planes[i, k, 2] = -planes[i, k, 0] * ax - planes[i, k, 1] * ay
        for k in range(3):
            facing += flat[face, k] * basis[2, k]
        for axis in range(3):
            first = second = third = 0.0
            for k in range(3):
                along = basis[axis, k] if facing > 0 else -basis[axis, k]
                first += corners[i, 0, k] * along
                second += (corners[i, 1, k] - corners[i, 0, k]) * along
                third += (corners[i, 2, k] - corners[i, 0, k]) * along
            for k in range(3):
                smooth[i, axis, k] = second * planes[i, 0, k] + third * planes[i, 1, k]
            smooth[i, axis, 2] += first
    return planes, smooth


@numba.njit(cache=True, nogil=True, fastmath=True)
def _barycentric(ids: np.ndarray, slots: np.ndarray, planes: np.ndarray, count: int) -> np.ndarray:
    """(count, 3), for the covered samples in their order."""
    weights, n = np.empty((count, 3), np.float32), 0
    for row in range(len(ids)):
        for column in range(len(ids)):
            if ids[row, column] != raster.EMPTY:
                i, left = slots[ids[row, column]], 1.0
                for k in range(2):
                    weight = planes[i, k, 0] * column + planes[i, k, 1] * row + planes[i, k, 2]
                    weights[n, k + 1] = min(max(weight, 0.0), left)
                    left -= weights[n, k + 1]
                weights[n, 0] = left
                n += 1
    return weights


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _shade(
    sums: np.ndarray,
    heights: np.ndarray,
    ids: np.ndarray,
    flat: np.ndarray,
    slots: np.ndarray,
    smooth: np.ndarray,
    found: np.ndarray,
    clear: np.ndarray,
    clay: np.ndarray,
    span: float,
    crease: float,
    step: float,
) -> None:
    """Light a layer from the camera and from its upper left, ink its edges, and add it to `sums`.

    `found` has the colours of the covered samples, or none for clay. `clear` is the transparency
    of the layers in front.
    """
    end, n = len(ids) - 1, -1
    for row in range(1, end):
        for column in range(1, end):
            here = ids[row, column]
            if here == raster.EMPTY:
                continue
            n, i, kind, share = n + 1, np.uint32(slots[np.uint32(here)]), _INSIDE, 1.0
            x = smooth[i, 0, 0] * column + smooth[i, 0, 1] * row + smooth[i, 0, 2]
            y = smooth[i, 1, 0] * column + smooth[i, 1, 1] * row + smooth[i, 1, 2]
            z = smooth[i, 2, 0] * column + smooth[i, 2, 1] * row + smooth[i, 2, 2]
            lit = 0.3 * max(z, 0.0) + 0.42 * max(-0.45 * x + 0.65 * y + 0.61 * z, 0.0)
            lit = 0.25 + lit / np.sqrt(np.float32(x * x + y * y + z * z + 1e-12))
            lit = min(max(lit + 0.15 / span * heights[row, column], 0.0), 1.0)
            for r, c in (
                (row - 1, column),
                (row + 1, column),
                (row, column - 1),
                (row, column + 1),
            ):
                other = ids[np.uint32(r), np.uint32(c)]
                if other == raster.EMPTY:
                    kind = _OUTLINE
                elif other != here and kind == _INSIDE:
                    bend = flat[other, 0] * flat[here, 0] + flat[other, 1] * flat[here, 1]
                    bend = abs(bend + flat[other, 2] * flat[here, 2])
                    if bend < crease or heights[r, c] - heights[row, column] > step:
                        kind = _EDGE
            if len(found):
                share = clear[row, column] * abs(found[n, 3])
                clear[row, column] -= share
            if len(found) and found[n, 3] >= 0:
                red, green, blue = _tinted(found[n, 0], found[n, 1], found[n, 2], lit, kind)
            else:
                level = np.uint8(lit * (255 if kind == _INSIDE else 115))
                red, green, blue = clay[level, 0], clay[level, 1], clay[level, 2]
            r, c = row // SUPERSAMPLING, column // SUPERSAMPLING
            share /= SUPERSAMPLING**2
            sums[r, c, 0] += share * red
            sums[r, c, 1] += share * green
            sums[r, c, 2] += share * blue
            sums[r, c, 3] += share


@numba.njit(cache=True, nogil=True, fastmath=True)
def _tinted(
    red: float, green: float, blue: float, lit: float, kind: int
) -> tuple[float, float, float]:
    """A sheen shows the form of black, and an outline parts black and white from any background."""
    dark = max(1 - 2 * max(red, green, blue), 0.0)
    gain, sheen = min(0.36 + 0.72 * lit, 1.0), dark * (0.12 + 0.24 * lit * lit)
    if kind == _EDGE:
        gain, sheen = 0.72 * gain, sheen + 0.12 * dark
    elif kind == _OUTLINE:
        gain, sheen = 0.45 * gain, 0.06 + 0.5 * dark
    return red * gain + sheen, green * gain + sheen, blue * gain + sheen


@numba.njit(cache=True, nogil=True, fastmath=True)
def _bytes(sums: np.ndarray) -> np.ndarray:
    """From colours that are multiplied by their opacity."""
    picture = np.zeros(sums.shape, np.uint8)
    for row in range(len(sums)):
        for column in range(len(sums)):
            opacity = sums[row, column, 3]
            if opacity > 0:
                for k in range(3):
                    picture[row, column, k] = min(sums[row, column, k] / opacity, 1.0) * 255 + 0.5
                picture[row, column, 3] = min(opacity, 1.0) * 255 + 0.5
    return picture
