"""Where each model belongs by its looks: its collection, its trained class and its place in order.

It is a cache, which `organising.grouping` fills.
"""

import json
from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np

from shapesearch_gui.library import paths
from shapesearch_gui.library.records import Filter
from shapesearch_gui.library.store.setups import Setup, embedded_with
from shapesearch_gui.library.store.sql import (
    AMONG,
    Connection,
    id_list,
    integers,
    put_setting,
    scalar,
    setting,
)

Kind = Literal["collection", "trained_class"]
KINDS: tuple[Kind, ...] = ("collection", "trained_class")
# Of a row of `entries`. Models that have no place yet come last.
PLACE = f"coalesce((SELECT place FROM placements p WHERE p.content = entries.content), {1 << 62})"


class Placement(NamedTuple):
    content: int
    collection: str | None
    trained_class: str | None
    place: int


class State(NamedTuple):
    """What the placements were made from."""

    basis: str = ""  # the embeddings and the method
    models: int = 0
    revision: int = -1  # of the content that was touched last
    drift: int = 0  # models that have come or gone since the collections were found


def conditions(where: Filter, few: bool) -> list[tuple[str, list[object]]]:
    """The SQL terms over `entries` for the filter's collection and class, with their values."""
    term = "+" * few + "content IN (SELECT content FROM placements WHERE {} = ?)"
    names = {kind: name for kind in KINDS if (name := getattr(where, kind)) is not None}
    return [(term.format(kind), [paths.shown(name)]) for kind, name in names.items()]


def state(db: Connection) -> State:
    return State(*json.loads(setting(db, "placements") or "[]"))


def listed_contents(db: Connection, setup: Setup) -> np.ndarray:
    """The embedded contents of the listed entries, by their hashes: a stable, fair order."""
    sql = f"""SELECT id FROM contents c WHERE EXISTS (SELECT 1 FROM entries e
        WHERE content = c.id AND hidden = 0 AND {embedded_with(setup)}) ORDER BY hash LIMIT -1"""
    return integers(db, sql)


def last_touched(db: Connection) -> int:
    return scalar(db, "SELECT coalesce(max(revision), 0) FROM contents")


def settled(db: Connection, revision: int) -> np.ndarray:
    """The contents that are placed, and were not touched after that revision."""
    sql = """SELECT content FROM placements
        WHERE content NOT IN (SELECT id FROM contents WHERE revision > ?)"""
    return integers(db, sql, revision)


def of(db: Connection, contents: Iterable[int]) -> dict[int, Placement]:
    rows = db.execute(f"SELECT * FROM placements WHERE content {AMONG}", (id_list(contents),))
    return {row[0]: Placement(*row) for row in rows}


def places(db: Connection) -> tuple[np.ndarray, np.ndarray]:
    """The placed contents, and each one's place."""
    sql = "SELECT {} FROM placements NOT INDEXED"
    return integers(db, sql.format("content")), integers(db, sql.format("place"))


def paths_of(db: Connection, contents: Iterable[int]) -> dict[int, bytes]:
    """One path for each content."""
    sql = f"""SELECT content, min(path) FROM entries INDEXED BY entries_by_content
        WHERE hidden = 0 AND content {AMONG} GROUP BY content"""
    return dict(db.execute(sql, (id_list(contents),)))


def counts(db: Connection, kind: Kind) -> dict[str, int]:
    """Each name with its number of entries, the largest first."""
    sql = f"""SELECT {kind}, count(*) FROM placements p
        CROSS JOIN entries e INDEXED BY entries_by_content ON e.content = p.content
        WHERE {kind} NOT NULL AND hidden = 0 GROUP BY 1 ORDER BY 2 DESC, 1"""
    return dict(db.execute(sql))


def store(db: Connection, placed: Iterable[Placement], made_from: State, anew: bool) -> None:
    """Contents that have left the library meanwhile are passed over."""
    if anew:
        db.execute("DELETE FROM placements")
    sql = "REPLACE INTO placements SELECT id, ?2, ?3, ?4 FROM contents WHERE id = ?1"
    db.executemany(sql, placed)
    put_setting(db, "placements", json.dumps(made_from))
