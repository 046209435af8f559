"""Copies and near misses of a model, for duplicates.py to plant.

Whether a change is within the tolerance, and whether a model is chiral, is measured here with
VTK, so that the truth does not come from the code under test.
"""

from collections.abc import Callable

import numpy as np
import pyvista
import trimesh
from scipy.spatial.transform import Rotation
from trimesh import Trimesh

from shapesearch_gui.geometry.alignment.relation import TOLERANCE

Random = np.random.Generator


def welded(vertices: np.ndarray, faces: np.ndarray) -> Trimesh:
    points, numbers = np.unique(vertices, axis=0, return_inverse=True)
    return Trimesh(points, numbers.ravel()[faces], process=False)


def turned(mesh: Trimesh, random: Random) -> Trimesh:
    """Turned and moved at random, with its faces in another order."""
    vertices = Rotation.random(random_state=random).apply(mesh.vertices - mesh.centroid)
    shift = random.normal(size=3) * _size(mesh)
    return Trimesh(vertices + shift, random.permutation(mesh.faces), process=False)


def _size(mesh: Trimesh) -> float:
    return 2 * float(np.linalg.norm(mesh.vertices - mesh.centroid, axis=1).max())


def _polydata(mesh: Trimesh) -> pyvista.PolyData:
    return pyvista.PolyData.from_regular_faces(np.array(mesh.vertices), np.array(mesh.faces))


def _reach(mesh: Trimesh, onto: Trimesh, count: int = 600) -> float:
    """How far `mesh` strays from `onto`, as a share of the latter's size."""
    points = trimesh.sample.sample_surface(mesh, count, seed=0)[0]
    points = np.vstack([points, mesh.vertices[:: len(mesh.vertices) // (4 * count) + 1]])
    feet = _polydata(onto).find_closest_cell(points, return_closest_point=True)[1]
    return float(np.linalg.norm(points - feet, axis=1).max()) / _size(onto)


def _with(mesh: Trimesh, keep: np.ndarray) -> Trimesh:
    part = Trimesh(mesh.vertices, mesh.faces[keep], process=False)
    part.remove_unreferenced_vertices()
    return part


def moved(mesh: Trimesh, random: Random) -> Trimesh:
    return mesh


def scaled(mesh: Trimesh, random: Random) -> Trimesh:
    factor = random.choice([25.4, 1 / 25.4, random.uniform(0.3, 0.95), random.uniform(1.05, 3)])
    return Trimesh(mesh.vertices * factor, mesh.faces, process=False)


def mirrored(mesh: Trimesh, random: Random) -> Trimesh | None:
    """Only of a model with definite principal axes, none of which mirrors it onto itself."""
    points = trimesh.sample.sample_surface(mesh, 100_000, seed=0)[0]
    variances, axes = np.linalg.eigh(np.cov(points.T))
    if (variances[1:] < 1.3 * variances[:-1]).any():
        return None
    own = Trimesh((mesh.vertices - mesh.centroid) @ axes, mesh.faces, process=False)
    for signs in ([-1, 1, 1], [1, -1, 1], [1, 1, -1], [-1, -1, -1]):
        if _reach(Trimesh(own.vertices * signs, own.faces, process=False), own, 40) < 0.03:
            return None
    return Trimesh(mesh.vertices * [-1, 1, 1], mesh.faces[:, ::-1], process=False)


def subdivided(mesh: Trimesh, random: Random) -> Trimesh:
    return Trimesh(*trimesh.remesh.subdivide(mesh.vertices, mesh.faces), process=False)


def decimated(mesh: Trimesh, random: Random) -> Trimesh | None:
    """By quadric error, which moves vertices, as far as stays within the tolerance."""
    for source, reduction in ((mesh, 0.5), (mesh, 0.25), (subdivided(mesh, random), 0.6)):
        less = _polydata(source).decimate(reduction)
        result = Trimesh(less.points, less.regular_faces, process=False)
        changed = abs(len(result.faces) / len(mesh.faces) - 1) > 0.2
        if (
            changed
            and max(_reach(result, mesh, 4000), _reach(mesh, result, 4000)) < 0.8 * TOLERANCE
        ):
            return result
    return None


def holed(mesh: Trimesh, random: Random) -> Trimesh | None:
    """What the model was before a repair: up to five triangles short, 1.5% of its area at most."""
    shares = mesh.area_faces / mesh.area
    inner = np.bincount(mesh.face_adjacency.ravel(), minlength=len(shares)) == 3
    fit = np.flatnonzero(inner & (shares < 0.003) & (shares > 0.0005))
    if not len(fit):
        return None
    return _with(mesh, ~np.isin(np.arange(len(shares)), random.choice(fit, 5)))


def stretched(mesh: Trimesh, random: Random) -> Trimesh:
    factors = np.ones(3)
    factors[random.choice(np.flatnonzero(mesh.extents > 0.002 * mesh.extents.max()))] = 1.1
    return Trimesh(mesh.vertices * factors, mesh.faces, process=False)


def part_removed(mesh: Trimesh, random: Random) -> Trimesh | None:
    """Less its smallest separate part that shows, or else the tenth of it at one end."""
    labels = trimesh.graph.connected_component_labels(mesh.face_adjacency, len(mesh.faces))
    shares = np.bincount(labels, mesh.area_faces) / mesh.area
    parts = [labels == i for i in np.argsort(shares) if 0.01 < shares[i] < 0.5][:2]
    order = np.argsort(mesh.triangles_center @ random.normal(size=3))
    count = np.searchsorted(np.cumsum(mesh.area_faces[order]), 0.1 * mesh.area) + 1
    for part in [*parts, np.isin(np.arange(len(order)), order[:count])]:
        if not part.all() and _reach(mesh, rest := _with(mesh, ~part), 150) > 2 * TOLERANCE:
            return rest
    return None


# Each kind of change, and the relation that it should be given: None for a near miss.
KINDS: dict[str, tuple[Callable[[Trimesh, Random], Trimesh | None], str | None]] = {
    "moved": (moved, "same-shape"),
    "scaled": (scaled, "scaled"),
    "mirrored": (mirrored, "mirrored"),
    "subdivided": (subdivided, "remeshed"),
    "decimated": (decimated, "remeshed"),
    "holed": (holed, "remeshed"),
    "stretched": (stretched, None),
    "part-removed": (part_removed, None),
}
