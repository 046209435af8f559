"""Search with a piece, on a few of the bundled samples and a plate of parts."""

import os
import shutil

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from shapesearch_gui import Containing, Filter, Library, cli, load
from shapesearch_gui.errors import Cancelled, LibraryError
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.library import library as library_module
from shapesearch_gui.library.pieces import tasks
from shapesearch_gui.library.pieces.regions import save_region
from shapesearch_gui.library.store.piece_features import FeatureCache
from shapesearch_gui.locations import bundled
from tests.library.kit import Watcher, names

SAMPLES = bundled("resources") / "samples"
BRACKET, WRENCH = "gusset bracket 80x47.ply", "combination wrench 16 mm.ply"
OTHERS = "angle bracket 66x42.ply", "open wrench 16 mm.ply", "tea mug 50 mm.ply"
TURN = Rotation.from_rotvec([0.4, -1.9, 0.8])


def sample(name):
    shape = load(next(SAMPLES.glob(f"*/{name}")))
    return trimesh.Trimesh(shape.vertices, shape.faces)


def broken(mesh, share=0.45):
    """That share of the area at one end."""
    fine = mesh.subdivide_to_size(mesh.scale / 25)
    order = np.argsort(fine.triangles_center @ (mesh.extents + 1))
    return fine.submesh([order[fine.area_faces[order].cumsum() < share * fine.area]], append=True)


def moved(shape, scale=1.0):
    shape = shape.copy()
    shape.vertices = scale * TURN.apply(shape.vertices) + (300, -20, 7)
    return shape


def misplacement(hit, piece, scale=1.0):
    """How far the hit's matrix leaves the moved piece from where it came from."""
    placed = trimesh.transform_points(moved(piece, scale).vertices, np.array(hit.fit.matrix))
    return np.linalg.norm(placed - piece.vertices, axis=1).max()


@pytest.fixture(scope="module")
def indexed(tmp_path_factory, tiny_weights, _shared_engine):
    root = tmp_path_factory.mktemp("pieces")
    (models := root / "models").mkdir()
    for name in (BRACKET, WRENCH, *OTHERS):
        sample(name).export(models / name)
    slab = trimesh.creation.box((900, 700, 300)).apply_translation((700, 0, 0))
    bolt = sample("thumb bolt M8x40.ply").apply_translation((40, 90, 0))
    trimesh.Scene({"slab": slab, "bolt": bolt}).export(models / "plate.obj")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(library_module, "Engine", lambda device: _shared_engine)
        with Library(root / "library") as library:
            library.index(models, weights=tiny_weights)
            assert not FeatureCache.of(library.database).file.exists()  # Nobody has asked yet.
            assert library.prepare_pieces() == 6
    return root


@pytest.fixture
def library(indexed, open_library, tmp_path):
    shutil.copytree(indexed / "library", tmp_path / "library")
    return open_library()


@pytest.mark.parametrize("scale", [1.0, 1 / 25.4])
def test_a_broken_part_is_found_and_laid_in_its_place(library, scale):
    piece = broken(sample(WRENCH))
    results = library.search(Containing(moved(piece, scale)))
    hit = results.hits[0]
    assert (hit.entry.name, results.resembles, results.plain) == (WRENCH, True, False)
    assert hit.fit.share > 0.98 and hit.fit.scale == pytest.approx(1 / scale) and not hit.copy
    half_turn = 2 * sample(WRENCH).extents.max()  # It must not lie on the wrench's other end.
    assert misplacement(hit, piece, scale) < half_turn / 10
    assert all(other.score < hit.score - 0.05 for other in results.hits[1:])


def test_a_noisy_scan_on_a_table(library):
    mesh, random = sample(BRACKET), np.random.default_rng(0)
    points, faces = trimesh.sample.sample_surface(mesh, 12_000, seed=0)
    seen = points[mesh.face_normals[faces] @ (0.6, -0.5, 0.6) > 0]
    table = mesh.centroid + random.uniform(-110, 110, (20_000, 3))
    table[:, 2] = mesh.bounds[0, 2]
    cloud = np.vstack([seen, table]) + random.normal(0, 0.15, (len(seen) + len(table), 3))
    hit = library.search(Containing(moved(trimesh.PointCloud(cloud)))).hits[0]
    assert (hit.entry.name, hit.fit.without_table) == (BRACKET, True) and hit.fit.share > 0.95
    assert misplacement(hit, trimesh.PointCloud(seen)) < 0.5


def test_a_fracture_face_lowers_the_share_and_compare_shows_what_is_missing(library, tmp_path):
    mesh = sample(BRACKET)
    piece = broken(mesh)
    lump = trimesh.creation.icosphere(2, np.sqrt(piece.area / 4 / (4 * np.pi)))
    moved(piece + lump.apply_translation(piece.bounds[1])).export(file := tmp_path / "piece.stl")
    hit = library.search(Containing(file)).hits[0]
    assert hit.entry.name == BRACKET and hit.fit.share == pytest.approx(0.8, abs=0.08)
    arguments = load(file), load(hit.entry.path), hit.fit
    assert library.run_in_worker(tasks.compare, *arguments).missing == pytest.approx(0.52, abs=0.06)


