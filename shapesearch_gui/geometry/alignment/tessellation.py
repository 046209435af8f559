"""Whether rounding and tessellation explain each local difference between two aligned meshes.

A tolerance of the whole model's size would hide a wider hole in a large plate. But two meshes of
one surface part only where it curves, by about the error of their chords, and their faces still
touch or cross. A changed design moves whole faces clear of the other mesh.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shapesearch_gui.geometry.alignment.motion import Motion
from shapesearch_gui.geometry.alignment.places import Differences
from shapesearch_gui.geometry.alignment.relation import ROUNDING, TOLERANCE
from shapesearch_gui.geometry.alignment.surface import Surface, subsample

_FLOOR = 1.2e-4  # of the size: coordinates of 14 bits, as compressed glTF has, err by this much
_SCATTER = 6  # times the typical distance of a vertex: noise that the files' digits do not show
_MARGIN = 2.0  # times a chord's estimated error
# Exporters and decimators work unevenly. So a point may be off by a multiple of the *roughness*:
# the distance that chords explain elsewhere on the model.
_POINT_ROUGHNESS, _FACE_ROUGHNESS, _DECIMATED_ROUGHNESS = 3.0, 1.3, 2.5
_REGION = 0.02  # of the size: a whole face may be off only this near to a curved surface...
# ...and by this many times what the chords there explain
_REGIONAL, _DECIMATED_REGIONAL = 1.5, 12.0
FEWER_FACES, _TILTED = 0.9, 0.04  # shares of faces that tell a decimated mesh
_MOST_FACES = 20_000  # of each mesh, looked at as wholes
_FACING = 0.85  # the cosine above which two faces may stand for the same surface
# A triangle's corners, the middles of its edges and its centre, as weights of its corners
FACE_POINTS = np.vstack([np.eye(3), (1 - np.eye(3)) / 2, np.full(3, 1 / 3)])


def find_differences(
    moving: Surface, fixed: Surface, motion: Motion
) -> tuple[Differences, Differences]:
    """Find what differs beyond rounding and tessellation, in `moving` and in `fixed`."""
    sides = measure_both(moving, fixed, motion)
    differs = [side.gaps > side.noise for side in sides]
    if differs[0].any() or differs[1].any():
        differs, _ = beyond_chords(sides)
    return sides[0].record(differs[0]), sides[1].record(differs[1])


def known_noise(one: Surface, other: Surface) -> float:
    """How far apart their files' digits may have put two equal vertices."""
    # Files on one grid were rounded alike, unless one was turned, which the vertices then show.
    return _FLOOR + one.rounding + other.rounding + abs(one.decimal_step - other.decimal_step)


def signed_gaps(
    one: Surface,
    other: Surface,
    motion: Motion,
    faces: np.ndarray,
    enough: float,
    cosine: float,
    face_points: np.ndarray = FACE_POINTS,
) -> tuple[np.ndarray, np.ndarray]:
    """Measure from `face_points` of some faces to like-facing ones of `other`, as (faces, points).

    The distances, and their parts along the faces' normals: 0 where nothing is in reach.
    """
    placed = motion.apply((face_points @ one.vertices[one.faces[faces]]).reshape(-1, 3))
    normals = np.repeat(one.normals[faces] @ motion.rotation.T, len(face_points), axis=0)
    near = other.tree.nearest(placed, 2 * TOLERANCE, enough, normals, cosine=cosine)
    heights = ((near.closest - placed) * normals).sum(axis=1) * (near.distances < 2 * TOLERANCE)
    return near.distances.reshape(-1, len(face_points)), heights.reshape(-1, len(face_points))


