"""Diameters, distances and sections of solids whose true values are known."""

import numpy as np
import pytest
import trimesh
from trimesh.creation import annulus, box, cylinder, icosphere, revolve, torus, uv_sphere

from shapesearch_gui.errors import ShapeSearchError
from shapesearch_gui.geometry.measuring.cylinders import CylinderFinder, find_cylinders
from shapesearch_gui.geometry.measuring.distances import Spot, distance
from shapesearch_gui.geometry.measuring.rays import ray_hits
from shapesearch_gui.geometry.measuring.sections import section
from shapesearch_gui.geometry.shape import Shape

TURN = trimesh.transformations.euler_matrix(0.4, 1.1, -2)
TURN[:3, 3] = 300, -40, 7
X, Y, Z = np.eye(3)


def shape(*meshes):
    whole = trimesh.util.concatenate(meshes)
    return Shape(np.array(whole.vertices), np.array(whole.faces, np.int32))


def untidy(mesh):
    """Turned, unwelded, in single precision, and wound at random."""
    corners = mesh.copy().apply_transform(TURN).triangles.astype(np.float32).astype(float)
    flipped = np.random.default_rng(0).random(len(corners)) < 0.5
    corners[flipped] = corners[flipped, ::-1]
    return Shape(corners.reshape(-1, 3), np.arange(3 * len(corners), dtype=np.int32).reshape(-1, 3))


def listed(found):
    return [(one.kind, round(one.diameter, 3), round(one.length, 3)) for one in found]


def moved(mesh, *by):
    return mesh.copy().apply_translation(by)


@pytest.mark.parametrize("sides", [8, 13, 200])
def test_a_washer_has_its_true_diameters_however_coarse_and_untidy(sides):
    found = find_cylinders(untidy(annulus(4.2, 8, 1.6, sections=sides)))
    assert listed(found) == [("bore", 8.4, 1.6), ("shaft", 16, 1.6)]
    assert abs(found[0].axis @ TURN[:3, 2]) == pytest.approx(1)
    assert found[0].centre == pytest.approx(TURN[:3, 3], abs=1e-3)
    assert found[0].sweep == 360


@pytest.mark.parametrize("twist", [0, 0.04])
def test_fillets_chamfers_and_skewed_triangles_do_not_hide_a_bore(twist):
    arc = np.linspace(0, np.pi / 2, 7)
    fillet = np.column_stack([8 + 2 * np.cos(arc), 18 + 2 * np.sin(arc)])
    bush = revolve([(3, 0), (10, 0), *fillet, (2.5, 20), (2.5, 0.5), (3, 0)], sections=32)
    top = bush.vertices[:, 2] > 10
    turn = trimesh.transformations.rotation_matrix(twist, Z)[:3, :3]
    bush.vertices = np.where(top[:, None], bush.vertices @ turn.T, bush.vertices)
    assert listed(find_cylinders(untidy(bush))) == [("bore", 5, 19.5), ("shaft", 20, 18)]


def test_a_sealed_pocket_is_a_bore_and_a_pin_wound_inside_out_is_not():
    pocket, pin = cylinder(3, 2), moved(cylinder(1, 4), 30, 0, 0)
    pocket.invert()
    pin.invert()
    found = find_cylinders(shape(box((20, 20, 20)), pocket, pin))
    assert listed(found) == [("bore", 6, 2), ("shaft", 2, 4)]


def test_two_halves_of_a_slit_clamp_are_one_bore():
    half = revolve(
        [(4, 0), (6, 0), (6, 5), (4, 5), (4, 0)], np.radians(160), cap=False, sections=12
    )
    other = half.copy().apply_transform(trimesh.transformations.rotation_matrix(np.pi, Z))
    found = find_cylinders(shape(half, other))
    assert listed(found) == [("bore", 8, 5), ("shaft", 12, 5)]
    assert found[0].sweep == pytest.approx(320, abs=1)


