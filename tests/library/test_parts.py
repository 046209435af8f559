import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import trimesh

from shapesearch_gui import Filter, PartOf, Query, SharedParts, load
from shapesearch_gui.cli import main
from shapesearch_gui.errors import LibraryError, ReadError
from shapesearch_gui.library import library as library_module
from shapesearch_gui.library.duplicates import Duplicates
from shapesearch_gui.library.records import Hit
from shapesearch_gui.library.search.by_shape import wholes_first
from shapesearch_gui.library.search.holders import whole_if_as_good
from shapesearch_gui.library.store.sql import scalar
from tests.library.assemblies import bolt, hook, row, turned, washer, write_assembly
from tests.library.kit import ROOT, names, other_weights

ORDINARY = ROOT / "tests/geometry/readers/ordinary"


@pytest.fixture(scope="module")
def indexed(tmp_path_factory, tiny_weights, _shared_engine):
    folder = tmp_path_factory.mktemp("parts")
    (models := folder / "models").mkdir()
    write_assembly(models / "assembly.glb")
    row(turned(bolt(), 1), washer(), turned(bolt(), 2), bolt()).export(models / "plate.stl")
    turned(bolt(), 3).export(models / "z bolt.stl")
    trimesh.creation.icosphere(2, 40).export(models / "ball.stl")
    turned(bolt(), 4).export(folder / "bolt.ply")
    turned(hook(), 5).export(folder / "hook.ply")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(library_module, "Engine", lambda device: _shared_engine)
        with library_module.Library(folder / "library") as library:
            library.index(models, weights=tiny_weights)
    return folder


@pytest.fixture
def library(indexed, open_library, tmp_path):
    shutil.copytree(indexed / "library", tmp_path / "library")
    return open_library()


def part_named(library, file, name):
    return next(part for part in library.parts.of(file) if part.name == name)


def stored_parts(library):
    with library.database.read() as db:
        return scalar(db, "SELECT count(*) FROM contents WHERE is_part")


def test_a_part_is_stored_once_for_all_files_and_poses(library, indexed):
    assembly = indexed / "models/assembly.glb"
    assert stored_parts(library) == 3
    assert {entry.name: entry.parts for entry in library.entries()} == {
        "assembly.glb": 3,
        "ball.stl": 0,
        "plate.stl": 2,
        "z bolt.stl": 0,
    }
    part, single = part_named(library, assembly, "bolt"), part_named(library, assembly, "hook")
    assert (part.count, dict(part.groups)) == (2, {"left": 1, "right": 1})
    assert part.sides == pytest.approx((23, 10, 8.66), rel=0.01)
    assert names(library.parts.used_in(part)) == ["assembly.glb", "plate.stl"]
    assert library.parts.use_counts([part, single]) == [2, 1]
    assert library.parts.thumbnail(part)[8:12] == b"WEBP"


def test_a_hit_is_a_file_with_its_part_and_the_twin_comes_first(library, indexed):
    for query in (indexed / "bolt.ply", Query([indexed / "bolt.ply"] * 2)):
        twin, *holders, ball = library.search(query, 10).hits
        assert (twin.entry.name, twin.part, ball.entry.name) == ("z bolt.stl", None, "ball.stl")
        found = {(hit.entry.name, hit.part.name, hit.part.count, hit.copy) for hit in holders}
        assert found == {("assembly.glb", "bolt", 2, False), ("plate.stl", "Body 1", 3, False)}


def test_a_cad_file_is_the_twin_of_its_export(library, tmp_path):
    step = shutil.copy(ORDINARY / "step_part.step", tmp_path / "part.step")
    shape = load(step)
    export = trimesh.Trimesh(shape.vertices, shape.faces).subdivide().apply_scale((1, 1, 1.001))
    row(export, washer()).export(tmp_path / "kit.stl")
    library.index([step, tmp_path / "kit.stl"])
    row(export, bolt()).export(tmp_path / "query.stl")
    assert names(library.search(PartOf(tmp_path / "query.stl", 1), 2)) == ["part.step", "kit.stl"]


