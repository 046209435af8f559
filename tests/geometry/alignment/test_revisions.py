import numpy as np
import pytest
import trimesh

from shapesearch_gui.geometry.alignment.matching import fit_copy, fit_pair
from shapesearch_gui.geometry.alignment.surface import Surface
from tests.geometry.alignment.parts import (
    changed,
    circle,
    digit,
    drilled,
    four,
    plate,
    rectangle,
    resaved,
    shape,
    washer,
)


def moved(distance, sides=48):
    holes = [*four(5, 170, 90, sides)[1:], circle(5, distance - 85, -45, sides)]
    return plate(rectangle(200, 120), 6, holes)


def sign(number, depth=0.1):
    """Every coordinate is a multiple of 0.1, which must not be taken for rounding."""
    return plate(rectangle(200, 80), 3, pockets=digit(number, 20.1, 5.1), depth=depth)


def coin(number, sides):
    return plate(circle(60, sides=sides), 3, pockets=digit(number, 8, 5), depth=0.2)


def chamfered(width):
    rim = rectangle(200 - 2 * width, 120 - 2 * width)
    return plate(rectangle(200, 120), 6, four(5, 170, 90), depth=width, rim=rim)


def shaft(chamfer, sides):
    end = [(10, 100 - chamfer), (10 - chamfer, 100)] if chamfer else [(10, 100)]
    return trimesh.creation.revolve(np.array([(0, 0), (10, 0), *end, (0, 100)]), sections=sides)


def flange(sides, bolts=6):
    return plate(
        circle(100, sides=sides), 8, [circle(40, sides=sides), *four(bolts, 50, 50, sides)]
    )


def panel(holes):
    return plate(rectangle(482, 44), 2, holes)


REVISIONS = {
    "drilled": (panel([]), panel(four(5.3, 465, 32)), 4),
    "wider holes": (drilled(5), drilled(5.2), 4),
    "wider holes, coarse and fine": (drilled(5, 20), drilled(5.5, 96), 4),
    "wider holes in a round part": (flange(64), flange(64, 6.4), 4),
    "hexagonal holes": (drilled(5, 6), drilled(5), 4),
    "a hole moved": (moved(0), moved(0.2), 1),
    "a hole moved, coarse and fine": (moved(0, 16), moved(1, 96), 1),
    "a hole moved far": (moved(0), moved(20), 2),
    "another digit": (sign(8), sign(0), 1),
    "a deeper digit": (sign(3, 0.3), sign(3, 0.4), 1),
    "a chamfer": (drilled(), chamfered(0.2), 1),
    "a wider chamfer": (chamfered(1), chamfered(1.2), 1),
    "a chamfer on a finer shaft": (shaft(0, 32), shaft(0.5, 48), 1),
}


def surfaces(original, other, seed=1):
    return Surface(shape(original)), Surface(shape(resaved(other, seed)))


@pytest.mark.parametrize("name", REVISIONS)
def test_a_small_change_makes_a_revision_and_no_copy(name):
    before, after, places = REVISIONS[name]
    for pair in (surfaces(before, after), surfaces(after, before)):
        match = fit_pair(*pair).match
        assert (match.relation, match.places, match.is_copy) == ("revision", places, False)
    assert fit_copy(Surface(shape(before)), Surface(shape(after))) is None


def test_an_engraving_shallower_than_the_rims_chords_is_seen():
    assert fit_pair(*surfaces(coin(3, 24), coin(8, 96))).match.relation == "revision"


@pytest.mark.parametrize("sides", [(24, 96), (43, 48)])
@pytest.mark.parametrize(
    "part",
    [lambda n: drilled(5, n), lambda n: coin(3, n), lambda n: shaft(0.5, n), flange],
    ids=["plate", "coin", "shaft", "flange"],
)
def test_coarse_and_fine_exports_are_copies(part, sides):
    match = fit_pair(*surfaces(*map(part, sides))).match
    assert (match.relation, match.is_copy) == ("remeshed", True)


def test_a_stroke_beside_cracks_in_the_mesh_is_no_repair():
    def numbered(last):
        strokes = digit(1, 20, 5) + digit(last, 30, 5)
        return Surface(shape(plate(rectangle(200, 80), 3, four(4, 180, 60), strokes)))

    assert (numbered(0).edge_uses == 1).any()
    assert fit_pair(numbered(0), numbered(8)).match.relation == "revision"


def test_two_decimals_make_no_revision():
    part = trimesh.creation.torus(8, 2, 40, 24)
    rounded = trimesh.Trimesh(part.vertices.round(2), part.faces)
    assert fit_pair(*surfaces(rounded, part)).match.relation == "same-shape"


def test_a_revision_may_be_in_other_units_but_not_of_another_size():
    inches = fit_pair(*surfaces(drilled(5), changed(drilled(6), 1 / 25.4))).match
    assert (inches.places, inches.units) == (4, "mm to inches")
    assert fit_pair(*surfaces(drilled(5), changed(drilled(6), 2))) is None


@pytest.mark.parametrize(
    ("other", "badge"),
    [
        (washer(10), "Scaled \N{MULTIPLICATION SIGN}1.25"),
        (changed(washer(8), 1.0008), "Scaled \N{MULTIPLICATION SIGN}1.001"),
    ],
)
def test_a_washer_of_another_size_is_no_copy(other, badge):
    match = fit_pair(*surfaces(washer(8), other)).match
    assert (match.badge, match.is_copy) == (badge, False)
