"""What a brush, a box or a click takes from a shape."""

import numpy as np
import pytest
import trimesh

from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.gui.viewer.sight import Sight
from shapesearch_gui.gui.viewer.tools.probe import Probe
from shapesearch_gui.gui.viewer.tools.region import Region, Stroke

# Looks down from z = 101, so that a unit at z = 1 covers 10 pixels.
ABOVE = Sight(
    np.array([[1000, 0, -100, 10100], [0, -1000, -100, 10100], [0, 0, -1, 101.0]]), 200, 200
)
PLATE = trimesh.creation.box((18, 18, 2))


def stroke(start, end, **kind):
    return Stroke(ABOVE, np.array(start, float), np.array(end, float), **kind)


def test_a_brush_takes_only_the_spot_that_is_seen_of_a_coarse_mesh():
    region = Region(Shape(np.array(PLATE.vertices), PLATE.faces.astype(np.int32), "mm"))
    assert region.shape() is None
    region.apply(stroke((100, 100), (150, 100), radius=20))
    painted = region.shape()
    assert painted.unit == "mm" and (painted.vertices[:, 2] == 1).all()
    assert painted.area == pytest.approx(np.pi * 2**2 + 4 * 5, rel=0.03)
    assert painted.vertices.min(0)[:2] == pytest.approx([-2, -2], abs=0.4)

    region.apply(stroke((100, 0), (200, 200), erase=True))
    assert region.shape().area == pytest.approx(np.pi * 2**2 / 2, rel=0.1)
    region.apply(stroke((0, 0), (200, 200), through=True))
    assert region.shape().area == pytest.approx(PLATE.area)
    region.apply(stroke((0, 0), (200, 200), erase=True))
    assert region.shape().area == pytest.approx(PLATE.area - 18 * 18, rel=0.03)


def test_a_cloud_hides_its_own_far_side_unless_it_is_boxed_through():
    ball = trimesh.creation.icosphere(4, 8)
    region = Region(Shape(np.array(ball.vertices), normals=np.array(ball.vertices) / 8))
    region.apply(stroke((100, 100), (100, 100), radius=40))
    near = region.shape()
    wanted = (np.linalg.norm(ABOVE.project(ball.vertices)[0] - 100, axis=1) <= 40) & (
        ball.vertices[:, 2] > 0
    )
    assert np.array_equal(near.vertices, ball.vertices[wanted])
    assert np.allclose(near.normals * 8, near.vertices)
    region.apply(stroke((80, 80), (120, 120), through=True))
    assert region.shape().vertices[:, 2].min() == pytest.approx(-8)


def test_a_click_takes_a_corner_a_face_the_hole_that_it_falls_through_or_a_near_point():
    def spot(mesh, *pixel):
        faces = getattr(mesh, "faces", np.empty((0, 3))).astype(np.int32)
        return Probe(Shape(np.array(mesh.vertices), faces)).spot(ABOVE, np.array(pixel, float))

    assert spot(PLATE, 187, 12).point == pytest.approx([9, 9, 1])
    face = spot(PLATE, 130, 60)
    assert face.point == pytest.approx([3, 4, 1]) and abs(face.normal[2]) == 1
    assert spot(PLATE, 199, 100) is None
    washer = trimesh.creation.annulus(4, 9, 1)
    assert spot(washer, 110, 100).cylinder.diameter == pytest.approx(8)
    assert spot(trimesh.PointCloud([(0, 0, -5), (0.1, 0, 5), (3, 0, 9)]), 100, 100).point[2] == 5
