"""Renames and deletes saved weights without leaving a library pointing at nothing."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from shapesearch_gui.descriptors.weights import saved_sets
from shapesearch_gui.errors import WeightsError
from shapesearch_gui.library.library_folders import library_folder, list_libraries
from shapesearch_gui.library.search import index_files
from shapesearch_gui.library.store import setups
from shapesearch_gui.library.store.database import Database
from shapesearch_gui.locations import DATABASE

_PATIENCE = 3.0  # seconds; enough for a look for changes to end


def rename_weights(name: str, new_name: str, libraries: Iterable[Path] = ()) -> None:
    """The user's named libraries follow the new name, and so do those in `libraries`."""
    with _users(name, libraries) as users:
        saved_sets.rename_weights(name, new_name)
        for database in users:
            setups.repoint(database, name, new_name)


def delete_weights(name: str, libraries: Iterable[Path] = ()) -> None:
    """Refused while one of those libraries searches with the set, or is changing to it."""
    with _users(name, libraries) as users:
        for database, stored in users.items():
            if name in (stored.current.weights, stored.next and stored.next.weights):
                raise WeightsError(
                    f"The library “{database.folder.name}” uses the weights “{name}”. "
                    "Give it other weights first."
                )
            if any(setup.weights == name for setup in stored.earlier):
                raise WeightsError(
                    f"The library “{database.folder.name}” finds some of its models only with the "
                    f"weights “{name}”. Index it while all its drives are there first."
                )
        saved_sets.delete_weights(name)
        for database in users:
            setups.repoint(database, name, None)


@contextmanager
def _users(name: str, libraries: Iterable[Path]) -> Iterator[dict[Database, setups.Setups]]:
    """The libraries that refer to the set. None of them is indexed meanwhile."""
    folders = {folder.resolve() for folder in (*list_libraries(), library_folder(), *libraries)}
    with ExitStack() as held:
        users = {}
        for folder in sorted(folder for folder in folders if (folder / DATABASE).is_file()):
            database = held.enter_context(closing(Database(folder)))
            if all(setup.weights != name for setup in _stored(database).all):
                continue
            lock = database.indexing_lock()
            if not index_files.try_lock(lock, _PATIENCE):
                raise WeightsError(
                    f"The library “{folder.name}” refers to the weights “{name}”, and is being "
                    "indexed. Try again when that has ended."
                )
            held.callback(lock.release)
            users[database] = _stored(database)
        yield users


def _stored(database: Database) -> setups.Setups:
    with database.read() as db:
        return setups.stored(db)
