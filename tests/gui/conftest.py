"""The real window on a real library, and a user's hands to work it with."""

import shutil
import threading
import time
from unittest.mock import Mock

import pytest
from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLineEdit

from shapesearch_gui.gui.app import Launcher
from shapesearch_gui.library import engine
from shapesearch_gui.library.library import Library
from shapesearch_gui.processes.workers import Workers
from tests.conftest import write_models
from tests.descriptors.tiny_siglip import with_siglip

LEFT = Qt.MouseButton.LeftButton
PLAIN = Qt.KeyboardModifier.NoModifier


class User:
    def __init__(self, qtbot, launcher):
        self.qtbot, self.launcher = qtbot, launcher
        self.unawaited = ()  # lanes that `settle` does not wait for

    window = property(lambda self: self.launcher.window)
    session = property(lambda self: self.window.session)
    view = property(lambda self: self.window.grid.view)

    def until(self, holds):
        """Sleeps, unlike `qtbot.waitUntil`, so that the other threads get the GIL."""
        deadline = time.monotonic() + 90
        while not holds():
            assert time.monotonic() < deadline, f"Timed out, with these notices: {self.notices()}"
            QApplication.processEvents()
            time.sleep(0.005)

    def settle(self):
        """Wait until the window has nothing left to do."""
        calm = 0

        def idle():
            nonlocal calm
            busy = any(job.lane not in self.unawaited for job in self.session.jobs.active)
            calm = 0 if busy else calm + 1
            return calm > 3

        self.until(idle)

    def start(self, folder):
        self.launcher.open(folder)
        self.focus()

    def focus(self):
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)
        self.settle()

    def names(self):
        return [e.name for e in self.session.library.entries_by_id(self.window.grid.model.ids)]

    def badges(self):
        model = self.window.grid.model
        tiles = map(model.tile, range(len(model.ids)))
        return sorted(tile.badge for tile in tiles if tile and tile.badge)

    def chips(self):
        return [chip.description for chip in self.window.toolbar.query.chips]

    def remark(self):
        remark = self.window.grid.remark
        return remark.text.text() if remark.isVisible() else None

    def ask(self, words):
        self.press("Ctrl+F")
        self.type(words)
        self.press("Return")

    def notices(self):
        return [notice.text.text() for notice in self.window.notices.shown]

    def message(self):
        empty = self.window.grid.empty
        return empty.title.text() if empty.isVisible() else None

    def press(self, keys):
        """Keys go to whichever widget has the focus."""
        combination = QKeySequence(keys)[0]
        target = QApplication.activePopupWidget() or QApplication.focusWidget() or self.window
        QTest.keyClick(target, combination.key(), combination.keyboardModifiers())
        self.settle()

    def type(self, text):
        for letter in text:
            QTest.keyClick(QApplication.focusWidget(), letter)
        self.settle()

    def click(self, text, inside=None, wait=True):
        """Click the visible button that has this text."""
        buttons = (inside or self.window).findChildren(QAbstractButton)
        found = next(b for b in buttons if b.isVisible() and b.text().strip() == text)
        assert found.isEnabled()
        QTest.mouseClick(found, LEFT)
        if wait:
            self.settle()

    def tile(self, name, modifier=PLAIN, double=False):
        index = self.view.model().index(self.names().index(name))
        self.view.scrollTo(index)
        centre = self.view.visualRect(index).center()
        QTest.mouseClick(self.view.viewport(), LEFT, modifier, centre)
        if double:
            QTest.mouseDClick(self.view.viewport(), LEFT, modifier, centre)
        self.settle()

    def line(self, text):
        flags = Qt.MatchFlag.MatchExactly | Qt.MatchFlag.MatchRecursive
        return self.window.sidebar.findItems(text, flags)[0]

    def side(self, text):
        sidebar = self.window.sidebar
        centre = sidebar.visualItemRect(self.line(text)).center()
        QTest.mouseClick(sidebar.viewport(), LEFT, pos=centre)
        self.settle()

    def pick(self, box, text):
        QTest.mouseClick(box, LEFT)
        options = box.view()
        options.setCurrentIndex(options.model().index(box.findText(text), 0))
        QTest.keyClick(options, Qt.Key.Key_Return)
        self.settle()

    def choose(self, path):
        """Type a path into the file dialog that is open."""
        dialog = next(d for d in self.window.findChildren(QFileDialog) if d.isVisible())
        field = dialog.findChild(QLineEdit, "fileNameEdit")
        field.setText(str(path))
        QTest.keyClick(field, Qt.Key.Key_Return)
        self.focus()

    def drop(self, *paths, wait=True, image=None):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        if image:
            data.setImageData(image)
        offered = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
        shift = Qt.KeyboardModifier.ShiftModifier  # which proposes a move
        QApplication.sendEvent(
            self.window, QDragEnterEvent(QPoint(500, 300), offered, data, LEFT, shift)
        )
        dropped = QDropEvent(QPointF(500, 300), offered, data, LEFT, shift)
        QApplication.sendEvent(self.window, dropped)
        if wait:
            self.settle()
        return dropped.dropAction()


@pytest.fixture(scope="session")
def warm_workers():
    """Starting processes is most of the cost of opening a window, so most tests borrow these."""
    with Workers() as workers:
        yield workers


@pytest.fixture(autouse=True)
def _no_leaked_threads(warm_workers):
    before = set(threading.enumerate())
    yield
    before |= {worker.thread for worker in warm_workers._all}
    leaked = [thread.name for thread in threading.enumerate() if thread not in before]
    assert not leaked, f"Threads outlived the test: {leaked}"


@pytest.fixture(scope="session")
def indexed(tmp_path_factory, tiny_weights):
    """The folders of a library and of its dozen models. Tests change neither."""
    models = write_models(tmp_path_factory.mktemp("indexed") / "models")
    with Library(models.with_name("library")) as library:
        library.index(models, weights=tiny_weights)
    return library.folder, models


@pytest.fixture
def borrowed_workers(warm_workers, monkeypatch):
    """Parametrise this away to have a library start and end processes of its own."""
    lent = Mock(wraps=warm_workers, close=Mock(), trim=Mock())
    monkeypatch.setattr(engine, "Workers", lambda: lent)


@pytest.fixture
def visitor(qtbot, _no_leaked_threads, _private_data, borrowed_workers):
    """A user who has not yet opened a window."""
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    user = User(qtbot, Launcher())
    yield user
    if user.window:
        user.window.close()
        user.window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def newcomer(visitor, tmp_path, tiny_weights):
    """A user at an empty library."""
    with Library(tmp_path / "library") as library:
        library.index(weights=tiny_weights)
    visitor.start(library.folder)
    return visitor


@pytest.fixture
def user(visitor, indexed, tmp_path):
    """A user at a library of a dozen models."""
    visitor.start(shutil.copytree(indexed[0], tmp_path / "library"))
    return visitor


@pytest.fixture(scope="session")
def siglip_weights(tmp_path_factory, tiny_weights):
    return with_siglip(tiny_weights, tmp_path_factory.mktemp("weights") / "with siglip")


@pytest.fixture(scope="session")
def shapes_only(tmp_path_factory, indexed, siglip_weights):
    """The folder of a library of the dozen models that has yet to add SigLIP."""
    folder = shutil.copytree(indexed[0], tmp_path_factory.mktemp("shapes") / "library")
    with Library(folder) as library:
        library.use_weights(siglip_weights, shapes_only=True)
    return folder
