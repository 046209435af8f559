import numpy as np
import pytest
import trimesh
from trimesh import creation

from shapesearch_gui import load_model
from shapesearch_gui.geometry import separation
from shapesearch_gui.geometry.fingerprint import fingerprint
from shapesearch_gui.geometry.separation import searchable_parts
from shapesearch_gui.geometry.shape import Shape
from tests.library.assemblies import bolt, hook, row, turned, washer, write_assembly

join = trimesh.util.concatenate


@pytest.fixture
def parts_of(tmp_path):
    def read(mesh, suffix="stl"):
        mesh.export(file := tmp_path / f"model.{suffix}")
        return searchable_parts(load_model(file))

    return read


def counts(parts):
    return [(len(part.shape.faces), part.count) for part in parts]


def box(sides, at):
    return creation.box(sides).apply_translation(at)


def chair():
    legs = [box((2, 2, 20), (x, y, 10)) for x in (-9, 9) for y in (-9, 9)]
    slats = [box((2, 1, 20), (x, 9, 32)) for x in range(-9, 10, 3)]
    return [*legs, box((20, 20, 2), (0, 0, 21)), *slats]


def test_bodies_on_a_plate_with_copies_in_their_places(parts_of):
    plate = row(bolt(), washer(), turned(bolt(), 1), hook(), hook().apply_scale((-1, 1, 1)))
    parts = parts_of(plate)
    assert counts(parts) == [(88, 2), (192, 1), (36, 1), (36, 1)]
    placed = [
        trimesh.transform_points(part.shape.vertices, one.matrix)
        for part in parts
        for one in part.placements
    ]
    assert np.vstack(placed).mean(0) == pytest.approx(plate.triangles.mean((0, 1)), abs=1e-4)


def test_structure_counts_though_its_parts_touch(tmp_path):
    parts = searchable_parts(load_model(write_assembly(tmp_path / "a.glb")))
    assert {(part.name, part.count) for part in parts} == {("hook", 1), ("bolt", 2), ("washer", 2)}


def test_a_part_nested_in_a_ring_stands_clear_unless_it_touches(parts_of):
    ring = creation.annulus(20, 24, 20).apply_translation((0, 0, 10))
    peg = creation.cylinder(3, 6).apply_translation((0, 0, 3))
    assert len(parts_of(join(ring, peg))) == 2
    assert not parts_of(join(ring, peg.apply_translation((17.5, 0, 0))))


def test_a_chair_of_boxes_is_a_chair(parts_of):
    assert not parts_of(join(chair()))
    assert not parts_of(trimesh.Scene(chair()), "glb")
    assert counts(parts_of(row(join(chair()), join(chair())))) == [(144, 2)]
    apart = [box((2, 2, 2), (0, 0, 0)), box((3, 2, 2), (9, 0, 0))]
    assert len(parts_of(trimesh.Scene(apart), "glb")) == 2


def test_patches_of_one_surface_are_not_parts(parts_of):
    ball = creation.icosphere(2, 10)
    halves = [ball.submesh([side * ball.triangles_center[:, 2] > 0.01])[0] for side in (1, -1)]
    belt = ball.submesh([np.abs(ball.triangles_center[:, 2]) <= 0.01])
    assert not parts_of(trimesh.Scene([*halves, *belt]), "glb")
    cups = [halves[0], halves[1].apply_translation((0, 0, 1))]
    assert len(parts_of(trimesh.Scene(cups), "glb")) == 2


def test_a_mirrored_copy_is_another_part(parts_of):
    scene = trimesh.Scene({"hook": hook()})
    scene.graph.update("left", geometry="hook", matrix=np.diag([1.0, -1, 1, 1]))
    right, left = parts_of(scene, "glb")
    assert not fingerprint(right.shape).matches(fingerprint(left.shape))
    (placed,) = left.placements
    assert np.linalg.det(placed.matrix) == pytest.approx(1)
    moved = trimesh.transform_points(left.shape.vertices, placed.matrix)
    assert moved == pytest.approx(right.shape.vertices * (1, -1, 1))


def test_crumbs_are_not_parts_and_small_parts_are(parts_of):
    scan = creation.icosphere(4, 100)
    crumbs = [creation.icosphere(1, 4), creation.box((1, 1, 1)), creation.cone(3, 3, 3)]
    assert not parts_of(row(scan, *crumbs, gap=30))
    assert counts(parts_of(row(scan, *crumbs, washer(), gap=30))) == [(5120, 1), (192, 1)]


def test_what_floats_beside_a_much_larger_body_is_its_trimming(parts_of):
    assert not parts_of(join(creation.icosphere(2, 100), washer().apply_translation((150, 0, 0))))
    assert len(parts_of(join(bolt(), washer().apply_translation((30, 0, 0))))) == 2


def test_of_too_many_parts_the_largest_stay(parts_of, monkeypatch):
    monkeypatch.setattr(separation, "MOST_PARTS", 3)
    rings = [washer().apply_scale(scale) for scale in (1.4, 1, 1.3, 1.1, 1.2)]
    widths = [part.shape.extents[0] for part in parts_of(row(*rings))]
    assert widths == pytest.approx([14 * 1.4, 14 * 1.3, 14 * 1.2])


def test_a_tuft_of_grass_is_one_model(parts_of):
    assert not parts_of(row(*(creation.cone(1, 10 + n, 8) for n in range(30))))

    def floating(sections):
        cones = (creation.cone(1, 10 + n, sections) for n in range(8))
        return join([cone.apply_translation((9 * n, 0, n)) for n, cone in enumerate(cones)])

    assert not parts_of(floating(8))
    assert len(parts_of(floating(32))) == 8


def test_a_fingerprint_heeds_size_hand_and_small_edits_but_not_pose():
    def of(mesh):
        vertices = (mesh.vertices + 300).astype(np.float32).astype(float)
        return fingerprint(Shape(vertices, mesh.faces.astype(np.int32)))

    def studded(x):
        return join(hook(), box((0.3, 0.3, 0.3), (x, 0, 1.5)))

    assert all(of(hook()).matches(of(turned(hook(), seed))) for seed in range(5))
    assert not of(hook()).matches(of(hook().apply_scale((-1, 1, 1))))
    assert not of(hook()).matches(of(hook().apply_scale(1.01)))
    assert not of(studded(1)).matches(of(studded(2)))
