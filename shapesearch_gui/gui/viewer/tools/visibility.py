"""Which points of a shape's surface the eye can see."""

import numpy as np

from shapesearch_gui.geometry.sampling import neighbours
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.gui.viewer.sight import Sight
from shapesearch_gui.rendering import raster

_SLACK = 0.75  # pixels of depth, within which a point lies on the surface that is seen
_MOST_SPLATS = 20_000
_FAR_OUT = 1e6  # pixels: a vertex this far off the screen is level with the eye


class Visibility:
    """What is nearest at each pixel of one `Sight`."""

    def __init__(self, shape: Shape, sight: Sight) -> None:
        self._shape, self.sight = shape, sight
        self._side = max(sight.width, sight.height)
        self._ids = self._draw_mesh() if len(shape.faces) else self._draw_cloud()

    def sees(self, points: np.ndarray) -> np.ndarray:
        """A mask of those points on the surface, in front of the eye, that nothing hides."""
        pixels, depths = self.sight.project(points)
        if not len(self._shape.faces):
            ids = self._at(pixels)
            return (ids == raster.EMPTY) | (depths < self._depths[ids] + 3 * self._spacing)
        ids = self._at(pixels)
        seen = (ids == raster.EMPTY) | (self._behind(points, ids) < _SLACK)
        # Beside an edge, the middle of a point's own pixel may show another face.
        for step in ((-1, 0), (1, 0), (0, -1), (0, 1)):
            ids = self._at(pixels + step)
            seen |= (ids != raster.EMPTY) & (np.abs(self._behind(points, ids)) < _SLACK)
        return seen

    def _at(self, pixels: np.ndarray) -> np.ndarray:
        x, y = pixels.clip(0, self._side - 1).astype(int).T
        return self._ids[y, x]

    def _behind(self, points: np.ndarray, faces: np.ndarray) -> np.ndarray:
        """How many pixels each point lies behind the plane of a face, along its line of sight."""
        a, b, c = self._shape.vertices[self._shape.faces[faces].T]
        normals = np.cross(b - a, c - a)
        with np.errstate(all="ignore"):  # A face seen edge on matches nothing.
            share = ((points - a) * normals).sum(1) / ((points - self.sight.eye) * normals).sum(1)
        return share * self.sight.focal

    def _draw_mesh(self) -> np.ndarray:
        pixels, depths = self.sight.project(self._shape.vertices)
        ahead = (np.abs(pixels) < _FAR_OUT).all(axis=1)
        drawn = np.flatnonzero(ahead[self._shape.faces].all(axis=1))
        # The inverse of depth is what varies evenly across the screen.
        heights = np.median(np.abs(depths)) / np.where(ahead, depths, np.inf)
        screen = np.column_stack([pixels, heights]).astype(np.float32)
        ids = raster.draw_triangles(screen, self._shape.faces[drawn], self._side)[1]
        return np.append(drawn, raster.EMPTY)[ids]

    def _draw_cloud(self) -> np.ndarray:
        points = self._shape.vertices
        points = points[np.random.default_rng(0).permutation(len(points))[:_MOST_SPLATS]]
        self._spacing = 0.7 * float(np.median(neighbours(points)[0][:, -1]))
        pixels, depths = self.sight.project(points)
        ahead = (np.abs(pixels) < _FAR_OUT).all(axis=1)
        self._depths = np.append(depths[ahead], np.inf)
        scale = self.sight.focal / np.median(np.abs(depths))
        screen = np.column_stack([pixels, -scale * depths])[ahead].astype(np.float32)
        radius = float(np.clip(self._spacing * scale, 1, self._side / 10))
        return raster.draw_splats(screen, radius, self._side)[1]
