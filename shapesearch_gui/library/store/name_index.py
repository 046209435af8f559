"""An index of every three letters in the entries' names, so that a name filter reads few of them.

It only saves time. Where SQLite lacks FTS5 there is none, and the answers are the same.
"""

from shapesearch_gui.library.store.sql import Connection, scalar

# Two spaces at its end make each letter of a name the first of three. No word holds a space.
_ADD = "INSERT INTO pieces (rowid, name) VALUES (new.id, new.folded_name || '  ');"
_DROP = """INSERT INTO pieces (pieces, rowid, name)
    VALUES ('delete', old.id, old.folded_name || '  ');"""
_STATEMENTS = (
    """CREATE VIRTUAL TABLE pieces
    USING fts5(name, content = '', tokenize = 'trigram case_sensitive 1', columnsize = 0)""",
    "CREATE VIRTUAL TABLE piece_uses USING fts5vocab(pieces, instance)",
    f"CREATE TRIGGER name_added AFTER INSERT ON entries BEGIN {_ADD} END",
    f"CREATE TRIGGER name_dropped AFTER DELETE ON entries BEGIN {_DROP} END",
    f"""CREATE TRIGGER name_changed AFTER UPDATE OF folded_name ON entries
    WHEN old.folded_name != new.folded_name BEGIN {_DROP} {_ADD} END""",
    "INSERT INTO pieces (rowid, name) SELECT id, folded_name || '  ' FROM entries ORDER BY id",
)
_LAST_LETTER = "\U0010ffff"


def create(db: Connection) -> None:
    """Index the names that there are, and keep the index up to date from now on."""
    if scalar(db, "SELECT sqlite_compileoption_used('ENABLE_FTS5')"):
        for statement in _STATEMENTS:
            db.execute(statement)


def findable(db: Connection, words: list[str]) -> list[str]:
    """Those of the words to look up: all of three letters or more, else the longest."""
    plain = [word for word in words if word.isprintable()]
    if not plain or not scalar(db, "SELECT 1 FROM sqlite_master WHERE name = 'pieces'"):
        return []
    return [word for word in plain if len(word) >= 3] or [max(plain, key=len)]


def matching(words: list[str]) -> tuple[str, list[object]]:
    """A query for the ids whose names hold these `findable` words. It may repeat an id."""
    if len(words[0]) < 3:
        sql = "SELECT doc FROM piece_uses WHERE term BETWEEN ? AND ?"
        return sql, [words[0], words[0] + 2 * _LAST_LETTER]
    quoted = " ".join('"' + word.replace('"', '""') + '"' for word in words)  # so, no operator
    return "SELECT rowid FROM pieces WHERE pieces MATCH ?", [quoted]
