import io
import json
import os
import shutil

import pytest

from shapesearch_gui.cli import main
from tests.geometry.alignment.parts import changed, chiral, drilled, resaved, screw
from tests.library.duplicates.shelf import private_trash


@pytest.fixture
def run(capsys):
    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return run


def test_duplicates_are_listed_dismissed_and_restored(run, tmp_path, tiny_weights):
    first, copy = tmp_path / "first.stl", tmp_path / "[b]inch.obj"
    chiral().export(first)
    os.utime(first, (1e9, 1e9))
    resaved(changed(chiral(), 25.4)).export(copy)
    assert run("duplicates", "--json") == (0, "", "No duplicates.\n")
    run("index", tmp_path, "--weights", tiny_weights)

    members = json.loads(run("duplicates", "--json")[1])["members"]
    assert [(m["path"], m["relation"], m["scale"], m["units"]) for m in members] == [
        (str(first), "original", 1, None),
        (str(copy), "scaled", 25.4, "inches to mm"),
    ]
    assert run("duplicates", "--dismiss", copy)[1] == run("duplicates")[1] == ""
    code, _, message = run("duplicates", "--dismiss", copy)
    assert code == 1 and "is in no group" in message
    table = run("duplicates", "--restore", "--csv", tmp_path / "groups.csv")[1]
    assert str(copy) in table and "25.4 (inches to mm)" in table
    assert "scaled,25.4" in (tmp_path / "groups.csv").read_text("utf-8-sig")


def test_search_and_compare_name_a_revision(run, tmp_path, tiny_weights):
    before, after = tmp_path / "before.stl", tmp_path / "after.stl"
    drilled(5).export(before)
    drilled(6.6).export(after)
    run("index", tmp_path, "--weights", tiny_weights)
    (hit,) = json.loads(run("search", before, "--json")[1])["hits"]
    for found in (hit, json.loads(run("compare", before, after, "--json")[1])):
        assert (found["copy"], found["relation"], found["places"]) == (False, "revision", 4)
    assert "differs at 4 places" in run("search", before)[1]


def test_compare_measures_two_files_without_a_library(run, tmp_path):
    short, long = tmp_path / "short.stl", tmp_path / "long.stl"
    screw(6, 20).export(short)
    resaved(screw(6, 25)).export(long)
    found = json.loads(run("compare", short, long, "--json")[1])
    assert (found["relation"], found["unit"]) == (None, None)
    assert found["largest"] == pytest.approx(5, abs=0.02) and 0 < found["mean"] < 1
    assert "Identical" in run("compare", short, shutil.copy(short, tmp_path / "twin.stl"))[1]
    code, _, message = run("compare", short, tmp_path / "absent.stl")
    assert code == 1 and "absent.stl" in message


def test_trash_lists_asks_and_moves(run, tmp_path, tiny_weights, monkeypatch):
    trash, models = private_trash(tmp_path / "home", monkeypatch), tmp_path / "models"
    models.mkdir()
    for name in ("a.stl", "b copy.stl", "c copy.stl"):
        chiral().export(models / name)
    run("index", models, "--weights", tiny_weights)
    options = "duplicates", "--trash", "--keep", models / "c copy.stl"
    code, listed, message = run(*options)
    assert code == 0 and str(models / "a.stl") in listed and "Add --yes" in message

    monkeypatch.setattr("sys.stdin", io.StringIO("\ny\n"))
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    assert "Nothing was moved" in run(*options)[2] and not trash.exists()
    assert "Moved to the trash: 1 of 1" in run(*options, "--name", "copy")[2]
    moved = json.loads(run(*options, "--relation", "identical", "--yes", "--json")[1])
    assert (moved["path"], moved["trashed"]) == (str(models / "a.stl"), True)
    assert [file.name for file in models.iterdir()] == ["c copy.stl"]
    assert run("duplicates", "--relation", "similar")[0] == run("duplicates", "--yes")[0] == 2
