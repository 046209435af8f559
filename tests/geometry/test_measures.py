import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.geometry.sides import sides
from shapesearch_gui.geometry.volume import volume


def shape(*meshes, turn=None):
    mesh = trimesh.util.concatenate(meshes)
    corners = mesh.triangles.reshape(-1, 3)  # unwelded, as in an STL
    if turn is not None:
        corners = corners @ Rotation.random(random_state=turn).as_matrix() + 100
    return Shape(corners.copy(), np.arange(len(corners), dtype=np.int32).reshape(-1, 3))


def box(*extents, at=(0, 0, 0)):
    return trimesh.creation.box(extents).apply_translation(at)


def rod(radius, height, z=0):
    return trimesh.creation.cylinder(radius, height, sections=64).apply_translation((0, 0, z))


@pytest.mark.parametrize("turn", [None, 0, 1, 2])
@pytest.mark.parametrize(
    ("meshes", "expected"),
    [
        ([rod(6.5, 8, 19), rod(4, 30)], (38, 13, 13)),
        ([box(100, 80, 0.5)], (100, 80, 0.5)),
        ([box(40, 2, 10, at=(20, 1, 0)), box(2, 30, 10, at=(1, 15, 0))], (40, 30, 10)),
    ],
    ids=["screw", "sheet", "bracket"],
)
def test_sides_do_not_depend_on_the_pose(meshes, expected, turn):
    assert sides(shape(*meshes, turn=turn)) == pytest.approx(expected, rel=0.005)


def test_a_cloud_has_sides_and_no_volume():
    points = trimesh.sample.sample_surface(box(30, 20, 5), 3000, seed=0)[0]
    cloud = Shape(points @ Rotation.random(random_state=0).as_matrix())
    assert sides(cloud) == pytest.approx((30, 20, 5), rel=0.02)
    assert volume(cloud) is None


def test_volume_whatever_the_winding():
    mixed = box(2, 3, 4)
    mixed.faces[::2] = mixed.faces[::2, ::-1]
    assert volume(shape(mixed, turn=0)) == pytest.approx(24)
    inside_out = box(1, 1, 1, at=(9, 0, 0))
    inside_out.invert()
    assert volume(shape(box(2, 3, 4), inside_out)) == pytest.approx(25)
    assert volume(shape(box(2, 3, 4), inside_out.apply_translation((-9, 0, 0)))) == pytest.approx(
        23
    )


def test_only_what_is_closed_enough_has_a_volume():
    ball = trimesh.creation.icosphere(3)
    pricked = trimesh.Trimesh(ball.vertices, ball.faces[1:])
    assert volume(shape(pricked)) == pytest.approx(ball.volume, rel=0.01)
    tube = rod(1, 5)
    tube.update_faces(np.abs(tube.face_normals[:, 2]) < 0.5)
    sieve = trimesh.Trimesh(ball.vertices, ball.faces[np.abs(ball.face_normals).max(1) < 0.95])
    for meshes in ([tube], [sieve], [ball, ball]):
        assert volume(shape(*meshes)) is None
