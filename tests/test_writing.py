import os
import zipfile

import pytest

from shapesearch_gui.descriptors.weights import saved_sets
from shapesearch_gui.descriptors.weights.sets import open_weights
from shapesearch_gui.errors import ShapeSearchError
from shapesearch_gui.writing import FileKind, replacing

CSV = FileKind("a CSV table", suffix=".csv")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_write_that_fails_leaves_the_old_file_and_no_draft(tmp_path):
    (file := tmp_path / "hits.csv").write_text("old")
    with pytest.raises(ShapeSearchError, match="No space"), replacing(file, CSV) as draft:
        draft.write_text("half")
        raise OSError(28, "No space left on device")
    assert contents(tmp_path) == {"hits.csv": b"old"}


def test_links_and_pipes_are_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name in ("gear.stl", "real.csv"):
        (tmp_path / name).write_text("old")
        (tmp_path / f"{name}.link").symlink_to(name)
    for name in ("pipe", "gear.stl.link"):
        with pytest.raises(ShapeSearchError, match=name), replacing(tmp_path / name, CSV) as draft:
            draft.write_text("new")
    with replacing(tmp_path / "real.csv.link", CSV) as draft:
        draft.write_text("new")
    assert [(tmp_path / name).read_text() for name in ("gear.stl", "real.csv")] == ["old", "new"]


def test_a_name_of_the_greatest_length_can_be_written(tmp_path):
    with replacing(file := tmp_path / f"{'x' * 251}.csv", CSV) as draft:
        draft.write_text("new")
    assert file.read_text() == "new"


@pytest.mark.parametrize("name", ["gear.stl", "new.STL", "pack.zip", "scene.bin", "no/out.zip"])
def test_exported_weights_replace_none_of_the_users_files(tmp_path, name):
    for mine in ("gear.stl", "scene.bin"):
        (tmp_path / mine).write_text("mine")
    with zipfile.ZipFile(tmp_path / "pack.zip", "w") as archive:
        for inner in ("config.json", "dlan.safetensors", "gear.stl"):
            archive.writestr(inner, "mine")
    before = contents(tmp_path)
    with pytest.raises(ShapeSearchError, match=name.rpartition("/")[2]):
        saved_sets.export_weights(open_weights(), tmp_path / name)
    assert contents(tmp_path) == before


def test_exported_weights_replace_an_earlier_export(tmp_path):
    with zipfile.ZipFile(file := tmp_path / "out.zip", "w") as archive:
        for inner in ("config.json", "dlan.safetensors"):
            archive.writestr(inner, "earlier")
    saved_sets.export_weights(open_weights(), file)
    assert saved_sets.save_weights(file, "back").fingerprints == open_weights().fingerprints
