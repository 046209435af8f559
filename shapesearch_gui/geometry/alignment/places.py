"""The points at which two aligned meshes differ, and how many separate places they form."""

from dataclasses import dataclass

import numpy as np

from shapesearch_gui.geometry.alignment.motion import Motion
from shapesearch_gui.geometry.alignment.surface import Surface
from shapesearch_gui.geometry.alignment.welding import unique_rows

_NEARBY = 0.015  # of the size: differences this close together are one place
_LINK = 1.5  # times its distance to the other mesh: a difference has its counterpart within this


@dataclass(frozen=True, eq=False)
class Differences:
    """Masks of what one mesh has and the other lacks."""

    surface: Surface
    vertices: np.ndarray
    faces: np.ndarray
    samples: np.ndarray
    off: np.ndarray  # faces that are off the other mesh at all. They join differences into places.

    @property
    def points(self) -> np.ndarray:
        """The differing points, in the surface's own frame."""
        return self.surface.probes[np.concatenate([self.vertices, self.faces, self.samples])]

    @property
    def share(self) -> float:
        """The share of the area that differs."""
        return float(self.samples.mean())


def count_places(own: Differences, other: Differences, motion: Motion) -> int:
    """Count the separate places at which two meshes differ. `motion` aligns `own` with `other`.

    Faces that are off the other mesh and share a corner are one place. So are points that lie
    close together, and a point of one mesh and the face of the other that it stands beside.
    """
    from scipy.sparse import coo_array  # slow imports that only revisions need
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    sides = (own, other)
    points = [motion.apply(own.surface.vertices), other.surface.vertices]
    offsets = 0, len(points[0])
    corners = [side.surface.faces[side.off] + at for side, at in zip(sides, offsets, strict=True)]
    loose = [np.flatnonzero(side.vertices) + at for side, at in zip(sides, offsets, strict=True)]
    placed, faces = np.vstack(points), np.vstack(corners)
    nodes = np.union1d(np.concatenate(loose), faces)
    if not len(nodes):
        return 1
    links = [faces[:, :2], faces[:, 1:]]
    first, cells = unique_rows(np.floor(placed[nodes] * 2 / _NEARBY).astype(np.int64))
    links.append(np.column_stack([nodes, nodes[first][cells]]))
    links.append(
        nodes[first][KDTree(placed[nodes[first]]).query_pairs(_NEARBY, output_type="ndarray")]
    )
    for i, way in enumerate((motion, motion.inverse())):
        one, opposite = sides[i].surface, sides[1 - i]
        face_points = way.apply(
            np.vstack([one.vertices[sides[i].vertices], one.centres[sides[i].off]])
        )
        if opposite.off.any():
            near = opposite.surface.tree_of(opposite.off).nearest(face_points)
            close = near.distances <= _LINK * opposite.surface.tree.nearest(face_points).distances
            starts = np.concatenate([loose[i], corners[i][:, 0]])
            links.append(np.column_stack([starts, corners[1 - i][near.triangles, 0]])[close])
    starts, stops = np.vstack(links).T
    graph = coo_array((np.ones(len(starts)), (starts, stops)), shape=(len(placed),) * 2)
    differing = [*loose, *(own[s.faces[s.off], 0] for own, s in zip(corners, sides, strict=True))]
    places = connected_components(graph, directed=False)[1][np.concatenate(differing)]
    return max(len(np.unique(places)), 1)
