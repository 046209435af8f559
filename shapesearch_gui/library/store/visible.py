"""The contents that search can find, files and their parts, as the search index needs them."""

import numpy as np

from shapesearch_gui.library.records import Filter
from shapesearch_gui.library.store import filters, parts
from shapesearch_gui.library.store.sql import (
    Connection,
    id_list,
    integers,
    put_setting,
    scalar,
    setting,
)

_LISTED = "EXISTS (SELECT 1 FROM entries WHERE content = {} AND hidden = 0)"
_FEW = 10_000  # entries, which are quicker to test one by one
_VISIBLE = f"""FROM contents c WHERE {_LISTED.format("c.id")}
    OR EXISTS (SELECT 1 FROM parts WHERE part = c.id AND {_LISTED.format("file")})"""


def revision(db: Connection) -> int:
    """A number that grows with each change to the library."""
    return setting(db, "revision")


def first_entry(db: Connection) -> int | None:
    return scalar(db, "SELECT id FROM entries WHERE hidden = 0")


def newest_content(db: Connection) -> int:
    return scalar(db, "SELECT coalesce(max(id), 0) FROM contents")


def contents(db: Connection) -> np.ndarray:
    """All of them, in rising order."""
    return np.sort(integers(db, f"SELECT id {_VISIBLE}"))


def touched_since(db: Connection, revision: int) -> np.ndarray:
    """A part is touched along with any file that holds it."""
    sql = f"SELECT id FROM contents c WHERE revision > ? AND {_LISTED.format('c.id')}"
    files = integers(db, sql, revision)
    return np.append(files, parts.held_by(db, files))


def matching(db: Connection, where: Filter) -> np.ndarray:
    """Those that pass the filter, in rising order."""
    by_size = Filter(about=where.about, tolerance=where.tolerance, removed=where.removed)
    # SQLite would list a whole tag or folder, to meet the few models of one size.
    if where.about and where != by_size and filters.estimate(db, by_size) <= _FEW:
        return passing(db, matching(db, by_size), where)
    files = filters.contents(db, where)
    return np.union1d(files, parts.matching(db, files, where))


def passing(db: Connection, candidates: np.ndarray, where: Filter) -> np.ndarray:
    """Those of the contents that pass the filter, in their order."""
    files = filters.passing(db, candidates, where)
    if len(files) == len(candidates):
        return files
    passes = np.isin(candidates, files)
    return candidates[passes | np.isin(candidates, parts.passing(db, candidates[~passes], where))]


def sample(db: Connection, size: int) -> np.ndarray:
    """The order of the hashes is both stable and as good as random."""
    return integers(db, f"SELECT id {_VISIBLE} ORDER BY hash LIMIT ?", size)


def entries_and_contents(db: Connection) -> tuple[np.ndarray, np.ndarray]:
    """The ids of the listed entries, and each one's content."""
    sql = "SELECT {} FROM entries INDEXED BY entries_by_content WHERE hidden = 0"
    return integers(db, sql.format("id")), integers(db, sql.format("content"))


def sides(db: Connection, wanted: np.ndarray) -> np.ndarray:
    """(3, n): the contents' `filters.SIDES`."""
    sql = f"""SELECT {", ".join(filters.SIDES)}
        FROM json_each(?) CROSS JOIN contents c ON c.id = value"""
    return np.fromiter(db.execute(sql, (id_list(wanted),)), np.dtype((np.float64, 3))).T.copy()


def index_record(db: Connection, key: str) -> str | None:
    """What `publish_index` has stored under this key."""
    return setting(db, f"annoy {key}")


def publish_index(db: Connection, key: str, record: str) -> None:
    put_setting(db, f"annoy {key}", record)
