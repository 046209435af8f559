import json
import shlex
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from unittest.mock import MagicMock

import pytest
import typer
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QMessageBox

from shapesearch_gui.cli import train
from shapesearch_gui.descriptors.weights.saved_sets import save_weights
from shapesearch_gui.descriptors.weights.sets import open_weights
from shapesearch_gui.gui.wizard import controller as controller
from shapesearch_gui.gui.wizard.pages import data, method
from shapesearch_gui.gui.wizard.run_store import RunStore
from shapesearch_gui.gui.wizard.searches import Thumbnail
from shapesearch_gui.library.records import Filter
from shapesearch_gui.training.data.dataset import read_dataset
from shapesearch_gui.training.request import run_request
from tests.conftest import SMALL, write_models
from tests.gui import mishaps


@pytest.fixture(autouse=True)
def _warm_readers(warm_workers, monkeypatch):
    monkeypatch.setattr(data, "Workers", lambda: MagicMock(__enter__=lambda _: warm_workers))


@pytest.fixture
def no_trial(monkeypatch):
    """For a test that never trains, and so need not start a process with torch."""
    monkeypatch.setattr(method, "SETTLE_MS", 10**8)


def open_wizard(user):
    user.click("Train")
    return user.window.training.wizard


def choose_folder(user, wizard, folder):
    user.click("A folder…", wizard)
    user.choose(folder)


def set_value(wizard, name, text):
    table, item = wizard.method.advanced.table, wizard.method.advanced.rows[name]
    table.scrollToItem(item)
    point = table.visualItemRect(item).center()
    QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=point)
    editor = table.indexWidget(table.indexFromItem(item, 1))
    editor.setText(text)
    QTest.keyClick(editor, Qt.Key.Key_Return)
    QApplication.processEvents()


def go_to_method(user, tiny_weights, folder):
    """And make the networks small, as a user could under Advanced."""
    save_weights(tiny_weights, "start")
    wizard = open_wizard(user)
    choose_folder(user, wizard, folder)
    user.click("Next", wizard)
    advanced = wizard.method.advanced
    wizard.method.tabs.setCurrentWidget(advanced)
    for name, value in SMALL.items():
        advanced.rows[name].setText(1, json.dumps(value))
    user.pick(advanced.init, "start")
    return wizard


def buttons(wizard):
    found = [b for b in wizard.findChildren(QAbstractButton) if b.isVisible()]
    return {b.text(): b.isEnabled() for b in found}


def rows(table):
    items = [table.topLevelItem(row) for row in range(table.topLevelItemCount())]
    return {item.text(0): item.text(1) for item in items}


def warnings(wizard):
    return {note.title.text(): note.text.text() for note in wizard.data.warnings.notes}


def reached(wizard, stage, epoch):
    return lambda: wizard.controller.failure or (stage, epoch) in epochs(wizard)


def epochs(wizard):
    return [(epoch.stage, epoch.epoch) for epoch in wizard.controller.history]


