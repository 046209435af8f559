import pytest

from shapesearch_gui.geometry.readers import load


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Load some content from a file with the given suffix."""
    folder = tmp_path_factory.mktemp("content")

    def read(suffix, content):
        path = folder / f"model.{suffix}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load(path)

    return read
