import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from shapesearch_gui import ShapeSearchError, load
from shapesearch_gui.geometry.file_axes import file_axes
from shapesearch_gui.geometry.moments import moments
from shapesearch_gui.geometry.pose import UPS, find_pose
from shapesearch_gui.geometry.sampling import estimate_normals, sample_points
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.geometry.signature import same, signature
from shapesearch_gui.locations import bundled

CHAIRS = sorted((bundled("resources") / "samples" / "chairs").iterdir())


def shape_of(mesh):
    return Shape(np.array(mesh.vertices), np.array(mesh.faces, np.int32))


def turned(shape, matrix):
    return Shape(shape.vertices @ matrix.T, shape.faces)


def test_moments_of_a_cube_are_those_of_the_integrals():
    centre, covariance, radius = moments(
        shape_of(trimesh.creation.box((2, 2, 2)).apply_translation((5, 6, 7)))
    )
    assert centre == pytest.approx([5, 6, 7])
    # x^2 is 1 on two faces and averages 1/3 on the other four.
    assert covariance == pytest.approx(np.eye(3) * (2 + 4 / 3) / 6, abs=1e-9)
    assert radius == pytest.approx(3**0.5)


def test_samples_follow_area_and_lie_on_their_faces():
    points, normals = sample_points(shape_of(trimesh.creation.box((1, 1, 4))), 1800)
    on_caps = np.isclose(np.abs(points[:, 2]), 2)
    assert on_caps.sum() == pytest.approx(1800 * 2 / 18, abs=4)
    assert np.abs(normals[on_caps, 2]) == pytest.approx(1)
    assert np.abs(normals[~on_caps, 2]) == pytest.approx(0)


def test_a_clouds_normals_are_estimated():
    points = np.array(trimesh.creation.icosphere(3).vertices)
    assert np.abs((estimate_normals(points) * points).sum(1)).min() > 0.99


def test_copies_share_a_signature_and_near_misses_do_not():
    shape = load(CHAIRS[0])
    finer = shape_of(trimesh.Trimesh(shape.vertices, shape.faces, process=False).subdivide())
    mirrored_and_scaled = -25.4 * Rotation.random(random_state=1).as_matrix()
    others = [
        turned(shape, mirrored_and_scaled),
        finer,
        Shape(shape.vertices + 1e6, shape.faces),
        turned(shape, np.diag([1, 1, 1.05])),
    ]
    assert same(signature(shape), np.array([signature(s) for s in others])).tolist() == [
        True,
        True,
        True,
        False,
    ]


@pytest.mark.parametrize(
    "turn", [np.eye(3), Rotation.from_euler("x", -90, degrees=True).as_matrix()]
)
def test_chairs_stand_up_from_z_up_and_y_up_files(turn):
    heights = [(find_pose(turned(load(file), turn)).rotation @ turn)[2, 2] for file in CHAIRS]
    assert min(heights) > 0.99


def test_most_chairs_stand_up_from_any_pose():
    turns = Rotation.random(len(CHAIRS), random_state=0).as_matrix()
    heights = [
        (find_pose(turned(load(f), t)).rotation @ t)[2, 2]
        for f, t in zip(CHAIRS, turns, strict=True)
    ]
    assert np.mean(np.array(heights) > 0.99) >= 0.7


@pytest.mark.parametrize("up", UPS)
def test_a_named_up_is_obeyed_and_nothing_is_mirrored(up):
    shape = load(CHAIRS[0])
    pose = find_pose(shape, up)
    assert pose.rotation[2, "xyz".index(up[1])] == pytest.approx(float(up[0] + "1"))
    assert np.linalg.det(pose.rotation) == pytest.approx(1)
    assert np.linalg.norm(pose.apply(shape.vertices), axis=1).max() == pytest.approx(1)


def test_an_unknown_up_is_refused():
    with pytest.raises(ShapeSearchError, match="sideways"):
        find_pose(load(CHAIRS[0]), "sideways")


@pytest.mark.parametrize("up", [1, 2])
def test_a_leaning_model_that_is_stored_standing_stays_so(up):
    tree = trimesh.creation.revolve([[0, 0], [0.1, 0], [0.1, 1], [0.7, 1], [0, 4]], sections=7)
    tree.vertices[:, :2] += tree.vertices[:, 2:] * (0.2, 0.1)
    jitter = np.random.default_rng(0).normal(0, 0.01, tree.vertices.shape)
    # The first has level rings, and the second only its origin at its foot.
    for vertices in (tree.vertices + np.array([5, 6, 7]), tree.vertices + jitter):
        shape = shape_of(trimesh.Trimesh(np.roll(vertices, up + 1, axis=1), tree.faces))
        assert find_pose(shape).rotation[2, up] == pytest.approx(1)


def test_a_file_that_was_turned_at_random_earns_no_trust():
    for file, turn in zip(
        CHAIRS, Rotation.random(len(CHAIRS), random_state=1).as_matrix(), strict=True
    ):
        shape = turned(load(file), turn)
        on_the_floor = Shape(shape.vertices - shape.vertices.min(0), shape.faces)
        assert not file_axes(on_the_floor).trust.any()


@pytest.mark.parametrize(("suffix", "axis"), [("obj", 1), ("glb", 1), ("stl", 2), ("ply", None)])
def test_a_rock_with_no_other_sign_stands_as_its_format_suggests(tmp_path, suffix, axis):
    points = np.random.default_rng(3).normal(size=(60, 3)) * (1, 1.1, 1.2) + 9
    trimesh.convex.convex_hull(points).export(file := tmp_path / f"rock.{suffix}")
    up = np.abs(find_pose(load(file)).rotation[2])
    assert up.max() < 0.99 if axis is None else up[axis] == pytest.approx(1)
