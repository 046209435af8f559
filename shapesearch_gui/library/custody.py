"""Renames and deletes saved weights without leaving a library pointing at nothing."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from shapesearch_gui.descriptors import shelf
from shapesearch_gui.errors import WeightsError
from shapesearch_gui.library import builds, setups
from shapesearch_gui.library.catalogue import Catalogue
from shapesearch_gui.library.places import library_folder, list_libraries
from shapesearch_gui.locations import DATABASE

_PATIENCE = 3.0  # seconds; enough for a look for changes to end


def rename_weights(name: str, new_name: str, libraries: Iterable[Path] = ()) -> None:
    """The user's named libraries follow the new name, and so do those in `libraries`."""
    with _users(name, libraries) as users:
        shelf.rename_weights(name, new_name)
        for catalogue in users:
            setups.repoint(catalogue, name, new_name)


def delete_weights(name: str, libraries: Iterable[Path] = ()) -> None:
    """Refused while one of those libraries searches with the set, or is changing to it."""
    with _users(name, libraries) as users:
        for catalogue, stored in users.items():
            if name in (stored.current.weights, stored.next and stored.next.weights):
                raise WeightsError(
                    f"The library “{catalogue.folder.name}” uses the weights “{name}”. "
                    "Give it other weights first."
                )
            if any(setup.weights == name for setup in stored.earlier):
                raise WeightsError(
                    f"The library “{catalogue.folder.name}” finds some of its models only with the "
                    f"weights “{name}”. Index it while all its drives are there first."
                )
        shelf.delete_weights(name)
        for catalogue in users:
            setups.repoint(catalogue, name, None)


@contextmanager
def _users(name: str, libraries: Iterable[Path]) -> Iterator[dict[Catalogue, setups.Setups]]:
    """The libraries that refer to the set. None of them is indexed meanwhile."""
    folders = {folder.resolve() for folder in (*list_libraries(), library_folder(), *libraries)}
    with ExitStack() as held:
        users = {}
        for folder in sorted(folder for folder in folders if (folder / DATABASE).is_file()):
            catalogue = held.enter_context(closing(Catalogue(folder)))
            if all(setup.weights != name for setup in _stored(catalogue).all):
                continue
            lock = catalogue.indexing_lock()
            if not builds.try_lock(lock, _PATIENCE):
                raise WeightsError(
                    f"The library “{folder.name}” refers to the weights “{name}”, and is being "
                    "indexed. Try again when that has ended."
                )
            held.callback(lock.release)
            users[catalogue] = _stored(catalogue)
        yield users


def _stored(catalogue: Catalogue) -> setups.Setups:
    with catalogue.read() as db:
        return setups.stored(db)
