"""The commands that use a library, run as a user types them."""

import json
import os
import shutil

import numpy as np
import pytest

from shapesearch_gui import Library, cli
from tests.library.kit import _shared_engine, engine  # noqa: F401


@pytest.fixture
def run(engine, models, tiny_weights, tmp_path, monkeypatch, capsys):  # noqa: F811
    """Runs a command in the folder of `models`, which is indexed."""
    monkeypatch.setenv("SHAPESEARCH_LIBRARY", str(tmp_path / "library"))
    monkeypatch.chdir(models)

    def run_one(*arguments, code=0):
        assert cli.main(list(map(str, arguments))) == code
        out, run_one.errors = capsys.readouterr()
        return [json.loads(line) for line in out.splitlines()] if "--json" in arguments else out

    (models / "bad.stl").touch()
    assert run_one("index", ".", "--weights", tiny_weights) == ""
    return run_one


def test_status(run, models):
    assert "12 added" in run.errors
    (status,) = run("status", "--json")
    assert status["models"] == 12
    assert [problem["path"] for problem in status["problems"]] == [str(models / "bad.stl")]
    assert status["problems"][0]["reason"] in run("status")


def test_search_answers_each_query_in_order(run, models):
    queries = ["boxes/box0.stl", "./rings/ring1.obj"]
    answers = run("search", *queries, "-k", 12, "--json", "--method", "dlan", "--no-rerank")
    assert [answer["query"] for answer in answers] == queries
    for query, answer in zip(queries, answers, strict=True):
        paths = [str(models / query), *(hit["path"] for hit in answer["hits"])]
        assert sorted(paths) == sorted(map(str, models.glob("*/*")))


def test_a_bad_query_does_not_stop_the_others(run):
    bad, good = run("search", "bad.stl", "boxes/box0.stl", "-k", 2, "--json", code=1)
    assert ("empty" in bad["error"], len(good["hits"])) == (True, 2)
    assert run.errors.startswith("shapesearch: bad.stl:")


def test_tables_show_any_name_as_text(run, models):
    for name in ("[bold]a\x1b[2J.stl", os.fsdecode(b"\xff.stl")):
        shutil.copy("boxes/box0.stl", name)
    run("index")
    table = run("search", "boxes/box0.stl", "-k", 2)
    assert "[bold]a\\x1b[2J.stl" in table
    assert "\\udcff.stl" in table
    hits = run("search", "boxes/box0.stl", "-k", 2, "--json")[0]["hits"]
    assert all(os.path.lexists(hit["path"]) for hit in hits)


def test_tags_filters_and_exports(run, tmp_path):
    run("tag", "cones", "rings/ring0.stl", "--add", "odd", "--favourite")
    listed = run("models", "--tag", "odd", "--sort", "faces", "--descending", "--json")
    assert (len(listed), listed[0]["name"]) == (5, "ring0.stl")
    assert "favourite, odd" in run("models", "--about", "x".join(map(str, listed[0]["extents"])))
    run("search", "boxes/box0.stl", "--favourites", "--csv", tmp_path / "hits.csv")
    assert len((tmp_path / "hits.csv").read_text().splitlines()) == 6
    run("export", tmp_path / "cones.npz", "--folder", "cones")
    with np.load(tmp_path / "cones.npz") as saved:
        assert [len(saved[name]) for name in ("paths", "gvcnn", "dlan")] == [4, 4, 4]


def test_remove_is_undone_by_index(run):
    run("remove", "cones", "boxes/box0.stl")
    assert run("index", "--json")[0]["models"] == 7
    assert run("index", "cones", "boxes/box0.stl", "--json")[0]["models"] == 12


def test_up(run):
    run("up", "cones/cone0.stl", "--axis", "-y")
    assert [entry["up"] for entry in run("models", "--name", "cone0", "--json")] == ["-y"]


def test_failures_are_one_line(run, tmp_path):
    for arguments, message in (
        (("index", "nowhere"), "nowhere does not exist"),
        (("index", "--weights", "nothing"), "no weights at nothing"),
        (("search", "boxes/box0.stl", "--library", tmp_path / "new"), "is empty"),
        (("status", "--library", "bad.stl"), "Cannot write the library"),
        (("tag", "bad.stl", "--add", "x"), "not in the library"),
    ):
        assert run(*arguments, code=1) == ""
        assert (message in run.errors, run.errors.count("\n")) == (True, 1)
    run("search", "boxes/box0.stl", "--method", "best", code=2)
    run("models", "--about", "big", code=2)


def test_locate_and_marks(run, models, tmp_path, monkeypatch):
    run("tag", "boxes", "--add", "keep")
    run("marks", "--export", tmp_path / "marks.json")
    run("tag", "boxes", "--remove", "keep")
    monkeypatch.chdir(tmp_path)
    models.rename("renamed")
    assert run("locate", "models", "renamed", "--json")[0]["models"] == 12
    run("marks", "--import", "marks.json")
    assert run.errors == "Models marked: 4.\n"
    tagged = [row["path"] for row in run("models", "--tag", "keep", "--json")]
    assert tagged == sorted(map(str, tmp_path.glob("renamed/boxes/*")))


def test_remove_counts_only_its_own_models_while_others_arrive(run, models, monkeypatch):
    remove = Library.remove

    def remove_during_indexing(library, ids):
        shutil.copytree("rings", "more")
        library.index()
        return remove(library, ids)

    monkeypatch.setattr(Library, "remove", remove_during_indexing)
    run("remove", "boxes/box0.stl")
    assert run.errors.startswith("Models removed: 1.")


def test_3d_files_that_cannot_be_read_are_counted_by_kind(run, models):
    for name in ("a.blend", "boxes/b.BLEND", "c.SLDPRT", "notes.txt"):
        (models / name).write_text("theirs")
    assert run("index", "--json")[0]["unreadable"] == 3
    assert "cannot be read: 3" in run.errors
    kinds = run("status", "--json")[0]["unreadable"]
    assert [(k["program"], k["files"], k["export"]) for k in kinds] == [
        ("Blender", 2, "glTF"),
        ("SolidWorks", 1, "STEP"),
    ]
    (models / "a.blend").unlink()
    run("index")
    assert f"1      Blender              glTF       {models}/boxes/b.BLEND" in run("status")
