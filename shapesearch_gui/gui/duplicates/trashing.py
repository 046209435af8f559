"""Move to trash: the checks, the list to confirm, the move and its report."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from shapesearch_gui.gui.duplicates.trash_dialog import TrashDialog
from shapesearch_gui.gui.localised import file_size
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.wording import counted
from shapesearch_gui.library.duplicates import Duplicates, GroupMember, TrashList

LANE = "trash"


class Trashing:
    """Runs the two jobs of "Move to trash", with the user's answer between them."""

    def __init__(self, parent: QWidget, session: Session, duplicates: Duplicates) -> None:
        self._parent, self._session, self._duplicates = parent, session, duplicates

    @property
    def busy(self) -> bool:
        return self._session.jobs.busy(LANE)

    def begin(self, members: Sequence[GroupMember]) -> None:
        work = partial(self._duplicates.plan_trash, members)
        self._session.jobs.start(LANE, work, self._ask, name="Checking the files")

    def _ask(self, plan: TrashList) -> None:
        TrashDialog(self._parent, plan, partial(self._move, plan)).open()

    def _move(self, plan: TrashList) -> None:
        work = partial(self._duplicates.trash, plan)
        self._session.jobs.start(LANE, work, self._report, name="Moving to the trash")

    def _report(self, done: TrashList) -> None:
        self._session.refresh()
        news = f"Moved {counted(len(done.moves), 'file')} ({file_size(done.size)}) to the trash."
        if not done.refused:
            self._session.tell(news)
            return
        reasons = {refusal.reason for refusal in done.refused}
        why = f" {reasons.pop()}" if len(reasons) == 1 else ""
        stayed = f"{counted(len(done.refused), 'file')} stayed.{why}"
        details = "Details", partial(self._ask, replace(done, moves=()))
        self._session.warn(f"{news if done.moves else 'Nothing was moved.'} {stayed}", details)
