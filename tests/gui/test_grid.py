"""Captions, stacks, the table and the switch for true size."""

import shutil
from pathlib import PurePath

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from shapesearch_gui.gui.grid import names
from shapesearch_gui.gui.grid.table import COLUMNS
from shapesearch_gui.gui.wording import amount, dimensions
from shapesearch_gui.library.library import Library
from shapesearch_gui.library.records import Filter
from tests.gui.conftest import LEFT
from tests.library.assemblies import hook, write_assembly
from tests.library.washers import washer, write_washers

M8 = "ISO7091_CLASS_C_M8FlatWasher.stl"


def caption(path, *neighbours, room=100):
    words = names.caption(PurePath(path), tuple(map(PurePath, neighbours)))
    runs = names.shortened(words, lambda runs: sum(len(run.text) for run in runs) <= room)
    return "".join(f"[{run.text}]" if run.differs else run.text for run in runs)


def test_a_caption_keeps_what_differs():
    others = "ISO7091_CLASS_C_M10FlatWasher.stl", "ISO7092_M8FlatWasher.stl", "gear.stl"
    assert caption(M8, *others, room=14) == "…[M8]FlatWasher"
    assert caption(M8, "gear.stl", room=14) == "…M8FlatWasher"
    screws = [f"Screw {size} ISO4762 8,8 A2K.stl" for size in ("M8x30", "M2,5x8")]
    assert caption(*screws, room=13) == "Screw [M8x30]…"
    assert caption("tree_pine_snow.glb", "tree_pine_autumn.glb") == "tree_pine_[snow]"
    assert caption("Stühle 2.stl", "Stühle 3.stl") == "Stühle [2]"
    assert caption("gear.stl", "vase.stl", "gear.obj", room=2) == "gear"


def test_namesakes_are_told_apart_by_their_folders():
    scans = "/ycb/mug/google_16k/textured.obj", "/ycb/drill/google_16k/textured.obj"
    assert caption(*scans) == "[mug]/textured"
    assert caption(*scans, room=5) == "[mug]…"
    assert caption("/a/bracket.stl", "/a/old/bracket.stl") == "[a]/bracket"
    assert caption("/castle/scene.gltf", "/b/vase.stl") == "[castle]/scene"


def test_a_namesake_with_a_long_name_still_shows_some_of_it():
    exports = "/STL/Deep groove bearing 608.stl", "/STEP/Deep groove bearing 608.step"
    assert caption(*exports, room=16) == "[STL]/Deep groove…"
    assert caption(*exports, "/STL/Deep groove bearing 625.stl", room=16) == "…bearing [608]"


def test_a_long_folder_leaves_room_for_a_namesakes_name():
    kits = (
        "/furniturekit_updated",
        "/kenney_graveyardkit_3",
        "/kenney_graveyardkit_4",
        "/kenney_town",
    )
    benches = [f"{kit}/bench.obj" for kit in kits]
    shown = [caption(bench, *{*benches} - {bench}, room=16) for bench in benches]
    assert shown == ["[furnitu…]/bench", "[…3]/bench", "[…4]/bench", "[…town]/bench"]


def test_numbers_are_short():
    assert dimensions((38.04, 12.98, 1e-9), "mm", digits=3) == "38 × 13 × 0 mm"  # noqa: RUF001
    assert list(map(amount, (0.00002, 999.9, 99_999, 123_456, 999_999))) == [
        *("2.0e-05", "1,000", "99,999", "123 k", "1 M")
    ]


@pytest.fixture(scope="module")
def washers(tmp_path_factory, tiny_weights):
    models = write_washers(tmp_path_factory.mktemp("washers") / "models")
    write_assembly(models / "other/assembly.glb")
    with Library(models.with_name("library")) as library:
        library.index(models, weights=tiny_weights)
    return library.folder


@pytest.fixture
def user(visitor, washers, tmp_path):
    visitor.start(shutil.copytree(washers, tmp_path / "library"))
    return visitor


def click_handle(user, name):
    index = user.view.model().index(user.names().index(name))
    user.view.scrollTo(index)
    QTest.mouseClick(user.view.viewport(), LEFT, pos=user.view.handle(index).center())
    user.settle()


def click_column(user, sort):
    header, at = user.window.grid.header, [column.sort for column in COLUMNS].index(sort)
    QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionViewportPosition(at) + 9, 9))
    user.settle()


def test_a_command_on_a_folded_stack_acts_on_what_is_seen(user):
    grid, library = user.window.grid, user.session.library
    assert "spare.stl" not in user.names() and grid.count.text() == "19 models"
    user.tile(M8)
    assert grid.selection.text.text() == "1 selected, without 1 model folded beneath"
    user.press("Ctrl+D")
    assert [entry.name for entry in library.entries(Filter(favourite=True))] == [M8]

    user.click("Select those too")
    assert grid.selection.text.text() == "2 selected"
    assert user.names()[user.names().index(M8) + 1] == "spare.stl"
    user.tile("spare.stl")
    assert not grid.selection.isVisible()
    click_handle(user, M8)
    assert "spare.stl" not in user.names() and user.session.selected.name == M8
    user.press("Space")
    assert "spare.stl" in user.names()
    user.window.action["open_stack"].trigger()
    user.press("Del")
    assert "spare.stl" in user.names() and M8 not in user.names()

    user.press("Ctrl+G")
    assert len(user.names()) == 8
    user.press("Ctrl+A")
    assert grid.selection.text.text() == "8 selected, without 10 models folded beneath"


def test_the_table_true_size_and_the_part_that_matched(user, tmp_path):
    grid = user.window.grid
    user.tile("cone.stl")
    user.tile("crate.stl", Qt.KeyboardModifier.ControlModifier)
    user.press("Ctrl+Shift+B")
    click_column(user, "volume")
    click_column(user, "volume")
    assert user.names()[0] == "crate.stl" and grid.sort.currentText() == "Volume"
    assert sorted(url.fileName() for url in grid.drag_data().urls()) == ["cone.stl", "crate.stl"]
    texts = [column.text(grid.model.tile(0)) for column in COLUMNS[2:8]]
    assert texts == ["100", "100", "100", "1 M", "60,000", "12"]
    user.tile("crate.stl")
    user.press("Down")
    assert user.session.selected.name == user.names()[1]
    grid.header.setFocus()
    user.press("Left")
    assert (user.session.settings.sort, user.session.settings.descending) == ("shortest", False)

    washer(100).export(tmp_path / "query.stl")
    user.drop(tmp_path / "query.stl")
    by_shape = user.names()
    assert "Washer" in by_shape[0]
    user.click("True size")
    assert user.names().index("slab.stl") < min(by_shape.index("slab.stl"), 4)
    ranked = user.names()
    click_column(user, "longest")
    tiles = [grid.model.tile(row) for row in range(len(ranked))]
    assert [t.matched.sides for t in tiles] == sorted(t.matched.sides for t in tiles)
    scores = {hit.entry.id: hit.score for hit in user.session.results.hits}
    assert all(tile.score == scores[tile.entry.id] for tile in tiles)
    user.press("Ctrl+Shift+B")
    assert user.names() == ranked

    hook().export(tmp_path / "hook.stl")
    user.drop(tmp_path / "hook.stl")
    user.until(lambda: user.window.grid.model.tile(0).whole)
    tile = user.window.grid.model.tile(0)
    assert (tile.entry.name, tile.note) == ("assembly.glb", "hook")
    assert tile.matched.sides == pytest.approx(sorted(hook().extents, reverse=True), rel=0.01)
