"""A posed shape without its stray geometry, ready to be drawn from any side."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numba
import numpy as np

from shapesearch_gui.geometry.colours import Colours
from shapesearch_gui.geometry.pose import Pose
from shapesearch_gui.geometry.sampling import neighbours, sample_points, sampled_rows
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.geometry.strays import without_strays
from shapesearch_gui.rendering import raster

SUPERSAMPLING = 2  # samples along each side of a pixel
_MOST_SPLATS = 20_000
_CREASE = 0.75  # the cosine between neighbouring faces below which an edge is inked
_STEP = 0.03  # and likewise the jump in depth, as a share of the picture's span
_known: WeakKeyDictionary[Shape, tuple[Pose, "Scene"]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Scene:
    """The posed vertices, faces and normals that the rasteriser draws."""

    vertices: np.ndarray  # (n, 3), posed
    faces: np.ndarray  # (m, 3); none for a cloud
    normals: np.ndarray  # one for each face, or for each point of a cloud
    splat: float  # a cloud's splat radius, in posed units
    colours: Colours | None = None  # which `draw` ignores

    @classmethod
    def of(cls, shape: Shape, pose: Pose) -> "Scene":
        """Every descriptor's views and the thumbnail share one scene."""
        known = _known.get(shape)
        if not known or known[0] is not pose:
            known = _known[shape] = pose, cls._posed(without_strays(shape), pose)
        return known[1]

    @classmethod
    def _posed(cls, shape: Shape, pose: Pose) -> "Scene":
        if shape.kind == "mesh":
            return cls.of_mesh(pose.apply(shape.vertices), shape.faces, shape.colours)
        points, normals = sample_points(shape, _MOST_SPLATS)
        points = pose.apply(points)
        # Most of the way to the tenth neighbour closes the gaps that random sampling leaves.
        splat = 0.5 * float(np.median(neighbours(points)[0][:, -1]))
        colours = shape.colours and shape.colours.take(sampled_rows(shape, _MOST_SPLATS))
        return cls(points, shape.faces, normals @ pose.rotation.T, min(splat, 0.08), colours)

    @classmethod
    def of_mesh(cls, vertices: np.ndarray, faces: np.ndarray, colours: Colours | None) -> "Scene":
        """A mesh that is posed already."""
        return cls(vertices, faces, _face_normals(vertices, faces), 0.0, colours)

    def draw(self, basis: np.ndarray, size: int, span: float) -> np.ndarray:
        """Render (size, size, 2) in 0..1: brightness times coverage, and coverage.

        The shape is centred, and its longer side in the picture is `span` pixels long.
        """
        size, span = size * SUPERSAMPLING, float(span * SUPERSAMPLING)  # compiled once
        screen, scale = raster.project(self.vertices, basis, size, span, self.splat)
        heights, ids = self.nearest(screen, scale, size)
        crease, step = self.edges
        return _shade(heights, ids, self.normals, basis, span, crease, step * span)

    def nearest(self, screen: np.ndarray, scale: float, size: int) -> tuple[np.ndarray, np.ndarray]:
        """The height and the index of the face or point that each sample sees."""
        if len(self.faces):
            return raster.draw_triangles(screen, self.faces, size)
        return raster.draw_splats(screen, max(self.splat * scale, 1.0), size)

    @property
    def edges(self) -> tuple[float, float]:
        """The cosine and the jump in depth from which an edge is inked."""
        # Estimated normals are too noisy to show creases, and splats step in depth anyway.
        return (_CREASE, _STEP) if len(self.faces) else (-1.0, 4 * _STEP)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _face_normals(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    normals = np.empty((len(faces), 3))
    for i in range(len(faces)):
        a, b, c = faces[i, 0], faces[i, 1], faces[i, 2]
        for k in range(3):
            m, n = (k + 1) % 3, (k + 2) % 3
            normals[i, k] = (vertices[b, m] - vertices[a, m]) * (vertices[c, n] - vertices[a, n])
            normals[i, k] -= (vertices[b, n] - vertices[a, n]) * (vertices[c, m] - vertices[a, m])
        length = np.sqrt(normals[i, 0] ** 2 + normals[i, 1] ** 2 + normals[i, 2] ** 2) + 1e-30
        for k in range(3):
            normals[i, k] /= length
    return normals


@numba.njit(cache=True, nogil=True, fastmath=True)
def _shade(
    heights: np.ndarray,
    ids: np.ndarray,
    normals: np.ndarray,
    basis: np.ndarray,
    span: float,
    crease: float,
    step: float,
) -> np.ndarray:
    """Light both sides of each face from the camera and from its upper left, and ink the edges."""
    size = len(ids)
    picture = np.zeros((size // SUPERSAMPLING, size // SUPERSAMPLING, 2), np.float32)
    eye, key = basis[2], -0.45 * basis[0] + 0.65 * basis[1] + 0.61 * basis[2]
    last, x, y, z, lit = raster.EMPTY, 0.0, 0.0, 0.0, 0.0
    for row in range(size):
        for column in range(size):
            here = ids[row, column]
            if here == raster.EMPTY:
                continue
            if here != last:
                last, x, y, z = here, normals[here, 0], normals[here, 1], normals[here, 2]
                facing = x * eye[0] + y * eye[1] + z * eye[2]
                side = np.sign(facing) * (x * key[0] + y * key[1] + z * key[2])
                lit = 0.25 + 0.3 * abs(facing) + 0.42 * max(side, 0.0)
            value = min(max(lit + 0.15 * heights[row, column] / span, 0.0), 1.0)
            for r, c in (
                (row - 1, column),
                (row + 1, column),
                (row, column - 1),
                (row, column + 1),
            ):
                if not (0 <= r < size and 0 <= c < size):
                    continue
                other = ids[np.uint32(r), np.uint32(c)]
                if other == here:
                    continue
                if (
                    other == raster.EMPTY
                    or abs(normals[other, 0] * x + normals[other, 1] * y + normals[other, 2] * z)
                    < crease
                    or heights[r, c] - heights[row, column] > step
                ):
                    value *= 0.45
                    break
            picture[row // SUPERSAMPLING, column // SUPERSAMPLING, 0] += value / SUPERSAMPLING**2
            picture[row // SUPERSAMPLING, column // SUPERSAMPLING, 1] += 1 / SUPERSAMPLING**2
    return picture
