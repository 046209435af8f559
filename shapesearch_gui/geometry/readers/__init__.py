"""Turn a 3D file into a `Shape`, or into a `Model` with its parts and colours.

Each format has a module with `read(data, path, detailed) -> SceneGraph`, which may skip names and
colours unless `detailed`. Importing this package is cheap: a module, and the libraries that it
needs, are imported when the first file of its format is read.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from shapesearch_gui.errors import PassingError, ReadError
from shapesearch_gui.geometry.parts import Model
from shapesearch_gui.geometry.readers import conventions, formats, sources, unreadable
from shapesearch_gui.geometry.readers.formats import SUFFIXES
from shapesearch_gui.geometry.shape import Shape

if TYPE_CHECKING:
    from shapesearch_gui.geometry.readers.scene import SceneGraph

__all__ = ["SUFFIXES", "load", "load_model"]


def load(path: str | os.PathLike[str], coloured: bool = False) -> Shape:
    """Read a file, or a model inside an archive (`pack.zip/inner/part.stl`), as one shape.

    With `coloured`, the same shape also has the file's colours and textures, if there are any.
    Raises `ReadError` with the cause, which does not repeat the path.
    """
    from shapesearch_gui.geometry.readers.scene import flatten

    with _memory_errors():
        shape = flatten(_scene(path := Path(path), detailed=coloured), coloured)
    return _with_usual_up(shape, path)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a file as `load` does, and also its parts with their names, placements and colours."""
    from shapesearch_gui.geometry.readers.splitting import split

    with _memory_errors():
        model = split(_scene(path := Path(path), detailed=True), path.stem)
    parts = tuple(replace(part, shape=_with_usual_up(part.shape, path)) for part in model.parts)
    return replace(model, shape=_with_usual_up(model.shape, path), parts=parts)


def _with_usual_up(shape: Shape, path: Path) -> Shape:
    return replace(shape, usual_up=conventions.USUAL_UP.get(path.suffix.lower()))


def _scene(path: Path, detailed: bool) -> "SceneGraph":
    suffix = path.suffix.lower()
    # Reading an archive or a folder says what to do with it.
    if suffix not in SUFFIXES and not sources.is_archive(suffix) and not os.path.isdir(path):  # noqa: PTH112
        if kind := unreadable.kind_of(path.name):
            raise ReadError(unreadable.advice(kind))
        names = ", ".join(sorted(SUFFIXES))
        raise ReadError(f"This is not a kind of file that ShapeSearch reads ({names}).")
    data = sources.read_bytes(path)
    try:
        reader = import_module(f"{__name__}.{formats.identify(data, suffix)}")
    except ImportError as error:  # as pye57 on a system for which it has no wheel
        raise PassingError(f"This format needs the Python package {error.name}: {error}.") from None
    return reader.read(data, path, detailed)


@contextmanager
def _memory_errors() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise ReadError("There is not enough memory to read this model.") from None
