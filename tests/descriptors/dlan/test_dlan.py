from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from shapesearch_gui import load
from shapesearch_gui.descriptors.config import DlanConfig
from shapesearch_gui.descriptors.dlan.layout import GRID
from shapesearch_gui.descriptors.dlan.network import Dlan, Whitening, windows
from shapesearch_gui.descriptors.dlan.spheres import describe, oriented_points, sample_spheres
from shapesearch_gui.descriptors.inputs import prepare
from shapesearch_gui.descriptors.registry import descriptors_of
from shapesearch_gui.descriptors.weights.loading import load_network
from shapesearch_gui.descriptors.weights.sets import open_weights
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.locations import bundled
from shapesearch_gui.training.recipes import RECIPES

SAMPLES = bundled("resources") / "samples"
CHAIR, MUG = (min((SAMPLES / family).iterdir()) for family in ("chairs", "mugs"))


def test_pod_features_of_four_points_worked_by_hand():
    # Two corners make the box 7 x 6 x 3, so that cells are unit cubes.
    points = np.float32([[0, 0, 0], [7, 6, 3], [2.25, 3.5, 1.5], [2.25, 3.9, 1.5]])
    normals = np.float32([[0, 0, 1], [0, 0, 1], [1, 0, 0], [-0.6, -0.8, 0]])
    axes = np.eye(3, dtype=np.float32)[None]
    _, grids, _ = describe(points, normals, points[:1], np.float32([10]), axes, False)
    root = 8**0.5  # of n N, with 2 of 4 points in the cell
    wanted = [0.5**0.5, -0.5 / root, 0.4 / root, 0, (1 + 0.36) / 2, 0.64 / 2, 0, 0.48 / 2, 0, 0]
    assert grids[0, 2, 3, 1] == pytest.approx(wanted, abs=1e-3)
    assert np.count_nonzero(grids[..., 0]) == 3


def test_axes_and_densities_agree_with_numpy():
    points, normals = oriented_points(load(CHAIR), 3000)
    spheres = sample_spheres(points, normals, DlanConfig(), 100, np.random.default_rng(0))
    assert spheres.grids.shape == (100, 7, 6, 3, 10)
    for centre, radius, axes, box, grid in zip(
        spheres.centres, spheres.radii, spheres.axes, spheres.boxes, spheres.grids, strict=True
    ):
        offsets = (points - centre)[np.linalg.norm(points - centre, axis=1) <= radius]
        _, _, (first, _, third) = np.linalg.svd(offsets - offsets.mean(0), full_matrices=False)
        first, third = (axis * np.sign((offsets @ axis).sum()) for axis in (first, third))  # Eq. 1
        assert axes == pytest.approx(np.array([first, np.cross(first, third), third]), abs=0.01)
        counts = np.histogramdd(offsets @ axes.T, GRID, box.T)[0]
        assert grid[..., 0] ** 2 == pytest.approx(counts / len(offsets), abs=0.01)


def test_windows_and_a_linear_layer_are_a_3d_convolution():
    torch.manual_seed(0)
    grids, convolution = torch.randn(2, 7, 6, 3, 10), torch.nn.Conv3d(10, 5, 2)
    rows = (
        windows(grids) @ convolution.weight.permute(0, 2, 3, 4, 1).flatten(1).T + convolution.bias
    )
    assert torch.allclose(rows, convolution(grids.movedim(-1, 1)).movedim(1, -1), atol=1e-5)


def test_zca_is_symmetric_and_leaves_channels_uncorrelated():
    torch.manual_seed(0)
    features = torch.randn(5000, 3) @ torch.tensor([[2.0, 1, 0], [0, 1, 0], [1, 0, 3]]) + 4
    whitening = Whitening(3)
    whitening.fit(features)
    assert torch.allclose(whitening(features).T.cov(), torch.eye(3), atol=0.01)
    assert torch.allclose(whitening(features).mean(0), torch.zeros(3), atol=1e-4)
    assert torch.allclose(whitening.matrix, whitening.matrix.T, atol=1e-6)


def test_the_paper_recipe_has_the_published_layers():
    with torch.device("meta"):
        network = Dlan(RECIPES["paper"].dlan, classes=40)
    matrices = [tuple(p.shape) for p in network.parameters() if p.ndim == 2]
    assert matrices == [
        (256, 8 * 10),
        (512, 8 * 256),
        (3072, 5 * 4 * 1 * 512),
        (2048, 3072),
        (512, 2048),
        (256, 512),
        (128, 256),
        (40, 128),
    ]


def test_the_embedding_ignores_rotation_translation_and_scale():
    weights = open_weights("default")
    network, config = load_network(weights, "dlan"), replace(weights.config, gvcnn=None)

    def embed(shape):
        arrays = prepare(shape, descriptors_of(config).values()).arrays["dlan"]
        with torch.no_grad():
            found = network(*(torch.from_numpy(array)[None] for array in arrays))
        assert torch.allclose(found["pooled"], found["local"].mean(1))
        return found["embedding"][0]

    chair = load(CHAIR)
    moved = Rotation.random(random_state=3).apply(chair.vertices) * 0.037 + (900, -4, 12)
    assert embed(chair) @ embed(Shape(moved, chair.faces)) > 0.999
    assert embed(chair) @ embed(load(MUG)) < 0.8


def test_the_papers_dropout_does_not_blow_up_a_new_network():
    torch.manual_seed(0)
    config = replace(RECIPES["paper"].dlan, filters=(64, 64), layers=(256, 256, 256))
    features = Dlan(config).ee_block(torch.randn(30, *GRID, 10), torch.zeros(30, 12))
    assert 0.5 < features.square().mean() < 2
