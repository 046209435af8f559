"""Finds a mesh's bores and shafts, and their true diameters.

A mesher puts its vertices on the true surface, so a cylinder is fitted to vertices, and the
coarseness of the mesh does not make a hole read small.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial import KDTree

from shapesearch_gui.geometry.measuring.adjacency import Adjacency, components
from shapesearch_gui.geometry.measuring.curved_patches import SMOOTH, Patch, curved_patches
from shapesearch_gui.geometry.measuring.rays import across
from shapesearch_gui.geometry.shape import Shape

CLOSED = 200  # degrees, from which an arc is a bore or a shaft, and not a fillet or a slot's end
_LEAST_TURN = 50  # degrees. A shorter arc does not fix its radius.
_ROUND = 0.01  # of the radius: how far a vertex may be from the cylinder
_DRAFT = 0.04  # the sine of the steepest taper
_EXACT = 1e-4  # of the radius: a fit that needs no refining
_MOST_FITTED = 400  # vertices
_BINS = 720  # around the axis


@dataclass(frozen=True, eq=False)
class Cylinder:
    """A round hole or a round outside, in the file's coordinates and unit."""

    kind: Literal["bore", "shaft"]
    diameter: float
    length: float
    centre: np.ndarray  # on the axis, half way along
    axis: np.ndarray  # a unit vector
    sweep: float  # the degrees around the axis that have surface
    faces: np.ndarray = field(repr=False)  # indices into the shape's

    def holds(self, point: np.ndarray) -> bool:
        """Whether a point lies on it."""
        radius, slack = self.diameter / 2, _ROUND * self.diameter / 2
        within = abs((point - self.centre) @ self.axis) < self.length / 2 + slack
        return bool(within and abs(_reach(point, self.centre, self.axis) - radius) < slack)


def find_cylinders(shape: Shape) -> list[Cylinder]:
    """A mesh's bores and then its shafts, each from the narrowest. A point cloud has none."""
    return CylinderFinder(shape).closed if shape.kind == "mesh" else []


def fit_circle(points: np.ndarray, axis: np.ndarray) -> tuple[np.ndarray, float]:
    """The centre and radius of the circle about a direction that best fits points (n, 3)."""
    plane, mean = across(axis), points.mean(axis=0)
    flat = (points - mean) @ plane.T
    squares = (flat**2).sum(axis=1)
    centre = np.linalg.lstsq(2 * flat, squares - squares.mean(), rcond=None)[0]
    return mean + centre @ plane, float(np.linalg.norm(flat - centre, axis=1).mean())


