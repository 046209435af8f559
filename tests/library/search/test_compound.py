"""Search by words, pictures and several examples, with a tiny random SigLIP."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

from shapesearch_gui import Filter, Picture, Query, cli
from shapesearch_gui.descriptors.inputs import prepare
from shapesearch_gui.errors import DescriptorUnavailable, LibraryError, ReadError
from shapesearch_gui.geometry.readers import load
from shapesearch_gui.library.library import Library
from shapesearch_gui.progress import Progress
from tests.conftest import write_models
from tests.descriptors.tiny_siglip import with_siglip
from tests.library.kit import names

COUNT = 12


@pytest.fixture(scope="module")
def weights(tiny_weights, tmp_path_factory):
    return with_siglip(tiny_weights, tmp_path_factory.mktemp("siglip") / "weights")


@pytest.fixture(scope="module")
def indexed(weights, tmp_path_factory):
    """A library that no test changes, and its models."""
    folder = tmp_path_factory.mktemp("compound")
    with Library(folder / "library", "cpu") as library:
        library.index(write_models(folder / "models"), weights=weights)
        yield library, folder / "models"


def view_of(library, file):
    """The very view that SigLIP was shown, which even a random network recognises."""
    siglip = library.weights().select(["siglip"])
    return Image.fromarray(prepare(load(file), siglip).arrays["siglip"][0][0])


def kinds(results):
    return [hit.entry.path.parent.name for hit in results.hits]


def test_words_rank_the_whole_library_with_falling_scores(indexed):
    library, _ = indexed
    for rerank in (True, False):
        results = library.search(Query(words=" a  ring "), 100, rerank=rerank)
        scores = [hit.score for hit in results.hits]
        assert sorted(names(results)) == sorted(names(library.entries()))
        assert scores == sorted(scores, reverse=True) and 0 <= scores[-1] <= scores[0] < 1
    assert (results.query, results.title) == (None, "a ring")


def test_words_find_the_model_that_they_are_embedded_at(indexed, monkeypatch):
    library, models = indexed
    embedder = library.engine.query_embedder(library.weights())
    ring = embedder.picture(view_of(library, models / "rings/ring1.obj").convert("RGB"), Progress())
    monkeypatch.setattr(embedder, "words", lambda text, _: ring if text == "ring" else -ring)
    found = library.search(Query(words="ring"), 4)
    assert kinds(found) == ["rings"] * 4 and found.resembles
    assert not library.search(Query(words="something else")).resembles
    assert library.search(Query((models / "boxes/box0.stl",), words="something else")).resembles
    among_cones = library.search(Query(words="ring"), where=Filter(folder=models / "cones"))
    assert kinds(among_cones) == ["cones"] * 4
    both = (models / "boxes/box0.stl", models / "rings/ring0.stl")
    assert kinds(library.search(Query(both, words="ring"), 3)) == ["rings"] * 3
    assert not library.search(Query(words="ring"), where=Filter(tag="none")).hits


def test_a_picture_is_found_as_a_file_in_memory_and_in_a_box(indexed, tmp_path):
    library, models = indexed
    cone, ring = (
        view_of(library, models / name) for name in ("cones/cone2.ply", "rings/ring0.stl")
    )
    cone.save(tmp_path / "cone.PNG")
    both = Image.fromarray(np.hstack([cone, ring]))
    both.save(tmp_path / "both.png")
    from_file = library.search(tmp_path / "cone.PNG", 4)
    assert kinds(from_file) == ["cones"] * 4 and from_file.query == tmp_path / "cone.PNG"
    assert library.search(cone, 4).hits == from_file.hits
    assert library.search(Picture(both, (0, 0, 0.5, 1)), 4).hits == from_file.hits
    right = Picture(tmp_path / "both.png", (0.5, 0, 1, 1))
    assert kinds(library.search(right, 4)) == ["rings"] * 4
    assert library.search(cone, 1, rerank=False).hits[0].entry.name == "cone2.ply"


def test_several_examples_are_one_query_and_are_left_out(indexed):
    library, models = indexed
    box, ring, other = (
        models / n for n in ("boxes/box0.stl", "rings/ring0.stl", "rings/ring1.obj")
    )
    both = library.search(Query((box, library.entry_at(ring))), 100)
    assert len(both.hits) == COUNT - 2 and not {box.name, ring.name} & set(names(both))
    assert (both.query, both.title) == (box, "box0.stl, ring0.stl")
    assert kinds(library.search(Query((ring, other)), 2)) == ["rings"] * 2


def test_an_unwanted_example_pushes_its_kind_down(indexed):
    library, models = indexed
    like = (models / "boxes/box0.stl", models / "rings/ring0.stl")
    ring_ranks = []
    for unwanted in ("boxes/box1.obj", "rings/ring1.obj"):
        found = library.search(Query(like, (models / unwanted,)), 100)
        assert len(found.hits) == COUNT - 3
        ring_ranks.append(np.flatnonzero(np.array(kinds(found)) == "rings").mean())
    assert ring_ranks[0] + 2 < ring_ranks[1]


def test_a_mesh_in_memory_is_searched_like_its_file(indexed):
    library, models = indexed
    mesh = trimesh.load_mesh(models / "cones/cone2.ply")
    for query in (mesh, trimesh.Scene(mesh)):
        found = library.search(query, 4)
        assert (names(found)[0], found.hits[0].copy, found.query) == ("cone2.ply", True, None)
    with pytest.raises(ReadError):
        library.search(trimesh.Trimesh())


def test_senseless_queries_say_why(indexed, tmp_path):
    library, models = indexed
    for query in (Query(), Query(words=" "), Query(unlike=(models / "boxes/box0.stl",))):
        with pytest.raises(LibraryError, match="needs a model, a picture or words"):
            library.search(query)
    with pytest.raises(LibraryError, match="Cannot search with a int"):
        library.search(3)
    with pytest.raises(ReadError, match=r"gone\.jpg: .*No such file"):
        library.search(tmp_path / "gone.jpg")


def test_words_are_exported_as_text(indexed, tmp_path):
    library, _ = indexed
    library.export_hits([library.search(Query(words="=ring"), 2)], tmp_path / "hits.csv")
    with (tmp_path / "hits.csv").open(encoding="utf-8-sig") as stream:
        assert [row["query"] for row in csv.DictReader(stream)] == ["'=ring"] * 2


def test_without_siglip_only_words_and_pictures_fail(library, models, weights):
    several = Query((models / "rings/ring0.stl", models / "rings/ring1.obj"))
    with pytest.raises(DescriptorUnavailable, match="do without"):
        library.search(Query(words="ring"))
    library.use_weights(weights, shapes_only=True)
    with pytest.raises(DescriptorUnavailable, match="does not have yet"):
        library.search(Image.new("RGB", (9, 9)))
    assert kinds(library.search(several, 2)) == ["rings"] * 2
    library.complete()
    assert len(library.search(Query(words="ring")).hits) == COUNT


def test_offline_models_are_examples_and_hits(open_library, models, weights, tmp_path):
    library, drive = open_library(), shutil.move(models / "rings", tmp_path / "drive")
    library.index([models, drive], weights=weights)
    rings = library.entries(Filter(folder=drive))
    shutil.move(drive, tmp_path / "away")
    library.index()
    found = library.search(Query(rings[:2]), 2)
    assert {hit.entry.id for hit in found.hits} == {entry.id for entry in rings[2:]}
    assert len(library.search(Query(rings[0], words="ring")).hits) == COUNT - 1


def test_models_that_were_away_when_siglip_came_are_counted(
    open_library, models, weights, tmp_path
):
    library, drive = open_library(), shutil.move(models / "rings", tmp_path / "drive")
    library.index([models, drive], weights=weights, shapes_only=True)
    shutil.move(drive, tmp_path / "away")
    library.index()
    found = library.search(Query(words="ring"), 99)
    assert (len(found.hits), found.unsearched) == (
        COUNT - library.status().offline,
        library.status().offline,
    )
    assert (
        found.unsearched
        and not library.search(Query(words="ring"), where=Filter(folder=models)).unsearched
    )
    shutil.move(tmp_path / "away", drive)
    library.index()
    found = library.search(Query(words="ring"), 99)
    assert (len(found.hits), found.unsearched) == (COUNT, 0)


def test_a_cluster_adds_siglip_too(indexed, open_library, weights):
    import distributed

    (local, models), remote = indexed, open_library()
    here = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, processes=False, **here) as cluster:
        remote.index(models, weights=weights, scheduler=cluster.scheduler_address)
    query = Query(words="a cone")
    assert names(remote.search(query)) == names(local.search(query))


def test_the_command_takes_words_pictures_and_examples(indexed, tmp_path, capsys, monkeypatch):
    library, models = indexed
    monkeypatch.chdir(models)

    def search(*arguments, code=0):
        line = ["search", *map(str, arguments), "--library", str(library.folder), "--json"]
        assert cli.main(line) == code
        answers = map(json.loads, capsys.readouterr().out.splitlines())
        return {one["query"]: [Path(hit["path"]).name for hit in one["hits"]] for one in answers}

    texts = ("a ring", "thin box")
    expected = {text: names(library.search(Query(words=text))) for text in texts}
    assert search("--words", texts[0], "--words", texts[1]) == expected

    cone, ring = (view_of(library, models / n) for n in ("cones/cone2.ply", "rings/ring0.stl"))
    Image.fromarray(np.hstack([cone, ring])).save(picture := tmp_path / "both.png")
    assert search(picture, "--box", "0.5,0,1,1") == {str(picture): names(library.search(ring))}

    box, like, unlike = "boxes/box0.stl", "rings/ring0.stl", "cones/cone0.stl"
    assert search(box, "--like", like, "--unlike", unlike, "--words", "thin") == {
        f"{box} + {like} + thin": names(library.search(Query((box, like), (unlike,), "thin")))
    }
    for wrong in ([], ["--words", " "], [picture, "--box", "0,0,9,9"], [box, "--box", "0,0,1,1"]):
        search(*wrong, code=2)
    assert search("gone.png", code=1) == {"gone.png": []}
