import sys

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QProcess, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QInputDialog, QMessageBox

from shapesearch_gui.gui import session
from shapesearch_gui.gui.actions import SPECS
from shapesearch_gui.gui.dialogs.preferences import Preferences
from shapesearch_gui.gui.grid.model import GridModel
from shapesearch_gui.gui.state.sidebar_lines import PAGE
from shapesearch_gui.gui.theme import DARK, colours
from shapesearch_gui.library.records import Folder


def test_sorting_folders_and_filters(user, tmp_path):
    assert user.names()[:2] == ["box0.stl", "box1.obj"]
    user.pick(user.window.grid.sort, "Faces")
    user.click("Reverse the order")
    assert [name[:3] for name in user.names()] == ["rin"] * 4 + ["con"] * 4 + ["box"] * 4

    user.side("models")
    user.press("Right")
    user.side("cones")
    assert {name[:4] for name in user.names()} == {"cone"}
    user.press("Ctrl+F")
    user.type("ring")
    assert user.message() == "Nothing matches"
    user.click("Look everywhere")
    assert [name[:4] for name in user.names()] == ["ring"] * 4
    assert user.line("All models").isSelected()

    user.window.action["export_embeddings"].trigger()
    user.choose(tmp_path / "rings.npz")
    with np.load(tmp_path / "rings.npz") as saved:
        assert len(saved["paths"]) == len(saved["dlan"]) == 4

    user.press("Esc")
    user.click("Size")
    size = user.window.toolbar.size_filter
    QTest.keyClicks(size.sides[0], "17\t")
    user.settle()
    longest = {entry.name: max(entry.extents) for entry in user.session.library.entries()}
    wanted = {name for name, side in longest.items() if abs(side - 17) <= 0.2 * 17}
    assert 0 < len(wanted) < 12
    assert set(user.names()) == wanted
    user.click("Clear", size.popup)
    assert len(user.names()) == 12


def test_tags_favourites_and_removal_can_be_undone(user, indexed):
    user.tile("box1.obj")
    user.press("Ctrl+D")
    user.tile("box3.off", Qt.KeyboardModifier.ShiftModifier)
    user.press("Ctrl+C")
    assert QApplication.clipboard().text().splitlines() == [
        str(indexed[1] / "boxes" / name) for name in ("box1.obj", "box2.ply", "box3.off")
    ]
    user.press("Ctrl+D")
    assert user.line("Favourites").line.count == 3
    user.press("Ctrl+Z")
    assert user.line("Favourites").line.count == 1

    user.press("Ctrl+T")
    user.type("R&D <i>")
    user.press("Return")
    user.side("R&D <i>")
    assert user.names() == ["box1.obj", "box2.ply", "box3.off"]
    user.tile("box2.ply")
    user.click("R&&D <i>")
    assert user.names() == ["box1.obj", "box3.off"]

    user.side("All models")
    user.tile("box0.stl")
    user.press("Del")
    assert len(user.names()) == 11
    assert user.session.selected.name == "box1.obj"
    assert (indexed[1] / "boxes/box0.stl").exists()
    user.click("Undo")
    assert len(user.names()) == 12
    user.press("Ctrl+A")
    user.press("Del")
    assert user.message() == "All models are removed"
    user.side("Removed")
    user.tile("ring0.stl")
    user.click("Restore")
    user.side("All models")
    assert user.names() == ["ring0.stl"]


@pytest.mark.skipif(sys.platform == "win32", reason="The program is a shell script.")
def test_open_with_hands_over_the_path_and_remembers_the_program(user, indexed, tmp_path):
    program, seen = tmp_path / "my slicer", tmp_path / "seen"
    program.write_text(f'#!/bin/sh\nprintf %s "$1" > "{seen}"\n')
    program.chmod(0o755)
    user.tile("ring2.ply")
    point = user.view.visualRect(user.view.currentIndex()).center()
    reason = QContextMenuEvent.Reason.Mouse
    QApplication.sendEvent(user.view.viewport(), QContextMenuEvent(reason, point, QPoint(9, 9)))
    user.until(lambda: QApplication.activePopupWidget().windowHandle().isExposed())
    user.settle()
    user.press("W")
    user.press("C")
    user.choose(program)
    user.until(lambda: seen.exists() and seen.read_text())
    assert seen.read_text() == str(indexed[1] / "rings/ring2.ply")
    assert user.session.settings.programs == [str(program)]


