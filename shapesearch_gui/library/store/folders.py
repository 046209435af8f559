"""The folders that the user added, and the tree beneath them."""

import json
import os
import time
from collections.abc import Sequence
from pathlib import Path

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.files.walk import outermost
from shapesearch_gui.geometry.readers import sources
from shapesearch_gui.library import paths
from shapesearch_gui.library.paths import PAST_SEPARATOR, SEPARATOR, WITHIN
from shapesearch_gui.library.records import Folder
from shapesearch_gui.library.store import departures, directories, marks
from shapesearch_gui.library.store.sql import Connection, integers, scalar

_SAMPLED = 200  # models that are looked for in a folder that is said to hold them


def patterns(db: Connection) -> dict[Path, tuple[str, ...]]:
    """Every stored folder with its exclude patterns."""
    rows = db.execute("SELECT path, excludes FROM folders ORDER BY path")
    return {paths.decode(path): tuple(json.loads(excludes)) for path, excludes in rows}


def tops(db: Connection) -> list[Path]:
    """The added folders that lie in no other."""
    return outermost(list(patterns(db)))


def locate(db: Connection, path: Path) -> tuple[Path, Path | None]:
    """The path as the library spells it, and the added folder that it lies in, if any."""
    plain, beside, real = paths.spellings(path)
    for spelling in (plain, beside, real):
        for step in (*reversed(spelling.parents), spelling):
            if scalar(db, "SELECT 1 FROM folders WHERE path = ?", paths.encode(step)):
                return spelling, step
    return real if os.path.isdir(real) else beside, None  # noqa: PTH112


def add(db: Connection, given: Path, exclude: Sequence[str] | None) -> Path:
    """Follow a path from now on, and return where its scan starts."""
    path, top = locate(db, sources.container(given.absolute()))
    key = paths.encode(path)
    if not os.path.lexists(path) and path != top:
        tables = ("entries", "departures", "problems")
        known = " UNION ALL ".join(f"SELECT 1 FROM {table} WHERE {WITHIN}" for table in tables)
        if not top or not scalar(db, known, *paths.span(path) * len(tables)):
            raise LibraryError(f"{given} does not exist.")
        # Only a scan from above can tell a deletion from a drive that is not there.
        return next(step for step in path.parents if step == top or os.path.lexists(step))
    if not top or exclude is not None:
        db.execute("INSERT OR IGNORE INTO folders (path) VALUES (?)", (key,))
    if not top:
        directories.rename_within(db, path)
    if exclude is not None:
        _set_patterns(db, path, [pattern for pattern in exclude if pattern])
    if top and str(path) in (rules_above := _patterns_of(db, top)):  # undo `forget`
        _set_patterns(db, top, [rule for rule in rules_above if rule != str(path)])
    return path


def recall(db: Connection, given: Path) -> None:
    """To name a model that was removed is to ask for it back."""
    file = sources.container(given.absolute())
    key = paths.encode(locate(db, file)[0] / given.absolute().relative_to(file))
    marks.restore(db, integers(db, "SELECT id FROM entries WHERE path = ? AND hidden", key))
    db.execute("UPDATE departures SET removed = 0 WHERE path = ? AND removed", (key,))


def forget(db: Connection, given: Path) -> int:
    """Drop an added folder, or exclude one inside an added one. Returns how many models it had."""
    path, top = _known(db, given)
    models = _count(db, path)
    _drop(db, path)
    if path != top:
        _set_patterns(db, top, list(dict.fromkeys([*_patterns_of(db, top), str(path)])))
    departures.settle(db)
    return models


