"""Real libraries for tests, sharing one engine: starting readers takes longer than most tests."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from shapesearch_gui.library import library as library_module
from shapesearch_gui.library.engine import Engine
from shapesearch_gui.library.library import Library
from shapesearch_gui.library.store import contents, setups
from shapesearch_gui.progress import Progress

ROOT = Path(__file__).parents[2]


class LastingEngine(Engine):
    def close(self):
        pass


def share_engine():
    shared = LastingEngine("cpu")
    yield shared
    Engine.close(shared)


_shared_engine = pytest.fixture(share_engine, scope="module", name="_shared_engine")


@pytest.fixture
def engine(_shared_engine, monkeypatch):
    monkeypatch.setattr(library_module, "Engine", lambda device: _shared_engine)
    return _shared_engine


@pytest.fixture
def open_library(tmp_path, engine):
    opened = []

    def open_one(name="library"):
        opened.append(Library(tmp_path / name))
        return opened[-1]

    yield open_one
    for library in opened:
        library.close()


@pytest.fixture
def library(open_library, models, tiny_weights):
    """The twelve `models`, indexed."""
    library = open_library()
    library.index(models, weights=tiny_weights)
    return library


class Watcher(Progress):
    """Keeps what it is told, and calls `then` at each change."""

    def __init__(self, then=lambda watcher: None):
        super().__init__()
        self.said, self._then = [], then

    def changed(self):
        self._then(self)

    def say(self, message):
        self.said.append(message)


def names(found):
    items = found.hits if hasattr(found, "hits") else found
    return [getattr(item, "entry", item).path.name for item in items]


def state(library):
    """All that a user can learn from a library, to compare it with an undisturbed one."""
    import numpy as np

    rows = []
    with library.database.read() as db:
        spaces = setups.stored(db).current.spaces
        for entry in sorted(library.entries(), key=lambda entry: entry.path):
            _, found = contents.embeddings(db, np.array([entry.content]), spaces)
            vectors = {method: vector.tobytes() for method, vector in found.items()}
            rows.append((entry.path, entry.hash, entry.offline, vectors, library.thumbnail(entry)))
    hits = library.search(rows[0][0], 100).hits
    return rows, library.problems(), [(hit.entry.path, round(hit.score, 4)) for hit in hits]


def other_weights(weights, folder):
    """A copy whose DLAN gives other embeddings."""
    from safetensors.numpy import load_file, save_file

    shutil.copytree(weights, folder)
    tensors = load_file(folder / "dlan.safetensors")
    tensors["output.0.weight"] = tensors["output.0.weight"] * 0.5
    save_file(tensors, folder / "dlan.safetensors")
    return folder


def python(code, *arguments, **options):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    return subprocess.Popen(command, env=environment, text=True, stdout=subprocess.PIPE, **options)


def until(holds, seconds=120):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    answer = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return answer.stdout.strip()[:1] not in ("", "Z")