@dataclass(frozen=True, eq=False)
class MeasuredMesh:
    """One mesh, measured against the other."""

    one: Surface
    other: Surface
    motion: Motion
    noise: float

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        """Views of a value for each probe: for the vertices, the faces and the samples."""
        return np.split(values, np.cumsum([len(self.one.vertices), len(self.one.faces)]))

    def record(self, differs: np.ndarray) -> Differences:
        """Turn a mask of the probes into `Differences`."""
        vertices, faces, samples = self.split(differs)
        off = np.zeros_like(faces)
        # A face in the other's plane only has another outline, which the faces beside it show.
        lengths, heights = self.face_points
        off[self.faces] = (np.abs(heights).max(axis=1) > self.noise) | (
            lengths.min(axis=1) > self.noise
        )
        return Differences(self.one, vertices, faces & off, samples, off)

    @cached_property
    def gaps(self) -> np.ndarray:
        """From each probe to the other mesh, up to the tolerance."""
        placed = self.motion.apply(self.one.probes)
        return self.other.tree.nearest(placed, TOLERANCE, self.noise).distances

    @cached_property
    def allowances(self) -> np.ndarray:
        """For each face, the distance that it explains as a chord.

        A crease between flat faces looks like a curve, so a face that lies on the other mesh
        nearly everywhere explains next to nothing. So does a chamfer: a face with none like it
        in the other mesh explains nothing.
        """
        allowances = _MARGIN * self.one.chord_errors
        bent = np.flatnonzero(allowances > self.noise)
        seen = self._gaps_at(bent, self.noise / 10, FACE_POINTS[3:])[0]
        allowances[bent] = np.minimum(allowances[bent], 4 * np.sort(seen)[:, -2])
        allowances[bent[seen.min(axis=1) >= 2 * TOLERANCE]] = 0
        return allowances

    def explains(self, points: np.ndarray, reaches: np.ndarray) -> np.ndarray:
        """The most that a face within reach of each point explains. They are in its own frame."""
        return self.one.tree.largest(self.allowances, points, reaches)

    @cached_property
    def faces(self) -> np.ndarray:
        """Those whose centres are off the other mesh, less slivers, whose normals are noise."""
        off = np.flatnonzero(self.split(self.gaps)[1] > self.noise)
        return subsample(off[self.one.widths(off) > 2 * self.noise], _MOST_FACES)

    @cached_property
    def face_points(self) -> tuple[np.ndarray, np.ndarray]:
        """The `signed_gaps` of `faces`."""
        return self._gaps_at(self.faces, self.noise / 2)

    def _gaps_at(
        self, faces: np.ndarray, enough: float, face_points: np.ndarray = FACE_POINTS
    ) -> tuple[np.ndarray, np.ndarray]:
        return signed_gaps(self.one, self.other, self.motion, faces, enough, _FACING, face_points)

    def unmatched(self) -> np.ndarray:
        """Which of `faces` have no like-facing face nearby, as the walls of an engraving."""
        return self.face_points[0].min(axis=1) >= 2 * TOLERANCE

    def parallel(self) -> np.ndarray:
        """Which of `faces` keep one distance from the other mesh."""
        heights = self.face_points[1] * np.sign(self.face_points[1][:, :1])
        least = heights.min(axis=1)
        return (least > 1.5 * self.noise) & (least > 0.9 * heights.max(axis=1))

    def is_decimated(self, roughness: float) -> bool:
        """Whether it has fewer faces, many of which touch the other mesh but have a corner off it.

        An exporter leaves its vertices on the true surface, and a decimator does not.
        """
        if not roughness or len(self.one.faces) > FEWER_FACES * len(self.other.faces):
            return False
        faces, least = (
            subsample(np.arange(len(self.one.faces)), 2000),
            max(self.noise, roughness / 6),
        )
        lengths, heights = self._gaps_at(faces, least / 2)
        touches = (heights.min(axis=1) < least) & (heights.max(axis=1) > -least)
        tilted = touches & (np.abs(heights[:, :3]).max(axis=1) > least)
        if tilted.mean() < _TILTED:
            return False
        corners = self.motion.apply(self.one.vertices[self.one.faces[faces[tilted]].ravel()])
        reaches = lengths[tilted, :3].ravel()
        chords = self.other.tree.largest(self.other.chord_errors, corners, reaches)
        return bool((np.abs(heights[tilted, :3]).ravel() > chords + self.noise / 2).any())


def measure_both(
    moving: Surface, fixed: Surface, motion: Motion
) -> tuple[MeasuredMesh, MeasuredMesh]:
    """Each of two aligned meshes, measured against the other."""
    noise = _noise(moving, fixed, motion)
    return MeasuredMesh(moving, fixed, motion, noise), MeasuredMesh(
        fixed, moving, motion.inverse(), noise
    )


