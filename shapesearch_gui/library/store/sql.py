"""Small helpers for SQL: single values, long lists of ids, scripts and settings."""

import sqlite3
from collections.abc import Iterable
from typing import Any

import msgspec
import numpy as np

from shapesearch_gui.geometry.readers.sources import SHAPE_DIGITS

Connection = sqlite3.Connection
AMONG = "IN (SELECT value FROM json_each(?))"  # takes `id_list(...)`, of any length
REVISION = "(SELECT value FROM settings WHERE key = 'revision')"  # of this transaction
# A hash begins with that of the shape's bytes, which marks follow. The rest is of its materials.
SAME_SHAPE = "hash >= ? AND hash < ?"  # takes `*shape_span(digest)`


def shape_span(digest: str) -> tuple[str, str]:
    return digest[:SHAPE_DIGITS], digest[:SHAPE_DIGITS] + "g"


def id_list(ids: Iterable[int]) -> str:
    listed = ids.tolist() if isinstance(ids, np.ndarray) else [int(i) for i in ids]
    return msgspec.json.encode(listed).decode()


def scalar(db: Connection, sql: str, *arguments: object) -> Any:
    """The first column of the first row, or None."""
    row = db.execute(sql, arguments).fetchone()
    return row and row[0]


def integers(db: Connection, sql: str, *arguments: object) -> np.ndarray:
    """The one column of a query. As a string it comes several times quicker than as rows."""
    listed = scalar(db, f"WITH found (n) AS ({sql}) SELECT group_concat(n) FROM found", *arguments)
    return np.fromstring(listed or "", np.int64, sep=",")


def setting(db: Connection, key: str) -> Any:
    return scalar(db, "SELECT value FROM settings WHERE key = ?", key)


def put_setting(db: Connection, key: str, value: object) -> None:
    db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (key, value))


def run_script(db: Connection, script: str) -> None:
    """Run several statements inside the open transaction, which `executescript` would commit."""
    statement = ""
    for piece in script.split(";"):
        statement += f"{piece};"
        if sqlite3.complete_statement(statement):
            db.execute(statement)
            statement = ""
