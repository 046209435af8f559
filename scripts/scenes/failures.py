"""The states in which something has gone wrong. Where it can be, the mishap is a real one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from shutil import copytree
from unittest.mock import patch

from scripts.scenes.camera import Scene, dismiss, select, settle
from scripts.scenes.states import MUG, folder_of, with_chairs
from shapesearch_gui.descriptors.downloads import hub
from shapesearch_gui.descriptors.inference import embedder, graph_cache
from shapesearch_gui.descriptors.weights.sets import open_weights, write_config
from shapesearch_gui.gui.app import Launcher
from shapesearch_gui.gui.state.browsing import Location
from shapesearch_gui.gui.viewer.opengl import has_opengl
from shapesearch_gui.library.library_folders import DATABASE, named_library
from shapesearch_gui.library.records import Filter


@contextmanager
def _offline() -> Iterator[None]:
    """As on a machine that has neither the backbone nor a network."""
    with (
        patch.object(graph_cache, "holds", return_value=False),
        patch.object(hub, "find", return_value=None),
        patch("huggingface_hub.constants.HF_HUB_OFFLINE", True),
    ):
        yield


def failed(launcher: Launcher) -> Iterator[Scene]:
    damaged = named_library("Archive")
    damaged.mkdir(parents=True)
    (damaged / DATABASE).write_bytes(b"not a database" * 100)
    launcher.start(damaged)
    assert launcher.open_failed is not None
    yield "unopened", launcher.open_failed

    with _offline():
        window, chairs = launcher.open(None), folder_of("Furniture", "chairs", 7)
        session = window.session
        window.library_jobs.add([chairs])
        settle(window)
        session.browsing.search(min(chairs.iterdir()))
        settle(window)
        window.tabs.setCurrentWidget(window.groups)
        yield "no-network", window
    window.tabs.setCurrentWidget(window.details)
    window.library_jobs.rescan()
    dismiss(window)

    networks = session.library.embedder()
    networks.device = "cuda"
    networks._fall_back("it ran out of memory.")
    session.refresh()
    yield "gpu-memory", window
    dismiss(window)
    if embedder.choose_device() != "mps":
        session.library.use_device("mps")
        session.browsing.search(MUG)
        yield "no-such-device", window
        session.library.use_device("cpu")
    (cut := Path("cut short.ply").absolute()).write_bytes(MUG.read_bytes()[:900])
    session.browsing.search(cut)
    yield "bad-query", window

    views_only = Path(copytree(open_weights().folder, "views only")).absolute()
    write_config(replace(open_weights().config, dlan=None), views_only)
    session.browsing.go(Location())
    window.library_jobs.use_weights(views_only)
    select(window, 0)
    window.tabs.setCurrentWidget(window.spheres)
    yield "no-dlan", window
    window.tabs.setCurrentWidget(window.details)

    share = folder_of("Share")
    window.library_jobs.add([share])
    dismiss(window)
    for folder in (chairs, share):
        folder.rename(f"{folder.name} unplugged")
    window.library_jobs.rescan()
    select(window, 1)
    yield "drive-absent", window
    dismiss(window)
    window.tabs.setCurrentWidget(window.groups)
    yield "drive-absent-groups", window
    window.tabs.setCurrentWidget(window.details)
    session.browsing.go(Location(where=Filter(folder=share)))
    yield "folder-out-of-reach", window

    session.browsing.go(Location())
    settle(window)
    database = session.library.database
    with patch.object(database, "read", side_effect=database._damaged()):
        session.refresh()
        yield "unreadable-library", window
        dismiss(window)
        session.browsing.go(Location("duplicates"))
        window.duplicates.refresh()
        yield "duplicates-not-checked", window
    launcher.settings.library = str(Path("On the server").absolute())
    launcher.start()
    assert launcher.window is not None
    yield "library-out-of-reach", launcher.window


def no_opengl(launcher: Launcher) -> Iterator[Scene]:
    has_opengl.cache_clear()
    with patch("PySide6.QtGui.QOpenGLContext.create", return_value=False):
        window, chairs = with_chairs(launcher)
        window.session.browsing.search(min(chairs.iterdir()))
        yield "no-opengl", window
        for name in ("spheres", "groups", "compare"):
            window.tabs.setCurrentWidget(getattr(window, name))
            yield f"no-opengl-{name}", window
    has_opengl.cache_clear()
