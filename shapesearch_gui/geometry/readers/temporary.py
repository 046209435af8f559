"""Temporary copies of a model, for the libraries that read only from disk."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shapesearch_gui.geometry.readers import refusals


@contextmanager
def copy(data: bytes, suffix: str) -> Iterator[str]:
    """A file with these bytes, alone in its folder, so that a library finds nothing beside it."""
    with (
        refusals.disk_errors(),
        tempfile.TemporaryDirectory(prefix="shapesearch-", ignore_cleanup_errors=True) as folder,
    ):
        file = Path(folder, f"model{suffix}")
        file.write_bytes(data)
        yield str(file)
