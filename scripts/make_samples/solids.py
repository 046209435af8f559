"""The few kinds of solid that every sample is assembled from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import mapbox_earcut
import numpy as np
import trimesh
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation


@dataclass(frozen=True)
class Solid:
    """A closed surface, wound outwards. Lighter than a Trimesh, of which a model needs dozens."""

    vertices: np.ndarray
    faces: np.ndarray

    def moved(self, x: float = 0, y: float = 0, z: float = 0) -> "Solid":
        return Solid(self.vertices + np.array([x, y, z]), self.faces)

    def turned(self, axes: str, *degrees: float) -> "Solid":
        angles = degrees if len(degrees) > 1 else degrees[0]
        turn = Rotation.from_euler(axes, angles, degrees=True)
        return Solid(turn.apply(self.vertices), self.faces)

    def scaled(self, x: float = 1, y: float = 1, z: float = 1) -> "Solid":
        return _outwards(self.vertices * np.array([x, y, z]), self.faces)


def _outwards(vertices: np.ndarray, faces: np.ndarray) -> Solid:
    volume = np.linalg.det(vertices[faces]).sum()
    return Solid(vertices, faces if volume > 0 else faces[:, ::-1])


def assemble(parts: Iterable[Solid], style: str, name: str) -> trimesh.Trimesh:
    """One mesh of all the parts, centred over the origin and standing on Z = 0."""
    vertices, faces, offset = [], [], 0
    for part in parts:
        vertices.append(part.vertices)
        faces.append(part.faces + offset)
        offset += len(part.vertices)
    points = np.concatenate(vertices)
    low, high = points.min(axis=0), points.max(axis=0)
    points -= [(low[0] + high[0]) / 2, (low[1] + high[1]) / 2, low[2]]
    mesh = trimesh.Trimesh(points, np.concatenate(faces), process=False)
    mesh.metadata.update(style=style, name=name)
    return mesh


def pick(rng: np.random.Generator, *options: str) -> str:
    return options[rng.integers(len(options))]


def polar(radii: ArrayLike, angles: np.ndarray) -> np.ndarray:
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


def around(count: int) -> np.ndarray:
    return np.arange(count) * 2 * np.pi / count


def circle(radius: float, sides: int = 24, x: float = 0, y: float = 0) -> np.ndarray:
    return polar(radius, around(sides)) + np.array([x, y])


def arc(radius: float, start: float, stop: float, count: int = 8) -> np.ndarray:
    """`count` points from `start` to `stop` degrees."""
    return polar(radius, np.radians(np.linspace(start, stop, count)))


def rounded(width: float, depth: float, radius: float, steps: int = 5) -> np.ndarray:
    """A rectangle about the origin with round corners."""
    radius = min(radius, 0.49 * width, 0.49 * depth)
    inset = np.array([width / 2 - radius, depth / 2 - radius])
    corners = enumerate([(1, 1), (-1, 1), (-1, -1), (1, -1)])
    return np.concatenate([arc(radius, 90 * i, 90 * i + 90, steps) + inset * s for i, s in corners])


def smooth(points: ArrayLike, count: int) -> np.ndarray:
    """`count` points on a curve through the given ones."""
    knots = np.asarray(points, float)
    curve = PchipInterpolator(np.arange(len(knots)), knots)
    return curve(np.linspace(0, len(knots) - 1, count))


def _walls(rings: int, sides: int) -> np.ndarray:
    a = np.arange(rings * sides).reshape(rings, sides)
    b = np.roll(a, -1, axis=1)
    triangles = [np.stack([a[:-1], b[:-1], b[1:]], -1), np.stack([a[:-1], b[1:], a[1:]], -1)]
    return np.concatenate(triangles).reshape(-1, 3)


def loft(rings: ArrayLike) -> Solid:
    """A skin over (rings, sides, 3) points, with a fan closing each end."""
    grid = np.asarray(rings, float)
    count, sides, _ = grid.shape
    here, total = np.arange(sides), count * sides
    after, last = np.roll(here, -1), total - sides
    first_cap = np.column_stack([after, here, np.full(sides, total)])
    last_cap = np.column_stack([last + here, last + after, np.full(sides, total + 1)])
    vertices = np.concatenate([grid.reshape(-1, 3), grid[[0, -1]].mean(axis=1)])
    return _outwards(vertices, np.concatenate([_walls(count, sides), first_cap, last_cap]))


def lathe(profile: ArrayLike, sides: int = 32, ripple: ArrayLike = 1.0, twist: float = 0) -> Solid:
    """(radius, z) points swept about Z. `ripple` scales each side; `twist` is radians per mm."""
    return loft(
        [
            np.column_stack(
                [polar(radius * np.asarray(ripple), around(sides) + twist * z), np.full(sides, z)]
            )
            for radius, z in np.asarray(profile, float)
        ]
    )


def _signed_area(outline: np.ndarray) -> float:
    x, y = outline.T
    return float(x @ np.roll(y, -1) - y @ np.roll(x, -1))


def extrude(
    outline: ArrayLike,
    height: float,
    holes: Sequence[np.ndarray] = (),
    top: np.ndarray | None = None,
) -> Solid:
    """An outline with holes, raised from Z = 0. `top` is the outline's other end, if it differs."""
    loops = [np.asarray(outline, float), *holes]
    ends = [loops[0] if top is None else top, *holes]
    for i, loop in enumerate(loops):
        if (_signed_area(loop) > 0) != (i == 0):
            loops[i], ends[i] = loop[::-1], ends[i][::-1]
    stops = np.cumsum([len(loop) for loop in loops]).astype(np.uint32)
    total = int(stops[-1])
    vertices, faces = [], []
    for level, rings in enumerate([loops, ends]):
        flat = np.concatenate(rings)
        cap = mapbox_earcut.triangulate_float64(flat, stops).reshape(-1, 3).astype(int)
        faces.append(cap + total if level else cap[:, ::-1])
        vertices.append(np.column_stack([flat, np.full(total, level * height)]))
    for loop, stop in zip(loops, stops, strict=True):
        own = np.arange(int(stop) - len(loop), stop)
        faces.append(np.concatenate([own, own + total])[_walls(2, len(loop))])
    return Solid(np.concatenate(vertices), np.concatenate(faces))


