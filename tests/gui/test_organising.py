"""Collections, suggestions, changes to tags and saved searches, in the real window."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QInputDialog, QMenu

from shapesearch_gui.gui.controllers import grouping
from shapesearch_gui.library.records import Filter


@pytest.fixture
def _eager(monkeypatch):
    monkeypatch.setattr(grouping, "FEWEST", 12)
    monkeypatch.setattr(grouping, "QUIET_MS", 0)


def choose(user, line, *texts):
    """Pick an item of a sidebar line's menu."""
    sidebar = user.window.sidebar
    sidebar.customContextMenuRequested.emit(sidebar.visualItemRect(user.line(line)).center())
    top = menu = QApplication.activePopupWidget()
    for text in texts:
        action = next(one for one in menu.actions() if one.text().replace("&", "") == text)
        menu = next((m for m in menu.findChildren(QMenu) if m.menuAction() is action), None)
    action.trigger()
    top.close()
    user.settle()


def answer(user, text):
    dialog = next(one for one in user.window.findChildren(QInputDialog) if one.isVisible())
    dialog.setTextValue(text)
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    user.focus()


def tags(user):
    return user.session.library.tags()


@pytest.mark.usefixtures("_eager")
def test_a_collection_becomes_a_tag_that_is_renamed_merged_and_deleted(user):
    user.until(lambda: user.window.sidebar.findItems("Collections", Qt.MatchFlag.MatchExactly))
    section = user.line("Collections")
    assert not section.childCount()
    user.side("Collections")
    assert "rings" in [section.child(row).text(0) for row in range(section.childCount())]
    user.window.sidebar.setCurrentItem(user.line("Problems"))
    user.press("Down")  # onto the section's own line, which leads nowhere
    user.press("Left")
    user.press("Right")
    user.press("Down")
    assert user.session.location.where.collection == section.child(0).text(0)
    user.side("rings")
    user.click("Make it a &tag")
    assert tags(user) == {"rings": 4}
    user.side("Collections")
    user.side("Untagged")
    assert len(user.names()) == 8 == user.line("Untagged").line.count

    user.window.edits.tag(user.session.library.ids(Filter(name="box0")), "other", True)
    user.settle()
    before = tags(user)
    user.side("rings")
    choose(user, "rings", "Rename…")
    answer(user, "a & b")
    assert user.window.grid.title.text() == "a & b"
    choose(user, "a & b", "Merge into", "other")
    assert tags(user) == {"other": sum(before.values())}
    choose(user, "other", "Delete")
    assert (tags(user), len(user.names())) == ({}, 12)
    user.click("Undo", user.window.notices.shown[-1])
    user.press("Ctrl+Z")
    user.press("Ctrl+Z")
    assert tags(user) == before


def test_hits_are_tagged_with_the_query_and_the_tag_suggests_more(user):
    user.tile("ring0.stl", double=True)
    user.press("Ctrl+T")
    user.type("hoop")
    user.press("Return")
    user.click("Tag the query too")
    user.press("Ctrl+1")
    user.side("hoop")
    tagged = user.names()
    assert len(tagged) == 2
    assert "ring0.stl" in tagged

    user.click("&Suggest more")
    first, second = user.names()[:2]
    assert {first, second, *tagged} == {"ring0.stl", "ring1.obj", "ring2.ply", "ring3.off"}
    user.tile(first)
    user.click("&Accept")
    user.tile(second)
    user.click("&Reject")
    assert not {first, second} & set(user.names())
    assert tags(user) == {"hoop": 3}
    choose(user, "hoop", "Forget rejected suggestions")
    assert user.names()[0] == second
    user.side("hoop")
    assert sorted(user.names()) == sorted([*tagged, first])


def test_a_saved_search_comes_back_with_its_filters(user):
    user.tile("box0.stl", double=True)
    user.side("models")
    user.session.browsing.set_filter(text="cone")
    user.settle()
    location, hits = user.session.location, user.names()
    user.press("Ctrl+Shift+S")
    answer(user, "pointed")
    user.press("Ctrl+1")
    user.side("pointed")
    assert (user.session.location, user.names()) == (location, hits)
    assert user.line("pointed").isSelected()
    user.side("All models")
    assert len(user.names()) == 12
    choose(user, "pointed", "Delete")
    assert user.session.overview.saved_searches == []
    user.press("Ctrl+Z")
    assert user.session.overview.saved_searches == ["pointed"]
