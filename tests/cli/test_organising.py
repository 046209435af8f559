"""Collections, tags and saved searches on the command line."""

from pathlib import Path

from tests.cli.test_commands import _shared_engine, engine, run  # noqa: F401


def test_a_library_is_organised(run):  # noqa: F811
    assert "rings" in run("collections")
    (rings,) = run("collections", "rings", "--json")
    assert [Path(path).parent.name for path in rings["paths"]] == ["rings"] * rings["models"]
    run("collections", "nothing", code=1)
    run("collections", "rings", "--classes", code=1)
    run("collections", "rings", "--make-tag")

    run("tag", "rings/ring0.stl", "--hits", 1, "--add", "hoop")
    first, second = run("tags", "--suggest", "hoop", "--json")
    assert first["path"] in run("tags", "--suggest", "hoop", "--accept", "-k", 1)
    run("tag", second["path"], "--reject", "hoop")
    assert run("tags", "--suggest", "hoop", "--json") == []
    assert run("tags", "--json") == [{"tag": "hoop", "models": 3}, {"tag": "rings", "models": 4}]
    again = run("tags", "--forget-rejected", "hoop", "--suggest", "hoop", "--json")
    assert [hit["path"] for hit in again] == [second["path"]]

    run("models", "--tag", "hoop", "--save", "hoops")
    hits = run("search", "boxes/box0.stl", "--tag", "hoop", "--save", "near", "--json")[0]["hits"]
    assert run("searches", "near", "--json")[0]["hits"] == hits
    assert run("tags", "--rename", "hoop", "rings", "--json") == [{"tag": "rings", "models": 4}]
    assert run("searches", "hoops").split() == rings["paths"]
    assert run("searches", "--rename", "near", "far", "--delete", "hoops") == "far\n"
    assert run("tags", "--delete", "rings", "--json") == []
    run("tags", "--delete", "rings", code=1)