def test_from_a_folder_to_a_search_with_the_new_weights(user, tiny_weights, tmp_path):
    folder = write_models(tmp_path / "my parts", 6, seed=3)
    before = {file: file.read_bytes() for file in folder.glob("*/*")}
    library = user.session.library
    wizard = go_to_method(user, tiny_weights, folder)
    for name, value in {"rate": "0.02", "least_steps": "120"}.items():
        # Only a classifier that is sure names a class.
        wizard.method.advanced.rows[f"gvcnn_head.{name}"].setText(1, value)
    assert rows(wizard.data.classes) == {"boxes": "6", "cones": "6", "rings": "6"}
    user.until(lambda: wizard.method.time_estimate or "failed" in wizard.method.estimate.text())
    assert wizard.method.estimate.text().startswith("About "), wizard.method.detail.text()
    titles = []
    wizard.controller.ticked.connect(lambda: titles.append(wizard.train.status.text()))

    user.click("Start training", wizard)
    assert not wizard.controller.failure
    assert wizard.page is wizard.result
    assert set(titles) & set(wizard.method.time_estimate.phases)
    for card in wizard.train.cards.values():
        assert card.state.text() == "Done"
        assert card.loss.lines[0].y and card.score.lines[0].y
        assert card.loss.plot.listDataItems()[0].yData.tolist() == card.loss.lines[0].y
    comparison = wizard.controller.comparison
    assert comparison.old.name == "tiny"
    assert f"{comparison.old.map:.1f} → {comparison.new.map:.1f}" in wizard.result.score.text()
    assert "chose each step's best epoch" in wizard.result.caveats.text()
    assert f"Of {library.count()} other models tried" in wizard.result.others.text()
    held = rows(wizard.result.held_out)
    assert (
        sorted(held.values()) == sorted(rows(wizard.result.classes)) == ["boxes", "cones", "rings"]
    )
    assert all(matrix.counts.sum() == len(held) for matrix in wizard.result.confusion)
    assert len(wizard.result.searches.findChildren(Thumbnail)) == 3 * 13

    user.click("Next" if "Next" in buttons(wizard) else "Save them anyway", wizard)
    assert wizard.use.name.text() == "my parts"
    wizard.use.name.setText("start")
    user.click("Save and use", wizard)
    assert "already weights called start" in wizard.use.problem.text()
    wizard.use.name.setText("Shapes")
    user.click("Save and use", wizard)
    user.until(lambda: wizard.use.state.title.text() == "Search now uses “Shapes”")
    assert not (library.folder / "training").exists()
    assert library.weights().fingerprints != open_weights(tiny_weights).fingerprints
    user.tile("ring0.stl", double=True)
    assert all(name.startswith("ring") for name in user.names()[:3])
    assert user.session.results.predicted_class == "rings"

    user.click("Go back to “tiny”", wizard)
    assert library.weights().folder == tiny_weights
    process = wizard.controller.child.process
    user.click("Done", wizard)
    assert process.poll() is not None
    assert {file: file.read_bytes() for file in folder.glob("*/*")} == before

    # The command line that it showed makes the very same weights.
    words = shlex.split(wizard.method.command.text())
    assert words[:5] == ["shapesearch", "train", str(folder), "--out", "my-weights"]
    app = typer.Typer()
    app.command()(train.command)
    arguments = [str(folder), "--out", str(tmp_path / "out"), *words[5:]]
    app(arguments, standalone_mode=False)
    assert open_weights(tmp_path / "out").fingerprints == open_weights("Shapes").fingerprints


def test_a_run_survives_a_full_disk_a_stop_a_crash_and_a_quit(
    user, tiny_weights, tmp_path, monkeypatch, no_trial
):
    def meet(mishap, *arguments):
        monkeypatch.setattr(controller, "run_request", partial(mishap, *arguments))

    folder = write_models(tmp_path / "parts" / "train", 5, seed=3).parent
    write_models(folder / "test", 2, seed=4)
    wizard = go_to_method(user, tiny_weights, folder)
    status = wizard.train.status

    meet(mishaps.without_room, "disk", 2)
    user.click("Start training", wizard)
    assert status.text().startswith("The disk is full.")
    assert epochs(wizard)[-1] == ("head", 2)
    early = list(wizard.controller.history)
    meet(mishaps.without_room, "gpu", 1)
    user.click("Resume", wizard)
    assert status.text().startswith("The GPU ran out of memory.")
    assert (
        wizard.controller.history[:-1] == early
    )  # with their times, so they were not trained again

    meet(mishaps.lingering, "head", 10)
    user.click("Resume on the CPU", wizard, wait=False)
    user.until(reached(wizard, "head", 10))
    assert wizard.controller.request.options.device == "cpu"
    user.session.browsing.search(user.session.library.entries()[0].path)
    user.until(lambda: user.session.results)  # The main window works meanwhile.
    user.until(lambda: any("Training" in text for text in buttons(user.window.toolbar)))
    user.click("Stop", wizard)
    assert "best weights so far are kept" in status.text()
    user.click("See the result", wizard)
    assert "stopped early" in wizard.result.caveats.text()
    assert "6 models from the test folders" in wizard.result.caveats.text()
    user.click("Back", wizard)

    meet(mishaps.lingering, "whole", 2)
    user.click("Resume", wizard, wait=False)
    user.until(reached(wizard, "whole", 2))
    early = list(wizard.controller.history)
    wizard.close()
    wizard.controller.child.process.kill()
    user.settle()
    assert any("ended unexpectedly" in notice for notice in user.notices())
    user.click("Open the wizard")

    user.click("Resume", wizard, wait=False)
    user.until(lambda: wizard.controller.child.process)
    process = wizard.controller.child.process
    user.start(user.session.library.folder)  # which closes the window
    assert process.poll() is not None
    assert any("left unfinished" in notice for notice in user.notices())
    meet(run_request)
    user.click("Resume training")
    wizard = user.window.training.wizard
    assert wizard.page is wizard.result and wizard.controller.comparison.finished
    assert wizard.controller.history[: len(early)] == early
    assert epochs(wizard)[-1] == ("whole", SMALL["dlan_whole.epochs"])

    monkeypatch.setattr(
        controller.TrainingController, "compare", lambda _: None
    )  # saves starting a process
    user.start(user.session.library.folder)
    assert any("have not been saved" in notice for notice in user.notices())
    user.click("See the result")
    wizard = user.window.training.wizard
    assert wizard.page is wizard.result and epochs(wizard)[-1] == (
        "whole",
        SMALL["dlan_whole.epochs"],
    )
    user.click("Back", wizard)
    user.click("Discard", wizard)
    user.click("Discard", wizard.findChild(QMessageBox))
    assert wizard.page is wizard.data
    assert not (user.session.library.folder / "training").exists()


