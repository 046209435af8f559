"""Where libraries are kept. Any folder can hold one; the user's own have names."""

import os
from pathlib import Path

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.locations import DATABASE, data_folder


def library_folder(folder: str | os.PathLike[str] | None = None) -> Path:
    """The given folder, else $SHAPESEARCH_LIBRARY, else the library named "default"."""
    chosen = folder or os.environ.get("SHAPESEARCH_LIBRARY") or named_library("default")
    return Path(chosen).expanduser().absolute()


def named_library(name: str) -> Path:
    """The folder for a library of this name in the user's data folder. It need not exist yet."""
    if not name.strip(". ") or not name.isprintable() or set(name) & set('/\\:*?"<>|'):
        raise LibraryError(f"{name!r} cannot name a library. Use letters, digits and spaces.")
    return data_folder() / "libraries" / name.strip()


def list_libraries() -> list[Path]:
    """The folders of the named libraries."""
    return sorted(file.parent for file in (data_folder() / "libraries").glob(f"*/{DATABASE}"))
