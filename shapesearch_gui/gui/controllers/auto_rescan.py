"""Decides when the library's folders are scanned without being asked."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from shapesearch_gui.gui.session import INDEXING, Session
from shapesearch_gui.library.records import IndexReport
from shapesearch_gui.locations import cache_folder, data_folder
from shapesearch_gui.progress import Progress

if TYPE_CHECKING:
    from shapesearch_gui.gui.controllers.folder_watcher import FolderWatcher

Work = Callable[[Progress], IndexReport]
Done = Callable[[IndexReport], None]
SETTLE_MS = 1500  # a file that is being copied changes many times
RESCAN_SECONDS = 300  # network shares announce no changes, nor does a drive that comes back
RESCAN_SHARE = 0.05  # of the time, at most, for a library that is slow to scan


class AutoRescan(QObject):
    """Scans the folders when the system reports a change in them, and at intervals."""

    def __init__(self, session: Session, scan: Callable[[Work, Done | None], None]) -> None:
        """`scan` starts an indexing job."""
        super().__init__(session)
        self._session, self._library, self._jobs = session, session.library, session.jobs
        self._scan = scan
        self.paused = False  # The user cancelled, so nothing starts by itself.
        self._watcher: FolderWatcher | None = None
        self._watched: set[Path] = set()
        self._touched: set[Path] = set()
        self._settle = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._settle.timeout.connect(self._scan_touched)
        self._again = QTimer(self, singleShot=True)
        self._again.timeout.connect(self.scan_all)

    def follow(self) -> None:
        """Watch the library's folders, as the settings say."""
        overview = self._session.overview
        wanted = overview.folders if overview and self._session.settings.watch else []
        folders = {f.path for f in wanted if not (f.offline or self._library.read_only)}
        if folders != self._watched:
            self._watched = folders
            self._jobs.latest("watch", lambda _: self._watch(folders))

    def scan_all(self) -> None:
        """Scan every folder now, and again at intervals."""
        if self._library.read_only:
            return
        self._again.start(RESCAN_SECONDS * 1000)
        if self.paused or not self._session.settings.watch or self._jobs.busy(INDEXING):
            return
        started = time.monotonic()

        def done(report: IndexReport) -> None:
            if not report.embedded:
                pause = max(RESCAN_SECONDS, (time.monotonic() - started) / RESCAN_SHARE)
                self._again.start(int(pause * 1000))

        self._scan(lambda progress: self._library.index(progress=progress, shapes_only=True), done)

    def close(self) -> None:
        """Stop watching. Call it after the session's jobs have ended."""
        self._settle.stop()
        self._again.stop()
        if self._watcher:
            self._watcher.close()

    def _watch(self, folders: set[Path]) -> None:
        from shapesearch_gui.gui.controllers.folder_watcher import FolderWatcher

        ours = (self._library.folder, data_folder(), cache_folder())
        self._watcher = self._watcher or FolderWatcher(
            lambda folder: self._jobs.post(lambda: self._touch(folder)), ours
        )
        self._watcher.follow(folders)

    def _touch(self, folder: Path) -> None:
        self._touched.add(folder)
        self._settle.start()

    def _scan_touched(self) -> None:
        if self._jobs.busy(INDEXING):
            self._settle.start()
            return
        touched, self._touched = self._touched, set()
        groups = {root: [p for p in touched if p.is_relative_to(root)] for root in self._watched}

        def work(progress: Progress) -> IndexReport:
            parts = [_common_folder(inside, root) for root, inside in groups.items() if inside]
            return self._library.index(parts, progress=progress, shapes_only=True)

        if any(groups.values()) and not self.paused:
            self._scan(work, None)


def _common_folder(folders: Iterable[Path], root: Path) -> Path:
    """The deepest folder that held them all, and is still there."""
    part = Path(os.path.commonpath(list(folders)))
    while part != root and not part.is_dir():
        part = part.parent
    return part
