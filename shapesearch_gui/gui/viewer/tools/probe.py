"""What lies under a pixel of a viewport, for measuring. It has no Qt, and works in a job."""

from functools import cached_property

import numpy as np

from shapesearch_gui.geometry.measuring.cylinders import Cylinder, CylinderFinder
from shapesearch_gui.geometry.measuring.distances import Spot
from shapesearch_gui.geometry.measuring.rays import ray_hits
from shapesearch_gui.geometry.measuring.sections import Section
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.gui.viewer.sight import Sight

SNAP = 6  # pixels, within which a click takes a corner or the edge of a section


class Probe:
    """Finds the spot of one shape that a click means."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape

    @cached_property
    def _finder(self) -> CylinderFinder:
        return CylinderFinder(self.shape)

    def spot(
        self,
        sight: Sight,
        pixel: np.ndarray,
        cut: np.ndarray | None = None,
        section: Section | None = None,
    ) -> Spot | None:
        """`cut` (4,) is a plane beyond which nothing shows, and `section` is what it cuts."""
        shape, eye, way = self.shape, sight.eye, sight.ray(pixel)

        def shown(points: np.ndarray) -> np.ndarray:
            return np.full(len(points), True) if cut is None else points @ cut[:3] + cut[3] <= 0

        if not len(shape.faces):
            pixels, depths = sight.project(shape.vertices)
            near = (np.linalg.norm(pixels - pixel, axis=1) < SNAP) & shown(shape.vertices)
            return Spot(shape.vertices[near][depths[near].argmin()]) if near.any() else None
        faces, distances = ray_hits(shape.vertices, shape.faces, eye, way)
        kept = shown(eye + np.outer(distances, way))
        faces, reach = faces[kept], distances[kept].min(initial=np.inf)
        if section and (on_cut := _on_section(section, sight, pixel, reach)):
            return on_cut
        if not len(faces):
            return self._bore_entered(eye, way, reach, cut)
        point, corners = eye + reach * way, shape.vertices[shape.faces[faces[0]]]
        if round_face := self._finder.at(faces[0]):
            return Spot(point, cylinder=round_face)
        if bore := self._bore_entered(eye, way, reach, cut):
            return bore
        corners_shown = corners[shown(corners)]
        apart = np.linalg.norm(sight.project(corners_shown)[0] - pixel, axis=1)
        if (apart < SNAP).any():
            corner = corners_shown[np.nanargmin(apart)]  # One on a rim stands for the circle.
            rims = (one for one in self._finder.closed if one.holds(corner))
            return Spot(corner, cylinder=next(rims, None))
        normal = np.cross(corners[1] - corners[0], corners[2] - corners[0])
        return Spot(point, normal / np.linalg.norm(normal))

    def _bore_entered(
        self, eye: np.ndarray, way: np.ndarray, reach: float, cut: np.ndarray | None
    ) -> Spot | None:
        """The narrowest bore that a ray goes right through, or into if it is narrow and deep."""
        for bore in self._finder.closed if cut is None else ():
            if bore.kind == "bore" and _passes(bore, eye, way, reach):
                return Spot(bore.centre, cylinder=bore)
        return None


def _passes(bore: Cylinder, eye: np.ndarray, way: np.ndarray, reach: float) -> bool:
    slope = way @ bore.axis
    if abs(slope) < 1e-6:
        return False
    ends = ((bore.centre - eye) @ bore.axis + np.array([-0.5, 0.5]) * bore.length) / slope
    offsets = eye + np.outer(ends, way) - bore.centre
    inside = (np.linalg.norm(np.cross(offsets, bore.axis), axis=1) < bore.diameter / 2).all()
    # The floor of a wide, shallow pocket is a face to measure from.
    beyond = reach > ends.max() + 0.01 * bore.diameter or bore.length > bore.diameter / 2
    return bool(inside and beyond and ends.min() > 0 and ends.mean() < reach)


def _on_section(section: Section, sight: Sight, pixel: np.ndarray, reach: float) -> Spot | None:
    """The edge or the face of a section under a pixel, unless the model hides it."""
    if not len(section.lines):
        return None
    eye, way = sight.eye, sight.ray(pixel)
    starts, paths = section.lines[:, 0], section.lines[:, 1] - section.lines[:, 0]
    offsets, slants = np.cross(starts - eye, way), np.cross(paths, way)
    along = -(offsets * slants).sum(axis=1) / np.maximum((slants**2).sum(axis=1), 1e-300)
    nearest = starts + along.clip(0, 1)[:, None] * paths
    pixels, depths = sight.project(nearest)
    apart = np.linalg.norm(pixels - pixel, axis=1)
    unhidden = (nearest - eye) @ way < reach + 3 * SNAP * depths / sight.focal
    if (near := np.flatnonzero((apart < SNAP) & unhidden)).size:
        best = near[apart[near].argmin()]
        return Spot(nearest[best], edge=paths[best] / (np.linalg.norm(paths[best]) or 1))
    corners = section.cap.reshape(-1, 3)
    distances = ray_hits(corners, np.arange(len(corners)).reshape(-1, 3), eye, way)[1]
    return Spot(eye + distances[0] * way) if len(distances) and distances[0] < reach else None
