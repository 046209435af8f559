"""A descriptor needs its own module and one row of the table, and then indexes and searches."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import trimesh

from shapesearch_gui import cli
from shapesearch_gui.descriptors import registry
from shapesearch_gui.descriptors.downloads.hub import HubFile
from shapesearch_gui.descriptors.weights.sets import open_weights, write_config
from shapesearch_gui.errors import Cancelled
from shapesearch_gui.library.records import Pending
from tests.conftest import TINY
from tests.descriptors.toy import Toy
from tests.library.kit import Watcher, names, state


@pytest.fixture
def with_toy(tiny_weights, tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "DESCRIPTORS", [*registry.DESCRIPTORS, Toy])
    folder = shutil.copytree(tiny_weights, tmp_path / "with toy")
    write_config(replace(TINY, others=TINY.others | {"toy": {"bins": 6}}), folder)
    return folder


@pytest.fixture
def late(with_toy, monkeypatch):
    monkeypatch.setattr(Toy, "second_pass", True)
    return with_toy


def test_it_indexes_and_searches(open_library, models, with_toy, tiny_weights, tmp_path, capsys):
    library = open_library()
    library.index(models, weights=with_toy)
    trimesh.creation.torus(10, 2, 20, 10).export(ring := tmp_path / "ring.stl")
    assert library.status().methods == ("gvcnn", "dlan", "toy")
    assert open_weights(tiny_weights).fingerprints.items() < library.weights().fingerprints.items()

    cli.main(["search", str(ring), "--method=toy", "-k4", "--json", f"--library={library.folder}"])
    hits = json.loads(capsys.readouterr().out)["hits"]
    assert ["rings" in hit["path"] for hit in hits] == [True] * 4

    def similarity(method):
        hits = library.search(ring, method=method, rerank=False).hits
        return next(hit.score for hit in hits if hit.entry.name == "box0.stl")

    shares = {"gvcnn": 0.8, "dlan": 0.2, "toy": 0.5}
    mean = np.average(list(map(similarity, shares)), weights=list(shares.values()))
    assert similarity("combined") == pytest.approx(mean, abs=3e-3)  # scores near 1 are squeezed


def test_a_second_pass_can_be_cancelled_and_resumed(open_library, models, late):
    library, whole = open_library(), open_library("whole")
    library.index(models, weights=late, shapes_only=True)
    assert library.pending() == [Pending("toy", "Toy", 0, False)]
    before = state(library)
    with pytest.raises(Cancelled):
        library.complete(Watcher(lambda w: w.title == "Adding Toy" and w.done == 5 and w.cancel()))
    assert (state(library), library.search(library.entries()[0]).missing) == (before, ())

    assert library.complete().embedded == 7
    whole.index(models, weights=late)
    assert (state(library), library.pending()) == (state(whole), [])
    trimesh.creation.icosphere(1).export(models / "ball.stl")
    library.index(shapes_only=True)
    assert "ball.stl" in names(library.search(models / "boxes/box0.stl", method="toy"))


def test_a_download_can_be_declined_and_its_failure_costs_no_search(
    open_library, models, late, monkeypatch
):
    monkeypatch.setattr(Toy, "download", HubFile("The toy", "nobody/toy", sha256="0", size=9))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    library, progress = open_library(), Watcher()
    cli.main(
        ["index", str(models), f"--weights={late}", "--no-download", f"--library={library.folder}"]
    )
    library.index(progress=progress)
    assert (library.pending(), progress.said) == ([Pending("toy", "Toy", 9, True)], [])
    library.decline_download(False)
    assert library.index(progress=progress).embedded == 0
    assert progress.said[0].startswith("Search uses GVCNN and DLAN alone for now. The toy could")
    assert len(library.search(library.entries()[0]).hits) == 11


def test_models_that_are_away_during_a_second_pass_stay_findable(open_library, models, late):
    library = open_library()
    library.index([models / "boxes", models / "rings"], weights=late, shapes_only=True)
    (models / "rings").rename(models / "away")
    library.index()
    assert library.pending() == []
    assert len(library.search(models / "boxes/box0.stl").hits) == 7


def test_switching_away_and_back_embeds_nothing(open_library, models, late, tiny_weights):
    library = open_library()
    library.index(models, weights=late)
    for weights in (tiny_weights, late):
        assert library.use_weights(weights, shapes_only=True).embedded == 0
    assert library.pending() == []