def test_preferences_and_layout_last_across_libraries(user):
    first = user.session.library.folder
    user.press("Ctrl++")
    side = user.window.status.tile_side.value()
    user.window.panes.setSizes([260, 560, 458])
    sizes = user.window.panes.sizes()
    user.press("Ctrl+,")
    dialog = user.window.findChild(Preferences)
    user.pick(dialog.theme, "Dark")
    user.click("Done", dialog)
    assert colours() == DARK
    assert user.view.viewport().grab().toImage().pixelColor(2, 2).name() == DARK.canvas

    user.window.libraries.popup(QPoint(9, 9))
    user.press("N")
    naming = user.window.findChild(QInputDialog)
    naming.setTextValue("Work")
    user.click("OK", naming)
    user.focus()
    assert user.session.library.folder.name == "Work"
    assert user.message() == "Search your models by shape"
    user.launcher.start()
    assert user.session.library.folder.name == "Work"
    assert user.window.status.text.text() == "Library “Work”"

    user.start(first)
    assert user.window.status.tile_side.value() == side > 144
    assert user.window.panes.sizes() == sizes


def test_every_action_is_in_a_menu_with_keys_of_its_own_and_tab_reaches_every_pane(user):
    window = user.window
    in_menus = {action for menu in window.menuBar().actions() for action in menu.menu().actions()}
    assert {window.action[key] for key in SPECS} <= in_menus
    keys = [key.toString() for action in window.action.values() for key in action.shortcuts()]
    assert all(keys)
    assert len(set(keys)) == len(keys)

    user.press("Down")
    assert user.session.selected.name == "box0.stl"
    visited = set()
    for _ in range(30):
        QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab)
        visited.add(QApplication.focusWidget())
    wanted = {
        window.sidebar,
        user.view,
        window.toolbar.search_box,
        window.viewports.selected.plotter,
    }
    assert wanted | {window.details.selected.up, window.status.tile_side} <= visited


def test_a_million_rows_load_only_what_is_seen(user, monkeypatch):
    library, asked = user.session.library, []
    last, entries_by_id = library.entries()[-1], library.entries_by_id
    ids = np.append(np.arange(10**3, 10**3 + 10**6), last.id)
    monkeypatch.setattr(library, "ids", lambda *_, limit: ids[:limit])
    monkeypatch.setattr(
        library, "entries_by_id", lambda ids: asked.extend(ids) or entries_by_id(ids)
    )
    user.press("F5")
    user.press("End")
    assert user.session.selected == last
    assert user.view.viewport().rect().contains(user.view.visualRect(user.view.currentIndex()))
    assert 0 < len(set(asked)) < 100

    user.press("Ctrl+A")
    flags, looked_at = GridModel.flags, []
    monkeypatch.setattr(GridModel, "flags", lambda *given: looked_at.append(1) or flags(*given))
    point = user.view.visualRect(user.view.currentIndex()).center()
    QTest.mousePress(user.view.viewport(), Qt.MouseButton.LeftButton, pos=point)
    QTest.mouseMove(user.view.viewport(), point + QPoint(1, 0))
    assert user.view.state() == user.view.State.DraggingState
    assert len(looked_at) < 100


def test_a_large_librarys_first_rows_come_ahead_of_the_rest(user, monkeypatch):
    monkeypatch.setattr(session, "LARGE", 5)
    monkeypatch.setattr(session, "FIRST_ROWS", 3)
    user.tile("ring3.off")
    shown, grid = [], user.window.grid
    user.session.rows_changed.connect(
        lambda: shown.append((len(grid.model.ids), grid.count.text()))
    )
    user.type("n")
    assert shown[:2] == [(3, ""), (8, "8 models")]
    assert user.session.selected.name == "ring3.off"


def test_keys_for_a_word_or_a_folder_remove_no_model(user):
    user.tile("ring0.stl")
    user.type("ring 0")
    user.press("Ctrl+Backspace")
    user.window.sidebar.setFocus()
    user.press("Del")
    assert user.session.overview.removed == 0
    assert sys.platform == "darwin" or user.window.toolbar.search_box.text() == "ring "


