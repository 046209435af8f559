import shutil

import pytest

from shapesearch_gui.library.search import copies
from shapesearch_gui.library.store.database import Database
from shapesearch_gui.library.verification import alignment_tasks
from tests.geometry.alignment.parts import changed, resaved, washer


@pytest.fixture
def washers(open_library, tmp_path, tiny_weights):
    folder = tmp_path / "washers"
    folder.mkdir()
    for size in (6, 8, 10):
        washer(size).export(folder / f"M{size}.stl")
    resaved(changed(washer(8), 1 / 25.4)).export(folder / "inches.stl")
    washer(8, 96).export(folder / "fine.stl")
    shutil.copy(folder / "M8.stl", folder / "twin.stl")
    library = open_library()
    library.index(folder, weights=tiny_weights)
    return library, folder


@pytest.fixture
def alignments(engine, monkeypatch):
    sent, call = [], engine.workers.call

    def watched(function, *arguments, **options):
        sent.extend([arguments] * (function is alignment_tasks.verify))
        return call(function, *arguments, **options)

    monkeypatch.setattr(engine.workers, "call", watched)
    return sent


def copy_names(results):
    return sorted(hit.entry.name for hit in results.hits if hit.copy)


@pytest.mark.parametrize("rerank", [True, False])
def test_only_verified_copies_score_one(washers, rerank):
    library, folder = washers
    results = library.search(folder / "M8.stl", rerank=rerank)
    assert copy_names(results) == ["fine.stl", "inches.stl", "twin.stl"]
    assert [f"{hit.score:.2f}" == "1.00" for hit in results.hits] == [True] * 3 + [False] * 2
    sizes = {hit.entry.name: (hit.match.relation, hit.match.scale) for hit in results.hits[3:]}
    assert sizes == {"M6.stl": ("scaled", 0.75), "M10.stl": ("scaled", 1.25)}


def test_a_pair_is_aligned_once_even_if_nothing_can_be_stored(
    washers, open_library, alignments, tmp_path, monkeypatch
):
    library, folder = washers
    first = library.search(folder / "M8.stl")
    assert open_library().search(folder / "M8.stl") == first and len(alignments) == 4

    connect = Database._connect

    def read_only(database):
        db = connect(database)
        db.execute("PRAGMA query_only = ON")
        return db

    monkeypatch.setattr(Database, "_connect", read_only)
    locked = open_library()
    resaved(washer(10)).export(tmp_path / "outside.stl")
    for query, expected in ((folder / "M6.stl", []), (tmp_path / "outside.stl", ["M10.stl"])):
        results, count = locked.search(query), len(alignments)
        assert copy_names(results) == expected and results.hits[-1].match
        assert locked.search(query) == results and len(alignments) == count


def test_a_hit_whose_file_cannot_be_read_is_no_copy(washers):
    library, folder = washers
    for seed, name in enumerate(("gone.stl", "edited.stl", "M7.stl")):
        resaved(washer(7), seed).export(folder / name)
    shutil.copy(folder / "M7.stl", folder / "twin.stl")
    library.index()
    for name in ("gone.stl", "twin.stl"):
        (folder / name).unlink()
    washer(7).export(folder / "edited.stl")
    results = library.search(folder / "M7.stl")
    assert copy_names(results) == ["twin.stl"] and results.hits[1].score < 0.995


def test_the_work_for_a_query_is_bounded(washers, alignments, monkeypatch):
    library, folder = washers
    monkeypatch.setattr(copies, "_SAME_FACES", 3000)
    monkeypatch.setattr(copies, "_SIMILAR_PAIRS", 0)
    for _ in range(2):
        assert "inches.stl" in copy_names(library.search(folder / "M8.stl"))
    assert len(alignments) == 2
