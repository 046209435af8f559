"""Saved searches as they are stored, and as an export of marks holds them."""

import json
from dataclasses import fields
from typing import Any

import msgspec

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.library import paths
from shapesearch_gui.library.records import Filter
from shapesearch_gui.library.store.marks import clean_tag
from shapesearch_gui.library.store.sql import SAME_SHAPE, Connection, scalar, shape_span

# The arguments of `Library.search` that a saved search keeps.
OPTIONS = {"method": str, "rerank": bool, "up": str, "true_size": bool}
_OF_ONE_MODEL = "shared parts", "containing"


class StoredExample(msgspec.Struct, omit_defaults=True):
    """A model or a picture of a query."""

    path: str = ""
    hash: str = ""  # of a model in the library, by which it is found again after a move
    part: int = 0  # the number of one of the model's parts
    picture: bool = False
    box: tuple[float, float, float, float] | None = None
    png: bytes = b""  # a picture that has no file


class Definition(msgspec.Struct, omit_defaults=True):
    like: list[StoredExample] = []
    unlike: list[StoredExample] = []
    words: str = ""
    where: dict[str, Any] = {}  # the fields of `Filter` that are set
    options: dict[str, Any] = {}  # any of `OPTIONS`
    kind: str = "similar"  # or one of `_OF_ONE_MODEL`


def filter_of(definition: Definition) -> Filter:
    return msgspec.convert(definition.where, Filter, dec_hook=lambda kind, value: kind(value))


def check(definition: Definition) -> None:
    """Refuse fields that a search or a filter does not have, and values of the wrong type."""
    wrong = [
        key for key, value in definition.options.items() if type(value) is not OPTIONS.get(key)
    ]
    wrong += set(definition.where) - {one.name for one in fields(Filter)}
    if definition.kind not in ("similar", *_OF_ONE_MODEL * (len(definition.like) == 1)):
        wrong.append("kind")
    try:
        filter_of(definition)
    except msgspec.ValidationError as error:
        raise LibraryError(f"A saved search has a wrong filter: {error}.") from error
    if wrong:
        raise LibraryError(f"A saved search has a wrong or unknown field: {wrong[0]}.")


def find_model(db: Connection, example: StoredExample) -> int | None:
    """The listed entry with the example's bytes: at its path if one is, else within reach."""
    sql = f"""SELECT e.id FROM contents c CROSS JOIN entries e ON content = c.id
        WHERE {SAME_SHAPE} AND hidden = 0 ORDER BY path != ?, offline, path"""
    span, path = shape_span(example.hash), paths.encode(example.path)
    return scalar(db, sql, *span, path) if example.hash else None


def names(db: Connection) -> list[str]:
    rows = db.execute("SELECT name FROM saved_searches")
    return sorted((name for (name,) in rows), key=paths.sort_name)


def find(db: Connection, name: str) -> Definition | None:
    stored = scalar(db, "SELECT definition FROM saved_searches WHERE name = ?", clean_tag(name))
    return stored and msgspec.convert(json.loads(stored), Definition)


def get(db: Connection, name: str) -> Definition:
    if (found := find(db, name)) is None:
        raise LibraryError(f"There is no saved search called “{clean_tag(name)}”.")
    return found


def everything(db: Connection) -> dict[str, Definition]:
    return {name: get(db, name) for name in names(db)}


def put(db: Connection, name: str, definition: Definition) -> None:
    if not clean_tag(name):
        raise LibraryError("A saved search needs a name.")
    # Unlike msgspec, json can write a path whose bytes are not text.
    row = clean_tag(name), json.dumps(msgspec.to_builtins(definition))
    db.execute("REPLACE INTO saved_searches VALUES (?, ?)", row)


def add(db: Connection, name: str, definition: Definition) -> None:
    """Add it unless it is there. If another search has the name, this one gets a number."""
    free, number = name, 1
    while find(db, free) not in (None, definition):
        number += 1
        free = f"{name} ({number})"
    put(db, free, definition)


def delete(db: Connection, name: str) -> Definition:
    definition = get(db, name)
    db.execute("DELETE FROM saved_searches WHERE name = ?", (clean_tag(name),))
    return definition


def rename(db: Connection, name: str, new_name: str) -> None:
    definition = delete(db, name)
    if find(db, new_name) is not None:
        raise LibraryError(f"There is already a saved search called “{clean_tag(new_name)}”.")
    put(db, new_name, definition)
