"""Pieces of a mesh to search with, each turned and moved at random."""

from collections.abc import Callable

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

Query = trimesh.Trimesh | trimesh.PointCloud
Random = np.random.Generator
_NOISE, _PIXELS = 0.002, 160  # of a scan, by the model's diagonal


def scan(mesh: trimesh.Trimesh, random: Random) -> Query:
    """What one camera sees."""
    return _seen(_surface(mesh, random), random.normal(size=3), mesh.scale, random)


def table(mesh: trimesh.Trimesh, random: Random) -> Query:
    """A scan from above, with the table that the model lies on."""
    points, up = _surface(mesh, random), np.eye(3)[mesh.extents.argmin()]
    floor = mesh.bounds.mean(axis=0) + random.uniform(-0.6, 0.6, (300_000, 3)) * mesh.scale
    floor += np.outer((points @ up).min() - floor @ up, up)
    return _seen(np.vstack([points, floor]), up + random.normal(0, 0.4, 3), mesh.scale, random)


def cut(mesh: trimesh.Trimesh, random: Random) -> Query:
    """30 to 50% of the area, on one side of a plane."""
    return _moved(_lowest(mesh, random.normal(size=3).dot, random.uniform(0.3, 0.5)), random)


def fracture(mesh: trimesh.Trimesh, random: Random) -> Query:
    """A cut, with a rough face across it that is a fifth of the piece."""
    way = Rotation.random(rng=random).as_matrix()
    piece = _lowest(mesh, way[2].dot, random.uniform(0.3, 0.5))
    local = piece.vertices @ way.T
    rim = local[local[:, 2] >= local[:, 2].max() - 0.04 * mesh.scale].mean(axis=0)
    side = np.sqrt(piece.area / 4)
    x, y = np.mgrid[-0.5:0.5:30j, -0.5:0.5:30j].reshape(2, -1)
    bumps = 0.04 * (np.sin(9 * x + 5 * y) + np.sin(7 * y - 11 * x))
    corners = np.arange(900).reshape(30, 30)[:-1, :-1].reshape(-1, 1)
    faces = np.vstack([corners + np.array([0, 1, 31]), corners + np.array([0, 31, 30])])
    face = trimesh.Trimesh((rim + side * np.column_stack([x, y, bumps])) @ way, faces)
    return _moved(piece + face, random)


def region(mesh: trimesh.Trimesh, random: Random) -> Query:
    """10 to 20% of the area, around a point."""
    return _moved(_around(mesh, random.uniform(0.1, 0.2), random), random)


def detail(mesh: trimesh.Trimesh, random: Random) -> Query:
    """2 to 5% of the area, around a vertex, since those gather on details."""
    centre = mesh.vertices[random.integers(len(mesh.vertices))]
    return _moved(_around(mesh, random.uniform(0.02, 0.05), random, centre), random)


def inches(mesh: trimesh.Trimesh, random: Random) -> Query:
    """A cut in other units."""
    return cut(mesh, random).apply_scale(1 / 25.4)


KINDS = {kind.__name__: kind for kind in (scan, cut, region, table, fracture, inches, detail)}


def _surface(mesh: trimesh.Trimesh, random: Random) -> np.ndarray:
    return trimesh.sample.sample_surface(mesh, 200_000, seed=random)[0]


def _seen(points: np.ndarray, eye: np.ndarray, size: float, random: Random) -> Query:
    view = Rotation.align_vectors([[0, 0, -1]], [eye])[0].apply(points)
    view = view[np.argsort(view[:, 2])]
    pixels = np.floor(view[:, :2] / size * _PIXELS).astype(int) @ [1, 1 << 20]
    nearest = view[np.unique(pixels, return_index=True)[1]]
    noisy = nearest + random.normal(0, _NOISE * size, nearest.shape)
    return _moved(trimesh.PointCloud(noisy), random)


def _around(
    mesh: trimesh.Trimesh, share: float, random: Random, centre: np.ndarray | None = None
) -> trimesh.Trimesh:
    centre = trimesh.sample.sample_surface(mesh, 1, seed=random)[0] if centre is None else centre
    return _lowest(mesh, lambda places: np.linalg.norm(places.T - centre, axis=1), share)


def _lowest(
    mesh: trimesh.Trimesh, height: Callable[[np.ndarray], np.ndarray], share: float
) -> trimesh.Trimesh:
    """That share of the area which is lowest by `height`, a function of (3, n) places."""
    fine = mesh.subdivide_to_size(mesh.scale / 30)
    order = np.argsort(height(fine.triangles_center.T))
    count = np.searchsorted(fine.area_faces[order].cumsum(), share * fine.area) + 1
    return fine.submesh([order[:count]], append=True)


def _moved(query: Query, random: Random) -> Query:
    query.vertices = Rotation.random(rng=random).apply(query.vertices - query.vertices.mean(axis=0))
    return query
