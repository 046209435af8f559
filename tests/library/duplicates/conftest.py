import pytest

from shapesearch_gui.library.library import Library
from tests.library.duplicates.shelf import Shelf


@pytest.fixture(scope="package")
def library(tmp_path_factory, tiny_weights):
    """One for all the tests, since its worker processes are slow to start."""
    with Library(tmp_path_factory.mktemp("library")) as library:
        library.index(weights=tiny_weights)
        yield library


@pytest.fixture
def shelf(library, tmp_path):
    shelf = Shelf(library, tmp_path / "models")
    yield shelf
    shelf.duplicates.restore()
    library.remove_folder(shelf.folder)
    with library.database.write() as db:  # Else its marks would follow the next test's files.
        db.execute("DELETE FROM departures")
        db.execute("UPDATE contents SET up = NULL")
