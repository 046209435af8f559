import os
import shutil

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from shapesearch_gui.library.library import Library
from tests.geometry.alignment.parts import changed, chiral, drilled, resaved, screw
from tests.library.duplicates.shelf import private_trash


@pytest.fixture(scope="module")
def collection(tmp_path_factory, tiny_weights):
    models = tmp_path_factory.mktemp("collection") / "models"
    models.mkdir()
    meshes = {
        "arm.stl": chiral(),
        "left <i>.obj": resaved(changed(chiral(), (-1, 1, 1))),
        "inch.ply": changed(chiral(), 25.4),
        "M6x20.stl": screw(6, 20),
        "M6x25.stl": screw(6, 25),
    }
    for hour, (name, mesh) in enumerate(meshes.items()):
        name = name if os.name == "posix" else name.replace("<i>", "i")
        mesh.export(models / name)
        os.utime(models / name, (1e9 + 3600 * hour,) * 2)
    with Library(models.with_name("library")) as library:
        library.index(models, weights=tiny_weights)
    return library.folder, models


@pytest.fixture
def collector(visitor, collection, tmp_path):
    visitor.start(shutil.copytree(collection[0], tmp_path / "library"))
    return visitor


def relations(page):
    return [row.member.match.relation for row in page.model.rows]


def actors(viewport):
    return sum(actor.GetVisibility() for actor in viewport.plotter.renderer.GetActors())


def test_the_page_lists_compares_dismisses_and_exports(collector, tmp_path):
    user, window = collector, collector.window
    page = window.duplicates
    user.side("Duplicates")
    assert relations(page) == ["original", "mirrored", "scaled"]
    assert page.summary.text().startswith("1 spare copy, taking ")

    place = page.list.visualRect(page.model.index(1)).center()
    QTest.mouseClick(page.list.viewport(), Qt.MouseButton.LeftButton, pos=place)
    user.click("Compare", page)
    assert window.viewports.query.subject.path.name == "arm.stl"
    assert window.compare.verdict.text() == "Mirrored"

    user.click("Not a duplicate")
    assert relations(page) == ["original", "scaled"]
    user.click("Not a duplicate")
    assert page.empty.isVisible() and page.empty.title.text() == "No duplicates"
    user.click("Restore 2 dismissed")
    assert relations(page) == ["original", "mirrored", "scaled"]

    user.click("Export", page)
    user.choose(tmp_path / "groups.csv")
    assert len((tmp_path / "groups.csv").read_text("utf-8-sig").splitlines()) == 4


def test_after_delete_the_selection_stays_on_the_groups_spare_copies(collector, tmp_path):
    user, page = collector, collector.window.duplicates
    (tmp_path / "more").mkdir()
    for seed in range(3):
        resaved(screw(4, 30, 64), seed).export(tmp_path / "more" / f"{seed}.stl")
    user.session.library.index(tmp_path / "more")
    user.session.refresh()
    page.refresh()
    user.side("Duplicates")
    page.list.setFocus()
    page.list.setCurrentIndex(page.model.index(2))
    for expected in ("1.stl", None, None):
        QTest.keyClick(page.list, Qt.Key.Key_Delete)
        user.settle()
        assert (user.session.selected and user.session.selected.name) == expected
        page.list.clearFocus()
        page.list.setFocus()
    assert relations(page) == ["original", "mirrored", "scaled"]


def test_a_revision_is_labelled_among_the_hits_and_in_compare(collector, tmp_path):
    user, window = collector, collector.window
    for diameter in (5, 5.5):
        drilled(diameter).export(tmp_path / f"{diameter}.stl")
    user.session.library.index(tmp_path / "5.5.stl")
    user.drop(tmp_path / "5.stl")
    assert user.badges() == ["Differs at 4 places"]
    user.tile("5.5.stl")
    window.tabs.setCurrentWidget(window.compare)
    user.settle()
    assert window.compare.verdict.text() == "Revision, differs at 4 places"
    assert window.compare.legend.ticks[-1] == "0.25"


def test_a_huge_library_is_checked_only_once_the_page_is_opened(
    visitor, collection, tmp_path, monkeypatch
):
    monkeypatch.setattr("shapesearch_gui.gui.duplicates.page.UNASKED", 4)
    visitor.start(shutil.copytree(collection[0], tmp_path / "library"))
    assert visitor.window.duplicates.findings is None
    visitor.side("Duplicates")
    assert visitor.window.duplicates.findings.copies == 1


def test_hits_get_badges_and_any_hit_can_be_compared(collector, collection):
    user, window, tab = collector, collector.window, collector.window.compare
    user.drop(collection[1] / "arm.stl")
    assert user.badges() == [
        "Mirrored",
        "Scaled \N{MULTIPLICATION SIGN}25.4",
    ]

    user.drop(collection[1] / "M6x20.stl")
    assert not user.badges()
    user.tile("M6x25.stl")
    assert tab.comparison is None  # It does no work until it is shown.
    selected = window.viewports.selected
    plain = actors(selected)
    window.tabs.setCurrentWidget(tab)
    user.settle()
    assert tab.verdict.text() == "Not a duplicate"
    assert tab.largest.text().startswith("5 (") and tab.legend.ticks == ("0", "2.5", "5")
    red, _, blue = selected.plotter.screenshot(return_img=True).astype(int).T[:3]
    assert np.count_nonzero(red > blue + 40) > 20  # the screw's extra length

    user.click("Overlay")
    assert actors(selected) == 2 and not tab.legend.isVisible()
    user.click("Match sizes")
    assert tab.comparison.resized and tab.comparison.largest < 5
    window.tabs.setCurrentWidget(window.details)
    assert actors(selected) == plain and selected.plotter.model_actor.GetVisibility()


def test_spare_copies_are_filtered_selected_and_trashed_after_a_list(
    newcomer, tmp_path, monkeypatch
):
    user, page, models = newcomer, newcomer.window.duplicates, tmp_path / "models"
    trash = private_trash(tmp_path / "home", monkeypatch)
    for hour, name in enumerate(("new/a.stl", "old/a.stl", "old/b.stl", "old/used.stl")):
        (models / name).parent.mkdir(parents=True, exist_ok=True)
        chiral().export(models / name)
        os.utime(models / name, (1e9 - 3600 * hour,) * 2)
    (models / "box.scad").write_text('import("old/b.stl");')
    user.session.library.index(models)
    user.session.refresh()
    user.side("Duplicates")
    assert [row.fate for row in page.model.rows] == ["Keeper", "Spare", "Spare", "Spare"]
    assert not page.trash.isEnabled()

    page.list.setCurrentIndex(page.model.index(3))
    user.click("Keep", page)
    assert [row.fate for row in page.model.rows] == ["Spare", "Spare", "Spare", "Keeper"]
    page.filters.name.setText("used")
    user.settle()
    page.list.setFocus()
    user.press("Ctrl+A")
    assert page.current.member.entry.name == "used.stl" and len(page.selected_ids()) == 1
    page.filters.name.clear()
    user.pick(page.filters.folders, f"models{os.sep}old")
    user.click("Select spare", page)
    assert len(page.selected_ids()) == 3

    user.click("Move to trash…", page)
    user.press("Return")  # which cancels
    assert not trash.exists()
    user.click("Move to trash…", page)
    user.click("Move 2 files to the trash")
    assert sorted(file.name for file in trash.iterdir()) == ["a.stl", "used.stl"]
    assert user.notices()[-1].startswith("Moved 2 files") and len(page.model.rows) == 2
