"""The code that builds the bundled weights, with small networks and short schedules."""

import shutil
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from shapesearch_gui.descriptors.weights.sets import open_weights
from shapesearch_gui.geometry import upright
from shapesearch_gui.geometry.moments import moments
from shapesearch_gui.geometry.pose import UPS
from shapesearch_gui.geometry.readers import load
from shapesearch_gui.geometry.sampling import sample_points
from shapesearch_gui.progress import Progress
from shapesearch_gui.training import bundle
from shapesearch_gui.training.bundle import build
from shapesearch_gui.training.bundle.corpus import CorpusFolder, choose_corpus
from shapesearch_gui.training.recipes import Schedule
from tests.conftest import TINY, random_backbone
from tests.descriptors.samples import SAMPLES, family_map, run_network

FAMILIES = ("aeroplanes", "chairs", "tables")
SMALLER = replace(TINY, gvcnn=replace(TINY.gvcnn, keys=8))
LARGER = replace(TINY, gvcnn=replace(SMALLER.gvcnn, size=48))


def files(start):
    """Every second model of each family. The weights learn from one half only."""
    return [file for name in FAMILIES for file in sorted((SAMPLES / name).iterdir())[start::2]]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    for file in files(0):
        (folder / file.parent.name).mkdir(exist_ok=True)
        shutil.copy(file, folder / file.parent.name)
    return CorpusFolder(folder, "+z")


@pytest.fixture(scope="module")
def built(source, tmp_path_factory):
    out, scratch = tmp_path_factory.mktemp("built"), tmp_path_factory.mktemp("scratch")
    random_backbone(TINY.gvcnn.backbone)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(build, "DEFAULT", SMALLER)
        patch.setattr(build, "_SCORER_EVERY", {"default": 1, "thorough": 2})
        patch.setattr(build, "THOROUGH", LARGER)
        patch.setattr(bundle.upright, "_STEPS", 100)
        patch.setattr(bundle.dlan, "_SCHEDULE", Schedule(2, 14, 3e-3, least_steps=50))
        build.build([source], ["default", "thorough"], out, scratch, "cpu", Progress())
    return out


def test_the_corpus_leaves_out_copies_and_unreadable_files(source, tmp_path):
    folder = shutil.copytree(source.folder / "chairs", tmp_path / "set" / "chairs")
    chairs = sorted(folder.iterdir())
    shutil.copy(chairs[0], folder / "again.ply")
    (folder / "empty.stl").touch()
    corpus = choose_corpus([CorpusFolder(folder.parent, None)], 100, tmp_path, Progress())
    assert len(corpus.paths) == len(set(corpus.contents)) == len(chairs)


def test_both_sets_open_and_share_one_dlan(built):
    default, thorough = open_weights(built / "default"), open_weights(built / "thorough")
    assert (default.config, thorough.config) == (SMALLER, LARGER)
    assert (default.size("gvcnn"), thorough.size("gvcnn")) == (32, 48)
    assert default.fingerprint("dlan") == thorough.fingerprint("dlan")


def test_the_bundled_configs_are_those_that_the_build_writes():
    def plain(config):
        return msgspec.json.decode(msgspec.json.encode(replace(config, supersedes={})))

    assert plain(open_weights("default").config) == plain(build.DEFAULT)
    assert plain(open_weights("quick").config) == plain(build._quick(build.DEFAULT))
    assert plain(open_weights("thorough").config) == plain(build.THOROUGH)


def test_a_new_scorer_keeps_the_metric_and_the_stored_embeddings(
    built, source, tmp_path, monkeypatch
):
    monkeypatch.setattr(build, "DEFAULT", SMALLER)
    shutil.copytree(built / "default", tmp_path / "default")
    build.build_scorers([source], ["default"], tmp_path, tmp_path / "scratch", "cpu", Progress())
    old, new = open_weights(built / "default"), open_weights(tmp_path / "default")
    assert new.fingerprint("gvcnn") != old.fingerprint("gvcnn")
    assert new.matches("gvcnn", old.fingerprint("gvcnn"))
    before, after = (run_network(one, "gvcnn", files(1))["embedding"] for one in (old, new))
    assert np.median((before * after).sum(1)) > 0.95


@pytest.mark.parametrize("method", TINY.methods)
def test_the_embeddings_are_centred_and_group_new_models_by_family(built, method):
    embeddings = run_network(open_weights(built / "default"), method, files(1))["embedding"]
    assert np.linalg.norm(embeddings.mean(0)) < 0.6
    assert family_map(embeddings, files(1)) > 60  # Chance is about 40.


def test_the_upright_network_stands_new_models_up(built, monkeypatch):
    monkeypatch.setattr(upright, "network_file", lambda: built / "upright.safetensors")
    monkeypatch.setattr(upright, "_layers", upright._layers.__wrapped__)  # without its cache
    ups = []
    for shape in map(load, files(1)):
        centre, _, radius = moments(shape)
        points, normals = sample_points(shape, 2000)
        ups.append(UPS[upright.up_scores((points - centre) / radius, normals).argmax()])
    assert ups.count("+z") >= 0.8 * len(ups)
