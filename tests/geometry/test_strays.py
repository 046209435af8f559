import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from shapesearch_gui.descriptors.inputs import prepare
from shapesearch_gui.descriptors.registry import descriptors_of
from shapesearch_gui.geometry.pose import find_pose
from shapesearch_gui.geometry.readers import load
from shapesearch_gui.geometry.sampling import sample_points
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.geometry.strays import without_strays
from shapesearch_gui.locations import bundled
from shapesearch_gui.rendering.thumbnails import thumbnail
from tests.conftest import TINY

TURNS = [np.eye(3), *Rotation.random(2, random_state=1).as_matrix()]


def box(sides, centre):
    return trimesh.creation.box(sides).apply_translation(centre)


def disc(width, thickness, height):
    return trimesh.creation.cylinder(width / 2, thickness).apply_translation((0, 0, height))


def sheet(width, centre=(0, 0, 0), cuts=0):
    corners = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) * width / 2 + centre
    mesh = trimesh.Trimesh(corners, [[0, 1, 2], [0, 2, 3]])
    for _ in range(cuts):
        mesh = mesh.subdivide()
    return mesh


def speck(*place):
    return trimesh.Trimesh(0.005 * np.eye(3) + place, [[0, 1, 2]])


def joined(*meshes, turn=TURNS[0]):
    mesh = trimesh.util.concatenate(meshes)
    vertices = (np.array(mesh.vertices) @ turn.T).astype(np.float32).astype(float)
    return Shape(vertices, np.array(mesh.faces, np.int32))


@pytest.fixture(scope="module")
def chair():
    """Stands on Z = 0, and its longest side is 1."""
    shape = load(min((bundled("resources") / "samples").glob("*/*chair*")))
    mesh = trimesh.Trimesh(find_pose(shape).apply(shape.vertices), shape.faces)
    return mesh.apply_translation((0, 0, -mesh.bounds[0, 2])).apply_scale(1 / mesh.extents.max())


STRAYS = {
    "speck": [speck(20, 0, 0)],
    "near speck": [speck(0, 1.5, 0.5)],
    "specks": [speck(*p) for p in np.geomspace(2, 1e5, 30)[:, None] * np.tile(np.eye(3), (10, 1))],
    "small cube": [box([0.1] * 3, (0, 9, 0))],
    "floor": [sheet(2.1)],
    "huge floor": [sheet(200)],
    "gridded floor, off centre": [sheet(8, (2.5, 1, 0), cuts=4)],
    "floor that cuts the feet": [sheet(4, (0, 0, 0.05))],
    "tiles": [sheet(1.98, (x, y, 0)) for x in (-2, 0, 2) for y in (-2, 0, 2)],
    "slab": [box((3, 4, 0.05), (0, 0, -0.025))],
    "round slab": [disc(4, 0.02, -0.01)],
    "floor and specks": [sheet(4), speck(30, 0, 5), speck(0, 0, 2.6), speck(1, 0, -2)],
}
OWN_PARTS = {
    "pedestal table": [disc(1.2, 0.02, 0.7), disc(0.08, 0.7, 0.35), disc(0.5, 0.02, 0)],
    "low table": [
        sheet(2, (0, 0, 0.3)),
        *(box((0.05, 0.05, 0.3), (x, y, 0.15)) for x in (-0.8, 0.8) for y in (-0.8, 0.8)),
    ],
    "figure on a plinth": [box((3, 3, 0.4), (0, 0, -0.2)), box((0.4, 0.4, 1), (0, 0, 0.5))],
    "plate with a boss": [
        trimesh.creation.revolve([[0, 0], [50, 0], [50, 1], [5, 1], [5, 9], [0, 9]])
    ],
    "wheel on its axle": [disc(4, 0.05, 0), disc(0.2, 1, 0)],
    "antenna": [box((1, 1, 1), (0, 0, 0)), disc(0.002, 6, 3.5), speck(0, 0, 6.5)],
    "two parts far apart": [box((1, 1, 1), (0, 0, 0)), box((0.6, 0.6, 0.6), (30, 0, 0))],
    "needle": [trimesh.creation.cone(0.01, 1)],
}


@pytest.mark.parametrize("name", STRAYS)
def test_strays_go_however_the_file_is_turned(chair, name):
    for turn in TURNS:
        found = without_strays(joined(chair, *STRAYS[name], turn=turn))
        assert np.array_equal(found.vertices, joined(chair, turn=turn).vertices)


@pytest.mark.parametrize("name", OWN_PARTS)
def test_a_models_own_parts_stay(name):
    for turn in TURNS:
        shape = joined(*OWN_PARTS[name], turn=turn)
        assert without_strays(shape) is shape


def test_a_misplaced_vertex_goes_with_its_faces(chair):
    shape = joined(chair)
    shape.vertices[5] = (40, 30, 0)
    assert without_strays(shape).extents == pytest.approx(chair.extents, abs=0.02)


@pytest.mark.parametrize("stray", ["one", "scattered", "clump", "floor"])
def test_a_cloud_loses_its_outliers_and_its_floor(chair, stray):
    random = np.random.default_rng(0)
    points = sample_points(joined(chair), 3000)[0]
    extra = {
        "one": [[20, 0, 0]],
        "scattered": random.uniform(-4, 4, (150, 3)),
        "clump": random.normal(9, 0.02, (100, 3)),
        "floor": np.c_[random.uniform(-2, 2, (9000, 2)), random.normal(0, 0.003, 9000)],
    }[stray]
    for turn in TURNS:
        clean = Shape(points @ turn.T)
        assert without_strays(clean) is clean
        found = without_strays(Shape(np.vstack([points, extra]) @ turn.T)).vertices @ turn
        assert np.ptp(found, axis=0) == pytest.approx(chair.extents, abs=0.1)
        assert len(found) > 0.95 * len(points)


def test_the_networks_and_the_thumbnail_see_the_clean_model(chair):
    clean, spoilt = joined(chair), joined(sheet(5), chair, speck(40, 0, 0))
    wanted, got = (
        prepare(clean, descriptors_of(TINY).values()),
        prepare(spoilt, descriptors_of(TINY).values()),
    )
    assert np.array_equal(got.arrays["gvcnn"][0], wanted.arrays["gvcnn"][0])
    assert np.array_equal(got.arrays["dlan"][0], wanted.arrays["dlan"][0])
    assert thumbnail(spoilt, got.pose) == thumbnail(clean, wanted.pose)
    assert spoilt.extents[0] > 40
