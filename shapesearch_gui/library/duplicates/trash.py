"""Moves spare copies to the system's trash: the one thing that is ever done to users' files."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.alignment.relation import Match
from shapesearch_gui.geometry.readers import sources
from shapesearch_gui.library import file_tasks, paths
from shapesearch_gui.library.duplicates import keepers
from shapesearch_gui.library.duplicates.evidence import Evidence
from shapesearch_gui.library.duplicates.records import GroupMember, Move, Refusal, TrashList
from shapesearch_gui.library.duplicates.referrers import Referrers
from shapesearch_gui.library.records import Entry
from shapesearch_gui.library.store import folders, inheritance, verdicts
from shapesearch_gui.library.verification import alignment_tasks
from shapesearch_gui.locations import cache_folder
from shapesearch_gui.progress import Progress

if TYPE_CHECKING:
    from shapesearch_gui.library.library import Library

_ONE_FILE = "It is a link, or the same file as its keeper under another path."


class _Refused(Exception):
    """A guard keeps a file where it is. The message says why."""


class Trash:
    """Checks every guard when it makes a list, and again for each file just before it goes."""

    def __init__(self, library: Library, evidence: Evidence) -> None:
        self._library, self._database, self._evidence = library, library.database, evidence
        self._workers = library.engine.index_workers
        self._referrers = Referrers(self._workers)

    def plan(self, members: Iterable[GroupMember], progress: Progress) -> TrashList:
        unique = {member.entry.id: member for member in members}.values()
        refused = [
            Refusal(member.entry, f"It is not spare: it {member.reason or 'is the one to keep'}.")
            for member in unique
            if not member.keeper
        ]
        moves = [Move(m.entry, m.keeper, m.to_keeper) for m in unique if m.keeper and m.to_keeper]
        passed = self._each(moves, progress, move=False)
        return TrashList(passed.moves, (*refused, *passed.refused))

    def carry_out(self, plan: TrashList, progress: Progress) -> TrashList:
        with _turn(progress):
            return self._each(plan.moves, progress, move=True)

    def _each(self, moves: Iterable[Move], progress: Progress, move: bool) -> TrashList:
        moves = list(moves)
        with self._database.read() as db:
            tops, dismissals = folders.tops(db), verdicts.Dismissals(db)
        needed = self._referrers.find([one.entry.path for one in moves], tops, progress)
        keeping = {one.keeper.id for one in moves}
        passed, refused = [], []
        progress.stage("Moving to the trash" if move else "Checking the files", len(moves))
        for one in moves:
            try:
                if one.entry.id in keeping:
                    raise _Refused("It is the keeper of another file in the list.")
                if referrer := needed.get(one.entry.path):
                    raise _Refused(f"{paths.shown(referrer)} refers to it.")
                if dismissals.part(one.entry, one.keeper):
                    raise _Refused("It has been marked as not a duplicate.")
                checked, stamps = self._checked(one, progress)
                if move:
                    self._move(checked, stamps, progress)
                passed.append(checked)
            except _Refused as refusal:
                refused.append(Refusal(one.entry, str(refusal)))
            progress.advance()
        return TrashList(tuple(passed), tuple(refused))

    def _checked(self, move: Move, progress: Progress) -> tuple[Move, dict[Path, str]]:
        """The move as it stands now, and the stamps of the files that it rests on."""
        spare, stamps = self._unchanged(move.entry, "It", progress)
        keeper, more = self._unchanged(move.keeper, "Its keeper", progress)
        if keepers.in_archive(spare):
            raise _Refused("It is in an archive.")
        if keepers.link_between(spare, keeper):
            raise _Refused(_ONE_FILE)
        if keepers.in_trash(keeper):
            raise _Refused("Its keeper lies in a trash folder.")
        match: Match | None = Match("identical")
        if spare.content != keeper.content:
            try:
                match = self._evidence.match(keeper, spare, progress)
                traits = (self._evidence.traits(entry, progress) for entry in (spare, keeper))
                if lacking := keepers.loss(match, *traits):
                    raise _Refused(f"It is not spare: it has {lacking}.")
            except ReadError as error:
                raise _Refused(f"It cannot be compared with its keeper. {error}") from None
        assert match is not None
        return Move(spare, keeper, match), stamps | more

    def _unchanged(
        self, entry: Entry, subject: str, progress: Progress
    ) -> tuple[Entry, dict[Path, str]]:
        """The entry with its present marks, if its file has the bytes that were verified."""
        present = self._library.entry_at(entry.path)
        if present is None or present.id != entry.id:
            raise _Refused(f"{subject} is no longer in the library.")
        try:
            identity = self._workers.call(file_tasks.identify, entry.path, progress=progress)
        except ReadError as error:
            raise _Refused(f"{subject} cannot be read. {error}") from None
        if not identity.hash == present.hash == entry.hash:
            raise _Refused(f"{subject} has changed since it was verified.")
        return present, {sources.container(entry.path): identity.stamp, **identity.companions}

    def _move(self, move: Move, stamps: dict[Path, str], progress: Progress) -> None:
        """The marks pass first, so that a kill at any point leaves them with a file."""
        spare, keeper, up = move.entry, move.keeper, None
        if spare.up and not keeper.up:
            try:
                pair = map(self._evidence.model, (keeper, spare))
                up = self._workers.call(alignment_tasks.turn_up, *pair, spare.up, progress=progress)
            except ReadError as error:
                raise _Refused(f"It cannot be compared with its keeper. {error}") from None
        with self._database.write() as db:
            bequest = inheritance.bequeath(db, spare, keeper)
        try:
            _send(spare.path, keeper.path, stamps)
        except _Refused:
            with self._database.write() as db:
                inheritance.revoke(db, bequest)
            raise
        with self._database.write() as db:
            inheritance.record_trashed(db, spare, keeper, up)


def _send(spare: Path, keeper: Path, stamps: dict[Path, str]) -> None:
    from send2trash import TrashPermissionError

    if sys.platform == "win32":  # The library's other way deletes what it cannot recycle.
        from send2trash.win.modern import send2trash
    else:
        from send2trash import send2trash
    try:
        if _mounted_twice(spare, Path(os.path.realpath(keeper))):
            raise _Refused(_ONE_FILE)
        if any(paths.stamp_now(file) != stamp for file, stamp in stamps.items()):
            raise _Refused("It or its keeper has changed since it was verified.")
        send2trash(spare)
    except TrashPermissionError:
        raise _Refused("Its drive has no trash.") from None
    except OSError as error:
        raise _Refused(f"It cannot be moved to a trash: {error.strerror or error}.") from None


def _mounted_twice(spare: Path, keeper: Path) -> bool:
    """Whether these are one file, seen through two mounts whose devices and inodes differ."""
    if paths.folded(spare.name) != paths.folded(keeper.name) or not keeper.is_file():
        return False
    own, theirs = spare.stat(), keeper.stat()
    # No copy has its source's time of change. A union of drives gives itself away only by this.
    times = {(status.st_mtime_ns, status.st_ctime_ns) for status in (own, theirs)}
    if own.st_dev != theirs.st_dev and len(times) == 1:
        return True
    # A new name is in no cache, so the other mount must ask the server. Scans pass over "._".
    with tempfile.NamedTemporaryFile(dir=spare.parent, prefix="._shapesearch-") as probe:
        return keeper.with_name(Path(probe.name).name).exists()


@contextmanager
def _turn(progress: Progress) -> Iterator[None]:
    """One run at a time for all libraries, since each might trash the other's keeper."""
    from filelock import FileLock

    cache_folder().mkdir(parents=True, exist_ok=True)
    lock = FileLock(cache_folder() / "trash.lock")
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.2)
        except TimeoutError:
            progress.stage("Waiting for other files to be moved to the trash")
    try:
        yield
    finally:
        lock.release()
