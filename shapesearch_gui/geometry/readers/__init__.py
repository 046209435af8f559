"""Turn a 3D file into a `Shape`.

Each format has a module with `read(data, path) -> Shape`. Importing this package is cheap: a
module, and the libraries that it needs, are imported when the first file of its format is read.
"""

import os
from importlib import import_module
from pathlib import Path

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import formats, sources
from shapesearch_gui.geometry.readers.formats import SUFFIXES
from shapesearch_gui.geometry.shape import Shape

__all__ = ["SUFFIXES", "load"]


def load(path: str | os.PathLike[str]) -> Shape:
    """Read a file, or a model inside a ZIP (`pack.zip/inner/part.stl`), as one shape.

    Raises `ReadError` with the cause, which does not repeat the path.
    """
    path = Path(path)
    if not os.path.isdir(path):  # noqa: PTH112 (never raises)
        formats.check_suffix(path.suffix)
    try:
        data = sources.read_bytes(path)
        reader = import_module(f"{__name__}.{formats.identify(data, path.suffix)}")
        return reader.read(data, path)
    except MemoryError:
        raise ReadError("There is not enough memory to read this model.") from None
