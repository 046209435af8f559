"""What is known of entries: from the database if stored, else from their files."""

from contextlib import suppress

from shapesearch_gui.errors import LibraryError, PassingError
from shapesearch_gui.geometry.alignment.relation import Match
from shapesearch_gui.library.candidate import Candidate
from shapesearch_gui.library.records import Entry
from shapesearch_gui.library.store import verdicts
from shapesearch_gui.library.store.database import Database
from shapesearch_gui.library.verification.pairs import PairVerifier
from shapesearch_gui.library.verification.traits import Traits, read_traits
from shapesearch_gui.processes.workers import Workers
from shapesearch_gui.progress import Progress


class Evidence:
    """Each method raises `ReadError` if it needs a file that is out of reach or has changed."""

    def __init__(self, database: Database, workers: Workers) -> None:
        self._database, self._workers = database, workers
        self.verifier = PairVerifier(database, workers, revisions=False)

    def model(self, entry: Entry) -> Candidate:
        with self._database.read() as db:
            if found := verdicts.models(db, [entry.content]):
                return found[0]
        raise PassingError("The model is no longer in the library.")

    def match(self, keeper: Entry, other: Entry, progress: Progress) -> Match | None:
        return self.verifier.match(self.model(keeper), self.model(other), progress)

    def traits(self, entry: Entry, progress: Progress) -> Traits:
        progress.check()
        with self._database.read() as db:
            if stored := verdicts.traits_of(db, entry.content):
                return Traits.decode(stored)
        traits = self._workers.call(read_traits, self.model(entry), progress=progress)
        with suppress(LibraryError), verdicts.quietly(self._database) as db:  # a read-only disk
            verdicts.save_traits(db, entry.content, traits.encode(), traits.colour_key)
        return traits
