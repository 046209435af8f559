"""Rename, merge or delete a tag wherever it is, and undo that.

A tag is on entries, on the departures whose marks wait for a file, in rejected suggestions, and in
the filters of saved searches.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.library.store import departures, marks, saved_searches
from shapesearch_gui.library.store.departures import Departure
from shapesearch_gui.library.store.sql import (
    AMONG,
    SAME_SHAPE,
    Connection,
    id_list,
    integers,
    shape_span,
)

_TAG_FILTERS = ("tag", "candidates_for")
_HEIRS = f"SELECT e.id FROM contents c CROSS JOIN entries e ON content = c.id WHERE {SAME_SHAPE}"


class _Holder(NamedTuple):
    """A model that had the old tag."""

    key: int | tuple[bytes, str]  # its entry's id, which follows it, else its path and hash
    hash: str
    placed: bool  # It was absent, and another entry had taken its marks.
    had_new: bool


@dataclass(frozen=True, eq=False)
class TagChange:
    """What it takes to undo a renaming, a merge or, with no `new` tag, a deletion."""

    old: str
    new: str | None
    models: int  # that had the old tag, the absent ones too
    _holders: list[_Holder]
    _rejected: dict[str, list[str]]  # for each of the two tags
    _searches: list[tuple[str, str]]  # the name of each that had the tag, and the filter's field


def retag(db: Connection, old: str, new: str | None) -> TagChange:
    old, new = marks.clean_tag(old), None if new is None else marks.valid_tag(new)
    tagged = "e.id IN (SELECT entry FROM tags WHERE tag = ?)"
    absent = list(_absent_with(db, old))
    holders = [
        _Holder(_key(one), one.hash, _is_placed(one), new in json.loads(one.tags))
        for one in departures.snapshots(db, tagged, old) + absent
    ]
    if not holders:
        raise LibraryError(f"No model has the tag “{old}”.")
    models = sum(not holder.placed for holder in holders)
    if new == old:
        return TagChange(old, new, models, [], {}, [])
    rejected = {tag: hashes for tag, hashes in marks.rejections(db).items() if tag in (old, new)}
    for table in ("tags", "rejections"):
        if new:
            db.execute(f"UPDATE OR IGNORE {table} SET tag = ? WHERE tag = ?", (new, old))
        db.execute(f"DELETE FROM {table} WHERE tag = ?", (old,))
    for departure in absent:
        _replace_tag(db, departure, old, new)
    searches = [
        (name, field)
        for name, definition in saved_searches.everything(db).items()
        for field in _TAG_FILTERS
        if new and definition.where.get(field) == old
    ]
    _point_searches(db, searches, old, new)
    marks.note_marking(db)
    return TagChange(old, new, models, holders, rejected, searches)


def undo(db: Connection, change: TagChange) -> None:
    """Files may have left or come back since, and their marks may have gone to copies."""
    old, new = change.old, change.new
    holders = {holder.key: holder for holder in change._holders}
    ids = id_list(key for key in holders if isinstance(key, int))
    present = integers(db, f"SELECT id FROM entries WHERE id {AMONG}", ids).tolist()
    entries = {entry: holders[entry].had_new for entry in present}
    passed_on = {key: one for key, one in holders.items() if key not in entries and not one.placed}
    hashes = json.dumps([holder.hash for key, holder in holders.items() if key not in entries])
    for departure in departures.select(db, f"hash {AMONG} OR entry {AMONG}", hashes, ids):
        if holder := holders.get(_key(departure)):
            _replace_tag(db, departure, None if holder.had_new else new, old)
            if not _is_placed(departure):
                passed_on.pop(holder.key, None)
    for holder in passed_on.values():
        for heir in integers(db, _HEIRS, *shape_span(holder.hash)).tolist():
            entries.setdefault(heir, holder.had_new)
    gained = id_list(entry for entry, had_new in entries.items() if not had_new)
    db.execute(f"DELETE FROM tags WHERE tag = ? AND entry {AMONG}", (new, gained))
    db.executemany("INSERT OR IGNORE INTO tags VALUES (?, ?)", ((entry, old) for entry in entries))
    moved = set(change._rejected.get(old, ())) - set(change._rejected.get(new or "", ()))
    db.execute(
        f"DELETE FROM rejections WHERE tag = ? AND hash {AMONG}", (new, json.dumps([*moved]))
    )
    marks.add_rejections(db, old, change._rejected.get(old, ()))
    _point_searches(db, change._searches, new, old)
    marks.note_marking(db)


def _absent_with(db: Connection, tag: str) -> Iterator[Departure]:
    marked = departures.select(db, departures.MARKED)
    return (departure for departure in marked if tag in json.loads(departure.tags))


def _key(departure: Departure) -> int | tuple[bytes, str]:
    return departure.entry or (departure.path, departure.hash)


def _is_placed(departure: Departure) -> bool:
    return departure.state in ("copied", "edited")


def _replace_tag(db: Connection, departure: Departure, old: str | None, new: str | None) -> None:
    tags = sorted(tag for tag in {*json.loads(departure.tags), new} if tag and tag != old)
    departures.add(db, departure._replace(tags=json.dumps(tags)))


def _point_searches(
    db: Connection, searches: list[tuple[str, str]], old: str | None, new: str | None
) -> None:
    for name, field in searches:
        if (definition := saved_searches.find(db, name)) and definition.where.get(field) == old:
            definition.where[field] = new
            saved_searches.put(db, name, definition)
