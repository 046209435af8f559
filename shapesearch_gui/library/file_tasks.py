"""The work on one file, as it runs in a worker process."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from shapesearch_gui.errors import PassingError, ReadError
from shapesearch_gui.geometry.readers import load, sources
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.library import paths
from shapesearch_gui.locations import bundled

if TYPE_CHECKING:
    from shapesearch_gui.descriptors.descriptor import Descriptor
    from shapesearch_gui.descriptors.inputs import Inputs

Embeddings = dict[str, np.ndarray]
EDITION = 1  # of what `describe` finds out. Raise it, and the next indexing reads every file again.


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
    thumbnail: bytes | None
    inputs: "Inputs | None"  # until the networks have turned them into `embeddings`
    embeddings: Embeddings = field(default_factory=dict)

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
    stamp = paths.stamp(status)
    with _unchanged({file: stamp}):
        companions = {other: paths.stamp_now(other) for other in sources.companions(path)}
        digest = sources.content_hash(path)
    return Identity(path, digest, stamp, status.st_size, status.st_mtime, companions)


def describe(
    identity: Identity, descriptors: Sequence["Descriptor"], up: str, draw: bool = True
) -> Description:
    """Read a file, measure it, and make the inputs of these descriptors and perhaps a thumbnail."""
    from shapesearch_gui.descriptors.inputs import prepare
    from shapesearch_gui.geometry.sides import sides
    from shapesearch_gui.geometry.signature import signature
    from shapesearch_gui.geometry.volume import volume
    from shapesearch_gui.rendering.thumbnails import thumbnail

    with _unchanged({sources.container(identity.path): identity.stamp, **identity.companions}):
        shape = load(identity.path)
    inputs = prepare(shape, descriptors, up)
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
        thumbnail=thumbnail(shape, inputs.pose) if draw else None,
        inputs=inputs,
    )


def sample() -> Path:
    """A small bundled model, for warming up."""
    return min((bundled("resources") / "samples").glob("*/*.ply"))


@contextmanager
def _unchanged(stamps: dict[Path, str]) -> Iterator[None]:
    """What was read, or failed to be, counts only if the files stood still meanwhile."""

    def check() -> None:
        if any(paths.stamp_now(file) != stamp for file, stamp in stamps.items()):
            raise Changed("The file kept changing while it was read.")

    try:
        yield
    except ReadError as error:
        check()
        if isinstance(error.__cause__ or error.__context__, OSError | MemoryError):
            raise PassingError(str(error)) from None
        raise
    check()
