"""A region of a shape that is chosen on the screen. It has no Qt, and is worked on in a job."""

from dataclasses import dataclass

import numpy as np

from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.geometry.subdivision import edge_lengths, halve
from shapesearch_gui.gui.viewer.sight import Sight
from shapesearch_gui.gui.viewer.tools.visibility import Visibility

_FINEST = 2.5  # pixels along an edge, below which no face is split
_MOST_SPLIT = 400_000  # faces that one stroke may add


@dataclass(frozen=True, eq=False)
class Stroke:
    """A brush's straight path between two pixels, or without a `radius` the box that they span."""

    sight: Sight
    start: np.ndarray
    end: np.ndarray
    radius: float = 0
    erase: bool = False
    through: bool = False  # It also takes what is hidden.

    @property
    def detail(self) -> float:
        """The pixels along an edge to which faces are split under it."""
        return max(_FINEST, self.radius / 4 or float(np.linalg.norm(self.end - self.start)) / 80)

    def sides(self, pixels: np.ndarray) -> np.ndarray:
        """For each pixel, a bit for each side of the stroke's box that it is beyond."""
        low = np.minimum(self.start, self.end) - self.radius
        high = np.maximum(self.start, self.end) + self.radius
        return np.packbits(np.hstack([~(pixels >= low), ~(pixels <= high)]), axis=1)[:, 0]

    def covers(self, pixels: np.ndarray) -> np.ndarray:
        if not self.radius:
            return self.sides(pixels) == 0
        path, offsets = self.end - self.start, pixels - self.start
        along = (offsets @ path / (path @ path or 1)).clip(0, 1)
        return np.linalg.norm(offsets - along[:, None] * path, axis=1) <= self.radius


class Region:
    """The chosen faces of a mesh, or points of a cloud.

    A face that a stroke crosses is split as finely as the stroke needs, so a brush takes only a
    spot of a large flat face.
    """

    def __init__(self, shape: Shape) -> None:
        self._shape, self._vertices, self._faces = shape, shape.vertices, shape.faces
        self._chosen = np.zeros(len(shape.faces) or len(shape.vertices), bool)
        self._visibility: Visibility | None = None

    def apply(self, stroke: Stroke) -> None:
        candidates = np.flatnonzero(self._chosen == stroke.erase)
        if len(self._faces):
            candidates = self._split_under(stroke, candidates)
            places = self._vertices[self._faces[candidates]].mean(axis=1)
        else:
            places = self._vertices[candidates]
        taken = stroke.covers(stroke.sight.project(places)[0])
        if taken.any() and not stroke.through:
            taken[taken] = self._seen_in(stroke.sight).sees(places[taken])
        self._chosen[candidates[taken]] = not stroke.erase

    def shape(self) -> Shape | None:
        """The region in the file's coordinates and unit, or None while it has no extent."""
        whole, chosen = self._shape, self._chosen
        if not len(self._faces):
            normals = None if whole.normals is None else whole.normals[chosen]
            cloud = Shape(whole.vertices[chosen], unit=whole.unit, normals=normals)
            return cloud if chosen.any() and cloud.extents.any() else None
        used, faces = np.unique(self._faces[chosen], return_inverse=True)
        mesh = Shape(self._vertices[used], faces.reshape(-1, 3).astype(np.int32), whole.unit)
        return mesh if chosen.any() else None

    def _seen_in(self, sight: Sight) -> Visibility:
        last = self._visibility
        if last is None or not np.allclose(last.sight.rows, sight.rows, rtol=1e-9, atol=0):
            last = self._visibility = Visibility(self._shape, sight)
        return last

    def _split_under(self, stroke: Stroke, candidates: np.ndarray) -> np.ndarray:
        """Split those of the faces that the stroke may touch. Returns the indices of the pieces."""
        sight, vertices = stroke.sight, self._vertices
        pixels, depths = sight.project(vertices)
        sides = stroke.sides(pixels)

        def touched(faces: np.ndarray) -> np.ndarray:
            return sides[faces[:, 0]] & sides[faces[:, 1]] & sides[faces[:, 2]] == 0

        candidates = candidates[touched(self._faces[candidates])]
        faces, under, beside = self._faces[candidates], [], []
        while len(faces):
            lengths = edge_lengths(vertices, faces)
            large = lengths.max(axis=1) * sight.focal > stroke.detail * depths[faces].max(axis=1)
            if stroke.through:
                large &= sides[faces].any(axis=1)  # What is wholly in the box is taken whole.
            large &= len(vertices) - len(self._vertices) < _MOST_SPLIT
            under.append(faces[~large])
            known = len(vertices)
            vertices, halves = halve(vertices, faces[large], lengths[large])
            pixels, added = sight.project(vertices[known:])
            depths, sides = np.append(depths, added), np.append(sides, stroke.sides(pixels))
            near = touched(halves)
            faces = halves[near]
            beside.append(halves[~near])
        if len(vertices) == len(self._vertices):
            return candidates
        others = np.ones(len(self._faces), bool)
        others[candidates] = False
        self._vertices = vertices
        self._faces = np.vstack([*under, *beside, self._faces[others]])
        pieces = np.full(len(self._faces) - others.sum(), stroke.erase)
        self._chosen = np.append(pieces, self._chosen[others])
        return np.arange(sum(map(len, under)))
