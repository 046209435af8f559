"""Turns the parts of a query, which may be files, entries or objects in memory, into few kinds."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from shapesearch_gui.errors import LibraryError, ReadError
from shapesearch_gui.library import paths
from shapesearch_gui.library.records import Entry, Example, PartOf, Picture, Query
from shapesearch_gui.library.search.queries import Target, naming
from shapesearch_gui.rendering import pictures

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True)
class Examples:
    """What the hits should be like, or else unlike."""

    models: list[Target] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)


@dataclass(frozen=True)
class SortedQuery:
    like: Examples
    unlike: Examples
    words: str
    path: Path | None  # of the first example in `like` that has one
    title: str

    @property
    def needs_siglip(self) -> bool:
        return bool(self.words or self.like.pictures or self.unlike.pictures)

    @property
    def single_model(self) -> Target | None:
        """The model, if the query is one model and nothing else."""
        alone = len(self.like.models) == 1 and not self.unlike.models and not self.needs_siglip
        return self.like.models[0] if alone else None


@contextmanager
def sorted_query(asked: Example | Query) -> Iterator[SortedQuery]:
    """A mesh in memory becomes a temporary file, and so goes the same way as any other model."""
    query = asked if isinstance(asked, Query) else Query((asked,))
    words = " ".join(query.words.split())
    if not query.like and not words:
        raise LibraryError("A search needs a model, a picture or words to look for.")
    with ExitStack() as files:
        like, unlike = (_sorted(examples, files) for examples in (query.like, query.unlike))
        path = next(filter(None, map(_path, query.like)), None)
        title = " + ".join(filter(None, [_names(query.like), words]))
        title += f", not {_names(query.unlike)}" if query.unlike else ""
        yield SortedQuery(like, unlike, words, path, title)


def open_example(picture: Picture, least_side: int) -> "Image":
    """The part of the picture that is in its box, with at least this side if it has that many."""
    left, top, right, bottom = pictures.check_box(picture.box or (0, 0, 1, 1))
    if not isinstance(picture.source, str | os.PathLike):
        return pictures.cropped(pictures.upright(picture.source), picture.box)
    path = Path(picture.source)
    with naming(path):
        whole_side = min(least_side / min(right - left, bottom - top), pictures.MOST_PIXELS)
        return pictures.cropped(pictures.open_picture(path, round(whole_side)), picture.box)


def _sorted(examples: tuple[Any, ...], files: ExitStack) -> Examples:
    found = Examples()
    for example in examples:
        path = _path(example)
        if isinstance(example, Entry | PartOf):
            found.models.append(example)
        elif isinstance(example, Picture):
            found.pictures.append(example)
        elif path and not pictures.is_picture(path):
            found.models.append(path)
        elif path or _is_image(example):
            found.pictures.append(Picture(path or example))
        else:
            folder = files.enter_context(tempfile.TemporaryDirectory())
            found.models.append(_write_ply(example, Path(folder, "mesh.ply")))
    return found


def _path(example: Any) -> Path | None:
    if isinstance(example, Entry | PartOf):
        return example.path
    source = example.source if isinstance(example, Picture) else example
    return Path(source) if isinstance(source, str | os.PathLike) else None


def _is_image(example: object) -> bool:
    """Whoever has a Pillow image has imported Pillow, so we need not."""
    return "PIL.Image" in sys.modules and isinstance(example, sys.modules["PIL.Image"].Image)


def _names(examples: tuple[Example, ...]) -> str:
    more = f" and {len(examples) - 3:,} more" if len(examples) > 3 else ""
    return ", ".join(map(_name, examples[:3])) + more


def _name(example: Example) -> str:
    if isinstance(example, PartOf):
        return f"part {example.number} of {paths.shown(example.path.name)}"
    if path := _path(example):
        return paths.shown(path.name)
    return "a picture" if isinstance(example, Picture) or _is_image(example) else "a mesh"


def _write_ply(model: Any, file: Path) -> Path:
    """In float64, as trimesh's own writer is not."""
    model = model.to_geometry() if hasattr(model, "to_geometry") else model  # a trimesh.Scene
    if not hasattr(model, "vertices"):
        raise LibraryError(
            f"Cannot search with a {type(model).__name__}. Give a path, an entry, a trimesh mesh, "
            "a Pillow image, or a Query, whose `like` and `unlike` are tuples of these."
        )
    vertices, faces = np.asarray(model.vertices, "<f8"), np.asarray(getattr(model, "faces", ()))
    if vertices.shape[1:] != (3,) or (len(faces) and faces.shape[1:] != (3,)):
        raise ReadError("The mesh must have vertices of three coordinates, and triangles.")
    records = np.zeros(len(faces), [("count", "u1"), ("corners", "<i4", 3)])
    records["count"], records["corners"] = 3, faces.reshape(-1, 3)
    header = [
        "ply\nformat binary_little_endian 1.0",
        f"element vertex {len(vertices)}",
        *(f"property double {axis}" for axis in "xyz"),
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n",
    ]
    file.write_bytes("\n".join(header).encode() + vertices.tobytes() + records.tobytes())
    return file
