"""Small parts, and files that hold several."""

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation
from trimesh import creation
from trimesh.transformations import translation_matrix


def bolt():
    head = creation.cylinder(5, 4, sections=6).apply_translation((0, 0, 11))
    return trimesh.util.concatenate(head, creation.cylinder(3, 20, sections=16))


def washer():
    return creation.annulus(3, 7, 1.5, sections=24)


def hook():
    """It differs from its mirror image."""
    boxes = [((20, 3, 3), (0, 0, 0)), ((3, 12, 3), (8, 5, 0)), ((3, 3, 8), (-8, 0, 3))]
    return trimesh.util.concatenate([creation.box(s).apply_translation(at) for s, at in boxes])


def turned(mesh, seed):
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.random(random_state=seed).as_matrix()
    return mesh.copy().apply_transform(matrix)


def row(*meshes, gap=5):
    """Side by side on the floor."""
    placed, x = [], 0
    for mesh in meshes:
        placed.append(mesh.copy().apply_translation([x, 0, 0] - mesh.bounds[0]))
        x = placed[-1].bounds[1, 0] + gap
    return trimesh.util.concatenate(placed)


def write_assembly(file):
    """A GLB of a hook, and of two fasteners that are each a bolt through a washer."""
    scene = trimesh.Scene()
    scene.add_geometry(hook(), node_name="hook", geom_name="hook")
    scene.geometry.update(bolt=bolt(), washer=washer())
    for side, x in (("left", -5), ("right", 5)):
        scene.graph.update(side, matrix=translation_matrix((x, 0, 0)))
        for name in ("bolt", "washer"):
            scene.graph.update(f"{side} {name}", side, geometry=name)
    scene.apply_scale(0.001).export(file)
    return file
