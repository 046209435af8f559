"""The views of a sparse point cloud."""

import numpy as np
import pytest
import trimesh

from shapesearch_gui.geometry.pose import Pose
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.rendering.cameras import Camera
from shapesearch_gui.rendering.discs import draw_cloud
from shapesearch_gui.rendering.scene import Scene
from shapesearch_gui.rendering.views import render_views

BALL = trimesh.creation.icosphere(3)


def posed(shape):
    return Scene.of(shape, Pose(np.eye(3), np.zeros(3), 1.0))


def view(shape, clouds):
    scene = posed(shape)
    return render_views(scene, [Camera(20, 25, clouds=clouds)], 112)[0].astype(float)


@pytest.fixture(scope="module")
def cloud():
    points = np.array(BALL.vertices)
    return Shape(points + np.random.default_rng(0).normal(0, 0.02, points.shape))


def test_discs_close_the_surface_more_smoothly_than_splats_and_dots_leave_it_open(cloud):
    middle, basis = np.s_[30:82, 30:82], Camera(20, 25).basis
    splats, discs = (view(cloud, way)[middle] for way in ("splats", "discs"))
    assert np.abs(np.diff(discs)).mean() < 0.6 * np.abs(np.diff(splats)).mean()
    closed, dotted = (draw_cloud(posed(cloud), way, basis, 112, 108) for way in ("discs", "dots"))
    assert closed[middle][..., 1].mean() > 0.99
    assert 0.2 < dotted[middle][..., 1].mean() < 0.8


def test_discs_are_lit_from_the_upper_left(cloud):
    discs = view(cloud, "discs")
    assert discs[25:45, 25:45].mean() > discs[67:87, 67:87].mean() + 20


def test_a_mesh_looks_the_same_to_every_camera_for_clouds():
    mesh = Shape(np.array(BALL.vertices), np.array(BALL.faces, np.int32))
    assert np.array_equal(view(mesh, "dots"), view(mesh, "splats"))
