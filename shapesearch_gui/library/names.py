"""An index of every three letters in the entries' names, so that a name filter reads few of them.

It only saves time. A library that lacks it gives the same answers, and gains it when next indexed.
"""

from shapesearch_gui.library.catalogue import Catalogue, Connection, scalar

_ADD = "INSERT INTO names (rowid, folded_name) VALUES (new.id, new.folded_name);"
_DROP = "INSERT INTO names (names, rowid, folded_name) VALUES ('delete', old.id, old.folded_name);"
_STATEMENTS = (
    """CREATE VIRTUAL TABLE names USING fts5(folded_name, content = entries, content_rowid = id,
    tokenize = 'trigram case_sensitive 1', columnsize = 0)""",
    f"CREATE TRIGGER name_added AFTER INSERT ON entries BEGIN {_ADD} END",
    f"CREATE TRIGGER name_dropped AFTER DELETE ON entries BEGIN {_DROP} END",
    f"""CREATE TRIGGER name_changed AFTER UPDATE OF folded_name ON entries
    WHEN old.folded_name != new.folded_name BEGIN {_DROP} {_ADD} END""",
    "INSERT INTO names (names) VALUES ('rebuild')",
)
MATCHING = "SELECT rowid AS id FROM names WHERE names MATCH ?"  # takes `query(words)`


def create(catalogue: Catalogue) -> None:
    with catalogue.read() as db:
        possible = scalar(db, "SELECT sqlite_compileoption_used('ENABLE_FTS5')")
    if possible:
        catalogue.extend("names", 1, _STATEMENTS)


def findable(db: Connection, words: list[str]) -> list[str]:
    """Those of the words that the index can look up."""
    long = [word for word in words if len(word) >= 3 and word.isprintable()]
    return long if long and scalar(db, "SELECT 1 FROM sqlite_master WHERE name = 'names'") else []


def query(words: list[str]) -> str:
    """Quoted, so that nothing in a word is an operator."""
    return " ".join('"' + word.replace('"', '""') + '"' for word in words)
