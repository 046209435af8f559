"""The main window: it puts the panes together, and holds no state of its own."""

import numpy as np
from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QKeyEvent, QPaintEvent
from PySide6.QtWidgets import QMainWindow, QMenu, QSplitter, QStackedWidget, QTabWidget, QWidget

from shapesearch_gui.gui import actions
from shapesearch_gui.gui.commands import Commands
from shapesearch_gui.gui.controllers.edits import Edits
from shapesearch_gui.gui.controllers.library_jobs import LibraryJobs
from shapesearch_gui.gui.dialogs.libraries import LibraryMenu
from shapesearch_gui.gui.drops import Drops
from shapesearch_gui.gui.duplicates.compare import CompareTab
from shapesearch_gui.gui.duplicates.page import DuplicatesPage
from shapesearch_gui.gui.grid.pane import GridPane
from shapesearch_gui.gui.inspectors.enlarge import Enlarge
from shapesearch_gui.gui.inspectors.groups_tab import GroupsTab
from shapesearch_gui.gui.inspectors.spheres_tab import SpheresTab
from shapesearch_gui.gui.organising import Organising
from shapesearch_gui.gui.panels.details import Details
from shapesearch_gui.gui.panels.notices import Notices
from shapesearch_gui.gui.panels.problems import ProblemsPage
from shapesearch_gui.gui.panels.sidebar import Sidebar
from shapesearch_gui.gui.panels.status_bar import StatusBar
from shapesearch_gui.gui.panels.toolbar import Toolbar
from shapesearch_gui.gui.pieces.controller import PieceController
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.viewer.opengl import prepare_window
from shapesearch_gui.gui.viewer.tools.view_tools import ViewTools
from shapesearch_gui.gui.viewer.viewport_pair import ViewportPair
from shapesearch_gui.gui.widgets import column
from shapesearch_gui.gui.wizard.launcher import WizardLauncher


