import numpy as np
import trimesh

from shapesearch_gui.geometry.alignment.nearest import TriangleTree, unit_normals


def test_distances_agree_with_trying_every_triangle():
    random = np.random.default_rng(0)
    triangles = random.normal(size=(150, 1, 3)) + 0.4 * random.normal(size=(150, 3, 3))
    points = 1.5 * random.normal(size=(80, 3))
    found = TriangleTree(triangles, unit_normals(triangles)).nearest(points)
    for point, distance, foot in zip(points, found.distances, found.closest, strict=True):
        closest = trimesh.triangles.closest_point(triangles, np.tile(point, (150, 1)))
        assert np.isclose(distance, np.linalg.norm(closest - point, axis=1).min())
        assert np.isclose(distance, np.linalg.norm(foot - point))


def test_points_that_coincide_or_crowd_make_a_sound_tree():
    points = np.zeros((400, 3))
    points[200:, 0] = 0.5 ** np.arange(200)
    tree = TriangleTree.of_points(points)
    assert np.allclose(tree.nearest(np.array([[0, 3.0, 0], [2, 0, 0]])).distances, [3, 1])
    assert tree.misses(np.array([[0, 0.05, 0], [0, 0.2, 0]]), 0.1).tolist() == [False, True]


def test_facing_passes_over_a_nearer_wall():
    floor, wall = [(0, 0, 0), (9, 0, 0), (0, 9, 0)], [(0, 0, 0), (0, 9, 0), (0, 0, 9)]
    triangles = np.array([floor, wall], float)
    tree, point = TriangleTree(triangles, unit_normals(triangles)), np.array([[1.0, 1, 2]])
    assert tree.nearest(point).distances[0] == 1
    assert tree.nearest(point, facing=np.array([[0, 0, -1.0]])).distances[0] == 2


def test_slack_bounds_how_much_too_long_a_distance_is():
    triangles = np.array(trimesh.creation.icosphere(4).triangles)
    tree = TriangleTree(triangles, unit_normals(triangles))
    points = np.random.default_rng(0).normal(size=(300, 3))
    ratios = tree.nearest(points, slack=0.05).distances / tree.nearest(points).distances
    assert ratios.min() > 1 - 1e-9 and 1 < ratios.max() <= 1.05


def test_quick_distances_along_a_path_keep_their_bound():
    triangles = np.array(trimesh.creation.torus(10, 3).triangles)
    tree = TriangleTree(triangles, unit_normals(triangles))
    path = np.cumsum(np.random.default_rng(0).normal(size=(5000, 3)) * 0.05, axis=0)
    ratios = tree.distances(path, 0.0, 0.04) / tree.nearest(path).distances
    assert ratios.min() > 1 - 1e-9 and 1 < ratios.max() <= 1.12
