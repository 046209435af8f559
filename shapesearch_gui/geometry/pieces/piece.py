"""A query made ready: its samples, its noise, the plane that it stands on, and if it is plain."""

from dataclasses import replace

import numpy as np

from shapesearch_gui.geometry.pieces.keypoints import MOST_SAMPLES, columns, spread
from shapesearch_gui.geometry.pieces.records import Outline, Piece, Samples
from shapesearch_gui.geometry.sampling import neighbours, sample_points
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.geometry.strays.selection import select
from shapesearch_gui.geometry.strays.specks import without_specks

_SPREAD = 1024  # evenly spread samples
_CHECKED = 500  # of the surface's samples, and as many of the base's, are held against a model
_TOLERANCE = 0.02  # of the radius: what meshing, printing and scanning may explain
_NOISES = 3  # standard deviations
_PLANES = 96  # are tried as the base
_LEAST_BASE, _LEAST_REST = 0.12, 0.01  # of the surface
_BENEATH = 0.03  # of the rest, at most, lies on the base's other side
_LONELY = 2.5  # times the usual gap between a cloud's points
_FLAT = 0.004  # of the radius
_FREE = 0.004  # a motion that meets less resistance than this slides the surface along itself
_ROUGHEST = 0.02  # the squared sine between neighbouring normals that noise may explain


def prepare(shape: Shape) -> Piece:
    shape = without_specks(replace(shape, colours=None))
    points, normals = sample_points(shape, MOST_SAMPLES)
    noise, roughness = _noise(points, normals)
    noise = noise if shape.kind == "points" else 0.0
    versions = [_samples(points, normals)]
    surface, base = points, points[:0]
    margin = max(_NOISES * noise, _FLAT * versions[0].radius)
    if plane := _base(points, normals, margin):
        base = points[np.abs(points @ plane[0] - plane[1]) <= margin]
        surface, normals = _off_plane(shape, *plane, margin, 1 - len(base) / len(points))
        versions.append(_samples(surface, normals))
    tolerance = max(_NOISES * noise, _TOLERANCE * versions[-1].radius)
    chosen = np.random.default_rng(0).permutation
    outline = Outline(
        chosen(surface)[:_CHECKED],
        chosen(base)[:_CHECKED],
        len(base) / len(points),
        tolerance,
        noise,
    )
    plain = all(_slides(version.points, roughness) for version in versions)
    return Piece(tuple(versions), outline, plain)


def _samples(points: np.ndarray, normals: np.ndarray) -> Samples:
    centre = points.mean(axis=0)
    radius = float(np.linalg.norm(points - centre, axis=1).max()) or 1.0
    inside = columns((points - centre) / radius, normals)
    return Samples(centre, radius, inside, *spread(inside, _SPREAD, bend=1))


def _noise(points: np.ndarray, normals: np.ndarray) -> tuple[float, float]:
    """How far points stray from the surface, and the squared sine between neighbours' normals."""
    near = neighbours(points)[1][::8]
    patches = points[near] - points[near].mean(axis=1, keepdims=True)
    thinnest = np.linalg.eigvalsh(patches.transpose(0, 2, 1) @ patches)[:, 0]
    # Edges add to both, so the smoother half speaks. A plane's fit takes three degrees of freedom.
    noise = np.sqrt(max(np.median(thinnest), 0) / max(near.shape[1] - 3.7, 1))
    cosines = (normals[near[:, 0]] * normals[near[:, -1]]).sum(axis=1)
    return float(noise), float(np.median(1 - cosines**2))


def _slides(points: np.ndarray, roughness: float) -> bool:
    """Whether two or more motions slide the surface along itself (Gelfand and Guibas, 2004)."""
    places, normals = points[:3].T.astype(float), points[3:].T.astype(float)
    # Turns about the principal axes, each of which moves the points as far as a shift of 1 does.
    variances, axes = np.linalg.eigh(places.T @ places / len(places))
    turns = axes / np.sqrt(variances.sum() - variances + 1e-12)
    rows = np.hstack([np.cross(places, normals) @ turns, normals])
    resistances = np.linalg.eigvalsh(rows.T @ rows / len(rows))
    return bool(resistances[1] < _FREE + min(roughness, _ROUGHEST))


def _base(
    points: np.ndarray, normals: np.ndarray, margin: float
) -> tuple[np.ndarray, float] | None:
    """The normal and the height of the largest plane that has all the rest on one side."""
    tried = np.linspace(0, len(points) - 1, _PLANES).astype(int)
    few = points[:: max(len(points) // 1000, 1)]
    heights = few @ normals[tried].T - (points[tried] * normals[tried]).sum(axis=1)
    covered = (np.abs(heights) <= 2 * margin).mean(axis=0)
    best, most = None, _LEAST_BASE
    for start in np.argsort(-covered)[: _PLANES // 4]:
        level = heights[:, start]
        for reach in (4, 2, 1):  # A noisy point's own plane is tilted.
            if len(inside := few[np.abs(level) <= reach * margin]) < 3:
                break
            centre = inside.mean(axis=0)
            up = np.linalg.eigh((inside - centre).T @ (inside - centre))[1][:, 0]
            level = (few - centre) @ up
        else:
            sides = sorted([(level > margin).mean(), (level < -margin).mean()])
            beneath = min((level > 2 * margin).mean(), (level < -2 * margin).mean())
            if sides[1] > _LEAST_REST and beneath <= _BENEATH * sides[1] and 1 - sum(sides) > most:
                best, most = (up, float(centre @ up)), 1 - sum(sides)
    return best


def _off_plane(
    shape: Shape, up: np.ndarray, height: float, margin: float, share: float
) -> tuple[np.ndarray, np.ndarray]:
    """Samples of what is off a plane, which is about this share of the shape."""
    if shape.kind == "points":
        rest = select(shape, np.abs(shape.vertices @ up - height) > margin)
        points, normals = sample_points(rest, MOST_SAMPLES)
        gaps = neighbours(points)[0][:, -1]
        kept = gaps <= _LONELY * np.median(gaps)  # The others are the plane's own noise.
        return points[kept], normals[kept]
    points, normals = sample_points(shape, int(0.95 * MOST_SAMPLES / max(share, _LEAST_REST)))
    off = np.flatnonzero(np.abs(points @ up - height) > margin)[:MOST_SAMPLES]
    return points[off], normals[off]
