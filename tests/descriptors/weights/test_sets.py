import json
import shutil
import zipfile
from dataclasses import dataclass, replace

import pytest

from shapesearch_gui.descriptors.config import GvcnnConfig
from shapesearch_gui.descriptors.gvcnn.descriptor import GvcnnDescriptor
from shapesearch_gui.descriptors.gvcnn.download import PINNED
from shapesearch_gui.descriptors.weights import saved_sets
from shapesearch_gui.descriptors.weights.fingerprints import fingerprint, first_fingerprint
from shapesearch_gui.descriptors.weights.loading import load_network
from shapesearch_gui.descriptors.weights.sets import (
    PREPROCESSING,
    list_weights,
    open_weights,
    saved_folder,
)
from shapesearch_gui.errors import WeightsError


@pytest.fixture
def copy(tiny_weights, tmp_path):
    return shutil.copytree(tiny_weights, tmp_path / "copy")


def edit(folder, change):
    config = json.loads((folder / "config.json").read_text())
    change(config)
    (folder / "config.json").write_text(json.dumps(config))


def saved():
    return [weights.name for weights in list_weights() if not weights.bundled]


def test_a_fingerprint_follows_what_changes_the_embedding(tiny_weights, copy):
    before = open_weights(tiny_weights)
    edit(copy, lambda config: config.update(description="mine", dlan_share=0.5))
    assert open_weights(copy).fingerprints == before.fingerprints
    edit(copy, lambda config: config["dlan"].update(spheres=25))
    assert open_weights(copy).fingerprint("dlan") != before.fingerprint("dlan")
    assert open_weights(copy).fingerprint("gvcnn") == before.fingerprint("gvcnn")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / "config.json").write_text("{"), "config.json is damaged"),
        (lambda f: (f / "config.json").write_text('{"architecture": "vit"}'), "does not describe"),
        (lambda f: edit(f, lambda c: c.update(format=99)), "newer release"),
        (lambda f: edit(f, lambda c: c["dlan"].update(layers="wide")), "config.json is damaged"),
        (lambda f: edit(f, lambda c: c["dlan"].update(layers=[7, 7])), "does not fit"),
        (lambda f: edit(f, lambda c: c.update(gvcnn=None, start={})), "network that it lacks"),
        (lambda f: (f / "dlan.safetensors").unlink(), "dlan.safetensors is missing"),
        (lambda f: shutil.copy(f / "gvcnn.safetensors", f / "dlan.safetensors"), "foreign"),
        (lambda f: (file := f / "dlan.safetensors").write_bytes(file.read_bytes()[:-9]), "damaged"),
    ],
)
def test_bad_weights_are_refused_by_name(copy, damage, message):
    damage(copy)
    with pytest.raises(WeightsError, match=message):
        load_network(open_weights(copy), "dlan")


def test_a_set_survives_saving_renaming_export_and_import(tiny_weights, tmp_path):
    saved_sets.save_weights(tiny_weights, "first")
    saved_sets.export_weights(
        saved_sets.rename_weights("first", "Zahnräder 2"), tmp_path / "out.zip"
    )
    saved_sets.delete_weights("Zahnräder 2")
    assert saved() == []
    saved_sets.save_weights(tmp_path / "out.zip", "back")
    assert open_weights("back").fingerprints == open_weights(tiny_weights).fingerprints


@pytest.mark.parametrize("name", ["", "..", "../up", "a/b", "default", "taken"])
def test_unfit_names_are_refused(tiny_weights, name):
    saved_sets.save_weights(tiny_weights, "taken")
    with pytest.raises(WeightsError):
        saved_sets.save_weights(tiny_weights, name)
    assert saved() == ["taken"]


def test_foreign_files_are_not_imported(tmp_path):
    (tmp_path / "notes.zip").write_text("hello")
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("config.json", "{}")
    for name in ("notes.zip", "other.zip"):
        with pytest.raises(WeightsError, match=name):
            saved_sets.save_weights(tmp_path / name, "mine")
    assert saved() == []


def test_bundled_weights_cannot_be_deleted():
    with pytest.raises(WeightsError, match="Bundled"):
        saved_sets.delete_weights("default")


def test_a_saved_set_keeps_its_name_when_a_release_bundles_one_like_it(tiny_weights):
    shutil.copytree(tiny_weights, saved_folder() / "thorough")
    assert open_weights("thorough").fingerprints == open_weights(tiny_weights).fingerprints


def test_the_thorough_preset_shares_its_dlan_with_the_default():
    default, thorough = open_weights("default"), open_weights("thorough")
    assert thorough.bundled
    assert thorough.fingerprint("dlan") == default.fingerprint("dlan")
    assert thorough.fingerprint("gvcnn") != default.fingerprint("gvcnn")


@pytest.mark.parametrize(
    ("name", "method", "stored"),
    [
        ("default", "gvcnn", "fc0fc5a9ab73d87a"),
        ("default", "dlan", "8d509a461586e6c0"),
        ("thorough", "gvcnn", "09e763d89276228e"),
    ],
)
def test_weights_know_the_embeddings_that_an_earlier_release_stored(copy, name, method, stored):
    weights = open_weights(name)
    assert weights.fingerprint(method) != stored
    assert weights.matches(method, stored)
    assert weights.matches(method, weights.fingerprint(method))
    edit(copy, lambda config: config.update(gvcnn=None))
    assert not open_weights(copy).matches(method, stored)


def test_a_new_setting_counts_only_where_it_is_used():
    @dataclass(frozen=True)
    class Later(GvcnnConfig):
        colour: bool = False

    weights = open_weights()

    def both(gvcnn):
        arguments = GvcnnDescriptor(weights.config, gvcnn), weights.file("gvcnn")
        return {fingerprint(*arguments, PREPROCESSING), first_fingerprint(*arguments)}

    later = Later(**vars(weights.config.gvcnn))
    assert both(later) == both(weights.config.gvcnn)
    assert not both(replace(later, colour=True)) & both(later)


def test_a_fingerprint_covers_the_backbones_bytes(copy, monkeypatch):
    before, own = open_weights(), open_weights(copy)
    monkeypatch.setitem(PINNED, before.config.gvcnn.backbone, ("a" * 40, "b" * 64))
    assert open_weights().fingerprint("gvcnn") != before.fingerprint("gvcnn")
    assert open_weights().fingerprint("dlan") == before.fingerprint("dlan")
    edit(copy, lambda config: config.update(backbone_sha256="c" * 64))
    assert open_weights(copy).fingerprint("gvcnn") != own.fingerprint("gvcnn")
    with pytest.raises(WeightsError, match="another version"):
        load_network(open_weights(copy), "gvcnn")


def test_deleting_weights_deletes_nothing_else(copy):
    notes = saved_sets.save_weights(copy, "mine").folder / "notes.txt"
    foreign = saved_folder() / "other" / "config.json"
    foreign.parent.mkdir()
    for file in (notes, foreign):
        file.write_text("{}")
    (saved_folder() / "linked").symlink_to(copy)
    saved_sets.delete_weights("mine")
    saved_sets.delete_weights("linked")
    with pytest.raises(WeightsError, match="no weights called other"):
        saved_sets.delete_weights("other")
    assert not saved() and notes.exists() and foreign.exists() and open_weights(copy)