def test_bad_folders_say_what_is_wrong(user, tmp_path):
    models, wizard = write_models(tmp_path / "models", seed=3), open_wizard(user)
    choose_folder(user, wizard, models / "boxes")
    assert "Put each class in a folder of its own" in wizard.data.empty.text.text()
    assert not buttons(wizard)["Next"]

    for name in ("cones/cone0.stl", "cones/cone1.obj"):
        (models / name).unlink()
    (models / "boxes" / "<b>empty.stl").touch()
    shutil.copy(models / "boxes" / "box0.stl", models / "boxes" / "box0 again.stl")
    choose_folder(user, wizard, models)
    assert rows(wizard.data.classes) == {"boxes": "5 of 6", "cones": "2, too few", "rings": "4"}
    found = warnings(wizard)
    assert set(found) == {"Class “cones”", "<b>empty.stl", "box0.stl"}
    assert "empty" in found["<b>empty.stl"] and "copy of box0 again.stl" in found["box0.stl"]
    assert buttons(wizard)["Next"]

    wizard.data.rows["rings"].setCheckState(0, Qt.CheckState.Unchecked)
    user.settle()
    assert "two classes or more" in wizard.data.summary.text()
    assert not buttons(wizard)["Next"]

    for text, state in (("None", Qt.CheckState.Unchecked), ("All", Qt.CheckState.Checked)):
        user.click(text, wizard)
        assert {item.checkState(0) for item in wizard.data.rows.values()} == {state}
        assert buttons(wizard)["Next"] == (text == "All")


def test_the_librarys_folders_and_tags_are_classes(user, no_trial):
    library = user.session.library
    wizard = open_wizard(user)
    user.click("Library tags", wizard)
    assert "No model in the library has a tag" in wizard.data.empty.text.text()
    user.click("Library folders", wizard)
    assert rows(wizard.data.classes) == {"boxes": "4", "cones": "4", "rings": "4"}

    library.add_tag(library.ids(Filter(name="box")), "square")
    library.add_tag(library.ids(Filter(name="cone")), "round")
    library.add_tag(library.ids(Filter(name="cone0")), "square")
    user.click("Library tags", wizard)
    assert "“round” and “square”" in warnings(wizard)["cone0.stl"]
    user.click("Next", wizard)
    listed = read_dataset(shlex.split(wizard.method.command.text())[2])
    assert listed == wizard.method.request.examples
    assert len(listed) == 7 and "cone0.stl" not in {Path(e.path).name for e in listed}


def test_settings_are_checked_and_reach_the_command_line(user, models, no_trial):
    wizard = open_wizard(user)
    choose_folder(user, wizard, models)
    user.click("Next", wizard)
    user.click("Surface (DLAN)", wizard)
    user.click("Long", wizard)
    wizard.method.tabs.setCurrentWidget(wizard.method.advanced)
    set_value(wizard, "dlan_whole.epochs", "many")
    assert "dlan_whole.epochs" in wizard.method.detail.text()
    assert not buttons(wizard)["Start training"]
    set_value(wizard, "dlan_whole.epochs", "7")
    options = "--method dlan --recipe long --set dlan_whole.epochs=7"
    assert wizard.method.command.text().endswith(options)
    assert buttons(wizard)["Start training"]
    user.click("Reset all", wizard)
    assert wizard.method.command.text().endswith("--recipe long")


def test_a_second_window_leaves_a_running_run_alone(user):
    other = RunStore(user.session.library.folder)
    other.lock()
    assert open_wizard(user) is None
    assert any("Another window" in notice for notice in user.notices())
    other.release()
    assert open_wizard(user).isVisible()


FRESH_PROCESS = """
import sys
from importlib.util import find_spec
from PySide6.QtWidgets import QApplication
from shapesearch_gui.gui.app import Launcher
from shapesearch_gui.gui.wizard import weights_manager, wizard

assert "torch" not in sys.modules
app, launcher = QApplication([]), Launcher()
# Imported weights are prepared in this process, and triton would crash it beside Mesa's OpenGL.
assert find_spec("triton") is None
"""


def test_the_window_loads_no_torch_for_the_wizard_and_never_triton():
    subprocess.run([sys.executable, "-c", FRESH_PROCESS], check=True)
