"""Parts with known dimensions and symmetries."""

import mapbox_earcut
import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from shapesearch_gui.geometry.shape import Shape


def shape(mesh, unit=None):
    return Shape(np.array(mesh.vertices, float), np.array(mesh.faces, np.int32), unit)


def changed(mesh, factors=1.0):
    return trimesh.Trimesh(mesh.vertices * factors, mesh.faces, process=False)


def resaved(mesh, seed=0):
    """Turned, moved, unwelded, reordered and rounded, as by a trip through a slicer."""
    random = np.random.default_rng(seed)
    points = Rotation.random(random_state=seed).apply(np.array(mesh.vertices))
    points += random.normal(size=3) * mesh.scale
    corners = points[random.permutation(mesh.faces)].reshape(-1, 3).astype(np.float32)
    return trimesh.Trimesh(corners, np.arange(len(corners)).reshape(-1, 3), process=False)


def box(sides, at=(0, 0, 0)):
    return trimesh.creation.box(sides).apply_translation(at)


def chiral():
    """Three arms of different lengths: no turn makes it its mirror image."""
    arms = box((40, 6, 6), (20, 0, 0)), box((6, 25, 6), (3, 15.5, 0)), box((6, 6, 14), (37, 0, 10))
    return trimesh.util.concatenate(arms)


def screw(diameter, length, sections=32, head=1.6):
    r, top = diameter / 2, length + diameter
    outline = [(0, 0), (r, 0), (r, length), (head * r, length), (head * r, top), (0, top)]
    return trimesh.creation.revolve(np.array(outline), sections=sections)


def square_tube(side, wall, length=50):
    radii = np.array([side / 2 - wall, side / 2]) * np.sqrt(2)
    return trimesh.creation.annulus(*radii, length, sections=4)


def disc_with_peg(sections):
    """Round but for one small feature, which alone fixes its roll."""
    disc = trimesh.creation.cylinder(20, 6, sections=sections)
    return trimesh.util.concatenate([disc, box((1.5, 1.5, 1.5), (9, 4, 3.75))])


def die():
    """A cube's principal axes say nothing, and its pips must still be found."""
    pips = [box((1, 1, 1), at) for at in ((2, 3, 10.5), (10.5, -4, 1), (-3, 10.5, -5))]
    return trimesh.util.concatenate([box((20, 20, 20)), *pips])


def circle(diameter, x=0, y=0, sides=48):
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    return diameter / 2 * np.c_[np.cos(angles), np.sin(angles)] + [x, y]


def rectangle(width, height, x=0, y=0):
    return np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * [width / 2, height / 2] + [x, y]


def four(diameter, x, y, sides=48):
    return [circle(diameter, i * x / 2, j * y / 2, sides) for i in (-1, 1) for j in (-1, 1)]


def plate(outline, thickness, holes=(), pockets=(), depth=0.3, rim=None):
    """`pockets` are cut `depth` into its top. With `rim`, the top has that outline: a chamfer."""

    def level(ring, z):
        return np.column_stack([ring, np.full(len(ring), z)])

    def cap(rings, z):
        points, ends = np.vstack(rings), np.cumsum([len(r) for r in rings], dtype=np.uint32)
        return level(points, z)[mapbox_earcut.triangulate_float64(points, ends).reshape(-1, 3)]

    def wall(lower, low, upper, high):
        a, b = level(lower, low), level(upper, high)
        c, d = np.roll(a, -1, axis=0), np.roll(b, -1, axis=0)
        return np.vstack([np.stack([a, c, d], axis=1), np.stack([a, d, b], axis=1)])

    floor, top = thickness - depth, outline if rim is None else rim
    pieces = [cap([outline, *holes], 0), cap([top, *holes, *pockets], thickness)]
    pieces += [wall(outline, 0, outline, thickness if rim is None else floor)]
    pieces += [] if rim is None else [wall(outline, floor, rim, thickness)]
    pieces += [wall(ring, 0, ring, thickness) for ring in holes]
    pieces += [wall(ring, floor, ring, thickness) for ring in pockets]
    pieces += [cap([ring], floor) for ring in pockets]
    corners = np.vstack(pieces).reshape(-1, 3)
    return trimesh.Trimesh(corners, np.arange(len(corners)).reshape(-1, 3))


def drilled(diameter=5, sides=48, pitch=170):
    return plate(rectangle(200, 120), 6, four(diameter, pitch, 90, sides))


def washer(size, sides=48):
    return plate(circle(2 * size, sides=sides), size / 5, [circle(1.05 * size, sides=sides)])


def digit(number, x=0, y=0, height=8):
    """The outlines of a seven-segment digit's strokes."""
    lit = ["abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg"]
    middles = [(0, 2), (1, 1), (1, -1), (0, -2), (-1, -1), (-1, 1), (0, 0)]
    places = dict(zip("abcdefg", middles, strict=True))
    step = height / 4
    return [
        step * rectangle(*((0.4, 1.4) if i else (1.4, 0.4)), i, j) + [x, y]
        for i, j in (places[stroke] for stroke in lit[number])
    ]
