"""Parts with known dimensions and symmetries."""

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
