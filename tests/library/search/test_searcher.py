import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import trimesh

from shapesearch_gui.descriptors import ranking
from shapesearch_gui.errors import LibraryError, ReadError
from shapesearch_gui.library.records import Filter
from shapesearch_gui.library.search import index_files, neighbours, queries
from tests.conftest import write_models
from tests.library.kit import Watcher, names


@pytest.fixture
def short_list(monkeypatch):
    """A dozen models are then enough to go through Annoy."""
    monkeypatch.setattr(ranking, "SHORTLIST", 1)
    monkeypatch.setattr(neighbours, "SPARE", -1)


def test_a_large_k_ranks_every_other_model_once(library, models):
    for method in ("combined", *library.weights().methods):
        for rerank in (True, False):
            results = library.search(
                models / "rings/ring0.stl", 10**30, method=method, rerank=rerank
            )
            scores = [hit.score for hit in results.hits]
            assert sorted([*names(results), "ring0.stl"]) == names(library.entries())
            assert scores == sorted(scores, reverse=True)
            assert (results.method, results.entry.name) == (method, "ring0.stl")


def test_a_file_ranks_alike_from_outside_and_from_inside(library, tmp_path):
    file = tmp_path / "new.stl"
    trimesh.creation.cylinder(2, 9).export(file)
    outside = library.search(file)
    library.index(file)
    inside = library.search(file)
    assert (outside.entry, inside.entry.path) == (None, file)
    assert names(outside) == names(inside)
    scores = [hit.score for hit in inside.hits]
    assert [hit.score for hit in outside.hits] == pytest.approx(scores, abs=1e-3)


def test_a_repeated_query_is_not_read_again(library, tmp_path, monkeypatch):
    file = tmp_path / "new.stl"
    trimesh.creation.cylinder(2, 7).export(file)
    first = library.search(file)
    with monkeypatch.context() as patch:
        patch.delattr(queries, "describe")
        assert library.search(file) == first
    trimesh.creation.cylinder(7, 2).export(file)
    assert library.search(file) != first


def test_plain_scores_are_the_exported_embeddings_cosines(library, models, tmp_path):
    assert library.export_embeddings(tmp_path / "all.npz") == 12
    with np.load(tmp_path / "all.npz") as saved:
        vectors = dict(zip(saved["paths"], saved["dlan"], strict=True))
    query = models / "cones/cone1.obj"
    for hit in library.search(query, method="dlan", rerank=False).hits:
        assert hit.score == pytest.approx(
            ranking.below_copy(vectors[str(query)] @ vectors[str(hit.entry.path)]), abs=1e-5
        )


def test_copies_come_first(library, models, short_list):
    query = models / "cones/cone0.stl"
    shutil.copy(query, models / "same.stl")
    turn = trimesh.transformations.rotation_matrix(1, (1, 2, 3))
    trimesh.load_mesh(query).apply_transform(turn).apply_scale(25.4).export(models / "turned.ply")
    library.index()
    results = library.search(query, 3)
    assert names(results)[:2] == ["same.stl", "turned.ply"]
    assert [hit.copy for hit in results.hits] == [True, True, False]
    assert library.likely_copies(results.entry.content) == [results.hits[1].entry.content]
    assert names(library.search(query, 9, where=Filter(name="box")))[0].startswith("box")


def test_annoy_and_newer_entries_together_agree_with_exact_search(library, models, short_list):
    trimesh.creation.box((20, 15, 10)).export(models / "newer.stl")
    (models / "boxes/box1.obj").unlink()
    library.index()
    for entry in library.entries():
        assert library.neighbours(entry.content, 2) == [
            (content, pytest.approx(score, abs=1e-5))
            for content, score in library.neighbours(entry.content, 100)[:2]
        ]


def test_filters_apply_before_the_cut(library, models, short_list):
    library.add_tag(library.ids(Filter(name="cone")), "pointed")
    for where in (Filter(name="CONE"), Filter(folder=models / "cones"), Filter(tag="pointed")):
        results = library.search(models / "rings/ring0.stl", 1, where=where)
        assert [name[:4] for name in names(results)] == ["cone"]
    assert library.search(models / "rings/ring0.stl", where=Filter(name="none")).hits == ()
    box = Filter(about=(20, 15, 10), tolerance=0.21)
    assert library.count(box) >= 4
    (hit,) = library.search(models / "rings/ring0.stl", 1, where=box).hits
    assert hit.entry in library.entries(box)


def test_filters_find_what_has_changed_since_the_build(library, models, short_list, monkeypatch):
    monkeypatch.setattr(index_files, "is_due", lambda *_: False)
    query, cones = library.entry_at(models / "rings/ring0.stl"), Filter(folder=models / "cones")
    twin = library.search(query, 1).hits[0].entry
    for name in (f"cone{twin.name[4:]}", f"new{twin.path.suffix}"):  # an edit, and a new copy
        shutil.copy(twin.path, models / "cones" / name)
        library.index()
        assert names(library.search(query, 1, where=cones)) == [name]
        library.remove([library.entry_at(models / "cones" / name).id])
        assert names(library.search(query, 1, where=cones)) != [name]


def test_a_file_edited_since_indexing_is_searched_as_it_is_now(library, models):
    shutil.copy(models / "rings/ring0.stl", models / "boxes/box0.stl")
    results = library.search(models / "boxes/box0.stl")
    assert names(results)[0] == "ring0.stl"
    assert "box0.stl" not in names(results)


def test_search_from_threads_while_indexing(library, models):
    write_models(models / "more", seed=3)
    counts = []
    with ThreadPoolExecutor(2) as threads:

        def search(watcher):
            asked = [threads.submit(library.search, models / "boxes/box0.stl", 99) for _ in "ab"]
            counts.extend((len(one.result().hits), library.count() - 1) for one in asked)

        library.index(progress=Watcher(search))
    assert all(found == there for found, there in counts)
    assert {found for found, _ in counts} == set(range(11, 24))


def test_libraries_of_no_model_and_of_one(open_library, models, tiny_weights):
    library, file = open_library(), models / "boxes/box0.stl"
    assert library.search(file).hits == ()
    library.index(file, weights=tiny_weights)
    assert library.search(file).hits == ()
    assert names(library.search(models / "boxes/box1.obj")) == ["box0.stl"]


def test_bad_queries_name_their_cause(library, tmp_path):
    (tmp_path / "empty.stl").touch()
    with pytest.raises(ReadError, match=r"empty\.stl: .*empty"):
        library.search(tmp_path / "empty.stl")
    with pytest.raises(ReadError, match=r"absent\.stl: .*not exist"):
        library.search(tmp_path / "absent.stl")
    with pytest.raises(LibraryError, match="combined, gvcnn, dlan"):
        library.search(library.entries()[0], method="best")