class CylinderFinder:
    """The cylinders of one mesh."""

    def __init__(self, shape: Shape) -> None:
        self._mesh = Adjacency(shape)
        self._patches = curved_patches(self._mesh)
        self._size = float(shape.extents.max())

    @cached_property
    def closed(self) -> list[Cylinder]:
        """Those that go most of the way round."""
        found: list[Cylinder] = []
        owners = np.full(len(self._mesh.faces), -1)
        for patch in self._patches:
            fresh = patch.turn >= _LEAST_TURN and (owners[patch.faces] < 0).mean() > 0.5
            if fresh and (cylinder := self._grown(patch)):
                owners[cylinder.faces] = len(found)
                found.append(cylinder)
        joined = self._joined(self._straight(found, owners))
        whole = [one for one in joined if one.sweep >= CLOSED and not self._is_band(one)]
        return sorted(whole, key=lambda one: (one.kind, float(f"{one.diameter:.4g}"), *one.centre))

    def at(self, face: int) -> Cylinder | None:
        """The cylinder that a face lies on, which may be a mere arc."""
        for cylinder in self.closed:
            if face in cylinder.faces:
                return cylinder
        grown = (self._grown(patch) for patch in self._patches if face in patch.faces)
        return next((one for one in grown if one and _LEAST_TURN <= one.sweep < CLOSED), None)

    def _grown(self, patch: Patch) -> Cylinder | None:
        """Fit a cylinder to a patch, and add the adjoining faces that lie on it too."""
        mesh = self._mesh
        points = mesh.vertices[patch.vertices]
        centre, axis, radius = _fit(points[:: len(points) // _MOST_FITTED + 1], patch.axis)
        flat = (points - centre) @ across(axis).T
        error = np.abs(np.linalg.norm(flat, axis=1) - radius).max()
        # Any three directions fit a circle, and so do four that are symmetric.
        directions = np.unique(np.rint(np.degrees(np.arctan2(*flat.T)) / 2) % 180)
        if not error < _ROUND * radius or len(directions) < 5:
            return None
        areas = mesh.areas[patch.faces]  # A narrow chamfer is near a cylinder too, but slopes.
        if abs(mesh.normals[patch.faces] @ axis @ areas) > _DRAFT * areas.sum():
            return None
        slack = 2 * error + _EXACT * radius
        # Where another surface cuts a facet, the vertices lie on a chord.
        chord = radius * np.cos(np.radians(np.median(np.diff(directions)) + 1))
        tilt = np.abs(mesh.normals[patch.faces] @ axis).max() + 0.02
        members, front = set(patch.faces.tolist()), patch.faces
        while len(front):
            near = np.array([*set(mesh.neighbours[front].ravel().tolist()) - members - {-1}], int)
            reach = _reach(mesh.vertices[mesh.faces[near]], centre, axis)
            on = ((reach > chord - slack) & (reach < radius + slack)).all(axis=1)
            facing = np.abs(self._facing(near, centre, axis)) > np.cos(SMOOTH / 2)
            front = near[on & facing & (np.abs(mesh.normals[near] @ axis) < tilt)]
            members.update(front.tolist())
        return self._cylinder(np.array(sorted(members)), centre, axis, 2 * radius)

    def _facing(self, faces: np.ndarray, centre: np.ndarray, axis: np.ndarray) -> np.ndarray:
        """The cosine between each face's normal and the way out from the axis."""
        offsets = self._mesh.centres[faces] - centre
        offsets -= np.outer(offsets @ axis, axis)
        lengths = np.maximum(np.linalg.norm(offsets, axis=1), 1e-300)
        return (offsets * self._mesh.normals[faces]).sum(axis=1) / lengths

    def _cylinder(
        self, faces: np.ndarray, centre: np.ndarray, axis: np.ndarray, diameter: float
    ) -> Cylinder:
        mesh = self._mesh
        axis = axis * np.sign(axis[np.abs(axis).argmax()])
        corners = mesh.vertices[mesh.faces[faces]] - centre
        low, high = (corners @ axis).min(), (corners @ axis).max()
        inwards = self._facing(faces, centre, axis) @ mesh.areas[faces] < 0
        return Cylinder(
            "bore" if inwards != mesh.is_cavity(faces[0]) else "shaft",
            float(diameter),
            float(high - low),
            centre + axis * (low + high) / 2,
            axis,
            _sweep(corners @ across(axis).T),
            faces,
        )

    def _straight(self, found: list[Cylinder], owners: np.ndarray) -> list[Cylinder]:
        """Leave out the short links of a bent tube, such as a ring or a spring."""
        pairs = owners[self._mesh.pairs[self._mesh.bends < SMOOTH]]
        bent = set()
        for a, b in np.unique(
            pairs[(pairs.min(axis=1) >= 0) & (np.ptp(pairs, axis=1) > 0)], axis=0
        ):
            alike = abs(found[a].diameter / found[b].diameter - 1) < 0.05
            if alike and np.cos(SMOOTH) < abs(found[a].axis @ found[b].axis) < 1 - 1e-5:
                bent |= {a, b}
        return [
            one for i, one in enumerate(found) if i not in bent or one.length > 2 * one.diameter
        ]

    def _is_band(self, cylinder: Cylinder) -> bool:
        """Whether it is just one row of a ball's faces, which goes on smoothly at both ends."""
        mesh, beside = self._mesh, self._mesh.neighbours[cylinder.faces]
        rows, sides = np.nonzero(~np.isin(beside, cylinder.faces))
        own, other = cylinder.faces[rows], beside[rows, sides]
        gentle = (mesh.normals[own] * mesh.normals[other]).sum(axis=1) > np.cos(SMOOTH * 0.7)
        alike = np.abs(mesh.areas[other] - mesh.areas[own]) < 0.25 * mesh.areas[own]
        return bool((gentle & alike & (other >= 0)).all())

    def _joined(self, found: list[Cylinder]) -> list[Cylinder]:
        """Make one of the arcs that slits or cracks divide."""
        arcs = [one for one in found if one.sweep < 360]
        if not arcs:
            return found
        origin, size = arcs[0].centre, self._size
        lines = [
            [
                *np.cross(one.centre - origin, one.axis) ** 2 / size**2,
                *one.axis**2,
                one.diameter / size,
            ]
            for one in arcs
        ]
        near = KDTree(lines).query_pairs(1e-3, output_type="ndarray")
        links = near[np.array([_same(arcs[a], arcs[b]) for a, b in near], bool)]
        groups: dict[int, list[Cylinder]] = {}
        for label, arc in zip(components(len(arcs), *links.T), arcs, strict=True):
            groups.setdefault(label, []).append(arc)
        return [one for one in found if one.sweep == 360] + [
            self._cylinder(
                np.unique(np.concatenate([arc.faces for arc in group])),
                group[0].centre,
                group[0].axis,
                group[0].diameter,
            )
            for group in groups.values()
        ]


def _same(a: Cylinder, b: Cylinder) -> bool:
    """Whether two arcs lie side by side on one cylinder."""
    slack = _ROUND * a.diameter / 2
    return bool(
        a.kind == b.kind
        and abs(a.diameter - b.diameter) < slack
        and abs(a.axis @ b.axis) > 1 - 1e-5
        and _reach(b.centre, a.centre, a.axis) < slack
        and abs((b.centre - a.centre) @ a.axis) < (a.length + b.length) / 2
    )


def _reach(points: np.ndarray, centre: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """The distances of points from a line."""
    offsets = points - centre
    return np.linalg.norm(offsets - (offsets @ axis)[..., None] * axis, axis=-1)


def _fit(points: np.ndarray, axis: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """A point on the axis, the axis and the radius, starting from a guess of the axis."""
    centre, radius = fit_circle(points, axis)
    error = np.abs(_reach(points, centre, axis) / radius - 1).max()
    if not _EXACT < error < 10 * _ROUND or len(points) < 10:
        return centre, axis, radius
    plane = across(axis)

    def moved(by: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        way = axis + by[2:4] @ plane
        return centre + radius * by[:2] @ plane, way / np.linalg.norm(way), radius * (1 + by[4])

    def errors(by: np.ndarray) -> np.ndarray:
        place, way, reach = moved(by)
        return (_reach(points, place, way) - reach) / radius

    return moved(least_squares(errors, np.zeros(5), method="lm", max_nfev=40).x)


def _sweep(corners: np.ndarray) -> float:
    """How many degrees about the origin some triangles (m, 3, 2) cover."""
    angles = np.arctan2(corners[..., 1], corners[..., 0]) * (_BINS / (2 * np.pi))
    angles = angles[:, :1] + (angles - angles[:, :1] + _BINS / 2) % _BINS - _BINS / 2
    starts, ends = (np.floor(a + _BINS + 0.37).astype(int) for a in (angles.min(1), angles.max(1)))
    steps = np.bincount(starts, minlength=3 * _BINS) - np.bincount(ends, minlength=3 * _BINS)
    return float(steps.cumsum().reshape(3, _BINS).any(axis=0).sum() * 360 / _BINS)
