"""The folders and archives that hold entries, so that a filter can match their names quickly."""

from pathlib import Path

from shapesearch_gui.library import paths
from shapesearch_gui.library.store.sql import Connection, scalar


def id_of(db: Connection, folder: Path) -> int:
    """The folder's row, which is added if need be."""
    key = paths.encode(folder)
    if found := scalar(db, "SELECT id FROM directories WHERE path = ?", key):
        return found
    added = db.execute("INSERT INTO directories VALUES (NULL, ?, ?)", (key, _names(db, folder)))
    assert added.lastrowid
    return added.lastrowid


def rename_within(db: Connection, top: Path) -> None:
    """Bring the names up to date after a folder was added above or among them."""
    sql = f"SELECT id, path FROM directories WHERE {paths.WITHIN}"
    for number, path in db.execute(sql, paths.span(top)).fetchall():
        names = _names(db, paths.decode(path))
        db.execute("UPDATE directories SET folded_names = ? WHERE id = ?", (names, number))


def prune(db: Connection) -> None:
    db.execute("DELETE FROM directories WHERE id NOT IN (SELECT directory FROM entries)")


def _names(db: Connection, folder: Path) -> str:
    """From the added folder down. Those above it, such as the user's home, say nothing."""
    for top in (*reversed(folder.parents), folder):
        if scalar(db, "SELECT 1 FROM folders WHERE path = ?", paths.encode(top)):
            return paths.folded(" ".join(folder.parts[len(top.parts) - 1 :]))
    return ""