def test_the_end_of_a_slot_has_a_radius_but_is_not_listed():
    slot = cylinder(3, 4, sections=32)
    slot.vertices += np.outer(np.sign(slot.vertices[:, 0].round(9)), 10 * X)
    finder = CylinderFinder(shape(slot))
    end = finder.at(int(slot.triangles_center[:, 0].argmax()))
    assert finder.closed == [] and end.diameter == pytest.approx(6)


@pytest.mark.parametrize(
    "mesh",
    [
        box((1, 2, 3)),
        cylinder(5, 3, sections=6),
        cylinder(5, 9).apply_scale((1, 1.1, 1)),
        trimesh.creation.cone(4, 30),
        torus(10, 2),
        icosphere(2),
        uv_sphere(5, (13, 12)),
    ],
)
def test_what_is_not_a_cylinder_is_not_listed(mesh):
    assert find_cylinders(shape(mesh)) == []


def test_a_section_has_the_area_of_the_material():
    polygon = 32 * np.sin(2 * np.pi / 64)  # the area of a unit circle of 64 sides
    washer = untidy(annulus(4, 8, 2, sections=64))
    across, along = (TURN[:3, k] for k in (2, 0))
    cut = section(washer, 3 * across, 3 * across @ TURN[:3, 3])
    assert cut.closed and cut.area == pytest.approx(polygon * (64 - 16), rel=1e-5)
    assert np.abs((cut.cap - TURN[:3, 3]) @ across).max() < 1e-9
    assert section(washer, along, along @ TURN[:3, 3]).area == pytest.approx(16, rel=1e-4)
    assert section(washer, across, 1e6).area == 0

    pin, tube = cylinder(2, 2, sections=64), annulus(4, 8, 2, sections=64)
    assert section(shape(tube, pin), Z, 0).area == pytest.approx(polygon * (64 - 16 + 4))
    cube = box((2, 2, 2))
    assert section(shape(cube, moved(cube, 2, 0, 0)), Z, 0).area == pytest.approx(8)  # touching
    assert section(shape(cube, cube), Z, 0).area == pytest.approx(4)  # every face twice
    with pytest.raises(ShapeSearchError, match="normal"):
        section(washer, (0, 0, 0), 1)


def test_an_open_surface_has_an_outline_and_no_cap():
    tray = box((2, 2, 2))
    tray.update_faces(tray.face_normals[:, 2] < 0.5)
    cut = section(shape(tray), X, 0.1)
    assert not cut.closed and cut.area == 0
    assert np.linalg.norm(cut.lines[:, 0] - cut.lines[:, 1], axis=1).sum() == pytest.approx(6)


def test_a_ray_meets_only_what_is_ahead_of_it_nearest_first():
    boxes = shape(*(moved(box((2, 2, 2)), x, 0, 0) for x in (-10, 10, 5)))
    assert ray_hits(boxes.vertices, boxes.faces, 0.3 * Y, X)[1] == pytest.approx([4, 6, 9, 11])


def test_distances_are_taken_straight_across_what_is_parallel():
    left, right = find_cylinders(shape(cylinder(1, 9), moved(cylinder(2, 9), 12, 5, 0)))
    top, bottom = Spot(np.array([1.0, 2, 3]), Z), Spot(np.array([5.0, 2, 0]), -Z)
    wall, pin = Spot(np.array([-7.0, 2, 3]), X), Spot(X + Z, cylinder=left)
    cases = [
        (top, bottom, "faces", 3),
        (top, wall, "points", 8),
        (top, Spot(np.array([4.0, 6, 3]), Z), "points", 5),  # on one face
        (pin, Spot(np.array([10.0, 5, -3]), cylinder=right), "axes", 13),
        (wall, pin, "axis and face", 7),
        (Spot(0 * X, edge=X), Spot(9 * X + 2 * Y, edge=-X), "edges", 2),
    ]
    for first, second, between, length in cases:
        found = distance(first, second)
        assert (found.between, found.length) == (between, pytest.approx(length))


def test_a_narrow_chamfer_is_not_a_shaft_of_its_own():
    disc = revolve([(0, 0), (20, 0), (20, 5), (19.9, 5.1), (0, 5.1)], sections=48)
    assert listed(find_cylinders(shape(disc))) == [("shaft", 40, 5)]