def test_a_loosely_similar_part_gives_way_to_whole_models():
    scores, is_part = np.array([0.98, 0.95, 0.7, 0.6]), np.array([True, False, True, False])
    found, falling = wholes_first(np.arange(4), scores, is_part)
    assert (found.tolist(), falling[:3].tolist()) == ([0, 1, 3, 2], [0.98, 0.95, 0.6])


def test_to_words_a_main_part_is_its_file(library, indexed):
    entry = library.entry_at(indexed / "models/assembly.glb")
    part = part_named(library, entry, "bolt")

    def shown(share, score):
        hit = Hit(entry, 0.9, False, part=replace(part, area=share * entry.area))
        return whole_if_as_good(hit, {entry.content: score}).part

    assert not shown(0.7, 0.8)
    assert shown(0.3, 0.8)
    assert shown(0.7, 0.2)


def test_a_part_as_the_query_needs_no_file(library, indexed, monkeypatch):
    entry = library.entry_at(indexed / "models/assembly.glb")
    query = PartOf(entry, part_named(library, entry, "bolt").number)
    with monkeypatch.context() as patch:
        patch.delattr("shapesearch_gui.library.search.queries.identify")
        results = library.search(query)
    assert (results.title, results.part.name) == ("bolt in assembly.glb", "bolt")
    assert names(results) == ["z bolt.stl", "plate.stl", "ball.stl"]
    with pytest.raises(ReadError, match="from 1 to 3, not 4"):
        library.search(PartOf(entry, 4))
    with pytest.raises(ReadError, match="no parts"):
        library.search(PartOf(indexed / "bolt.ply", 1))


def test_a_file_from_outside_and_the_parts_that_it_shares(library, tmp_path):
    row(washer(), hook(), trimesh.creation.cone(5, 9), bolt()).export(kit := tmp_path / "kit.stl")
    assert library.parts.use_counts(library.parts.of(kit)) == [2, 1, 0, 2]
    assert library.search(PartOf(kit, 2)).hits[0].part.name == "hook"
    hits = library.search(SharedParts(kit)).hits
    assert [(hit.entry.name, hit.shared, hit.score) for hit in hits] == [
        ("assembly.glb", 3, 0.75),
        ("plate.stl", 2, 0.5),
        ("z bolt.stl", 1, 0.25),
    ]


@pytest.mark.parametrize("narrow", [False, True], ids=["exact", "from the build"])
def test_filters_test_the_file_and_the_size_of_the_part(library, indexed, monkeypatch, narrow):
    if narrow:  # as in a large library
        monkeypatch.setattr("shapesearch_gui.library.search.neighbours.SPARE", 0)
        monkeypatch.setattr("shapesearch_gui.descriptors.ranking.SHORTLIST", 1)
        monkeypatch.setattr("shapesearch_gui.library.store.filters.estimate", lambda *_: 1e9)
    query = Query([indexed / "bolt.ply"] * 2)

    def found(**fields):
        hits = library.search(query, 1, where=Filter(**fields)).hits
        return [(hit.entry.name, hit.part and hit.part.name) for hit in hits]

    assert found(name="plate") == [("plate.stl", "Body 1")]
    assert found(name="assembly", about=(14, 14, 1.5)) == [("assembly.glb", "washer")]
    library.remove(library.ids(Filter(name="plate")))
    assert found(name="plate") == []
    assert found(removed=True) == [("plate.stl", "Body 1")]


def test_one_file_of_many_parts_leaves_room_for_the_others(library, indexed, tmp_path, monkeypatch):
    monkeypatch.setattr("shapesearch_gui.library.search.by_shape.LEADING", 1)
    hooks = [hook().apply_scale((1, 1, 1 + n / 100)) for n in range(8)]
    row(*hooks).export(tmp_path / "hooks.stl")
    library.index(tmp_path / "hooks.stl")
    assert len(library.search(indexed / "hook.ply", 3).hits) == 3


