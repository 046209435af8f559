from dataclasses import replace

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from shapesearch_gui.geometry.colour_summary import colour_summary, same_colours
from tests.rendering.test_thumbnails import BLUE, RED, box, shape_of, textured

MESH = box(4) + box(4, (9, 0, 0)) + box(1, (0, 5, 0)) + box(0.1, (0, 0, 3))


def painted(*colours, mesh=MESH):
    return shape_of(mesh, np.repeat(colours, len(mesh.faces) // 4, axis=0))


def same(one, other):
    return same_colours(colour_summary(one), colour_summary(other))


@pytest.mark.parametrize("shape", [painted(RED, BLUE, RED, RED), textured(box(), [RED, BLUE])])
def test_an_export_in_another_pose_and_order_has_the_same_colours(shape):
    order = np.random.default_rng(0).permutation(len(shape.faces))
    moved = Rotation.from_rotvec((1, 2, 3)).apply(shape.vertices) * -25.4 + 900
    colours = shape.colours.take(order)
    colours = replace(colours, corners=colours.corners - np.uint8((1, 0, 1, 0)))
    assert same(shape, replace(shape, vertices=moved, faces=shape.faces[order], colours=colours))


def test_finer_triangles_change_nothing():
    finer = trimesh.util.concatenate([body.subdivide() for body in MESH.split()])
    assert same(painted(RED, BLUE, RED, RED), painted(RED, BLUE, RED, RED, mesh=finer))


@pytest.mark.parametrize(
    "other",
    [
        painted(BLUE, RED, RED, RED),  # as much of each, in other places
        painted(RED, BLUE, RED, (20, 220, 20, 255)),  # on a three-thousandth of the surface
        painted(RED, (20, 35, 220, 255), RED, RED),
        shape_of(MESH),
    ],
)
def test_variants_differ(other):
    assert not same(painted(RED, BLUE, RED, RED), other)


def test_plain_models_are_alike():
    assert colour_summary(shape_of(MESH)) is None and same_colours(None, None)
