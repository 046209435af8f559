"""The work on one file, as it runs in a worker process."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from shapesearch_gui.errors import PassingError, ReadError
from shapesearch_gui.geometry.fingerprint import Fingerprint, fingerprint
from shapesearch_gui.geometry.parts import Model, Part
from shapesearch_gui.geometry.readers import load, load_model, sources, stamps
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.library import paths
from shapesearch_gui.library.found_parts import FoundPart, check_number, found_parts
from shapesearch_gui.library.records import IndexedPart
from shapesearch_gui.locations import bundled

if TYPE_CHECKING:
    from shapesearch_gui.descriptors.descriptor import Descriptor
    from shapesearch_gui.descriptors.inputs import Inputs

Embeddings = dict[str, np.ndarray]
EDITION = 2  # of what `describe` finds out. Raise it, and the next indexing reads every file again.


class Changed(PassingError):
    """The file was written to while we read it."""


class Vanished(PassingError):
    """The file is not there."""


@dataclass(frozen=True)
class File:
    """A model on disk that has to be looked at."""

    path: Path
    stamp: str
    size: int
    was_problem: bool = False

    @property
    def effort(self) -> int:
        """The size that sets its time limit. A 7z or RAR may have to be unpacked whole for it."""
        if not any(part.lower().endswith((".7z", ".rar")) for part in self.path.parent.parts):
            return self.size
        return self.size + paths.size_in(self.stamp) // 10  # unpacking is quicker than parsing


@dataclass(frozen=True)
class Identity:
    """Which bytes a path held at one moment."""

    path: Path
    hash: str
    stamp: str
    size: int  # of the real file: the archive, for a model inside one
    modified: float
    companions: dict[Path, str]  # with their stamps


@dataclass(frozen=True, eq=False)
class Description:
    """All that the library takes from a shape."""

    kind: str
    vertices: int
    faces: int
    area: float
    extents: tuple[float, ...]
    sides: tuple[float, float, float]
    volume: float | None
    unit: str | None
    signature: np.ndarray
    fingerprint: Fingerprint | None
    inputs: "Inputs | None"  # until the networks have turned them into `embeddings`
    embeddings: Embeddings = field(default_factory=dict)
    thumbnail: bytes | None = None
    clay: bytes | None = None  # a coloured model's thumbnail without its colours
    parts: tuple[FoundPart, ...] | None = None  # None if they were not looked for
    plates: int = 0
    part: IndexedPart | None = None  # when it describes a part as a query

    def embedded(self, embeddings: Embeddings) -> "Description":
        return replace(self, inputs=None, embeddings=embeddings)


def time_limit(size: int) -> float:
    """Seconds for a file of `size` bytes. The first file also pays for compiling the readers."""
    return 180 + size / 200_000


def read(path: Path) -> Shape:
    return load(path)


def identify(path: Path) -> Identity:
    file = sources.container(path)
    try:
        status = file.stat()
    except (FileNotFoundError, NotADirectoryError):
        raise Vanished("The file does not exist.") from None
    except OSError as error:
        raise PassingError(f"The file cannot be read: {error.strerror}.") from None
    stamp = stamps.stamp(file, status)
    with _unchanged({file: stamp}):
        companions = {other: paths.stamp_now(other) for other in sources.companions(path)}
        digest = sources.content_hash(path)
    return Identity(path, digest, stamp, status.st_size, status.st_mtime, companions)


def describe(
    source: Identity | Shape, descriptors: Sequence["Descriptor"], up: str, draw: bool = True
) -> Description:
    """Read a file for the library, find its parts, and describe it. A part comes as its shape.

    That is to measure it, and to make these descriptors' inputs and perhaps a thumbnail.
    """
    from shapesearch_gui.rendering.thumbnails import thumbnails

    model, parts = (
        (Model(source, ()), ()) if isinstance(source, Shape) else _model_and_parts(source)
    )
    described = _described(model.shape, descriptors, up)
    assert described.inputs
    image, clay = thumbnails(model, parts, described.inputs.pose) if draw else (None, None)
    found = found_parts(model, parts, up)
    return replace(described, thumbnail=image, clay=clay, parts=found, plates=len(model.plates))


def describe_query(
    identity: Identity, descriptors: Sequence["Descriptor"], up: str, number: int | None
) -> Description:
    """Only what a search by shape needs of a file, or of its part with this number."""
    if number is None:
        with _as_identified(identity):
            shape = load(identity.path)
        return _described(shape, descriptors, up)
    found = found_parts(*_model_and_parts(identity), up)
    check_number(number, len(found))
    part = found[number - 1]
    return replace(_described(part.shape, descriptors, up), part=_record(part))


def list_parts(identity: Identity) -> list[tuple[IndexedPart, Fingerprint]]:
    return [(_record(part), part.fingerprint) for part in found_parts(*_model_and_parts(identity))]


def read_part(path: Path, number: int) -> Shape:
    from shapesearch_gui.geometry.separation import searchable_parts

    parts = searchable_parts(load_model(path))
    check_number(number, len(parts))
    return parts[number - 1].shape


def _model_and_parts(identity: Identity) -> tuple[Model, tuple[Part, ...]]:
    from shapesearch_gui.geometry.separation import searchable_parts

    with _as_identified(identity):
        model = load_model(identity.path)
    return model, searchable_parts(model)


def _record(part: FoundPart) -> IndexedPart:
    """With the content 0, for the library to fill in."""
    from shapesearch_gui.geometry.sides import sides
    from shapesearch_gui.geometry.volume import volume

    size = part.shape.area, sides(part.shape), volume(part.shape)
    return IndexedPart(part.number, part.name, part.count, 0, *size, part.groups)


def _described(shape: Shape, descriptors: Sequence["Descriptor"], up: str) -> Description:
    from shapesearch_gui.descriptors.inputs import prepare
    from shapesearch_gui.geometry.sides import sides
    from shapesearch_gui.geometry.signature import signature
    from shapesearch_gui.geometry.volume import volume

    return Description(
        kind=shape.kind,
        vertices=len(shape.vertices),
        faces=len(shape.faces),
        area=shape.area,
        extents=tuple(shape.extents.tolist()),
        sides=sides(shape),
        volume=volume(shape),
        unit=shape.unit,
        signature=signature(shape),
        fingerprint=fingerprint(shape),
        inputs=prepare(shape, descriptors, up),
    )


def sample() -> Path:
    """A small bundled model, for warming up."""
    return min((bundled("resources") / "samples").glob("*/*.ply"))


def _as_identified(identity: Identity) -> AbstractContextManager[None]:
    return _unchanged({sources.container(identity.path): identity.stamp, **identity.companions})


@contextmanager
def _unchanged(before: dict[Path, str]) -> Iterator[None]:
    """What was read, or failed to be, counts only if the files stood still meanwhile."""

    def check() -> None:
        if any(paths.stamp_now(file) != stamp for file, stamp in before.items()):
            raise Changed("The file kept changing while it was read.")

    try:
        yield
    except ReadError as error:
        check()
        if isinstance(error.__cause__ or error.__context__, OSError | MemoryError):
            raise PassingError(str(error)) from None
        raise
    check()
