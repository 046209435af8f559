import pytest

from shapesearch_gui.geometry.readers import load, load_model
from tests.geometry.readers.writers import write


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Load some content from a file with the given suffix."""
    folder = tmp_path_factory.mktemp("content")

    def read(suffix, content):
        return load(write(folder / f"model.{suffix}", content))

    return read


@pytest.fixture
def read_model(tmp_path):
    """Load the parts of some content, which may have other files beside it."""

    def read_model(suffix, content, others=None):
        for name, data in {f"model.{suffix}": content, **(others or {})}.items():
            write(tmp_path / "kit" / name, data)
        return load_model(tmp_path / "kit" / f"model.{suffix}")

    return read_model
