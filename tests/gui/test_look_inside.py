"""A file's parts in the Details tab and in the 3D view."""

from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from shapesearch_gui import load
from shapesearch_gui.gui.viewer.opengl import has_opengl
from shapesearch_gui.gui.viewer.part_commands import NamedPart, dragged_file
from shapesearch_gui.gui.viewer.part_tiles import part_tiles
from shapesearch_gui.library.records import IndexedPart
from shapesearch_gui.progress import Progress
from tests.gui.test_viewer_tools import pixel_of
from tests.library.assemblies import bolt, hook, row, turned, washer

LEFT = Qt.MouseButton.LeftButton


def lit_area(viewport, display):
    return display.lit[viewport].surface.mesh.area * viewport.subject.pose.radius**2


def test_parts_are_listed_lit_picked_searched_compared_and_saved(user, tmp_path):
    if not has_opengl():
        pytest.skip("needs OpenGL")
    (tmp_path / "kits").mkdir()
    row(washer(), washer(), bolt()).export(tmp_path / "kits" / "plate.stl")
    row(hook(), turned(washer(), 1)).export(tmp_path / "kits" / "other.stl")
    user.drop(tmp_path / "kits")
    window = user.window
    inside, selected, display = (
        window.details.inside,
        window.viewports.selected,
        window.viewports.display,
    )
    user.tile("box0.stl")
    assert not inside.isVisible()
    user.tile("plate.stl")
    assert inside.summary.text() == "2 parts, 3 in all" and len(inside.tiles.pictures) == 2
    assert selected.plotter.model_actor.GetProperty().GetOpacity() == 1

    QTest.mouseClick(selected.plotter, LEFT, pos=pixel_of(selected, (43, 5, 10)))
    user.settle()
    assert inside.tiles.currentIndex().row() == 1 and inside.used_in.text() == "Used in 1 file"
    assert lit_area(selected, display) == pytest.approx(bolt().area, rel=1e-4)
    assert selected.plotter.model_actor.GetProperty().GetOpacity() < 0.5
    inside.tiles.setFocus()
    user.press("Left")
    assert lit_area(selected, display) == pytest.approx(2 * washer().area, rel=1e-4)

    user.press("Esc")
    assert inside.part is None and selected not in display.lit
    user.press("Right")
    user.press("Left")
    inside.save.trigger()
    user.choose(tmp_path / "saved.stl")
    named = NamedPart(selected.subject.path, 1, "../a/b: c")
    dragged = dragged_file(user.session, named, Progress())
    assert dragged.name == "plate - a b c.stl"
    for file in (tmp_path / "saved.stl", dragged):
        assert load(file).area == pytest.approx(washer().area, rel=1e-4)

    user.click("Used in 2 files")
    menu = QApplication.activePopupWidget()
    next(item for item in menu.actions() if item.text().startswith("other.stl")).trigger()
    menu.close()
    user.settle()
    assert window.viewports.query.subject.shape.area == pytest.approx(washer().area, rel=1e-4)
    assert user.session.selected.name == "other.stl" and inside.part.name == "Body 2"
    assert lit_area(selected, display) == pytest.approx(washer().area, rel=1e-4)

    inside.compare.trigger()
    user.settle()
    assert window.compare.comparison.match.is_copy
    window.tabs.setCurrentWidget(window.details)
    user.settle()
    assert not selected.subject.part and selected in display.lit
    inside.shared.trigger()
    user.settle()
    assert user.names() == ["plate.stl"]


def test_tiles_go_plate_by_plate_in_the_order_of_their_numbers():
    nut = IndexedPart(1, "nut", 4, 1, 1.0, (1, 1, 1), None, (("Plate 10", 1), ("Plate 2", 2)))
    lid = replace(nut, number=2, name="lid", count=1, groups=(("Plate 2", 1),))
    assert [(tile.group, tile.part.name, tile.count) for tile in part_tiles([nut, lid])] == [
        ("", "nut", 1),
        ("Plate 2", "nut", 2),
        ("Plate 2", "lid", 1),
        ("Plate 10", "nut", 1),
    ]
