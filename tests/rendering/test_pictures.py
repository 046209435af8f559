import io

import numpy as np
import pytest
import trimesh
from PIL import Image

from shapesearch_gui.geometry.pose import Pose
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.rendering import raster
from shapesearch_gui.rendering.cameras import Camera, ring
from shapesearch_gui.rendering.scene import Scene
from shapesearch_gui.rendering.thumbnails import thumbnail
from shapesearch_gui.rendering.views import render_views

AS_IT_IS = Pose(np.eye(3), np.zeros(3), 1.0)


def shape_of(mesh):
    return Shape(np.array(mesh.vertices), np.array(mesh.faces, np.int32))


def test_the_rasteriser_agrees_with_barycentric_coordinates():
    screen = np.random.default_rng(0).uniform(-5, 37, (30, 3)).astype(np.float32)
    faces = np.arange(30, dtype=np.int32).reshape(10, 3)
    rows, columns = np.mgrid[:32, :32] + 0.5
    pixels = np.stack([columns.ravel(), rows.ravel(), np.ones(32 * 32)])
    layers = []
    for corners in screen[faces].astype(float):
        weights = np.linalg.solve(np.vstack([corners[:, :2].T, np.ones(3)]), pixels)
        layers.append(np.where((weights >= 0).all(0), corners[:, 2] @ weights, -np.inf))
    layers = np.reshape(layers, (10, 32, 32))
    covered = np.isfinite(layers).any(0)
    heights, ids = raster.draw_triangles(screen, faces, 32)
    assert np.array_equal(ids, np.where(covered, layers.argmax(0), raster.EMPTY))
    assert heights[covered] == pytest.approx(layers.max(0)[covered], abs=1e-2)


@pytest.mark.parametrize("up", "xyz")
def test_a_cameras_basis_is_a_rotation_with_its_axis_up(up):
    basis = Camera(40, 0, up).basis
    assert basis[1] == pytest.approx(np.eye(3)["xyz".index(up)])
    assert np.linalg.det(Camera(40, 25, up).basis) == pytest.approx(1)


def test_winding_changes_nothing():
    shape = shape_of(trimesh.creation.torus(0.7, 0.2))
    faces = shape.faces.copy()
    faces[::2] = faces[::2, ::-1]
    one, other = (
        render_views(Scene.of(s, AS_IT_IS), ring(3), 56)
        for s in (shape, Shape(shape.vertices, faces))
    )
    assert one.min() < 128
    assert np.abs(one.astype(int) - other).max() <= 1


def test_a_bulky_shape_is_zoomed_out_to_its_patches_and_a_thin_one_is_not():
    def touched(mesh):
        view = render_views(Scene.of(shape_of(mesh), AS_IT_IS), [Camera(30)], 154, 14, 46)[0]
        return (view < 255).reshape(11, 14, 11, 14).any((1, 3))

    assert 30 < touched(trimesh.creation.icosphere()).sum() <= 49
    assert touched(trimesh.creation.cylinder(0.03, 2)).any(1).all()


def test_a_cloud_is_drawn_as_a_closed_surface():
    ball = Shape(np.array(trimesh.creation.icosphere(3).vertices))
    view = render_views(Scene.of(ball, AS_IT_IS), [Camera(0)], 64)[0]
    assert (view[16:48, 16:48] < 255).mean() > 0.97
    assert view[0, 0] == 255


def test_a_thumbnail_is_upright_smooth_and_shows_its_edges():
    cone = np.array(
        Image.open(io.BytesIO(thumbnail(shape_of(trimesh.creation.cone(0.4, 1)), AS_IT_IS, 128)))
    )
    alpha = cone[..., 3]
    assert (alpha[90] > 0).sum() > 2 * (alpha[30] > 0).sum() > 0
    assert ((alpha > 0) & (alpha < 255)).sum() > 50
    box = np.array(
        Image.open(io.BytesIO(thumbnail(shape_of(trimesh.creation.box()), AS_IT_IS, 128)))
    )
    across = box[80, 35:95, 1].astype(int)  # two flat faces and the edge between them
    assert across.min() < min(across[0], across[-1]) - 20
