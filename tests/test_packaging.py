"""An installed ShapeSearch is whole, and works away from the checkout."""

import json
import os
import subprocess
import sys

import pytest

from tests.library.kit import ROOT, _shared_engine, engine, library, open_library  # noqa: F401

PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation")


def call(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, **options)


def wheel(folder):
    call(*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """A repository of the files as they are now, so that uncommitted work is tested too."""
    parts = ("pyproject.toml", "README.md", "shapesearch_gui", "resources", "models_weights")
    git = ("git", "--git-dir", folder, "--work-tree", ROOT, "-c", "core.compression=0")
    author = ("-c", "user.name=Test", "-c", "user.email=", "-c", "commit.gpgsign=false")
    call("git", "init", "--quiet", "--bare", folder)
    call(*git, "add", *parts, cwd=ROOT)
    call(*git, *author, "commit", "--quiet", "--no-verify", "--message", "Snapshot", cwd=ROOT)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_install_searches_from_outside_the_checkout(source, library, models, tmp_path):  # noqa: F811
    site = tmp_path / "site"
    call(*PIP, "install", *OFFLINE, "--no-compile", "--target", site, source(tmp_path / "source"))
    away = {"cwd": models, "env": {**os.environ, "PYTHONPATH": str(site)}}

    search = ("search", "boxes/box0.stl", "-k", 3, "--json", "--library", library.folder)
    assert len(json.loads(call(site / "bin/shapesearch", *search, **away))["hits"]) == 3
    code = """from shapesearch_gui.descriptors.weights.sets import open_weights
from shapesearch_gui.library.file_tasks import sample
print(open_weights().folder, sample(), sep="\\n")"""
    for path in call(sys.executable, "-c", code, **away).splitlines():
        assert path.startswith(str(site.resolve()))