def relocate(db: Connection, given: Path, target: Path) -> Path:
    """Expect an added folder's files, with their marks, below `target`, which a scan must follow.

    Returns `target` as the library spells it.
    """
    old, top = _known(db, given)
    new = locate(db, target.absolute())[0]
    if old != top:
        raise LibraryError(f"{given} lies inside the added folder {top}. Locate that one.")
    if not os.path.lexists(new):
        raise LibraryError(f"{target} does not exist.")
    sql = f"SELECT path FROM entries WHERE {WITHIN} ORDER BY random() LIMIT {_SAMPLED}"
    some = [paths.decode(path).relative_to(old) for (path,) in db.execute(sql, paths.span(old))]
    if some and not any(os.path.isfile(sources.container(new / path)) for path in some):  # noqa: PTH113
        raise LibraryError(f"{target} holds none of the models of {old}, such as {some[0]}.")
    rules = {path: found for path, found in patterns(db).items() if path.is_relative_to(old)}
    _drop(db, old)
    own, prefix = paths.encode(old), paths.encode(new)
    db.execute(
        f"UPDATE departures SET path = CAST(? || substr(path, ?) AS BLOB) WHERE {WITHIN}",
        (prefix, len(own.removesuffix(SEPARATOR)) + 1, *paths.span(old)),
    )
    for path, found in rules.items():
        moved = [
            str(new / Path(r).relative_to(old)) if Path(r).is_relative_to(old) else r for r in found
        ]
        if moved and os.path.lexists(place := new / path.relative_to(old)):
            add(db, place, moved)
    return add(db, new, None)


def _known(db: Connection, given: Path) -> tuple[Path, Path]:
    path, top = locate(db, given)
    if not top or not (os.path.lexists(path) or path == top or _count(db, path)):
        raise LibraryError(f"{given} is not in the library.")
    return path, top


def _drop(db: Connection, path: Path) -> None:
    span = paths.span(path)
    for table in ("folders", "mounts", "archives", "problems", "unreadable"):
        db.execute(f"DELETE FROM {table} WHERE {WITHIN}", span)
    departures.depart(db, WITHIN, *span, at=time.time(), deleted=False)


def note_reach(db: Connection, path: Path, offline: bool) -> None:
    key = paths.encode(path)
    if not offline and not os.path.lexists(path):  # a single file, deleted
        db.execute("DELETE FROM folders WHERE path = ?", (key,))
    db.execute("UPDATE folders SET offline = ?1 WHERE path = ?2 AND offline != ?1", (offline, key))


def top(db: Connection) -> list[Folder]:
    rules = patterns(db)
    sql = "SELECT offline FROM folders WHERE path = ?"
    return [
        Folder(path, _count(db, path), bool(scalar(db, sql, paths.encode(path))), rules[path])
        for path in outermost(list(rules))
    ]


def inside(db: Connection, parent: Path) -> list[Folder]:
    """Hops through the index of paths, past each folder's contents, so its size hardly matters."""
    _, end, _, prefix = paths.span(parent)
    sql = """SELECT path FROM entries WHERE path >= ? AND path < ?
        AND instr(substr(path, ?), ?) ORDER BY path LIMIT 1"""
    found, start = [], prefix
    while path := scalar(db, sql, start, end, len(prefix) + 1, SEPARATOR):
        child = path[: path.index(SEPARATOR, len(prefix))]
        start = child + PAST_SEPARATOR
        folder = paths.decode(child)
        if models := _count(db, folder):
            here = f"SELECT 1 FROM entries WHERE {WITHIN} AND NOT offline AND NOT hidden"
            found.append(Folder(folder, models, not scalar(db, here, *paths.span(folder))))
    return sorted(found, key=lambda folder: paths.sort_name(folder.path.name))


def _patterns_of(db: Connection, folder: Path) -> list[str]:
    return json.loads(
        scalar(db, "SELECT excludes FROM folders WHERE path = ?", paths.encode(folder))
    )


def _set_patterns(db: Connection, folder: Path, rules: list[str]) -> None:
    sql = "UPDATE folders SET excludes = ?1 WHERE path = ?2 AND excludes != ?1"
    db.execute(sql, (json.dumps(rules), paths.encode(folder)))


def _count(db: Connection, path: Path) -> int:
    """Both counts come from indexes alone, without a visit to each row."""
    own, end, _, prefix = paths.span(path)
    # Not WITHIN, whose further tests take longer than the counting.
    beneath = "SELECT count(*) FROM entries WHERE path >= ?1 AND path < ?2"
    itself = "SELECT count(*) FROM entries WHERE path = ?3 AND hidden = 0"
    sql = f"SELECT ({beneath}) - ({beneath} AND hidden != 0) + ({itself})"
    return scalar(db, sql, prefix, end, own)
