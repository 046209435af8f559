"""Writes a file whole or not at all: after a kill or on a full disk, the old one is unharmed."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.geometry.readers import SUFFIXES


@contextmanager
def drafting(file: Path) -> Iterator[Path]:
    """A draft to write, which takes the file's place if the block ends well."""
    draft = file.parent / f".{uuid.uuid4().hex[:12]}.part"
    try:
        yield draft
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def replace_file(file: Path, content: bytes) -> None:
    """For the program's own files."""
    with drafting(file) as draft:
        draft.write_bytes(content)


@contextmanager
def replacing(file: Path, *, own_zip: bool = False) -> Iterator[Path]:
    """For a file that the user named, who may have named a model by mistake.

    A ZIP may be full of models. With `own_zip` the caller vouches that this one is not.
    """
    target = Path(os.path.realpath(file))  # a link stays a link
    if {file.suffix.lower(), target.suffix.lower()} & {*SUFFIXES, *(() if own_zip else (".zip",))}:
        raise LibraryError(f"{file} has the name of a model, and we never write over one.")
    try:
        if file.exists() and not file.is_file():
            raise LibraryError(f"Cannot write {file}: it is a folder, a pipe or a device.")
        with drafting(target) as draft:
            yield draft
    except OSError as error:
        raise LibraryError(f"Cannot write {file}: {error.strerror}.") from error