def test_nothing_takes_a_part_for_a_file(library, indexed, tmp_path):
    assert library.export_embeddings(tmp_path / "all.npz") == len(
        np.load(tmp_path / "all.npz")["dlan"]
    )
    assert library.count() == len(np.load(tmp_path / "all.npz")["paths"]) == 4
    twin = library.entry_at(indexed / "models/z bolt.stl")
    files = {entry.content for entry in library.entries()} - {twin.content}
    assert {content for content, _ in library.neighbours(twin.content, 3)} == files
    assert not library.likely_copies(twin.content)
    assert not Duplicates(library).find().groups


def test_parts_go_with_the_last_file_that_holds_them(library, tmp_path, monkeypatch):
    (folder := tmp_path / "more").mkdir()
    cone, file = trimesh.creation.cone(5, 9), folder / "kit.stl"
    row(bolt(), cone).export(file)
    library.index(folder)
    assert stored_parts(library) == 4
    row(bolt(), cone.apply_scale(2), trimesh.creation.torus(8, 2)).export(file)
    library.index(folder)
    assert stored_parts(library) == 5
    file.unlink()
    library.index(folder)
    with library.database.write() as db:
        db.execute("UPDATE departures SET left_at = 0")
    library.index(folder)
    assert stored_parts(library) == 3


def test_an_older_library_gains_its_parts_and_keeps_its_marks(library, indexed):
    library.add_tag(library.ids(), "kept")
    with library.database.write() as db:  # as the migrations leave it
        db.execute("DELETE FROM parts")
        db.execute("DELETE FROM contents WHERE is_part")
        db.execute("UPDATE contents SET edition = 0, part_count = 0, volume = NULL")
        db.execute("DELETE FROM settings WHERE key = 'all embedded with'")
    library.set_up(library.entry_at(indexed / "models/assembly.glb"), "+x")
    report = library.index()
    assert (report.embedded, report.unchanged, report.changed) == (4, 4, 0)
    assert library.search(indexed / "hook.ply").hits[0].part.name == "hook"
    assert all(entry.volume and entry.tags == ("kept",) for entry in library.entries())
    assert library.index().embedded == 0


def test_other_weights_embed_the_parts_too(library, indexed, tiny_weights, tmp_path):
    library.use_weights(other_weights(tiny_weights, tmp_path / "other"))
    assert stored_parts(library) == 3
    assert library.search(indexed / "hook.ply").hits[0].part.name == "hook"


@pytest.mark.parametrize("suffix", ["stl", "3mf", "obj", "ply", "off", "glb"])
def test_a_part_is_saved_at_its_size_and_over_no_file(library, indexed, tmp_path, suffix):
    assembly, file = indexed / "models/assembly.glb", tmp_path / f"saved.{suffix}"
    part = PartOf(assembly, part_named(library, assembly, "washer").number)
    library.parts.save(part, file)
    assert load(file).area == pytest.approx(washer().area, rel=1e-4)
    before = file.read_bytes()
    with pytest.raises(LibraryError, match="exists"):
        library.parts.save(PartOf(assembly, 1), file)
    assert file.read_bytes() == before


def test_the_commands(library, indexed, tmp_path, capfd):
    def run(*arguments):
        assert main([*map(str, arguments), "--library", str(library.folder)]) == 0
        return capfd.readouterr().out

    plate, table = indexed / "models/plate.stl", tmp_path / "hits.csv"
    listed = json.loads(run("parts", plate, "--json"))["parts"]
    assert [(part["count"], len(part["used_in"])) for part in listed] == [(3, 2), (1, 2)]
    assert "assembly.glb" in run("parts", plate, "--part", 2)
    hit = json.loads(run("search", plate, "--part", 2, "--json"))["hits"][0]
    assert (hit["part"]["name"], hit["part"]["count"]) == ("washer", 2)
    assert "bolt (x2) and 1 more" in run("search", plate, "--shared-parts")
    run("search", indexed / "bolt.ply", "--csv", table)
    twin, holder, *_ = csv.DictReader(table.read_text("utf-8-sig").splitlines())
    assert (twin["part"], holder["relation"]) == ("", "")
    assert twin["relation"]
    assert (holder["part"], holder["part count"]) == ("bolt", "2")
