"""Entries as lines of JSON, for very many: no `Entry` or `Path` is made, which would cost most."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from json.encoder import encode_basestring_ascii
from typing import Any

import msgspec
import numpy as np

from shapesearch_gui.library import paths
from shapesearch_gui.library.records import Entry
from shapesearch_gui.library.store.sql import Connection, id_list

_PAGE = 200  # rows, few enough to stay in the processor's cache
_FIELDS = [field.name for field in fields(Entry)]
_Line = msgspec.defstruct("_Line", _FIELDS, gc=False)
_TRIPLES = {"extents": ("x", "y", "z"), "sides": ("longest", "middle", "shortest")}
# The SQL for each field that is not simply the column of its name.
_SQL = {
    "id": "e.id",
    "path": "e.path",
    "faces": "e.faces",
    "tags": "(SELECT json_group_array(tag) FROM tags WHERE entry = e.id)",
    "parts": "part_count",
    "plates": "plate_count",
}
_COLUMNS = [part for name in _FIELDS if name != "name" for part in _TRIPLES.get(name, (name,))]
_ROWS = f"""SELECT {", ".join(_SQL.get(column, column) for column in _COLUMNS)} FROM json_each(?)
    CROSS JOIN entries e ON e.id = value CROSS JOIN contents c ON c.id = content"""


def lines(db: Connection, ids: np.ndarray) -> list[bytes]:
    """A line in ASCII for each of the entries that exists, in their order."""
    # Rows are read three times as fast in the order in which they are stored.
    rising, by_id = np.unique(ids), dict[int, bytes]()
    for start in range(0, len(rising), _PAGE):
        if rows := db.execute(_ROWS, (id_list(rising[start : start + _PAGE]),)).fetchall():
            columns = dict(zip(_COLUMNS, zip(*rows, strict=True), strict=True))
            by_id.update(zip(columns["id"], _encoded(columns), strict=True))
    return list(filter(None, map(by_id.get, ids.tolist())))


def _encoded(columns: Mapping[str, Sequence[Any]]) -> list[bytes]:
    """It works a column at a time, so that the loops are not Python's."""
    stored = columns["path"]
    names = [path.rpartition(paths.SEPARATOR)[2] for path in stored]
    values: dict[str, Iterable[object]] = {
        **columns,
        **{name: _together(columns, parts) for name, parts in _TRIPLES.items()},
        "path": _escaped(os.fsdecode(b"\0".join(stored))),
        "name": _escaped(b"\0".join(names).decode(errors="replace")),
        "tags": (
            msgspec.Raw(tags if tags.isascii() else json.dumps(json.loads(tags)))
            for tags in columns["tags"]
        ),
        "favourite": map(bool, columns["favourite"]),
        "offline": map(bool, columns["offline"]),
    }
    entries = list(map(_Line, *(values[name] for name in _FIELDS)))
    return msgspec.json.Encoder().encode_lines(entries).splitlines(keepends=True)


def _together(columns: Mapping[str, Sequence[Any]], names: Sequence[str]) -> Iterable[object]:
    return zip(*(columns[name] for name in names), strict=True)


def _escaped(joined: str) -> Iterable[msgspec.Raw]:
    """The texts between NULs as JSON. msgspec itself refuses a name whose bytes are not text."""
    return map(msgspec.Raw, map(encode_basestring_ascii, joined.split("\0")))