def _noise(moving: Surface, fixed: Surface, motion: Motion) -> float:
    """The distance that rounding explains: what the files' digits tell, or the vertices show."""
    known, typical = known_noise(moving, fixed), np.inf
    for one, other, way in ((moving, fixed, motion), (fixed, moving, motion.inverse())):
        corners = way.apply(one.vertices[one.faces[one.faces_by_area(60)].ravel()])
        gaps = other.tree.nearest(corners, TOLERANCE, _FLOOR / 20).distances
        if _SCATTER * np.median(gaps) > known:
            gaps -= other.tree.largest(other.chord_errors, corners, gaps)
        typical = min(typical, float(np.median(gaps)))
    return min(max(known, _SCATTER * typical), ROUNDING)


def beyond_chords(sides: tuple[MeasuredMesh, MeasuredMesh]) -> tuple[list[np.ndarray], bool]:
    """For each side, which of its probes differ; and whether either mesh seems decimated."""
    pairs, noise = (sides, sides[::-1]), sides[0].noise
    beyond, explained = [], []
    for side, opposite in pairs:
        off = side.gaps > noise
        gaps, points = side.gaps[off], side.one.probes[off]
        chords = side.explains(points, gaps + noise)
        chords += opposite.explains(side.motion.apply(points), gaps + noise)
        off[off] = far = gaps >= np.minimum(noise + chords, TOLERANCE)
        beyond.append(off)
        explained.append(gaps[~far])
    pooled = np.concatenate(explained)
    roughness = float(np.quantile(pooled, 0.95)) if len(pooled) else 0.0
    decimated = [side.is_decimated(roughness) for side in sides]
    limit = TOLERANCE if any(decimated) else min(_POINT_ROUGHNESS * roughness, TOLERANCE)
    regional = _DECIMATED_REGIONAL if any(decimated) else _REGIONAL
    for i, (side, opposite) in enumerate(pairs):
        beyond[i] &= side.gaps >= limit
        leeway = (_DECIMATED_ROUGHNESS if decimated[i] else _FACE_ROUGHNESS) * roughness
        moved = _offset_faces(side, opposite, TOLERANCE if decimated[1 - i] else leeway, regional)
        if not any(decimated):
            moved |= _parallel_both_ways(side, opposite)
        side.split(beyond[i])[1][side.faces[moved]] = True
    return beyond, any(decimated)


def _offset_faces(
    side: MeasuredMesh, opposite: MeasuredMesh, leeway: float, regional: float
) -> np.ndarray:
    """Which of the side's `faces` nowhere touch the other mesh, and are too far from it.

    Their corners lie on the true surface, so only the other's chords can explain the gap.
    """
    (lengths, heights), centres = side.face_points, side.one.centres[side.faces]
    crosses = (heights.min(axis=1) < -side.noise / 2) & (heights.max(axis=1) > side.noise / 2)
    least = lengths.min(axis=1) * ~crosses
    placed, gaps = side.motion.apply(centres), side.split(side.gaps)[1][side.faces]
    clear = least > side.noise + opposite.explains(placed, gaps + side.noise)
    region = np.full(np.count_nonzero(clear), _REGION)
    curved = np.maximum(
        side.explains(centres[clear], region), opposite.explains(placed[clear], region)
    )
    clear[clear] = gaps[clear] > side.noise + np.minimum(leeway, regional * curved)
    return clear


def _parallel_both_ways(side: MeasuredMesh, opposite: MeasuredMesh) -> np.ndarray:
    """Which of the side's `faces` run parallel to one of the other's that does the same.

    A fine facet may lie beside a coarse chord, but that chord then touches the fine mesh.
    """
    own, theirs = side.parallel(), opposite.parallel()
    if not theirs.any():
        return np.zeros_like(own)
    centres = side.motion.apply(side.one.centres[side.faces[own]])
    near = opposite.one.tree_of(opposite.faces[theirs]).nearest(centres, TOLERANCE)
    own[own] = near.distances < 1.2 * side.face_points[0][own, -1]
    return own
