"""Draws a posed shape in a figure, with spheres, points, lines and solids around it."""

from collections.abc import Callable

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.patches import Circle

from shapesearch_gui.rendering import raster
from shapesearch_gui.rendering.diagram import Bitmap, Rect
from shapesearch_gui.rendering.figure import ZOOM, PngFigure
from shapesearch_gui.rendering.palettes import legible_on, rgb
from shapesearch_gui.rendering.scene import Scene

SURFACE_COLOUR = "#b4c6e0"
_MOST_PIXELS = 1200  # along the shape, however closely a part of it is framed


class ShapePanel:
    """An orthographic view along `basis`. What is drawn later lies on top.

    It is framed to hold the posed points `also` (n, 3) and, if `whole`, the shape.
    """

    def __init__(
        self,
        figure: PngFigure,
        rect: Rect,
        scene: Scene,
        basis: np.ndarray,
        also: np.ndarray,
        whole: bool = True,
    ) -> None:
        self._figure, self._scene, self._basis = figure, scene, basis
        turned = scene.vertices @ basis.T
        self._bounds = np.array([turned.min(0), turned.max(0)])
        framed = np.vstack([*self._bounds[: 2 * whole], *also @ basis.T])[:, :2]
        sides = np.ptp(framed, axis=0) + 2 * scene.splat + 1e-3
        self._scale = float(((np.array(rect[2:]) - 18) / sides).min())  # pixels to a unit
        middle = (framed.min(0) + framed.max(0)) / 2 * (self._scale, -self._scale)
        self._origin = np.array([rect.x + rect.width / 2, rect.y + rect.height / 2]) - middle

    def surface(
        self,
        opacity: float = 1,
        colours: Callable[[np.ndarray], np.ndarray] | None = None,
        lens: tuple[np.ndarray, float] | None = None,
    ) -> None:
        """Draw the shape. `colours` maps places (n, 3) to uint8; `lens` is a ball to clip to."""
        scene, middle = self._scene, self._bounds.mean(0)
        longest = max(np.ptp(self._bounds[:, :2], axis=0).max(), 1e-3) + 2 * scene.splat
        zoom = min(ZOOM, _MOST_PIXELS / (longest * self._scale))
        span = longest * self._scale * zoom
        size = int(span) + 4
        light, cover = np.moveaxis(scene.draw(self._basis, size, span), -1, 0)
        seen = cover > 0
        tones = colours(self._places(size, span, seen)) if colours else rgb(SURFACE_COLOUR)
        pixels = np.zeros((size, size, 4), np.uint8)
        pixels[seen, :3] = np.minimum(
            tones * (0.3 + 0.85 * light[seen] / cover[seen])[:, None], 255
        )
        pixels[..., 3] = cover * opacity * 255
        x, y = self._flat(middle @ self._basis) - size / zoom / 2
        image = self._figure.picture(Bitmap(Rect(x, y, size / zoom, size / zoom), pixels))
        if lens:
            centre, radius = tuple(self._flat(lens[0])), lens[1] * self._scale
            image.set_clip_path(Circle(centre, radius, transform=self._figure.axes.transData))

    def bubbles(self, centres: np.ndarray, radii: np.ndarray, colour: str) -> None:
        """Draw spheres as translucent discs."""
        faint = min(0.1, 0.2 / max(len(radii), 1))
        for centre, radius in zip(self._flat(centres), radii * self._scale, strict=True):
            fill, rim = to_rgba(colour, faint), to_rgba(colour, 0.25 + 4 * faint)
            self._figure.axes.add_artist(Circle(centre, radius, fc=fill, ec=rim, lw=0.8))

    def dots(self, points: np.ndarray, colour: str, size: float, opacity: float = 1) -> None:
        x, y = self._flat(points).T
        self._figure.axes.scatter(x, y, size**2, colour, alpha=opacity, linewidths=0, zorder=1)

    def lines(self, ends: np.ndarray, colour: str, width: float, opacity: float = 1) -> None:
        """Draw line segments. `ends` is (n, 2, 3)."""
        drawn = LineCollection(
            list(self._flat(ends)), colors=colour, linewidths=width, alpha=opacity, zorder=1
        )
        self._figure.axes.add_artist(drawn)

    def solids(self, faces: np.ndarray, colours: np.ndarray, opacity: float = 1) -> None:
        """Draw flat `faces` (n, corners, 3) in `colours` (n, 3) uint8, shaded, farthest first."""
        normals = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30
        light = 0.72 + 0.28 * np.abs(normals @ (np.array([-0.3, 0.6, 0.74]) @ self._basis))
        order = np.argsort(faces.mean(1) @ self._basis[2])
        tones = (colours / 255 * light[:, None])[order]
        drawn = PolyCollection(
            list(self._flat(faces[order])), facecolors=tones, edgecolors=tones * 0.8, zorder=1
        )
        drawn.set(alpha=opacity, linewidth=0.3)
        self._figure.axes.add_artist(drawn)

    def badge(self, point: np.ndarray, text: str, colour: str) -> None:
        """Draw a short label in a disc at a point."""
        x, y = self._flat(point)
        self._figure.axes.add_artist(Circle((x, y), 6.5, fc=colour, ec="white", lw=0.7, zorder=2))
        style = {"size": 7.5, "weight": "bold", "ha": "center", "color": legible_on(colour)}
        self._figure.axes.text(x, y + 2.7, text, style)

    def _flat(self, points: np.ndarray) -> np.ndarray:
        return self._origin + points @ self._basis[:2].T * (self._scale, -self._scale)

    def _places(self, size: int, span: float, seen: np.ndarray) -> np.ndarray:
        """(n, 3): the point of the surface under each pixel that is `seen`."""
        scene = self._scene
        # At twice the size, as `Scene.draw` works, so that each pixel of the outline has a height.
        screen, scale = raster.project(scene.vertices, self._basis, 2 * size, 2 * span, scene.splat)
        if len(scene.faces):
            heights, _ = raster.draw_triangles(screen, scene.faces, 2 * size)
        else:
            heights, _ = raster.draw_splats(screen, max(scene.splat * scale, 1.0), 2 * size)
        nearest = heights.reshape(size, 2, size, 2).max((1, 3))[seen]
        rows, columns = 2 * np.argwhere(seen).T + 1 - size
        turned = np.column_stack([columns, -rows, nearest]) / scale + self._bounds.mean(0)
        return turned @ self._basis