class MainWindow(QMainWindow):
    """The main window, on one library."""

    painted = Signal()  # once, just after the first paint: the time to start loading things

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setWindowTitle("ShapeSearch")
        self.session = session
        session.setParent(self)
        self.library_jobs, self.edits = LibraryJobs(session), Edits(session)
        self.action = actions.make_actions(self)
        self._painted = False
        prepare_window(self)

        self.toolbar = Toolbar(session, self.action)
        self.sidebar = Sidebar(session)
        self.notices = Notices()
        self.grid = GridPane(session, self.action, self.library_jobs.second_pass)
        self.problems = ProblemsPage(session)
        self.viewports = ViewportPair(session)
        self.details = Details(session, self.viewports, self.action)
        self.tabs = QTabWidget()
        both = self.viewports.query, self.viewports.selected
        self.spheres = SpheresTab(session, *both)
        self.groups = GroupsTab(session, *both)
        self.compare = CompareTab(session, *both)
        self.tabs.addTab(self.details, "Details")
        self.tabs.addTab(self.spheres, "Spheres")
        self.tabs.addTab(self.groups, "View groups")
        self.tabs.addTab(self.compare, "Compare")
        self.tools = ViewTools(session, self.viewports, self.action, self.tabs, self.details)
        self.pieces = PieceController(session, self.action["contains"])
        self.tools.region_chosen.connect(self.pieces.find_region)
        self.duplicates = DuplicatesPage(session)
        self.status = StatusBar(session, self.action)
        self.libraries = LibraryMenu(self, session.settings, session.library.folder)
        train = self.toolbar.append(self.action["train"])
        self.training = WizardLauncher(self, session, self.library_jobs, train)
        self.commands = Commands(
            self, session, self.action, self.library_jobs, self.edits, self._selected_ids
        )
        self.organising = Organising(self, session, self.edits, self.sidebar, self.commands.ids)
        self._pages = {
            "models": self.grid,
            "duplicates": self.duplicates,
            "problems": self.problems,
        }
        self._centre = QStackedWidget()
        for page in self._pages.values():
            self._centre.addWidget(page)
        self.drops = Drops(self, self._centre, session, self.library_jobs)
        self._lay_out()
        self._connect()
        self._bind_pane_actions()

    def show_tab(self, tab: QWidget) -> None:
        self.tabs.setCurrentWidget(tab)
        tab.setFocus()

    def _lay_out(self) -> None:
        for title in actions.MENUS:
            actions.fill(self.menuBar().addMenu(title), title, self.action)
        self.addToolBar(self.toolbar)
        self.setStatusBar(self.status)
        middle = QWidget()
        middle.setLayout(column(self.notices, self.organising.bar, self._centre, spacing=0))
        middle.setMinimumWidth(340)
        self.viewer = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        self.viewer.addWidget(self.viewports)
        self.viewer.addWidget(self.tabs)
        self.viewer.setMinimumWidth(340)
        self.viewer.hide()
        self.panes = QSplitter(handleWidth=1, childrenCollapsible=False)
        for pane, stretch in ((self.sidebar, 0), (middle, 2), (self.viewer, 1)):
            self.panes.addWidget(pane)
            self.panes.setStretchFactor(self.panes.count() - 1, stretch)
        self.setCentralWidget(self.panes)
        settings = self.session.settings
        if not self.restoreGeometry(settings.geometry):
            self.resize(1280, 720)
        if not self.panes.restoreState(settings.panes):
            self.panes.setSizes([200, 620, 458])
        if not self.viewer.restoreState(settings.viewer):
            self.viewer.setSizes([290, 320])
        self.status.tile_side.setValue(settings.tile_side)
        self.grid.view.set_side(self.status.tile_side.value())
        self.grid.view.setFocus()
        self.tabs.sizeHint()  # Styling the hidden tabs now spares a stall when they first show.
        self.viewer.ensurePolished()
        Enlarge(
            self.session, self.action["enlarge"], self.viewer, self.tabs, (self.sidebar, middle)
        )

    def _connect(self) -> None:
        session, view, viewports = self.session, self.grid.view, self.viewports
        session.told.connect(self.notices.tell)
        session.announced.connect(self.notices.announce)
        session.warned.connect(self.notices.warn)
        session.withdrawn.connect(self.notices.withdraw)
        self.libraries.refused.connect(session.warned)
        session.location_changed.connect(self._show_page)
        session.library_changed.connect(self._show_page)
        view.chosen.connect(self.action["find_similar"].trigger)
        view.typed.connect(self.toolbar.search_box.type_in)
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(self._show_model_menu)
        self.toolbar.search_box.left.connect(view.setFocus)
        self.status.tile_side.valueChanged.connect(view.set_side)
        self.sidebar.folder_menu.connect(self.commands.folder_menu)
        self.problems.retry_asked.connect(lambda: self.library_jobs.rescan(retry=True))
        self.duplicates.counted.connect(self.sidebar.set_duplicates)
        self.duplicates.compare_asked.connect(lambda: self.tabs.setCurrentWidget(self.compare))
        self.details.turned.connect(lambda up: self.library_jobs.set_up(self.commands.ids(), up))
        self.details.query_turned.connect(
            lambda entry, up: self.library_jobs.set_up([entry.id], up)
        )
        self.library_jobs.locate_asked.connect(self.commands.locate)
        self.details.tagged.connect(lambda tag, on: self.edits.tag(self.commands.ids(), tag, on))
        viewports.query_loader.changed.connect(self._show_query_thumbnail)
        self.tools.menu_made.connect(self.details.inside.add_to_menu)
        self.drops.tiles_dropped.connect(self.action["find_similar"].trigger)
        self.drops.text_pasted.connect(self.toolbar.search_box.type_in)
        self.painted.connect(viewports.begin)
        self.painted.connect(self.library_jobs.begin)
        self.painted.connect(self.training.offer)

    def _bind_pane_actions(self) -> None:
        slider = self.status.tile_side
        self.action["libraries"].setMenu(self.libraries)
        self.commands.bind(
            {
                "train": self.training.open_wizard,
                "weights": self.training.open_weights,
                "paste": self.drops.paste,
                "focus_search": lambda: self.toolbar.search_box.setFocus(
                    Qt.FocusReason.ShortcutFocusReason
                ),
                "filter_size": self.toolbar.size_filter.drop_down,
                "preferences": self._open_preferences,
                "compare": lambda: self.tabs.setCurrentWidget(self.compare),
                "save_search": self.organising.save_search,
                "add_tag": self._ask_for_tag,
                "spheres": lambda: self.show_tab(self.spheres),
                "groups": lambda: self.show_tab(self.groups),
                "larger": lambda: slider.setValue(slider.value() + slider.singleStep()),
                "smaller": lambda: slider.setValue(slider.value() - slider.singleStep()),
                "home": self.viewports.reset_view,
                "stop": self.status.cancel.click,
            }
        )

    def _selected_ids(self) -> np.ndarray:
        page = self.duplicates if self.session.location.page == "duplicates" else self.grid
        return page.selected_ids()

    def _open_preferences(self) -> None:
        from shapesearch_gui.gui.dialogs.preferences import Preferences

        Preferences(self.session, self.library_jobs, self.training.open_weights, self).show()

    def _ask_for_tag(self) -> None:
        self.tabs.setCurrentWidget(self.details)
        self.details.new_tag.setFocus()

    def _show_page(self) -> None:
        self._centre.setCurrentWidget(self._pages[self.session.location.page])
        self.viewer.setVisible(self.session.previewing)

    def _show_query_thumbnail(self) -> None:
        loader = self.viewports.query_loader
        if loader.facts and loader.picture:
            self.toolbar.query.set_image(loader.facts.path, loader.picture)

    def _show_model_menu(self, point: QPoint) -> None:
        if self.session.selected:
            menu = actions.fill(QMenu(self), "&Model", self.action)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.popup(self.grid.view.viewport().mapToGlobal(point))

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._painted:
            self._painted = True
            QTimer.singleShot(0, self, self.painted.emit)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Not a shortcut, so that a popup or a completer gets the key first.
        if event.key() == Qt.Key.Key_Escape:
            if not self.tools.put_away():
                self.commands.escape()
        else:
            super().keyPressEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        settings = self.session.settings
        settings.geometry = self.saveGeometry()
        settings.tile_side = self.status.tile_side.value()
        if self.viewer.isVisible():
            settings.panes, settings.viewer = self.panes.saveState(), self.viewer.saveState()
        self.edits.clear()  # Else it signals from its destructor.
        self.viewports.release()
        self.hide()  # A job may take a moment to stop, and nobody need watch that.
        self.training.close()
        self.session.close()
        self.library_jobs.close()
