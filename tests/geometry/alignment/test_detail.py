import numpy as np
import pytest
import pyvista
import trimesh

from shapesearch_gui.geometry.alignment.matching import fit_copy
from shapesearch_gui.geometry.alignment.surface import Surface
from tests.geometry.alignment.parts import changed, drilled, resaved, screw, shape, washer


def match(original, other, units=(None, None)):
    pair = shape(original, units[0]), shape(resaved(other), units[1])
    return fit_copy(*map(Surface, pair)).match


def ball(subdivisions, bump=0.0):
    """Of radius 50, with a smooth bump of that height."""
    mesh = trimesh.creation.icosphere(subdivisions, 50)
    points = np.array(mesh.vertices) * (1, 0.8, 0.6)
    near = np.linalg.norm(points - points[0], axis=1)
    points *= 1 + bump * np.exp(-((near / 4) ** 2))[:, None] / np.linalg.norm(points[0])
    return trimesh.Trimesh(points, mesh.faces)


def test_a_decimated_mesh_stays_related_but_is_no_copy():
    fine = ball(4, bump=0.4)
    less = pyvista.PolyData.from_regular_faces(fine.vertices, fine.faces).decimate(0.85)
    found = match(fine, trimesh.Trimesh(less.points, less.regular_faces))
    assert (found.relation, found.badge, found.is_copy) == ("remeshed", "Less detail", False)
    assert found.reversed().description == "Remeshed, with more detail"
    assert not found.adds_nothing and not found.reversed().adds_nothing


def test_only_the_coarser_of_two_exports_adds_nothing():
    found = match(screw(6, 20, 96), screw(6, 20, 28))
    assert found.is_copy and found.adds_nothing and not found.reversed().adds_nothing
    assert found.description.startswith("Remeshed, coarser, within 0.1")
    alike = match(screw(6, 20, 24), screw(6, 20, 26))
    assert alike.is_copy and not alike.adds_nothing and not alike.reversed().adds_nothing
    assert match(screw(6, 20), screw(6, 20).subdivide()).detail == "same"


@pytest.mark.parametrize(("marked", "plain"), [(4, 3), (3, 3), (3, 4)])
def test_a_mark_within_the_chord_error_is_never_given_up(marked, plain):
    found = match(ball(plain), ball(marked, bump=0.15))
    assert not found.adds_nothing


def test_a_repair_and_its_source_are_both_kept():
    whole = drilled()
    holed = trimesh.Trimesh(
        whole.vertices, np.delete(whole.faces, whole.area_faces.argsort()[400], 0)
    )
    found = match(whole, holed)
    assert not found.adds_nothing and not found.reversed().adds_nothing


def test_a_bore_that_is_wider_by_less_than_rounding_could_explain_is_kept():
    assert match(drilled(5), drilled(5)).adds_nothing
    assert not match(drilled(5), drilled(5.02)).adds_nothing


@pytest.mark.parametrize(
    ("factor", "units", "is_copy"),
    [
        (10, (None, None), False),
        (100, (None, None), False),
        (10, (None, "mm"), False),
        (25.4, (None, None), True),
        (25.4, (None, "mm"), True),
        (1000, (None, None), True),
        (25.4, ("mm", "mm"), False),
        (1000, ("mm", "mm"), False),
    ],
)
def test_a_scale_is_a_change_of_units_only_if_it_cannot_well_be_a_size(factor, units, is_copy):
    found = match(washer(3), changed(washer(3), factor), units)
    assert found.is_copy == found.reversed().is_copy == bool(found.units) == is_copy
    assert ("perhaps" in found.description) != is_copy
