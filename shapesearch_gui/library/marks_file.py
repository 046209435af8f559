"""Export and import all marks and saved searches as one JSON file, a line for each model."""

import json
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Annotated, Literal

import msgspec

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.geometry.readers.sources import SHAPE_DIGITS
from shapesearch_gui.library import paths
from shapesearch_gui.library.store import (
    contents,
    departures,
    folders,
    listing,
    marks,
    saved_searches,
)
from shapesearch_gui.library.store.database import Connection
from shapesearch_gui.library.store.departures import Departure
from shapesearch_gui.library.store.saved_searches import Definition
from shapesearch_gui.writing import FileKind, replacing

FORMAT = 1
LARGEST_FILE = 1 << 30  # bytes; a million marked models take a quarter of that
_START = '{"shapesearch_marks": '
_KIND = FileKind("an export of marks", lambda head: head.startswith(_START.encode()))

_Hash = Annotated[str, msgspec.Meta(pattern=f"^[0-9a-f]{{{SHAPE_DIGITS}}}$")]


@dataclass(frozen=True)
class ImportedMarks:
    """How many of a file's models are in the library, and how many have marks that wait."""

    applied: int
    waiting: int


class _Model(msgspec.Struct, omit_defaults=True):
    folder: str  # the added folder that it lies in
    path: str  # below that, with forward slashes
    hash: str
    size: int
    tags: list[str] = []
    favourite: bool = False
    up: Literal["+x", "-x", "+y", "-y", "+z", "-z"] | None = None
    removed: bool = False
    missing: bool = False  # its file was gone at the export


class _File(msgspec.Struct):
    shapesearch_marks: int
    models: list[_Model]
    rejected: dict[str, list[_Hash]] = {}  # the bytes that each tag is not to be suggested for
    searches: dict[str, Definition] = {}

    def __iter__(self) -> Iterator[_Model]:
        return iter(self.models)


def export_marks(db: Connection, file: Path) -> int:
    """Write the marks of all entries, and those that wait for a file. Returns how many models."""
    count = 0
    # A byte of a name that is not text becomes a JSON escape, which reads back as that byte.
    with (
        replacing(file, _KIND) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace") as stream,
    ):
        stream.write(f'{_START}{FORMAT}, "models": [')
        for count, model in enumerate(_marked(db), 1):
            stream.write(f"{',' * (count > 1)}\n{_json(model)}")
        stream.write("\n]")
        others = {"rejected": marks.rejections(db), "searches": saved_searches.everything(db)}
        stream.writelines(f',\n"{key}": {_json(value)}' for key, value in others.items() if value)
        stream.write("}\n")
    return count


def read_marks(file: Path) -> _File:
    try:
        if file.stat().st_size > LARGEST_FILE:
            raise LibraryError(f"{file} is too large for an export of marks: the limit is 1 GB.")
        raw = json.loads(file.read_bytes())
        if msgspec.convert(raw, dict).get("shapesearch_marks", 0) > FORMAT:
            raise LibraryError(f"{file} is from a newer release. Update ShapeSearch to read it.")
        read = msgspec.convert(raw, _File)
        for definition in read.searches.values():
            saved_searches.check(definition)
        return read
    except OSError as error:
        raise LibraryError(f"Cannot read {file}: {error.strerror}.") from error
    except (ValueError, TypeError, RecursionError, msgspec.ValidationError) as error:
        raise LibraryError(f"{file} is damaged, or is no export of marks: {error}.") from error


def import_marks(db: Connection, read: _File) -> ImportedMarks:
    """Add the marks to those that the library has. They find their files as after a move."""
    for name, definition in read.searches.items():
        saved_searches.add(db, name, definition)
    for tag, hashes in read.rejected.items():
        marks.add_rejections(db, marks.valid_tag(tag), hashes)
    models, now, tops = read.models, time.time(), folders.tops(db)
    for model in models:
        if model.up and (content := contents.uncorrected(db, model.hash)):
            contents.correct_later(db, content, model.up)
        tags = json.dumps(sorted(set(filter(None, map(marks.clean_tag, model.tags)))))
        place = _place(db, model, tops), model.hash, model.size, 0, now, model.missing, "waiting"
        departure = Departure(None, None, *place, tags, model.favourite, model.removed, model.up)
        departures.add_once(db, departure)
    departures.settle(db)
    unplaced = {departure.hash for departure in departures.unplaced(db)}
    waiting = sum(model.hash in unplaced for model in models)
    return ImportedMarks(len(models) - waiting, waiting)


def _json(value: object) -> str:
    return json.dumps(msgspec.to_builtins(value), ensure_ascii=False)


def _marked(db: Connection) -> Iterator[_Model]:
    tops = {str(top) for top in folders.tops(db)}
    present = departures.marked_entries(db)
    absent = departures.unplaced(db)
    for one in sorted(present + absent, key=lambda one: one.path):
        path = paths.decode(one.path)
        top = next((step for step in path.parents if str(step) in tops), path.parent)
        yield _Model(
            *(str(top), path.relative_to(top).as_posix(), one.hash, one.size),
            tags=sorted(json.loads(one.tags)),
            favourite=bool(one.favourite),
            up=one.up,  # type: ignore[arg-type]
            removed=bool(one.removed),
            missing=bool(one.deleted),
        )


def _place(db: Connection, model: _Model, tops: list[Path]) -> bytes:
    """The model's own path, unless its bytes are at the same place below another added folder."""
    own = os.fsencode(PurePath(model.folder, model.path))
    candidates = (own, *(paths.encode(top / model.path) for top in tops))
    return next((path for path in candidates if listing.hash_at(db, path) == model.hash), own)