def box(width: float, depth: float, height: float) -> Solid:
    """Centred in X and Y, from Z = 0 upwards."""
    return extrude(np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) * [width / 2, depth / 2], height)


def cushion(width: float, depth: float, height: float, radius: float) -> Solid:
    """A box with soft edges, placed as `box` is."""
    edge = min(radius, height / 2.1)
    levels = [(1, 0), (0.3, 0.3 * edge), (0, edge)]
    levels += [(inset, height - z) for inset, z in reversed(levels)]
    rings = []
    for inset, z in levels:
        less = inset * edge
        ring = rounded(width - 2 * less, depth - 2 * less, radius - 0.8 * less, 3)
        rings.append(np.column_stack([ring, np.full(len(ring), z)]))
    return loft(rings)


def tube(path: ArrayLike, radii: ArrayLike, sides: int = 10) -> Solid:
    """A round bar along a line of points, with one radius or one for each point."""
    points = np.asarray(path, float)
    tangents = np.gradient(points, axis=0)
    tangents /= np.linalg.norm(tangents, axis=1, keepdims=True)
    across = np.eye(3)[np.abs(tangents).max(axis=0).argmin()]
    section = polar(1.0, around(sides) + np.pi / sides)
    rings = []
    for point, tangent, radius in zip(
        points, tangents, np.broadcast_to(radii, len(points)), strict=True
    ):
        across = across - tangent * (across @ tangent)
        across /= np.linalg.norm(across)
        rings.append(point + radius * section @ [across, np.cross(tangent, across)])
    return loft(rings)
