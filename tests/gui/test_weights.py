import zipfile

import pytest
from PySide6.QtWidgets import QInputDialog, QMessageBox

from shapesearch_gui.descriptors.weights.saved_sets import save_weights
from shapesearch_gui.descriptors.weights.sets import list_weights, open_weights
from shapesearch_gui.gui.choices import Choice
from shapesearch_gui.gui.dialogs.preferences import Preferences
from shapesearch_gui.gui.wizard.naming import free_name
from shapesearch_gui.gui.wizard.weights_manager import WeightsManager


@pytest.fixture
def manager(user, tiny_weights, monkeypatch):
    monkeypatch.setattr(user, "focus", user.settle)  # The manager is modal, and keeps the focus.
    save_weights(tiny_weights, "mine")
    user.window.action["weights"].trigger()
    user.settle()
    return user.window.findChild(WeightsManager)


def states(manager):
    items = map(manager.table.topLevelItem, range(manager.table.topLevelItemCount()))
    return {item.text(0): item.text(1) for item in items}


def select(manager, name):
    manager.table.setCurrentItem(manager.table.topLevelItem(list(states(manager)).index(name)))


def visible(manager, kind):
    return next(dialog for dialog in manager.findChildren(kind) if dialog.isVisible())


def delete(user, manager):
    user.click("Delete", manager)
    user.click("Delete", visible(manager, QMessageBox))


def test_weights_in_use_can_be_renamed_but_not_deleted(user, manager, tiny_weights):
    library = user.session.library
    select(manager, "mine")
    user.click("Use for search", manager)
    assert states(manager)["mine"] == "In use"

    user.click("Rename…", manager)
    dialog = visible(manager, QInputDialog)
    dialog.setTextValue("ours")
    dialog.accept()
    user.settle()
    assert states(manager)["ours"] == "In use"
    assert library.status().weights == "ours"

    delete(user, manager)
    assert "Give it other weights first" in manager.message.text()
    library.go_back()
    delete(user, manager)
    assert "ours" not in states(manager)
    assert library.status().previous_weights is None
    assert library.search(library.entries()[0]).hits


def test_preferences_offer_every_bundled_set_and_switch_only_when_told(user, monkeypatch):
    asked = []
    monkeypatch.setattr(user.window.library_jobs, "use_weights", asked.append)
    user.press("Ctrl+,")
    cards = user.window.findChild(Preferences).weights
    assert not cards.switch.isEnabled()
    told = {card.text(): card.accessibleDescription() for card in cards.findChildren(Choice)}
    assert list(told) == ["quick", "default", "thorough", "tiny"]
    for weights in list_weights():
        assert told[weights.name] == weights.config.description
    user.click("default", cards)
    assert cards.cost.text().startswith("Switching indexes 12 models again") and not asked
    user.click("Switch", cards)
    assert asked == ["default"]


def test_an_export_comes_back_and_a_foreign_file_is_refused_by_name(user, manager, tmp_path):
    select(manager, "mine")
    user.click("Export…", manager)
    user.choose(tmp_path / "mine.zip")
    user.click("Import…", manager)
    user.choose(tmp_path / "mine.zip")
    assert open_weights("mine 2").fingerprints == open_weights("mine").fingerprints

    listed = states(manager)
    (tmp_path / "cut.zip").write_bytes((tmp_path / "mine.zip").read_bytes()[:5000])
    with zipfile.ZipFile(tmp_path / "holiday.zip", "w") as archive:
        archive.writestr("beach.jpg", "sand")
    for name in ("cut.zip", "holiday.zip"):
        user.click("Import…", manager)
        user.choose(tmp_path / name)
        assert manager.message.text().startswith(f"{name} was not saved.")
    assert states(manager) == listed


@pytest.mark.parametrize("title", ["R&D / parts?", "...", "default", "v1.2 " * 40, "部品"])
def test_a_suggested_name_is_one_that_the_shelf_takes(tiny_weights, title):
    for _ in range(2):
        name = free_name(title)
        assert save_weights(tiny_weights, name).name == name
