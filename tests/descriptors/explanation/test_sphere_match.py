"""Each sphere's part in a match, held against the torch network itself."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import trimesh

from shapesearch_gui.descriptors.dlan.layout import GRID
from shapesearch_gui.descriptors.explanation import sphere_study
from shapesearch_gui.descriptors.explanation.regions import Regions
from shapesearch_gui.descriptors.explanation.sphere_match import (
    SphereMatch,
    contributions,
    detrended,
    interpolate,
)
from shapesearch_gui.descriptors.inputs import prepare
from shapesearch_gui.descriptors.registry import descriptors_of
from shapesearch_gui.descriptors.weights.loading import build_network, save_network
from shapesearch_gui.descriptors.weights.sets import open_weights, write_config
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.progress import Progress
from tests.conftest import TINY

TURN = trimesh.transformations.euler_matrix(0.4, 1.1, 2.0, "sxyz")


def shape_of(mesh):
    mesh = mesh.apply_transform(TURN).apply_translation((40, -7, 3))
    return Shape(np.array(mesh.vertices), np.array(mesh.faces, np.int32))


BOX, CONE = shape_of(trimesh.creation.box((6, 3, 2))), shape_of(trimesh.creation.cone(2, 7))


def explained(folder, **settings):
    """Weights with these settings, their network, and the regions of the box and the cone."""
    config = replace(TINY, gvcnn=None, dlan=replace(TINY.dlan, **settings))
    torch.manual_seed(0)
    network = build_network(config, "dlan", Progress()).eval()
    save_network(network, folder, "dlan")
    write_config(config, folder)
    models = []
    for shape in (BOX, CONE):
        inputs = prepare(shape, descriptors_of(config).values())
        with torch.no_grad():
            found = network(*(torch.from_numpy(a[None]) for a in inputs.arrays["dlan"]))
        outputs = {name: value[0].numpy() for name, value in found.items()}
        models.append(
            Regions.of(
                "", descriptors_of(config)["dlan"].prepare(shape, inputs.pose), inputs.pose, outputs
            )
        )
    return open_weights(folder), network, models


@pytest.mark.parametrize(
    "settings", [{}, {"pooling": "max"}, {"linear_output": False}], ids=["mean", "max", "relu"]
)
def test_additions_are_the_networks_own_gradient_and_sum_to_the_similarity(tmp_path, settings):
    weights, network, (box, cone) = explained(tmp_path, **settings)
    local = torch.tensor(box.local, requires_grad=True)
    pooled = local.amax(0) if settings.get("pooling") else local.mean(0)
    output = network.output(network.compression(pooled))
    (output @ torch.from_numpy(cone.shape) / output.norm().detach()).backward()
    expected = (local * local.grad).sum(1).detach().numpy()

    found = contributions(weights, box, cone.shape)

    assert found.sum() == pytest.approx(box.shape @ cone.shape, abs=1e-5)
    assert np.ptp(expected) > 1e-5
    np.testing.assert_allclose(found - found.mean(), expected - expected.mean(), atol=1e-7)


def test_a_spheres_counterpart_on_the_same_model_is_itself(tmp_path):
    weights, _, (_, cone) = explained(tmp_path)
    order = np.random.default_rng(0).permutation(len(cone))
    match = SphereMatch.of(weights, [cone, replace(cone, local=cone.local[order])])
    assert match.similarity == pytest.approx(1, abs=1e-5)
    assert [match.counterpart(1, sphere) for sphere in range(len(cone))] == order.tolist()
    assert [match.counterpart(0, sphere) for sphere in order] == list(range(len(cone)))


@pytest.mark.parametrize("count", [1, 2])
def test_the_spheres_that_add_most_are_drawn(tmp_path, count):
    weights, _, models = explained(tmp_path)
    study = sphere_study.SphereStudy.of(weights, models[:count])
    for model, adds in enumerate(study.adds):
        assert adds.sum() == pytest.approx(models[0].shape @ models[count - 1].shape, abs=1e-5)
        assert adds[study.leading(model)].tolist() == sorted(adds, reverse=True)[:8]
    assert study.suggested == (0, study.leading(0)[0])


def test_a_value_colours_only_the_inside_of_its_sphere(tmp_path):
    box = explained(tmp_path)[2][0]
    values = interpolate(box, np.eye(len(box))[0], np.vstack([box.spheres.points, (9, 9, 9)]))
    np.testing.assert_array_equal(values[:-1] > 0, box.inside(0))
    assert np.isnan(values[-1])


@pytest.mark.parametrize("radii", [(0.3, 1.4), (0.5, 0.5)])
def test_size_alone_colours_nothing(tmp_path, radii):
    box = explained(tmp_path, radii=radii)[2][0]
    by_size = 3 * box.spheres.radii
    np.testing.assert_allclose(detrended(box, by_size), by_size.mean(), atol=1e-5)
    standing_out = detrended(box, by_size + np.eye(len(box))[5])
    assert standing_out.argmax() == 5
    assert standing_out.sum() == pytest.approx(by_size.sum() + 1)


def test_points_lie_on_the_posed_model_and_in_the_cells_that_count_them(tmp_path):
    box = explained(tmp_path)[2][0]
    half = np.abs(prepare(BOX, descriptors_of(TINY).values()).pose.apply(BOX.vertices)).max(0)
    np.testing.assert_allclose(np.abs(box.spheres.points / half).max(1), 1, atol=1e-3)
    assert (np.diff(box.spheres.radii) >= 0).all()
    for sphere in (0, 7, len(box) - 1):
        points = box.spheres.points[box.inside(sphere)]
        corner, *ends = box.box_lines(sphere)[0, 0], *box.box_lines(sphere)[2::-1, 1]
        places = (points - corner) @ np.linalg.inv(np.array(ends) - corner)
        counts = np.histogramdd(places, GRID, [(0, 1)] * 3)[0]
        density = box.spheres.grids[sphere, ..., 0]
        np.testing.assert_allclose(counts, density**2 * len(points), atol=1.01)
        middles = box.cell_faces(sphere).mean((1, 2))
        cells = (middles - corner) @ np.linalg.inv(np.array(ends) - corner) * GRID
        np.testing.assert_allclose(cells, np.argwhere(density > 0) + 0.5, atol=1e-3)


def test_a_fine_mesh_gets_nearly_the_colours_that_each_vertex_would(tmp_path, monkeypatch):
    weights, _, models = explained(tmp_path)
    study = sphere_study.SphereStudy.of(weights, models)
    points = models[0].spheres.points
    places = points.repeat(9, 0) + np.random.default_rng(0).normal(0, 0.002, (9 * len(points), 3))
    exact = study.surface_colours(0, places).astype(int)
    monkeypatch.setattr(sphere_study, "_MOST_PLACES", 100)
    apart = np.abs(study.surface_colours(0, places) - exact)
    assert 0 < apart.mean() < 2 and exact.std(0).max() > 20
