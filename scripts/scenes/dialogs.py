"""Menus and dialogs, and the wizard's states that need no training."""

from collections.abc import Iterator

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QAbstractButton, QDialog

from scripts.scenes.camera import Scene, on_top, select, settle
from scripts.scenes.states import folder_of, with_chairs
from shapesearch_gui.gui.app import Launcher
from shapesearch_gui.gui.dialogs.preferences import Preferences
from shapesearch_gui.gui.dialogs.questions import confirm
from shapesearch_gui.gui.wizard.sources import DataSource


def weights(launcher: Launcher) -> Iterator[Scene]:
    """It switches to the thorough weights, whose backbone is a large download."""
    window, chairs = with_chairs(launcher)
    window.action["preferences"].trigger()
    preferences = on_top()
    assert isinstance(preferences, Preferences)
    yield "preferences", preferences
    next(c for c in preferences.findChildren(QAbstractButton) if c.text() == "thorough").click()
    yield "preferences-switch", preferences
    preferences.weights.switch.click()
    settle(window)
    preferences.close()
    window.session.browsing.search(min(chairs.iterdir()))
    window.tabs.setCurrentWidget(window.groups)
    yield "thorough-groups", window
    window.action["weights"].trigger()
    yield "weights", on_top()


def dialogs(launcher: Launcher) -> Iterator[Scene]:
    window, chairs = with_chairs(launcher)
    select(window, 0)
    corner = QPoint(20, 20)
    text = "A file of that name is already there."
    for name, show in {
        "size": window.action["filter_size"].trigger,
        "model-menu": lambda: window.grid.view.customContextMenuRequested.emit(corner),
        "folder-menu": lambda: window.sidebar.folder_menu.emit(chairs, corner),
        "libraries-menu": lambda: window.libraries.popup(corner),
        "new-library": lambda: window.libraries.actions()[-2].trigger(),
        "confirm": lambda: confirm(window, "Replace hits.csv?", text, "Replace", print),
    }.items():
        show()
        shown = on_top()
        yield name, shown
        shown.close()
    for name in ("shortcuts", "about"):
        window.action[name].trigger()
        shown = next(found for found in window.findChildren(QDialog) if found.isVisible())
        yield name, shown
        shown.close()

    window.action["train"].trigger()
    settle(window)
    wizard = window.training.wizard
    assert wizard is not None
    yield "wizard-start", wizard
    wizard.data.take(DataSource("tags", "My tags"))
    yield "wizard-no-tags", wizard
    wizard.data.take(DataSource("folders", "My folders"))
    yield "wizard-one-class", wizard
    window.library_jobs.add([folder_of("Kitchen", "mugs", 5)])
    settle(window)
    wizard.data.take(DataSource("folders", "My folders"))
    settle(window)
    wizard.go(wizard.method)
    wizard.method.tabs.setCurrentWidget(wizard.method.advanced)
    wizard.method.advanced.rows["validation"].setText(1, "most")
    yield "wizard-wrong-setting", wizard
    wizard.method.advanced.reset()
    wizard.controller.request = wizard.method.request
    wizard.controller._set_state("paused", "The disk is full. Make some room, and try again.")
    yield "wizard-failed", wizard
    wizard.controller._set_state("trained")
    yield "wizard-not-compared", wizard
