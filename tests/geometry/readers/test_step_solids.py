"""The solids that we mesh ourselves, and how the others reach Open CASCADE."""

import math
import re
from contextlib import suppress
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.alignment.surface import Surface
from shapesearch_gui.geometry.readers.step import cascade
from tests.geometry.readers.damage import damage, valid_or_refused
from tests.geometry.readers.step_writer import Step, turned_area
from tests.geometry.readers.writers import SEEDED

pytestmark = pytest.mark.filterwarnings("error")

QUARTER = math.pi / 2
PEG = [(0, 0, 0), (2, 0, 0), (2, 5, 0), (0, 5, 0)]
RIVET = [(0, 0, 0), (1, 1, 0), (1, 4, -QUARTER), (2, 5, 0), (3, 5, QUARTER), (0, 8, 0)]
BALL_END = [(0, -4, 0), (3, -4, math.pi - math.asin(0.6)), (0, 5, 0)]


class LeftToCascade(Exception):
    pass


def by_ourselves():
    refusal = mock.Mock(side_effect=LeftToCascade)
    return mock.patch.multiple(cascade, whole=refusal, bodies=refusal)


def part(profile, unit=1, degrees=False, **style):
    step = Step(unit, degrees)
    step.product([step.lathe(profile, **style)])
    return str(step)


@SEEDED
@given(seed=st.integers(0, 2**32), style=st.integers(0, 2), degrees=st.booleans())
def test_turned_solids_have_their_area_and_no_crack(read, seed, style, degrees):
    rng = np.random.default_rng(seed)
    radii, heights = rng.choice([6, 7, 9], 4), np.cumsum(rng.uniform(1, 3, 4))
    bends = [*rng.choice([0, 0, 1], 3) * rng.choice([-1.2, 0.8, 1.4], 3), 0]
    outside = list(zip(radii.tolist(), heights.tolist(), map(float, bends), strict=True))
    bore, tip = int(rng.choice([0, 2])), int(rng.choice([0, 1]))
    profile = [(bore, outside[0][1] - tip, 0), *outside, (bore, outside[-1][1] + tip, 0)]
    unit = float(rng.choice([1, 25.4]))
    with by_ourselves():
        shape = read("step", part(profile, unit, degrees, halves=style > 0, splines=style > 1))
    assert shape.area / unit**2 == pytest.approx(turned_area(profile), rel=0.008)
    assert (Surface(shape).edge_uses == 2).all()


@pytest.mark.parametrize("halves", [False, True])
def test_a_tip_a_fillet_and_a_dome(read, halves):
    with by_ourselves():
        shape = read("step", part(RIVET, halves=halves))
    assert shape.area == pytest.approx(turned_area(RIVET), rel=0.008)
    assert shape.extents == pytest.approx([6, 6, 8], rel=0.005)
    assert (Surface(shape).edge_uses == 2).all()


@pytest.mark.parametrize("kind", ["CONICAL", "TOROIDAL", "SPHERICAL"])
def test_a_face_with_a_wrong_flag_is_not_taken_for_the_rest_of_its_surface(read, kind):
    profile = [*RIVET[:4], (3, 5, 0.9), (0, 5 + 3 * math.tan(0.45), 0)]
    text = part(profile)
    surface = re.search(rf"(#\d+) = {kind}", text)[1]
    wrong = re.sub(rf"{surface},\.(.)\.", lambda m: f"{surface},.{'TF'[m[1] == 'T']}.", text)
    with by_ourselves():
        assert read("step", text).area == pytest.approx(turned_area(profile), rel=0.008)
        with pytest.raises(LeftToCascade):
            read("step", wrong)


def test_a_wall_thinner_than_its_chords_stray_is_left_to_cascade(read):
    step = Step()
    step.product([step.lathe([(9.99, 0, 0), (10, 0, 0), (10, 5, 0), (9.99, 5, 0)])])
    text = str(step).replace("(9.990000000000000E+00,0.000000000000000E+00,", "(9.94,0.998,")
    with by_ourselves(), pytest.raises(LeftToCascade):
        read("step", text)


@pytest.mark.parametrize("at", [(0, 0, 0), (4e8, -3e8, 1e6)])
def test_one_product_with_our_body_and_cascades_even_far_off(read, at):
    step = Step(25.4)
    step.product([step.lathe(PEG, at=np.add(at, (20, 0, 0))), step.lathe(BALL_END, at=at)])
    with mock.patch.object(cascade, "whole", side_effect=LeftToCascade):
        shape = read("step", str(step))
    area = turned_area(PEG) + turned_area(BALL_END)
    assert shape.area / 25.4**2 == pytest.approx(area, rel=0.01)
    assert shape.vertices.min(axis=0) / 25.4 - at == pytest.approx([-5, -5, -4], abs=0.05)


@pytest.mark.parametrize("backwards", [False, True])
def test_nested_assemblies(read, backwards):
    step = Step(25.4)
    own, inner = step.frame((0, 0, 5), (0, 0, -1)), step.frame((9, 0, 0), (0, 1, 0))
    peg = step.product([own, step.lathe(PEG)])
    pair = step.assembly(peg, own, [inner, step.frame((0, 30, 0))], backwards)
    step.assembly(
        pair, inner, [step.frame((1, 2, 3), (1, 0, 0), (0, 0, 1)), step.frame()], backwards
    )
    with by_ourselves():
        ours = read("step", str(step))
    assert ours.area / 25.4**2 == pytest.approx(4 * turned_area(PEG), rel=0.005)
    assert ours.vertices.min(axis=0) / 25.4 == pytest.approx([-11, -5, -8])
    assert ours.vertices.max(axis=0) / 25.4 == pytest.approx([33, 7, 32])


def test_copies_are_counted_before_they_are_made(read):
    step = Step()
    own = step.frame()
    product = step.product([own, step.lathe(PEG)])
    for _ in range(40):
        product = step.assembly(product, own, [own := step.frame(), step.frame()])
    with by_ourselves(), pytest.raises(ReadError, match="1,000,000 parts"):
        read("step", str(step))


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", ""),
        lambda text: text.replace("('',", "( 'NONE' , /* a part's name */\n"),
        lambda text: re.sub(r"(#\d+ = .{30})", "\\1\n", text),
    ],
    ids=range(4),
)
def test_layout_does_not_matter(read, change):
    with by_ourselves():
        assert read("step", change(part(RIVET))).area == read("step", part(RIVET)).area


def test_a_solid_that_lacks_a_record_is_refused(read):
    with pytest.raises(ReadError, match=r"record #\d+ is missing"):
        read("step", re.sub(r"#\d+ = CYLINDRICAL_SURFACE.*", "", part(PEG)))


@SEEDED
@given(seed=st.integers(0, 2**32))
def test_damaged_solids(read, seed):
    rng = np.random.default_rng(seed)
    head, data, rest = part(RIVET, halves=True, splines=True).encode().partition(b"DATA;")
    records, end, tail = rest.partition(b"ENDSEC;")
    numbers = list(re.finditer(rb"(?<=[(,#])[-.\dE+]+(?=[,)])", records))
    at = numbers[rng.integers(len(numbers))]
    value = rng.choice([b"0", b"-1", b"7", b"40", b"1E300", b"1E999", b"99999999999"])
    for changed in (damage(rng, records), records[: at.start()] + value + records[at.end() :]):
        with by_ourselves(), suppress(LeftToCascade):
            valid_or_refused(read, "step", head + data + changed + end + tail)
