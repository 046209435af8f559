"""Turn a 3D file into a `Shape`.

Each format has a module with `read(data, path) -> Shape`. Importing this package is cheap: a
module, and the libraries that it needs, are imported when the first file of its format is read.
"""

import os
from importlib import import_module
from pathlib import Path

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import formats, sources, unreadable
from shapesearch_gui.geometry.readers.formats import SUFFIXES
from shapesearch_gui.geometry.shape import Shape

__all__ = ["SUFFIXES", "load"]


def load(path: str | os.PathLike[str]) -> Shape:
    """Read a file, or a model inside a ZIP (`pack.zip/inner/part.stl`), as one shape.

    Raises `ReadError` with the cause, which does not repeat the path.
    """
    path = path if isinstance(path, Path) else Path(path)
    suffix = path.suffix.lower()
    # Reading a ZIP or a folder says what to do with it.
    if suffix not in SUFFIXES and suffix != ".zip" and not os.path.isdir(path):  # noqa: PTH112
        if kind := unreadable.kind_of(path.name):
            raise ReadError(unreadable.advice(kind))
        names = ", ".join(sorted(SUFFIXES))
        raise ReadError(f"This is not a kind of file that ShapeSearch reads ({names}).")
    try:
        data = sources.read_bytes(path)
        reader = import_module(f"{__name__}.{formats.identify(data, suffix)}")
        return reader.read(data, path)
    except MemoryError:
        raise ReadError("There is not enough memory to read this model.") from None
