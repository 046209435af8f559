import shutil
import threading
import time

import pytest
import trimesh

from shapesearch_gui.descriptors.downloads import hub
from shapesearch_gui.errors import DescriptorUnavailable
from shapesearch_gui.gui.controllers.second_pass import FEATURE
from shapesearch_gui.gui.dialogs.preferences import Preferences
from shapesearch_gui.gui.session import SECOND_PASS
from shapesearch_gui.library import engine, library
from tests.descriptors.tiny_siglip import NETWORK


class Download:
    """Stands in for SigLIP's download, which lasts until it is `released` or has a `failure`."""

    def __init__(self):
        self.released, self.failure, self.starts = threading.Event(), "", 0


@pytest.fixture
def download(monkeypatch):
    state, fetch, complete = Download(), hub.fetch, library.Library.complete

    def slow_fetch(file, progress):
        while file.model == NETWORK and not state.released.is_set():
            if state.failure:
                raise DescriptorUnavailable(state.failure)
            progress.check()
            time.sleep(0.01)
        return fetch(file, progress)

    def counted(self, progress):
        state.starts += 1
        return complete(self, progress)

    monkeypatch.setattr(hub, "fetch", slow_fetch)
    monkeypatch.setattr("shapesearch_gui.descriptors.inference.graph_cache.holds", lambda *_: False)
    monkeypatch.setattr(library.Library, "complete", counted)
    monkeypatch.setattr(engine, "bytes_to_download", lambda _: 775 << 20)
    return state


@pytest.fixture
def user(visitor, shapes_only, download, tmp_path):
    visitor.unawaited = {SECOND_PASS}
    visitor.start(shutil.copytree(shapes_only, tmp_path / "library"))
    return visitor


def finish(user, download):
    download.released.set()
    user.unawaited = ()
    user.settle()


def test_it_gives_way_to_a_new_folder_and_the_waiting_words_get_their_hits(
    user, download, tmp_path
):
    (notice,) = user.notices()
    assert "a download of 775 MB" in notice
    user.ask("ring")
    assert len(user.names()) == 4
    assert user.remark() == f"{FEATURE} is not ready yet, so these match by name only."
    user.ask("thin")
    assert user.message() == f"{FEATURE} is not ready yet"

    (tmp_path / "more").mkdir()
    trimesh.creation.icosphere(1).export(tmp_path / "more/ball.stl")
    user.drop(tmp_path / "more")
    user.until(lambda: download.starts == 2)
    assert user.notices() == [notice, "1 model added."]
    assert user.window.toolbar.method.findData("siglip") < 0

    finish(user, download)
    assert user.window.grid.count.text() == "13 by looks"
    assert notice not in user.notices()
    assert user.window.toolbar.method.findData("siglip") > 0


def test_it_is_cancelled_fails_and_is_resumed(user, download):
    user.until(user.window.status.cancel.isVisible)
    user.click("Cancel")
    user.until(lambda: "paused" in user.notices()[0])
    user.press("F5")
    user.ask("thin")
    assert (user.message(), download.starts) == (f"{FEATURE} is paused", 1)

    download.failure = "There is no network."
    user.click("Resume", user.window.grid)
    user.until(lambda: user.message() == f"{FEATURE} could not be added")
    assert [text for text in user.notices() if "network" in text] == [
        f"{FEATURE} could not be added. There is no network."
    ]
    download.released.set()
    user.click("Try again", user.window.grid)
    finish(user, download)
    assert (len(user.names()), download.starts) == (12, 3)


def test_a_refusal_is_remembered_until_it_is_taken_back(user, download):
    user.click("Do not download")
    assert not user.notices()
    user.start(user.session.library.folder)
    user.ask("thin")
    assert (user.message(), download.starts) == (f"{FEATURE} is turned off", 1)
    assert user.window.grid.empty.buttons[0].text() == "Download 775 MB"

    user.press("Ctrl+,")
    by_looks = user.window.findChild(Preferences).by_looks
    assert not by_looks.isChecked()
    by_looks.click()
    finish(user, download)
    assert len(user.names()) == 12


def test_weights_without_siglip_say_so(visitor, indexed, tmp_path):
    visitor.start(shutil.copytree(indexed[0], tmp_path / "library"))
    visitor.ask("thin")
    assert visitor.message() == f"{FEATURE} is not available"
    assert visitor.window.grid.empty.buttons[0].text() == "Preferences"
