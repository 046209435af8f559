import numpy as np
import pytest
import trimesh
from trimesh import creation

from shapesearch_gui.geometry.alignment.matching import fit_copy
from shapesearch_gui.geometry.alignment.relation import Match
from shapesearch_gui.geometry.alignment.surface import Surface
from shapesearch_gui.geometry.shape import Shape
from tests.geometry.alignment.parts import (
    box,
    changed,
    chiral,
    die,
    disc_with_peg,
    resaved,
    screw,
    shape,
    square_tube,
)

MIRROR = (-1, 1, 1)
SYMMETRIC = {
    "cube": box((10, 10, 10)),
    "cylinder": creation.cylinder(5, 8.66, sections=24),
    "seven-sided cone": creation.cone(5, 12, sections=7),
    "icosphere": creation.icosphere(2),
    "globe": creation.uv_sphere(count=(8, 8)),
    "torus": creation.torus(10, 3, 24, 12),
    "sheet": trimesh.Trimesh([(0, 0, 0), (4, 0, 0), (4, 3, 0), (0, 1, 0)], [(0, 1, 2), (0, 2, 3)]),
}


def match(original, copy, seed=0):
    fit = fit_copy(Surface(shape(original)), Surface(shape(resaved(copy, seed))))
    return fit and fit.match


def facts(found):
    return found.relation, found.scale, found.mirrored


@pytest.mark.parametrize(
    ("factors", "expected"),
    [
        (1, ("same-shape", 1, False)),
        (25.4, ("scaled", 25.4, False)),
        (1 / 25.4, ("scaled", 1 / 25.4, False)),
        (1.004, ("scaled", 1.004, False)),
        (MIRROR, ("mirrored", 1, True)),
        ((-2, 2, 2), ("mirrored", 2, True)),
    ],
)
def test_each_exact_copy_is_named(factors, expected):
    assert facts(match(chiral(), changed(chiral(), factors))) == expected


@pytest.mark.parametrize("name", SYMMETRIC)
def test_a_symmetric_part_is_the_same_shape_even_when_mirrored(name):
    part = SYMMETRIC[name]
    for seed in range(3):
        assert facts(match(part, part, seed)) == ("same-shape", 1, False)
        assert facts(match(part, changed(part, MIRROR), seed)) == ("same-shape", 1, False)
    assert facts(match(part, part.subdivide())) == ("remeshed", 1, False)
    assert match(part, changed(part, (1.1, 1, 1))) is None


@pytest.mark.parametrize("seed", range(4))
def test_one_small_feature_settles_an_otherwise_symmetric_part(seed):
    assert match(disc_with_peg(64), disc_with_peg(64), seed).relation == "same-shape"
    assert match(disc_with_peg(64), disc_with_peg(45), seed).relation == "remeshed"
    assert facts(match(die(), die().subdivide(), seed)) == ("remeshed", 1, False)
    assert match(die(), changed(die(), MIRROR), seed).relation == "mirrored"
    assert match(disc_with_peg(64), creation.cylinder(20, 6, sections=64), seed) is None


def test_remeshing_keeps_its_scale_and_hand():
    assert facts(match(screw(6, 20, 96), screw(6, 20, 32))) == ("remeshed", 1, False)
    inches = match(screw(6, 20, 48), changed(screw(6, 20, 28), 1 / 25.4))
    assert inches.description == (
        "Remeshed, coarser, within 0.10%, scaled \N{DIVISION SIGN}25.4 (mm to inches)"
    )
    assert facts(match(chiral(), changed(chiral().subdivide(), (-3, 3, 3)))) == (
        "remeshed",
        3,
        True,
    )


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (screw(6, 20), screw(6, 25)),
        (screw(10, 270), screw(10, 280)),
        (screw(10, 220), screw(5, 110, head=1.7)),
        (square_tube(150, 6), square_tube(150, 6.3)),
        (box((100, 60, 0.5)), box((100, 60, 0.55))),
        (box((100, 60, 30)), box((100.4, 60, 30))),
    ],
    ids=["length", "slender", "nearly to scale", "wall", "sheet", "a small step"],
)
def test_size_variants_are_not_copies(one, other):
    for seed, variant in enumerate(
        (other, other, other.subdivide(), other.subdivide().subdivide())
    ):
        assert match(one, variant, seed) is None
        assert match(variant, one, seed) is None


def test_a_filled_hole_is_a_repair_but_a_missing_part_is_not():
    whole = creation.torus(10, 4, 16, 10)
    holed = trimesh.Trimesh(whole.vertices, whole.faces[2:])
    assert match(whole, holed).relation == match(holed, whole).relation == "remeshed"
    # The rung's corners all lie on the rails, so only its faces give it away.
    rails = [box((4, 60, 4), (x, 0, 0)) for x in (-8, 8)]
    rung = box((12, 0.6, 0.6))
    assert match(*(trimesh.util.concatenate(parts) for parts in ([*rails, rung], rails))) is None


def test_faces_saved_twice_and_coarse_rounding_change_nothing():
    part = chiral()
    doubled = trimesh.Trimesh(part.vertices, [*part.faces, *part.faces[:9, ::-1]], process=False)
    assert match(part, doubled).relation == "same-shape"
    turned = resaved(part)
    rounded = trimesh.Trimesh(turned.vertices.round(2), turned.faces, process=False)
    assert match(part, rounded).relation == "same-shape"


@pytest.mark.parametrize(("growth", "scale"), [(1, 1), (1000, 1), (2000, 2), (25.4, 25.4)])
def test_a_file_without_a_unit_may_be_in_millimetres_or_metres(growth, scale):
    bare, declared = Surface(shape(chiral())), Surface(shape(changed(chiral(), growth), "mm"))
    assert fit_copy(bare, declared).match.scale == scale
    assert fit_copy(declared, bare).match.scale == 1 / scale
    assert fit_copy(Surface(shape(chiral(), "mm")), declared).match.scale == growth


def test_a_cloud_is_a_copy_only_of_the_same_points():
    points = trimesh.sample.sample_surface(chiral(), 1600, seed=0)[0]
    cloud = Surface(Shape(np.array(points[:800])))
    mirrored = Surface(Shape(points[799::-1, [1, 0, 2]] * 2.0))
    assert facts(fit_copy(cloud, mirrored).match) == ("mirrored", 2, True)
    assert fit_copy(cloud, Surface(Shape(np.array(points[800:])))) is None
    assert fit_copy(cloud, Surface(shape(chiral()))) is None


def test_points_on_a_line_are_handled():
    line = np.outer([0, 1, 3, 7.0], [1, 2, 2])
    assert fit_copy(Surface(Shape(line)), Surface(Shape(line + 5))).match.relation == "same-shape"


def test_a_change_of_units_is_pointed_out_either_way_round():
    grown = Match("scaled", 25.4)
    assert grown.description == "Scaled \N{MULTIPLICATION SIGN}25.4 (inches to mm)"
    assert grown.reversed().description == "Scaled \N{DIVISION SIGN}25.4 (mm to inches)"
