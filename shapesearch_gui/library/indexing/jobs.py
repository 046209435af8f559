"""What a run of the pipeline has under way: files, and the parts that they wait for."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from shapesearch_gui.errors import ReadError
from shapesearch_gui.library.file_tasks import Description, File, Identity
from shapesearch_gui.library.found_parts import FoundPart
from shapesearch_gui.library.store import contents, parts
from shapesearch_gui.library.store.database import Connection
from shapesearch_gui.library.store.setups import Setup


@dataclass
class FileJob:
    file: File
    attempt: int = 1
    identity: Identity | None = None  # once the file has been hashed
    correction: str | None = None  # the user's up direction
    methods: Sequence[str] = ()  # the descriptors that have yet to embed it
    draw: bool = True  # whether it needs a thumbnail
    awaited: int = 0  # how many of its parts are under way
    held: dict[int, int] = field(default_factory=dict)  # the stored parts' contents, by number
    described: Description | None = None  # while it only waits for parts
    error: ReadError | None = None  # that a part met, and another run may not


@dataclass(eq=False)
class PartJob:
    file: File  # the first that holds it
    part: FoundPart
    digest: str
    methods: Sequence[str]
    draw: bool
    waiting: list[tuple[FileJob, int]] = field(default_factory=list)  # with its number in each


class PartQueue:
    """Gives each distinct part one job, however many files hold it and in whatever pose."""

    def __init__(self, setup: Setup) -> None:
        self.to_read: deque[PartJob] = deque()
        self._setup = setup
        self._under_way: list[PartJob] = []

    @property
    def started(self) -> int:
        return len(self._under_way) - len(self.to_read)

    def add(self, db: Connection, holder: FileJob, part: FoundPart) -> None:
        """Note the part's content in `holder` if it is complete, and else have `holder` wait."""
        same = (job for job in self._under_way if part.fingerprint.matches(job.part.fingerprint))
        if not (job := next(same, None)):
            stored = parts.same_part(db, part.fingerprint)
            digest = contents.hash_of(db, stored) if stored else part.digest
            known = contents.find(db, digest, self._setup)
            if known and known.complete:
                holder.held[part.number] = known.id
                return
            job = PartJob(holder.file, part, digest, *contents.lacking(db, known, self._setup))
            self._under_way.append(job)
            self.to_read.append(job)
        job.waiting.append((holder, part.number))
        holder.awaited += 1

    def finish(self, job: PartJob, content: int | None) -> list[FileJob]:
        """The files that now wait for no part. Without a `content`, they go without this one."""
        self._under_way.remove(job)
        ready = []
        for holder, number in job.waiting:
            holder.held |= {number: content} if content else {}
            holder.awaited -= 1
            ready += [] if holder.awaited else [holder]
        return ready