def test_a_name_without_its_suffix_replaces_no_file_unasked(user, tmp_path, monkeypatch):
    monkeypatch.setattr(user, "focus", user.settle)  # The question is modal, and keeps the focus.
    np.savez(tmp_path / "mine.npz", week=[1])
    before = (tmp_path / "mine.npz").read_bytes()
    for answer in ("Cancel", "Replace"):
        assert (tmp_path / "mine.npz").read_bytes() == before
        user.window.action["export_embeddings"].trigger()
        user.choose(tmp_path / "mine")
        user.click(answer, next(b for b in user.window.findChildren(QMessageBox) if b.isVisible()))
    with np.load(tmp_path / "mine.npz") as saved:
        assert len(saved["paths"]) == 12


def test_a_damaged_library_is_left_alone_and_leads_to_another(visitor, tmp_path):
    (tmp_path / "library.db").write_bytes(b"holiday photos" * 50)
    visitor.launcher.start(tmp_path)
    shown = visitor.launcher.open_failed
    assert visitor.window is None and "is damaged" in shown.state.text.text()
    shown.libraries.aboutToShow.emit()
    shown.libraries.actions()[-2].trigger()
    naming = shown.findChild(QInputDialog)
    naming.setTextValue("Fresh")
    naming.accept()
    visitor.until(lambda: visitor.window)
    assert visitor.session.library.folder.name == "Fresh"
    assert (tmp_path / "library.db").read_bytes() == b"holiday photos" * 50


def test_thousands_of_subfolders_are_listed_a_page_at_a_time(user, indexed, monkeypatch):
    many = [Folder(indexed[1] / f"thing {i}", 1) for i in range(5000)]
    monkeypatch.setattr(user.session.library, "subfolders", lambda _: many)
    user.side("models")
    user.press("Right")
    assert user.line("More…").line.count == 5000 - PAGE
    user.press("End")
    assert user.line("models").childCount() == 2 * PAGE + 1


def test_what_a_dialog_covered_is_drawn_again(user):
    user.tile("box0.stl")

    def on_screen():
        point = user.view.mapToGlobal(QPoint(300, 60))
        return QApplication.primaryScreen().grabWindow(0, point.x(), point.y(), 200, 200).toImage()

    before = on_screen()
    user.press("F1")
    user.until(lambda: on_screen() != before)
    user.click("Close")
    user.until(lambda: on_screen() == before)


def test_tab_goes_from_the_longest_side_to_the_middle_one(user):
    user.click("Size")
    user.type("38\t13\t")
    assert (user.session.location.where.about, user.session.location.where.tolerance) == (
        (38, 13),
        0.2,
    )
    user.press("Esc")


def test_open_with_and_up_act_on_the_whole_selection(user, indexed, monkeypatch):
    started = []
    monkeypatch.setattr(
        QProcess, "startDetached", lambda *command: (started.append(command), 0) and (True, 0)
    )
    user.tile("box1.obj")
    user.tile("box2.ply", Qt.KeyboardModifier.ShiftModifier)
    user.window.action["open_with"].menu().launch("slicer")
    user.settle()
    assert started == [
        ("slicer", [str(indexed[1] / "boxes" / n) for n in ("box1.obj", "box2.ply")])
    ]
    user.pick(user.window.details.selected.up, "+X")
    turned = [entry.name for entry in user.session.library.entries() if entry.up == "+x"]
    assert turned == ["box1.obj", "box2.ply"]


def test_marks_are_exported_and_imported(user, tmp_path):
    library = user.session.library
    library.add_tag(library.ids(limit=2), "keep")
    user.window.action["export_marks"].trigger()
    user.choose(tmp_path / "marks")
    library.remove_tag(library.ids(), "keep")
    user.window.action["import_marks"].trigger()
    user.choose(tmp_path / "marks.json")
    assert user.line("keep").line.count == 2
    assert "Imported the marks of 2 models." in user.notices()


def test_a_renamed_folder_is_located(newcomer, models, tmp_path):
    newcomer.drop(models)
    library = newcomer.session.library
    library.add_tag(library.ids(limit=2), "keep")
    models.rename(tmp_path / "renamed")
    newcomer.press("F5")
    newcomer.side("models")
    newcomer.click("Locate")
    newcomer.choose(tmp_path / "renamed")
    assert [(folder.path.name, folder.models) for folder in library.folders()] == [("renamed", 12)]
    assert (newcomer.line("keep").line.count, len(newcomer.names())) == (2, 12)
