"""The folders that the user added, and the tree beneath them."""

import json
import os
import time
from collections.abc import Sequence
from pathlib import Path

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.geometry.readers import sources
from shapesearch_gui.library import marks, paths
from shapesearch_gui.library.catalogue import Connection, integers, scalar
from shapesearch_gui.library.paths import PAST_SEPARATOR, SEPARATOR, WITHIN
from shapesearch_gui.library.records import Folder
from shapesearch_gui.library.schema import GONE


def patterns(db: Connection) -> dict[Path, tuple[str, ...]]:
    """Every stored folder with its exclude patterns."""
    rows = db.execute("SELECT path, excludes FROM folders ORDER BY path")
    return {paths.decode(path): tuple(json.loads(excludes)) for path, excludes in rows}


def outermost(candidates: Sequence[Path]) -> list[Path]:
    unique = dict.fromkeys(candidates)
    return [path for path in unique if not any(parent in unique for parent in path.parents)]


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
        known = (
            f"SELECT 1 FROM entries WHERE {WITHIN} UNION ALL SELECT 1 FROM problems WHERE {WITHIN}"
        )
        if not top or not scalar(db, known, *paths.span(path) * 2):
            raise LibraryError(f"{given} does not exist.")
        # Only a scan from above can tell a deletion from a drive that is not there.
        return next(step for step in path.parents if step == top or os.path.lexists(step))
    if not top or exclude is not None:
        db.execute("INSERT OR IGNORE INTO folders (path) VALUES (?)", (key,))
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


def forget(db: Connection, given: Path) -> None:
    """Drop an added folder, or exclude one that lies inside an added one."""
    path, top = locate(db, given)
    span = paths.span(path)
    if not top or not (os.path.lexists(path) or path == top or _count(db, path)):
        raise LibraryError(f"{given} is not in the library.")
    for table in ("folders", "mounts", "archives", "problems"):
        db.execute(f"DELETE FROM {table} WHERE {WITHIN}", span)
    db.execute(
        f"""UPDATE entries SET hidden = hidden | {GONE}, gone_at = ?, offline = 0
        WHERE {WITHIN} AND NOT hidden & {GONE}""",
        (time.time(), *span),
    )
    if path != top:
        _set_patterns(db, top, list(dict.fromkeys([*_patterns_of(db, top), str(path)])))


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
