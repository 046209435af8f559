import shutil
import threading
import zipfile
from pathlib import Path

import pytest
import trimesh

from shapesearch_gui.descriptors.inference import device
from shapesearch_gui.descriptors.inference.embedder import Embedder
from shapesearch_gui.gui.controllers import library_jobs
from shapesearch_gui.library.library import Library


@pytest.fixture
def slow_networks(monkeypatch):
    """Holds indexing at the networks until `release` is set, or the job is cancelled."""
    embed = Embedder.embed

    class Gate:
        reached, release, user = threading.Event(), threading.Event(), None

    def held(self, inputs):
        Gate.reached.set()
        while not Gate.release.wait(0.01):
            if any(job.cancelled for job in Gate.user.session.jobs.active if job.lane == "library"):
                break
        return embed(self, inputs)

    monkeypatch.setattr(Embedder, "embed", held)
    return Gate


def spheres(folder, count):
    folder.mkdir()
    for i in range(count):
        trimesh.creation.icosphere(1).apply_scale((1, 2 + i, 3)).export(folder / f"egg{i}.stl")
    return folder


def test_adding_a_folder_lists_its_models_and_its_problems(newcomer, models, tmp_path):
    assert newcomer.message() == "Search your models by shape"
    (tmp_path / "bare").mkdir()
    newcomer.drop(tmp_path / "bare")
    assert newcomer.message() == "No models were found"

    (models / "broken.stl").write_bytes(b"solid nothing")
    newcomer.click("Add folder")
    newcomer.choose(models)
    assert len(newcomer.names()) == newcomer.line("models").line.count == 12
    assert "12 models added. 1 file could not be read." in newcomer.notices()
    newcomer.click("See why")
    (problem,) = newcomer.session.library.problems()
    table = newcomer.window.problems.model
    assert newcomer.window.problems.table.isVisible()
    assert [table.index(0, column).data() for column in (0, 1)] == ["broken.stl", problem.reason]

    newcomer.session.settings.watch = False
    newcomer.window.library_jobs.follow()
    shutil.copy(models / "boxes/box0.stl", models / "broken.stl")
    newcomer.click("Try again")
    assert newcomer.window.problems.empty.isVisible()


def test_the_samples_end_on_a_finished_search(newcomer):
    newcomer.session.settings.fold_copies = False
    newcomer.click("Try the samples")
    assert newcomer.session.results.entry.path.match(library_jobs.SAMPLE_QUERY)
    assert len(newcomer.names()) == 100
    newcomer.click("Show more")
    assert len(newcomer.names()) == newcomer.session.overview.status.models - 1 > 100


def test_search_works_while_indexing_which_can_be_cancelled_and_resumed(
    user, slow_networks, tmp_path
):
    slow_networks.user = user
    user.drop(spheres(tmp_path / "eggs", 40), wait=False)
    user.until(lambda: slow_networks.reached.is_set() and user.window.status.cancel.isVisible())
    user.session.browsing.search(user.session.library.entries()[0].path)
    user.until(lambda: user.session.results)
    assert len(user.names()) == 11

    user.click("Cancel")
    assert user.session.overview.status.models < 52
    assert not user.window.status.cancel.isVisible()
    slow_networks.release.set()
    user.click("Resume")
    assert len(user.names()) == 51


@pytest.mark.parametrize("borrowed_workers", [None])
def test_closing_during_a_job_ends_its_threads_and_leaves_a_sound_library(
    user, slow_networks, tmp_path
):
    slow_networks.user = user
    user.drop(spheres(tmp_path / "eggs", 40), wait=False)
    user.until(slow_networks.reached.is_set)
    user.window.action["quit"].trigger()
    assert not user.window.isVisible()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("gui-")]
    with Library(user.session.library.folder) as library:
        assert 12 <= library.count() < 52


def test_a_watched_folder_updates_by_itself_and_tags_follow_a_move(newcomer, models, tmp_path):
    newcomer.session.settings.fold_copies = False
    newcomer.drop(models)
    newcomer.tile("box0.stl")
    newcomer.press("Ctrl+D")
    (models / "boxes/box0.stl").rename(models / "cones/moved.stl")
    (models / "rings/ring1.obj").unlink()
    with zipfile.ZipFile(models / "pack.zip", "w") as archive:
        archive.write(models / "cones/cone0.stl", "inner/packed.stl")
    newcomer.until(lambda: {"moved.stl", "packed.stl"} <= set(newcomer.names()))
    newcomer.settle()
    assert "ring1.obj" not in newcomer.names()
    assert (newcomer.session.selected.name, newcomer.session.selected.favourite) == (
        "moved.stl",
        True,
    )

    newcomer.tile("packed.stl")
    (url,) = newcomer.window.grid.drag_data().urls()
    assert Path(url.toLocalFile()).read_bytes() == (models / "cones/cone0.stl").read_bytes()

    models.rename(tmp_path / "unplugged")
    newcomer.press("F5")
    newcomer.tile("box1.obj")
    assert newcomer.line("models").line.alert
    assert newcomer.window.viewports.selected.still.text == "Its drive or share is absent."
    newcomer.press("Ctrl+4")
    assert "cannot be read" in newcomer.window.spheres.message.text()
    newcomer.view.setFocus()
    newcomer.press("Return")
    assert len(newcomer.names()) == 11


def test_with_no_backbone_search_uses_dlan_says_so_and_adds_gvcnn_later(
    newcomer, models, tmp_path, monkeypatch
):
    with monkeypatch.context() as offline:
        for name in ("BACKBONES", "CACHE"):
            offline.setenv(f"SHAPESEARCH_{name}", str(tmp_path / name))
        newcomer.drop(models)
        newcomer.tile("cone0.stl", double=True)
        assert len(newcomer.names()) == 11
        assert newcomer.window.status.text.text() == "Searched with DLAN alone"
        for _ in range(2):
            assert sum("uses DLAN alone" in text for text in newcomer.notices()) == 1
            newcomer.click("Try now")
    newcomer.click("Try now")
    newcomer.until(lambda: newcomer.session.results.method == "combined")
    assert not any("DLAN" in text for text in newcomer.notices())


def test_formats_that_cannot_be_read_are_listed_with_what_to_export(newcomer, models):
    for name in ("a.blend", "b.blend"):
        (models / name).write_text("theirs")
    newcomer.drop(models)
    assert newcomer.notices() == ["12 models added. 2 files could not be read."]
    newcomer.click("See why")
    (row,) = newcomer.window.problems.model.problems
    assert (row.name, "Export as glTF" in row.reason) == ("2 Blender files", True)


def test_an_unused_nvidia_card_is_mentioned_until_the_user_chooses_the_cpu(
    newcomer, models, monkeypatch
):
    monkeypatch.setattr(device, "unused_card", lambda: "Install torch for CUDA.")
    newcomer.drop(models)
    assert "Install torch for CUDA." in newcomer.notices()
    newcomer.click("Stay on the CPU")
    assert newcomer.session.settings.device == "cpu"
