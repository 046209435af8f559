"""STEP solids and assemblies whose true areas and places are known."""

import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shapesearch_gui.errors import ReadError
from tests.geometry.readers.step_writer import Step, turned_area
from tests.geometry.readers.writers import SEEDED

pytestmark = pytest.mark.filterwarnings("error")

QUARTER = math.pi / 2
PEG = [(0, 0, 0), (2, 0, 0), (2, 5, 0), (0, 5, 0)]
RIVET = [(0, 0, 0), (1, 1, 0), (1, 4, -QUARTER), (2, 5, 0), (3, 5, QUARTER), (0, 8, 0)]
BALL_END = [(0, -4, 0), (3, -4, math.pi - math.asin(0.6)), (0, 5, 0)]


def is_closed(shape):
    """The outward normals of a closed surface, weighted by area, cancel."""
    a, b, c = shape.vertices[shape.faces].transpose(1, 0, 2)
    return np.linalg.norm(np.cross(b - a, c - a).sum(axis=0)) < 1e-9 * shape.area


def part(profile, unit=1, degrees=False, **style):
    step = Step(unit, degrees)
    step.product([step.lathe(profile, **style)])
    return str(step)


@settings(SEEDED, max_examples=20)
@given(seed=st.integers(0, 2**32), style=st.integers(0, 2), degrees=st.booleans())
def test_turned_solids_have_their_area_and_no_crack(read, seed, style, degrees):
    rng = np.random.default_rng(seed)
    radii, heights = rng.choice([6, 7, 9], 4), np.cumsum(rng.uniform(1, 3, 4))
    bends = [*rng.choice([0, 0, 1], 3) * rng.choice([-1.2, 0.8, 1.4], 3), 0]
    outside = list(zip(radii.tolist(), heights.tolist(), map(float, bends), strict=True))
    bore, tip = int(rng.choice([0, 2])), int(rng.choice([0, 1]))
    profile = [(bore, outside[0][1] - tip, 0), *outside, (bore, outside[-1][1] + tip, 0)]
    unit = float(rng.choice([1, 25.4]))
    shape = read("step", part(profile, unit, degrees, halves=style > 0, splines=style > 1))
    assert shape.area / unit**2 == pytest.approx(turned_area(profile), rel=0.008)
    assert is_closed(shape)


@pytest.mark.parametrize("halves", [False, True])
def test_a_tip_a_fillet_and_a_dome(read, halves):
    shape = read("step", part(RIVET, halves=halves))
    assert shape.area == pytest.approx(turned_area(RIVET), rel=0.008)
    assert shape.extents == pytest.approx([6, 6, 8], rel=0.005)
    assert is_closed(shape)


def test_a_wall_thinner_than_its_chords_stray_keeps_its_ends(read):
    step = Step()
    step.product([step.lathe([(9.99, 0, 0), (10, 0, 0), (10, 0.01, 0), (9.99, 0.01, 0)])])
    assert read("step", str(step)).area == pytest.approx(2 * math.pi * 9.995 * 0.04, rel=0.01)


@pytest.mark.parametrize("at", [(0, 0, 0), (4e8, -3e8, 1e6)])
def test_two_bodies_even_far_from_the_origin(read, at):
    step = Step(25.4)
    step.product([step.lathe(PEG, at=np.add(at, (20, 0, 0))), step.lathe(BALL_END, at=at)])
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
    shape = read("step", str(step))
    assert shape.area / 25.4**2 == pytest.approx(4 * turned_area(PEG), rel=0.005)
    assert shape.vertices.min(axis=0) / 25.4 == pytest.approx([-11, -5, -8])
    assert shape.vertices.max(axis=0) / 25.4 == pytest.approx([33, 7, 32])


def test_copies_are_counted_before_they_are_made(read):
    step = Step()
    own = step.frame()
    product = step.product([own, step.lathe(PEG)])
    for _ in range(40):
        product = step.assembly(product, own, [own := step.frame(), step.frame()])
    with pytest.raises(ReadError, match="1,000,000 parts"):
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
    assert read("step", change(part(RIVET))).area == read("step", part(RIVET)).area


def test_a_solid_that_lacks_a_record_is_refused(read):
    with pytest.raises(ReadError, match=r"record #\d+ is missing"):
        read("step", re.sub(r"#\d+ = CYLINDRICAL_SURFACE.*", "", part(PEG)))
