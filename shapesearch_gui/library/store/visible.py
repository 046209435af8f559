"""The contents that search can find, as the search index needs them."""

import numpy as np

from shapesearch_gui.library.store import filters
from shapesearch_gui.library.store.sql import (
    Connection,
    id_list,
    integers,
    put_setting,
    scalar,
    setting,
)

_VISIBLE = """FROM contents c
    WHERE EXISTS (SELECT 1 FROM entries WHERE content = c.id AND hidden = 0)"""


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
    return integers(db, f"SELECT id {_VISIBLE} AND revision > ?", revision)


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
