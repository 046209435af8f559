import numpy as np
import pytest
import trimesh

from shapesearch_gui.geometry.alignment.comparison import compare
from shapesearch_gui.geometry.shape import Shape
from tests.geometry.alignment.parts import (
    box,
    changed,
    chiral,
    four,
    plate,
    rectangle,
    resaved,
    screw,
    shape,
)


def test_a_longer_screw_differs_by_its_extra_length():
    found = compare(shape(screw(6, 20), "mm"), shape(resaved(screw(6, 25))))
    assert (found.match, found.resized, found.unit) == (None, False, "mm")
    assert found.largest == pytest.approx(5, abs=0.02)
    tip = found.other.vertices[:, 2] < -4.9
    assert tip.any() and np.allclose(found.other.distances[tip], 5, atol=0.12)
    assert found.other.distances[found.other.vertices[:, 2] > 1].max() < 0.02


def test_the_mean_is_taken_over_the_area_of_both():
    found = compare(shape(box((100, 100, 2))), shape(box((100, 100, 3))), resize=False)
    assert found.mean == pytest.approx(0.5, rel=0.06)


def test_a_thicker_plate_is_not_tilted():
    found = compare(shape(box((60, 100, 2))), shape(resaved(box((60, 100, 3)))))
    assert found.largest == pytest.approx(0.5, abs=0.01)


def test_what_only_the_reference_has_is_measured_too():
    whole = trimesh.util.concatenate([chiral(), box((2, 2, 8), (20, 0, 7))])
    found = compare(shape(whole), shape(resaved(chiral())))
    assert found.reference.distances.max() == pytest.approx(8, abs=0.02)
    assert found.other.distances.max() < 0.02


def test_another_size_keeps_it_unless_matched_sizes_are_asked_for():
    original, copy = shape(chiral()), shape(resaved(changed(chiral(), (-1.2, 1.2, 1.2))))
    found = compare(original, copy, resize=True)
    assert found.match.relation == "mirrored" and found.resized and found.largest < 1e-3
    placed = trimesh.transform_points(copy.vertices, found.motion.matrix)
    assert np.allclose([placed.min(0), placed.max(0)], chiral().bounds, atol=1e-3)
    true = compare(original, copy)
    assert true.match == found.match and not true.resized and true.largest > 2
    assert not compare(shape(screw(3, 20)), shape(screw(8, 50))).resized


def test_only_a_change_of_units_is_undone_by_default():
    original, copy = shape(chiral()), shape(resaved(changed(chiral(), 25.4)))
    assert compare(original, copy).largest < 1e-3
    assert compare(original, copy, resize=False).largest > 500


@pytest.mark.parametrize("turned", [False, True])
def test_what_a_revision_leaves_unchanged_coincides(turned):
    before, after = (plate(rectangle(120, 70), 5, four(3.2, p, p)) for p in (30, 32))
    found = compare(shape(before), shape(resaved(after) if turned else after))
    assert found.verdict == "Revision, differs at 4 places"
    assert found.largest == pytest.approx(2**0.5, abs=0.01)
    outside = np.abs(found.other.vertices[:, :2]).max(axis=1) > 20
    assert found.other.distances[outside].max() < 1e-3
    assert turned or np.allclose(found.motion.matrix, np.eye(4))


def test_different_models_in_different_units_are_brought_to_one_size():
    found = compare(shape(screw(6, 20)), shape(changed(screw(6, 21), 0.001)))
    assert found.motion.scale == pytest.approx(1000) and found.largest == pytest.approx(1, abs=0.02)


def test_a_scan_is_measured_against_a_mesh_and_not_the_other_way():
    points = trimesh.sample.sample_surface(resaved(chiral()), 1500, seed=0)[0]
    found = compare(shape(chiral()), Shape(np.array(points)), resize=False)
    assert found.reference.distances is None
    assert found.largest < 0.1