def test_a_piece_of_a_small_part_on_a_large_plate(library):
    piece = broken(sample("thumb bolt M8x40.ply"), 0.6)
    hit = library.search(Containing(moved(piece))).hits[0]
    assert (hit.entry.name, hit.part.name) == ("plate.obj", "bolt") and hit.fit.share > 0.95
    placed = trimesh.transform_points(moved(piece).vertices, np.array(hit.fit.matrix))
    assert (placed - piece.vertices).mean(axis=0) == pytest.approx((40, 90, 0), abs=4)


def test_a_region_is_found_on_its_own_model_however_small(library, indexed):
    fine = sample(BRACKET).subdivide_to_size(2)
    near = np.linalg.norm(fine.triangles_center - fine.vertices[0], axis=1) < 1.5
    speck = fine.submesh([np.flatnonzero(near)], append=True)
    file = save_region(indexed / "models" / BRACKET, Shape(speck.vertices, speck.faces))
    assert BRACKET in names(library.search(Containing(file)))


def test_what_is_too_plain_or_is_nowhere_is_said(library):
    random = np.random.default_rng(0)
    tube = trimesh.creation.cylinder(12, 30, sections=96)
    for plain in (
        trimesh.Trimesh([(0, 0, 0), (9, 0, 0), (0, 9, 0)], [(0, 1, 2)]),
        trimesh.PointCloud(random.uniform(0, 20, (3000, 3)) * (1, 1, 0.005)),
        trimesh.PointCloud([(0, 0, 0), (9, 0, 0), (20, 0, 0)]),
        tube.submesh([np.flatnonzero(tube.face_normals[:, 0] > 0.1)], append=True),
    ):
        assert library.search(Containing(moved(plain))).plain
    results = library.search(Containing(broken(sample("biplane 131 mm.ply"))))
    assert not results.resembles and not results.plain


def test_filters_the_query_itself_and_bad_queries(library, indexed):
    piece = Containing(broken(sample(WRENCH)))
    assert WRENCH not in names(library.search(piece, where=Filter(name="open")))
    library.remove([library.entry_at(indexed / "models" / WRENCH).id])
    assert WRENCH not in names(library.search(piece))
    own = library.search(Containing(indexed / "models" / BRACKET))
    assert own.entry.name == BRACKET and BRACKET not in names(own)
    with pytest.raises(LibraryError, match="one mesh or point cloud"):
        library.search(Containing("photo.png"))


def test_features_follow_the_library_and_stand_in_for_an_absent_file(library, tmp_path):
    cache, mesh = FeatureCache.of(library.database), sample("saddle bracket 55x34.ply")
    (more := tmp_path / "more").mkdir()
    mesh.export(file := more / "saddle.stl")
    library.index(more)
    piece = Containing(moved(broken(mesh)), prepare=False)
    assert library.search(piece).hits[0].fit.verified

    digest = library.entry_at(file).hash
    sample(WRENCH).apply_scale(3).export(file)  # It is no longer what was indexed.
    hit = library.search(piece).hits[0]
    assert (hit.entry.path, hit.fit.verified) == (file, False) and hit.fit.share > 0.9
    library.index(more)
    assert "saddle.stl" not in names(library.search(piece))
    assert len(cache.listing({digest: (1, 0)})[0]) == 0


def test_a_damaged_cache_is_made_again_and_a_cancel_keeps_what_was_done(library):
    cache, piece = FeatureCache.of(library.database), broken(sample(WRENCH))
    assert cache.file.stat().st_size < 8 * 12_000 + 40_000  # for eight shapes and the tables
    cache.file.write_bytes(b"not a database" * 99)
    with pytest.raises(Cancelled):
        library.search(Containing(piece), progress=Watcher(lambda w: w.done == 2 and w.cancel()))
    assert library.search(Containing(piece, prepare=False)).unsearched == 4
    assert library.prepare_pieces() == 4
    assert names(library.search(Containing(piece), 1)) == [WRENCH]


@pytest.mark.parametrize("damaged", [False, True])
def test_a_read_only_library_is_left_alone(library, open_library, monkeypatch, damaged):
    library.close()
    if damaged:
        FeatureCache.of(library.database).file.write_bytes(b"not a database" * 99)
    before, access = {file: file.read_bytes() for file in library.folder.glob("*.*")}, os.access
    monkeypatch.setattr(  # Permissions would not stop root.
        os, "access", lambda path, mode: library.folder != path and access(path, mode)
    )
    locked = open_library()
    assert locked.prepare_pieces() == (6 if damaged else 0)
    assert names(locked.search(Containing(broken(sample(WRENCH))), 1)) == [WRENCH]
    assert {file: file.read_bytes() for file in library.folder.glob("*.*")} == before


def test_the_command(library, tmp_path, capsys):
    moved(broken(sample(WRENCH)), 0.1).export(file := tmp_path / "piece.obj")
    command = ["search", "--partial", str(file), "--library", str(library.folder)]
    assert cli.main([*command, "-k", "1"]) == 0
    table = capsys.readouterr().out
    assert WRENCH in table and "fits, scaled \N{MULTIPLICATION SIGN}10" in table
    assert cli.main([*command, "--words", "a wrench"]) == 2
