import csv
import shutil
from dataclasses import replace

import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from shapesearch_gui import Filter, Library, Picture, Query
from shapesearch_gui.gui import commands
from shapesearch_gui.gui.viewer.viewport_pair import DELAY_MS

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture(scope="session")
def complete(tmp_path_factory, shapes_only):
    folder = shutil.copytree(shapes_only, tmp_path_factory.mktemp("complete") / "library")
    with Library(folder) as library:
        library.complete()
    return folder


@pytest.fixture
def user(visitor, complete, tmp_path):
    visitor.start(shutil.copytree(complete, tmp_path / "library"))
    return visitor


def ranking(user, query, **options):
    return [hit.entry.name for hit in user.session.library.search(query, 100, **options).hits]


def entry(user, name):
    return user.session.library.entries(Filter(name=name))[0]


def test_typing_finds_folders_and_tags_and_enter_adds_looks_below_them(user, tmp_path):
    user.session.library.add_tag([entry(user, "box2").id], "rings holder")
    user.type("rings")
    named = user.names()
    assert named == ["box2.ply", "ring0.stl", "ring1.obj", "ring2.ply", "ring3.off"]
    assert user.remark() == "Press Enter for what looks like “rings”."
    user.press("Return")
    rows = user.names()
    assert sorted(rows[:5]) == named
    assert rows[5:] == [name for name in ranking(user, Query(words="rings")) if name not in named]
    assert user.view.headings[0] == "Have “rings” in their name, folder or tags"
    assert user.window.grid.count.text() == "5 by name, 7 by looks"
    assert (user.chips(), user.window.toolbar.search_box.text()) == (["Looks like “rings”"], "")

    assert [user.window.grid.model.tile(row).score is None for row in (4, 5)] == [True, False]

    view = user.view
    boxes = [view.visualRect(view.model().index(row)) for row in range(12)]
    assert boxes[5].left() == boxes[0].left() and boxes[5].top() > boxes[4].bottom() + 20
    assert [view.indexAt(box.center()).row() for box in boxes] == list(range(12))
    assert not view.indexAt(boxes[5].topLeft() + QPoint(9, -9)).isValid()
    user.tile(rows[5])
    user.press("Up")
    assert user.session.selected.name == rows[4 - 4 % view.columns]

    window = user.window
    assert not window.viewports.query.isVisible() and not window.action["compare"].isEnabled()
    user.press("Ctrl+4")
    assert [subject.path for subject in window.spheres.subjects] == [user.session.selected.path]
    window.tabs.setCurrentWidget(window.compare)
    assert window.compare.message.text().startswith("Only two models")

    user.press("Ctrl+E")
    user.choose(tmp_path / "hits")
    with (tmp_path / "hits.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [(r["query"], r["name"]) for r in csv.DictReader(file)] == [
            ("rings", n) for n in rows
        ]
    user.side("rings holder")
    assert (user.names(), view.headings) == (["box2.ply"], ())
    user.press("Alt+Left")
    assert user.names() == rows


def test_words_that_nothing_resembles_are_said_to_above_the_hits(user, monkeypatch):
    library, search = user.session.library, user.session.library.search
    user.type("a/b")
    assert user.message() == "Press Enter to search by looks"
    for resembles in (True, False):
        monkeypatch.setattr(
            library, "search", lambda *a, r=resembles, **k: replace(search(*a, **k), resembles=r)
        )
        user.press("Return") if resembles else user.ask("<b>yak")
        assert user.window.grid.count.text() == "12 by looks"
        assert bool(user.remark()) != resembles
    assert (
        user.remark() == "Nothing in the library looks much like “<b>yak”. These are the nearest."
    )


