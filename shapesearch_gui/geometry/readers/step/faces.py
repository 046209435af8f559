"""Triangles for the faces of a solid that lie on planes, cylinders, cones, spheres and tori."""

import math
from collections import Counter
from itertools import pairwise

import numpy as np
from mapbox_earcut import triangulate_float64

from shapesearch_gui.geometry.readers.scene import Part
from shapesearch_gui.geometry.readers.step import edges
from shapesearch_gui.geometry.readers.step.edges import MISFIT
from shapesearch_gui.geometry.readers.step.entities import Entities, Point, UnsureError, frame
from shapesearch_gui.geometry.readers.step.slabs import Region

_Loop = list[tuple[str, list[Point]]]  # edges, each with its points in the loop's direction
_Boundary = list[tuple[int, int]]
PLAIN = (
    "PLANE",
    "CYLINDRICAL_SURFACE",
    "CONICAL_SURFACE",
    "SPHERICAL_SURFACE",
    "TOROIDAL_SURFACE",
)
_STEEPEST = 0.7  # radians of a torus's tube that a segment may span


class Mesher:
    """Faces share the points of their edges. What is in doubt raises one of `DOUBTS`."""

    def __init__(self, entities: Entities, radians: float) -> None:
        self._entities, self._radians = entities, radians
        self._edges: dict[str, list[Point]] = {}

    def body(self, key: str) -> list[Part]:
        """All its faces or none, since Open CASCADE's would not meet ours without a crack."""
        entities = self._entities
        faces = [face for shell in entities.references(key) for face in entities.references(shell)]
        named = {face: entities.references(face) for face in faces}
        if any(entities.kind(keys[-1]) not in PLAIN for keys in named.values()):
            raise UnsureError("a surface is not plain")
        return [self._face(face, keys[:-1], keys[-1]) for face, keys in named.items()]

    def _face(self, key: str, bounds: list[str], surface: str) -> Part:
        entities = self._entities
        kind = entities.kind(surface)
        loops = [self._loop(bound, entities.is_forward(key)) for bound in bounds]
        axes = entities.frame(entities.references(surface)[0])
        if kind == "PLANE":
            return _flat([[p for _, line in loop for p in line[1:]] for loop in loops], axes)
        points, boundary = _without_seams(loops)
        radius, *more = entities.measures(surface)
        if kind == "SPHERICAL_SURFACE":
            return _sphere(points, boundary, axes, radius)
        if kind == "TOROIDAL_SURFACE":
            return _torus(points, boundary, axes, radius, more[0])
        slope = math.tan(more[0] * self._radians) if kind == "CONICAL_SURFACE" else 0
        return _cone(points, boundary, axes, radius, slope)

    def _loop(self, bound: str, face_is_forward: bool) -> _Loop:
        """With the face on its left, as seen from where the surface's normal points."""
        entities, loop = self._entities, []
        (key,) = entities.references(bound)
        if entities.kind(key) == "VERTEX_LOOP":  # the apex of a cone, which is found anyway
            return []
        step = 1 if entities.is_forward(bound) == face_is_forward else -1
        for use in entities.references(key)[::step]:
            (edge,) = entities.references(use)
            if edge not in self._edges:
                self._edges[edge] = edges.polyline(entities, edge)
            loop.append((edge, self._edges[edge][:: step if entities.is_forward(use) else -step]))
        if any(line[0] != loop[i - 1][1][-1] for i, (_, line) in enumerate(loop)):
            raise UnsureError("a loop's edges do not join")
        return loop


def _flat(rings: list[list[Point]], axes: np.ndarray) -> Part:
    if len(rings) > 1:  # the outer one first
        rings.sort(key=lambda ring: -math.hypot(*np.ptp(ring, axis=0)))
    points = np.array([point for ring in rings for point in ring])
    local = (points - points[0]) @ axes[:3].T
    ends = np.cumsum([len(ring) for ring in rings], dtype=np.uint32)
    extents = np.abs(local).max(axis=0)
    if not extents[2] <= MISFIT * (extents[0] + extents[1]) < np.inf:
        raise UnsureError("a face is off its plane")
    flat = np.ascontiguousarray(local[:, :2])
    faces = triangulate_float64(flat, ends).reshape(-1, 3).astype(np.int32)
    # Ear clipping gives some triangles for any rings, even for those that cross.
    spots = flat.view(complex)[:, 0]
    outer, *holes = (_doubled_area(spots[a:b]) for a, b in pairwise([0, *ends.tolist()]))
    a, b, c = spots[faces.T]
    if not math.isclose(
        np.abs(((b - a).conj() * (c - a)).imag).sum(), outer - sum(holes), rel_tol=1e-4
    ):
        raise UnsureError("a face's rings cross")
    return Part(points, faces)


