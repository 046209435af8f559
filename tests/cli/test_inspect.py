import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from shapesearch_gui.cli import main
from shapesearch_gui.descriptors.weights.sets import write_config
from shapesearch_gui.library.library import Library
from shapesearch_gui.rendering.palettes import group_colour, rgb
from tests.conftest import TINY

HEADLESS = """
import sys
from shapesearch_gui.cli import main
code = main(sys.argv[1:])
sys.exit(code or " ".join({"PySide6", "vtkmodules", "torch"} & sys.modules.keys()) or 0)
"""


def test_with_no_display_it_explains_what_the_library_stores(models, tiny_weights, tmp_path):
    cone, hit = models / "cones/cone0.stl", models / "ring $a^$ 支架.obj"
    (models / "rings/ring1.obj").rename(hit)
    with Library(tmp_path / "library", "cpu") as library:
        library.index([cone, hit], weights=tiny_weights)
        library.set_up(library.entry_at(cone), "-x")
        [tile] = library.search(cone).hits
        library.export_embeddings(tmp_path / "stored.npz")
    cone = shutil.copy(cone, tmp_path / "a copy.stl")  # which inherits the correction
    stored, before = np.load(tmp_path / "stored.npz"), sorted(models.rglob("*"))
    blind = {k: v for k, v in os.environ.items() if "DISPLAY" not in k}
    arguments = ["inspect", cone, hit, "--json", "--device", "cpu", "--library", library.folder]

    run = subprocess.run(
        [sys.executable, "-c", HEADLESS, *arguments], env=blind, cwd=models, capture_output=True
    )

    assert run.returncode == 0, run.stderr
    assert sorted(models.rglob("*")) == before
    numbers = json.loads(run.stdout)
    files = {Path(file).name: Path(file) for file in numbers.pop("files")}
    assert json.loads(files["numbers.json"].read_text()) == numbers
    arrays = np.load(files["arrays.npz"])
    for method in TINY.methods:
        both = [arrays[method], arrays[f"hit_{method}"]]
        np.testing.assert_allclose(both, stored[method], atol=1e-3)
        assert numbers["similarity"][method] == pytest.approx(both[0] @ both[1])
    score = numbers["score"]
    cosines = {part["descriptor"]: part["cosine"] for part in score["parts"]}
    assert cosines == pytest.approx(numbers["similarity"], abs=1e-3)
    assert sum(part["adds"] for part in score["parts"]) == pytest.approx(score["similarity"], 1e-4)
    assert score["score"] == pytest.approx(tile.score, abs=1e-4)
    alike = arrays["view_descriptors"] @ arrays["hit_view_descriptors"].T
    for model, rows in zip(numbers["models"], (alike, alike.T), strict=True):
        assert [view["counterpart"] - 1 for view in model["views"]] == rows.argmax(1).tolist()
    picture = np.asarray(Image.open(files["view-groups.png"]).convert("RGB"))
    for model in numbers["models"]:
        adds = [sphere["adds"] for sphere in model["spheres"]]
        assert len(adds) == TINY.dlan.spheres
        assert sum(adds) == pytest.approx(numbers["similarity"]["dlan"], abs=1e-4)
        assert sum(group["share"] for group in model["groups"]) == pytest.approx(1)
        for group in model["groups"]:
            tops = {np.ceil(model["views"][v - 1]["score"] * 4) / 4 for v in group["views"]}
            assert tops == {group["weight"]}
            colour = rgb(group_colour(round(group["weight"] * 4) - 1))
            assert (picture == colour).all(2).sum() > 10_000
    assert Image.open(files["spheres.png"]).width == 2560


def test_a_flat_cloud_with_a_ring_and_weights_without_dlan(tiny_weights, tmp_path, capsys):
    weights = shutil.copytree(tiny_weights, tmp_path / "views only")
    write_config(replace(TINY, dlan=None), weights)
    np.savetxt(tmp_path / "flat.xyz", np.random.default_rng(0).random((300, 3)) * (4, 2, 0))
    out = tmp_path / "out"
    options = ["--weights", weights, "--ring", 12, "--out", out]

    assert main(["inspect", *map(str, [tmp_path / "flat.xyz", *options])]) == 0

    assert {file.name for file in out.iterdir()} == {
        "view-groups.png",
        "numbers.json",
        "arrays.npz",
    }
    [model] = json.loads((out / "numbers.json").read_text())["models"]
    assert [view["azimuth"] for view in model["views"]] == list(range(0, 360, 30))
    printed = capsys.readouterr()
    assert "have no DLAN" in printed.err
    assert str(out / "view-groups.png") in printed.out


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        ([], 1, "empty.stl"),
        (["--channel", "colour"], 2, "normals-12"),
        (["--sphere", "25"], 2, "only 24 spheres"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(
    tiny_weights, tmp_path, capsys, options, code, words
):
    (tmp_path / "empty.stl").touch()
    usual = [tmp_path / "empty.stl", "--weights", tiny_weights, "--out", tmp_path / "out"]
    assert main(["inspect", *map(str, usual), *options]) == code
    assert words in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