def test_a_picture_is_dropped_boxed_and_pasted(user, tmp_path):
    photo, exif = tmp_path / "photo.jpg", Image.Exif()
    exif[0x0112] = 6  # stored on its side
    Image.radial_gradient("L").resize((300, 200)).save(photo, exif=exif)
    user.drop(photo)
    assert (user.names(), user.chips()) == (ranking(user, photo), ["Like photo.jpg"])
    editor = user.window.viewports.picture.editor
    assert editor.isVisible() and (editor.image.width(), editor.image.height()) == (200, 300)

    QTest.mouseClick(editor, LEFT, pos=editor.rect().center())
    assert user.session.browsing.example.box is None
    QTest.mousePress(editor, LEFT, pos=editor.frame.center().toPoint())
    QTest.mouseRelease(editor, LEFT, pos=QPoint(-30, 9000))
    user.settle()
    box = user.session.browsing.example.box
    assert box == pytest.approx((0, 0.5, 0.5, 1), abs=0.01)
    assert user.session.results.hits == user.session.library.search(Picture(photo, box), 100).hits
    user.click("Use the whole picture")
    editor.setFocus()
    for keys in ("Shift+Left", "Shift+Up", "Right", "Right", "Return"):
        user.press(keys)
    assert user.session.browsing.example.box == (0.05, 0, 1, 0.95)

    image = QImage(31, 20, QImage.Format.Format_RGB32)
    image.fill(QColor(200, 10, 30))
    QApplication.clipboard().setImage(image)
    for give in (lambda: user.press("Ctrl+V"), lambda: user.drop(image=image)):
        user.press("Esc")
        user.press("Ctrl+F")
        give()
        assert user.chips() == ["Like Pasted picture"]
        assert user.names() == ranking(user, Image.new("RGB", (31, 20), (200, 10, 30)))
        assert editor.image.pixelColor(30, 19) == QColor(200, 10, 30)
    QApplication.clipboard().setText("cone\n")
    user.press("Ctrl+V")
    assert len(user.names()) == 4
    QApplication.clipboard().clear()

    (tmp_path / "notes.png").write_text("no picture")
    user.press("Ctrl+O")
    user.choose(tmp_path / "notes.png")
    assert user.message() == "Cannot search with this file"


def test_a_query_is_built_from_a_selection_hits_and_words_and_taken_apart(user, monkeypatch):
    one, two, three, ring = (entry(user, name) for name in ("box1", "box2", "cone0", "ring0"))
    user.tile(one.name)
    user.tile(two.name, Qt.KeyboardModifier.ControlModifier)
    user.press("Return")
    assert user.names() == ranking(user, Query((one, two)))
    viewport, chips = user.window.viewports.query, user.window.toolbar.query
    assert (viewport.subject.path, user.window.viewports.query_loader.facts) == (one.path, one)
    QTest.mouseClick(chips.chips[1].image, LEFT)
    user.settle()
    assert viewport.subject.path == two.path

    user.tile(three.name)
    user.click("More like this")
    user.tile(ring.name)
    user.click("Less like this")
    assert user.chips()[3] == "Not like ring0.stl"
    user.ask("thin")
    likes = [f"Like {model.name}" for model in (one, two, three)]
    assert user.chips() == ["Looks like “thin”", *likes] and chips.more.text() == "+1"
    assert user.names() == ranking(user, Query((one, two, three), (ring,), "thin"))
    user.qtbot.wait(2 * DELAY_MS)
    assert viewport.subject.path == two.path and not viewport.still.isVisible()
    user.press("Ctrl+A")
    user.press("Ctrl+Shift+L")
    assert chips.more.text() == "+9" and user.window.width() == 1280
    user.press("Alt+Left")

    for position in (0, 1, 1, 1):
        QTest.mouseClick(chips.chips[position].close_button, LEFT)
        user.settle()
    assert (user.chips(), user.names()) == (likes[:1], ranking(user, one))
    QTest.mouseClick(chips.chips[0].close_button, LEFT)
    user.settle()
    assert (user.chips(), len(user.names())) == ([], 12)

    monkeypatch.setattr(commands, "MOST_EXAMPLES", 5)
    user.view.setFocus()
    user.press("Ctrl+A")
    user.press("Return")
    assert "Select at most 5 models to search with." in user.notices()