def _doubled_area(ring: np.ndarray) -> float:
    """Of a polygon whose points are complex numbers."""
    return abs((np.vdot(ring[:-1], ring[1:]) + ring[-1].conj() * ring[0]).imag)


def _without_seams(loops: list[_Loop]) -> tuple[np.ndarray, _Boundary]:
    """The points and segments of the edges. A seam, which is passed both ways, bounds nothing."""
    uses = Counter(edge for loop in loops for edge, _ in loop)
    numbers: dict[Point, int] = {}
    boundary: _Boundary = []
    for line in (line for loop in loops for edge, line in loop if uses[edge] == 1):
        boundary += pairwise([numbers.setdefault(point, len(numbers)) for point in line])
    if not boundary:
        raise UnsureError("a face has no boundary")
    return np.array(list(numbers)), boundary


def _about(points: np.ndarray, axes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each point's angle about the z axis, its distance from it, and its height along it."""
    x, y, z = axes[:3] @ (points - axes[3]).T
    return np.arctan2(y, x), np.hypot(x, y), z


def _check_fit(misses: np.ndarray, size: float) -> None:
    if not np.abs(misses).max() < MISFIT * size:
        raise UnsureError("a face is off its surface")


def _cone(
    points: np.ndarray, boundary: _Boundary, axes: np.ndarray, radius: float, slope: float
) -> Part:
    angles, distances, heights = _about(points, axes)
    _check_fit(distances - (radius + slope * heights), distances.max())
    apex = None
    if slope:
        apex = int(distances.argmin())
        if distances[apex] > 1e-4 * distances.max():
            apex, height = len(points), -radius / slope
            points = np.vstack([points, axes[3] + height * axes[2]])
            angles, heights = np.append(angles, 0), np.append(heights, height)
    return Part(points, Region(angles.tolist(), heights.tolist(), pole=apex).triangles(boundary))


def _sphere(points: np.ndarray, boundary: _Boundary, axes: np.ndarray, radius: float) -> Part:
    """The axis is laid through the face's middle, so that no pole is on the boundary."""
    starts, stops = (points - axes[3])[np.transpose(boundary)]
    sweeps = np.cross(starts, stops)
    if np.abs(middle := sweeps.sum(axis=0)).sum() > 1e-3 * np.abs(sweeps).sum():
        axes = frame(tuple(axes[3]), tuple(middle), tuple(starts[0]))
    points = np.vstack([points, axes[3] + radius * axes[2]])
    angles, distances, z = _about(points, axes)
    _check_fit(np.hypot(distances, z) - radius, radius)
    heights = np.arctan2(z, distances).tolist()
    region = Region(angles.tolist(), heights, edges.segments, pole=len(points) - 1)
    faces = region.triangles(boundary)
    # Only the file's flags tell a face from the rest of its sphere. A larger one needs more proof.
    if region.holds_pole and min(heights) < -0.1:
        raise UnsureError("a face is more than a hemisphere")
    return Part(_with_inner(points, region, axes, 0, radius), faces)


def _torus(
    points: np.ndarray, boundary: _Boundary, axes: np.ndarray, ring: float, tube: float
) -> Part:
    """The tube is slit where the boundary leaves the most room. The file's flags must agree."""
    angles, distances, z = _about(points, axes)
    _check_fit(np.hypot(distances - ring, z) - tube, tube)
    heights = np.arctan2(z, distances - ring)
    ordered = np.sort(heights)
    lowest = ordered[np.diff(ordered, prepend=ordered[-1] - math.tau).argmax()]
    heights[heights < lowest] += math.tau
    if np.abs(np.diff(heights[boundary], axis=1)).max() > _STEEPEST:
        raise UnsureError("a face goes round the tube")
    region = Region(angles.tolist(), heights.tolist(), edges.segments)
    faces = region.triangles(boundary)
    return Part(_with_inner(points, region, axes, ring, tube), faces)


def _with_inner(
    points: np.ndarray, region: Region, axes: np.ndarray, ring: float, tube: float
) -> np.ndarray:
    u, v = np.array(region.angles[len(points) :]), np.array(region.heights[len(points) :])
    distances = ring + tube * np.cos(v)
    local = np.column_stack([distances * np.cos(u), distances * np.sin(u), tube * np.sin(v)])
    return np.vstack([points, local @ axes[:3] + axes[3]])
