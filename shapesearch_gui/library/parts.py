"""Looking inside files: `Library.parts`."""

import os
from collections.abc import Iterable
from pathlib import Path

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.library import file_tasks
from shapesearch_gui.library.engine import Engine
from shapesearch_gui.library.records import EVERYTHING, Entry, Filter, IndexedPart, PartOf
from shapesearch_gui.library.search import queries, sharing
from shapesearch_gui.library.store import listing, parts
from shapesearch_gui.library.store.database import Database
from shapesearch_gui.progress import Progress
from shapesearch_gui.writing import drafting

SAVED_SUFFIXES = (".stl", ".3mf", ".obj", ".ply", ".off", ".glb")


class Parts:
    """The parts of assemblies, slicer projects and kits. `Library.search` takes a `PartOf`."""

    def __init__(self, database: Database, engine: Engine) -> None:
        self._database, self._engine = database, engine

    def of(
        self, model: str | os.PathLike[str] | Entry, progress: Progress | None = None
    ) -> list[IndexedPart]:
        """A file's distinct parts in its order; none if it is one model.

        A file that indexing has not seen is read. Its parts that are in no indexed file have the
        `content` 0, and no thumbnail.
        """
        target = queries.as_target(model)
        found = sharing.parts_of(self._database, self._engine, target, progress or Progress())
        return [part for part, _ in found]

    def thumbnail(self, part: IndexedPart) -> bytes | None:
        """A stored image file with a transparent background."""
        with self._database.read() as db:
            return listing.thumbnail(db, part.content)

    def used_in(self, part: IndexedPart, where: Filter = EVERYTHING) -> list[Entry]:
        """The entries that hold this very part among others, in any pose."""
        with self._database.read() as db:
            return [entry for entry, _ in parts.holders(db, part.content, where)]

    def use_counts(self, some: Iterable[IndexedPart]) -> list[int]:
        """For each part, the number of entries that it is `used_in`."""
        with self._database.read() as db:
            return [parts.count_holders(db, part.content) for part in some]

    def shape(self, part: PartOf, progress: Progress | None = None) -> Shape:
        """Read one part, in its own axes and its colours."""
        path = part.path.absolute()
        with queries.naming(path):
            return self._engine.workers.call(
                file_tasks.read_part, path, part.number, progress=progress
            )

    def save(
        self, part: PartOf, file: str | os.PathLike[str], progress: Progress | None = None
    ) -> None:
        """Write a part's triangles as a new file, in the format of its suffix. None is replaced."""
        file = Path(file)
        if (suffix := file.suffix.lower()) not in SAVED_SUFFIXES:
            raise LibraryError(f"A part is saved as one of {', '.join(SAVED_SUFFIXES)}.")
        _check_absent(file)
        shape = self.shape(part, progress)
        data = self._engine.workers.call(_exported, shape, suffix, progress=progress)
        try:
            with drafting(file) as draft:
                draft.write_bytes(data)
                _check_absent(file)
        except OSError as error:
            raise LibraryError(f"Cannot write {file}: {error.strerror}.") from error


def _check_absent(file: Path) -> None:
    if os.path.lexists(file):
        raise LibraryError(f"{file} exists, and a part never replaces a file. Choose another name.")


def _exported(shape: Shape, suffix: str) -> bytes:
    import trimesh

    from shapesearch_gui.geometry.topology import shells
    from shapesearch_gui.geometry.volume import volume

    metres = suffix == ".glb" and shape.unit == "mm"  # as glTF prescribes
    vertices = shape.vertices * (0.001 if metres else 1)
    mesh = trimesh.Trimesh(vertices, shells(shape).faces, process=False)
    mesh.remove_unreferenced_vertices()
    if (volume(shape) or 0) * mesh.volume < 0:  # as after a mirroring
        mesh.invert()
    data = mesh.export(file_type=suffix[1:])
    return data if isinstance(data, bytes) else str(data).encode()
