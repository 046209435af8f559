"""Correcting one model's up direction."""

from dataclasses import replace

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.library.engine import Engine
from shapesearch_gui.library.records import Entry
from shapesearch_gui.library.search import queries
from shapesearch_gui.library.store import contents, setups
from shapesearch_gui.library.store.database import Database
from shapesearch_gui.progress import Progress


def set_up(
    database: Database, engine: Engine, entry: Entry, up: str | None, progress: Progress
) -> None:
    """It takes no turn behind a long indexing run. Copies with the same bytes turn with it."""
    identity = queries.identify(engine, entry.path, progress)
    if identity.hash != entry.hash:
        raise LibraryError(f"{entry.name} has changed. Index its folder again first.")
    while True:  # again only if the library has changed its weights meanwhile
        with database.read() as db:
            setup = setups.stored(db).current
        correction = None if up is None else setups.check_up(up)
        if correction == setup.up == "auto":
            correction = None
        described = queries.describe(
            engine, identity, setup, correction or setup.up, progress, draw=True
        )
        if setup.fingerprints.keys() - described.embeddings.keys():
            raise LibraryError(
                f"{entry.name} cannot be embedded anew while a network is unavailable."
            )
        with database.write() as db:
            if setups.stored(db).current == setup:
                contents.correct(db, entry.content, correction)
                # Its parts stay as they are, since other files may hold them too.
                contents.save(db, entry.hash, replace(described, parts=None), setup, correction)
                return
