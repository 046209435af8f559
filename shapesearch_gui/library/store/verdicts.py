"""The tables of duplicates: verdicts, which can be made again, and the user's dismissals."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, fields
from itertools import groupby
from typing import Any

import numpy as np

from shapesearch_gui.geometry.alignment.relation import Match
from shapesearch_gui.geometry.readers.sources import SHAPE_DIGITS
from shapesearch_gui.library import paths
from shapesearch_gui.library.candidate import Candidate, seniority
from shapesearch_gui.library.records import Entry
from shapesearch_gui.library.store.contents import FLOAT
from shapesearch_gui.library.store.database import Database
from shapesearch_gui.library.store.sql import (
    AMONG,
    Connection,
    id_list,
    integers,
    put_setting,
    scalar,
    setting,
)

RULES = 5  # Raise it when alignment or the choice of candidates would decide otherwise.
# A cache, which is made anew when the rules change.
_VERDICT_TABLES = (
    "DROP TABLE IF EXISTS duplicate_verdicts",
    "DROP TABLE IF EXISTS duplicate_checks",
    "DROP TABLE IF EXISTS duplicate_traits",
    # A null relation means that the two are different models, though they may be revisions
    # of each other while `places` is null too.
    """CREATE TABLE duplicate_verdicts (
        original INTEGER NOT NULL REFERENCES contents ON DELETE CASCADE,
        copy INTEGER NOT NULL REFERENCES contents ON DELETE CASCADE,
        relation TEXT, scale REAL, mirrored INTEGER, deviation REAL, places INTEGER,
        declared INTEGER, detail TEXT, altered INTEGER,
        PRIMARY KEY (original, copy)
    ) WITHOUT ROWID""",
    "CREATE INDEX duplicate_verdicts_by_copy ON duplicate_verdicts (copy)",
    # A content that has been held against those checked before it, and the one that it matched.
    """CREATE TABLE duplicate_checks (
        content INTEGER PRIMARY KEY REFERENCES contents ON DELETE CASCADE,
        matched INTEGER
    )""",
    "CREATE INDEX duplicate_checks_by_match ON duplicate_checks (matched)",
    # What the members of groups hold beside their shape. Equal `colours` mean the same colours.
    """CREATE TABLE duplicate_traits (
        content INTEGER PRIMARY KEY REFERENCES contents ON DELETE CASCADE,
        colours TEXT NOT NULL, traits BLOB NOT NULL
    )""",
)
_FACTS = ", ".join(field.name for field in fields(Match))
_PAGE = 10_000
_LIVE = "SELECT content FROM entries WHERE hidden = 0"
_KNOWN = "EXISTS (SELECT 1 FROM contents WHERE id = ?{})"


def prepare(database: Database) -> None:
    with database.read() as db:
        if _has_verdicts(db):
            return
    with quietly(database) as db:
        if not _has_verdicts(db):
            for statement in _VERDICT_TABLES:
                db.execute(statement)
            put_setting(db, "rules of duplicates", RULES)


def _has_verdicts(db: Connection) -> bool:
    """Whether the stored verdicts follow today's rules. A read-only library's may never do."""
    return setting(db, "rules of duplicates") == RULES


@contextmanager
def quietly(database: Database) -> Iterator[Connection]:
    """A write that is no change to the library, so that open windows need not search again."""
    with database.connection() as db:
        db.execute("BEGIN IMMEDIATE")
        yield db
        db.commit()


def models(db: Connection, wanted: Iterable[int]) -> list[Candidate]:
    """Those of the wanted contents that have an entry, oldest first."""
    rows = db.execute(
        f"""SELECT c.id, hash, max(c.faces, vertices), area, signature, path, modified, offline
        FROM contents c JOIN entries ON content = c.id WHERE hidden = 0 AND c.id {AMONG}
        ORDER BY c.id""",
        (id_list(wanted),),
    )
    found = []
    for (content, digest, elements, area, signature), own in groupby(rows, lambda row: row[:5]):
        files = [(paths.decode(path), modified, offline) for *_, path, modified, offline in own]
        reachable = tuple(path for path, _, offline in files if not offline)
        age = min(seniority(path, modified) for path, modified, _ in files)
        numbers = np.frombuffer(signature, FLOAT)
        found.append(Candidate(content, digest, reachable, elements, area, numbers, age))
    return sorted(found, key=lambda model: model.age)


def amounts(db: Connection, digest: str) -> tuple[int, float]:
    """The faces or points, and the area, of a content that may have no entry."""
    sql = "SELECT max(faces, vertices), area FROM contents WHERE hash = ?"
    return db.execute(sql, (digest,)).fetchone() or (0, 0.0)


def signatures(db: Connection) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """All contents and their signatures, a page at a time: a large library's would fill memory."""
    rows = db.execute("SELECT id, signature FROM contents")
    while page := rows.fetchmany(_PAGE):
        contents, numbers = zip(*page, strict=True)
        yield np.array(contents), np.frombuffer(b"".join(numbers), FLOAT).reshape(len(page), -1)


def unchecked(database: Database) -> set[int]:
    """The contents still to check: new ones, and those that hung on one that has left."""
    with database.read() as db:
        stale = integers(
            db,
            f"""WITH RECURSIVE stale(content) AS (
                SELECT content FROM duplicate_checks
                WHERE content NOT IN ({_LIVE}) OR matched NOT IN ({_LIVE})
                UNION SELECT c.content FROM stale JOIN duplicate_checks c ON matched = stale.content
            ) SELECT content FROM stale""",
        )
    if len(stale):
        with quietly(database) as db:
            db.execute(f"DELETE FROM duplicate_checks WHERE content {AMONG}", (id_list(stale),))
    with database.read() as db:
        return set(integers(db, f"{_LIVE} EXCEPT SELECT content FROM duplicate_checks").tolist())


def save_checks(db: Connection, checks: Iterable[tuple[int | None, int | None]]) -> None:
    sql = f"REPLACE INTO duplicate_checks SELECT ?1, ?2 WHERE {_KNOWN.format(1)}"
    db.executemany(sql, checks)


def links(db: Connection) -> list[tuple[int, int]]:
    """Pairs of contents that match. Every group lies within one connected set of them."""
    return db.execute("SELECT * FROM duplicate_checks WHERE matched IS NOT NULL").fetchall()


def repeated(db: Connection) -> list[int]:
    """The contents that have several entries."""
    return integers(db, f"{_LIVE} GROUP BY content HAVING count(*) > 1").tolist()


def verdicts_of(
    db: Connection, content: int | None, revisions: bool, other: int | None = None
) -> dict[int, Match | None]:
    """How each content that has been aligned with this one relates to it; or only `other`.

    With `revisions`, a pair counts only if it has been looked at for that too.
    """
    found: dict[int, Match | None] = {}
    if content is None or not _has_verdicts(db):
        return found
    for own, theirs in (("copy", "original"), ("original", "copy")):
        rows = db.execute(
            f"""SELECT {theirs}, {_FACTS}
            FROM duplicate_verdicts WHERE {own} = ? {f"AND {theirs} = ?" if other else ""}""",
            (content, other) if other else (content,),
        )
        for partner, *facts in rows:
            if revisions and facts[4] is None:  # its places
                continue
            match = _match(*facts) if facts[0] else None
            found[partner] = match.reversed() if match and own == "copy" else match
    return found


def copy_pairs(db: Connection, touching: Iterable[int] | None = None) -> list[tuple[int, int]]:
    """The pairs of contents that are verified copies with the same colours, and not dismissed.

    With `touching`, only those that hold one of these contents.
    """
    if not _has_verdicts(db):
        return []
    dismissals, among = Dismissals(db), () if touching is None else (id_list(touching),) * 2
    rows = db.execute(
        f"""SELECT original, copy, a.hash, b.hash, {_FACTS} FROM duplicate_verdicts
        JOIN duplicate_traits one ON one.content = original
        JOIN duplicate_traits other ON other.content = copy AND other.colours = one.colours
        JOIN contents a ON a.id = original JOIN contents b ON b.id = copy WHERE relation NOT NULL
        {f"AND (original {AMONG} OR copy {AMONG})" if among else ""}""",
        among,
    )
    return [
        (original, copy)
        for original, copy, own, theirs, *facts in rows
        if _match(*facts).is_copy and shape_key(theirs) not in dismissals.parted(own)
    ]


def _match(*facts: Any) -> Match:
    relation, scale, mirrored, deviation, places, declared, detail, altered = facts
    flags = bool(declared), detail, bool(altered)
    return Match(relation, scale, bool(mirrored), deviation, places, *flags)


def traits_of(db: Connection, content: int) -> bytes | None:
    sql = "SELECT traits FROM duplicate_traits WHERE content = ?"
    return scalar(db, sql, content) if _has_verdicts(db) else None


def save_traits(db: Connection, content: int, traits: bytes, colours: str) -> None:
    sql = f"REPLACE INTO duplicate_traits SELECT ?1, ?2, ?3 WHERE {_KNOWN.format(1)}"
    db.execute(sql, (content, colours, traits))


def save_verdict(
    db: Connection, original: Candidate, copy: Candidate, match: Match | None, revisions: bool
) -> None:
    unrelated = (None, None, None, None, 0 if revisions else None, None, None, None)
    facts = astuple(match) if match else unrelated
    db.execute(
        f"""REPLACE INTO duplicate_verdicts SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10
        WHERE {_KNOWN.format(1)} AND {_KNOWN.format(2)}""",
        (original.content, copy.content, *facts),
    )


def shape_key(digest: str) -> str:
    """The part of a content's hash that outlasts an edit of its materials or textures."""
    return digest[:SHAPE_DIGITS]


class Dismissals:
    """What the user has called "not a duplicate"."""

    def __init__(self, db: Connection) -> None:
        self._pairs: set[tuple[str, str]] = set()
        self._files: set[tuple[int, str]] = set()
        # A search reads these, and must not need to create them.
        if scalar(db, "SELECT 1 FROM sqlite_master WHERE name = 'duplicate_dismissed_pairs'"):
            self._pairs.update(db.execute("SELECT hash, other FROM duplicate_dismissed_pairs"))
            self._files.update(db.execute("SELECT entry, hash FROM duplicate_dismissed_files"))
        self._parted: dict[str, set[str]] = {}
        for pair in self._pairs:
            for one, other in (pair, pair[::-1]):
                self._parted.setdefault(one, set()).add(other)

    def __len__(self) -> int:
        return len({digest for digest, _ in self._pairs}) + len(self._files)

    def parted(self, digest: str) -> set[str]:
        """The `shape_key`s of the contents that this one is to be kept apart from."""
        return self._parted.get(shape_key(digest), set())

    @property
    def files(self) -> set[int]:
        """The ids of the entries that were dismissed as files, since a twin has their bytes."""
        return {entry for entry, _ in self._files}

    def exclude(self, entry: Entry) -> bool:
        return (entry.id, shape_key(entry.hash)) in self._files

    def part(self, one: Entry, other: Entry) -> bool:
        """Whether the user has said that these two are not duplicates."""
        apart = shape_key(one.hash) in self.parted(other.hash)
        return apart or self.exclude(one) or self.exclude(other)


def dismiss_pairs(db: Connection, digest: str, others: Iterable[str]) -> None:
    rows = [(digest, other) for other in others]
    db.executemany("INSERT OR IGNORE INTO duplicate_dismissed_pairs VALUES (?, ?)", rows)


def dismiss_file(db: Connection, entry: Entry) -> None:
    if scalar(db, "SELECT 1 FROM entries WHERE id = ?", entry.id):
        row = entry.id, shape_key(entry.hash)
        db.execute("REPLACE INTO duplicate_dismissed_files VALUES (?, ?)", row)


def restore(db: Connection, entry: Entry | None) -> None:
    """Take back the dismissals of one entry, or all of them."""
    number, digest = (entry.id, shape_key(entry.hash)) if entry else (None, None)
    files = db.execute(
        "DELETE FROM duplicate_dismissed_files WHERE ?1 IS NULL OR entry = ?1", (number,)
    )
    if entry is None or not files.rowcount:
        sql = "DELETE FROM duplicate_dismissed_pairs WHERE ?1 IS NULL OR hash = ?1"
        db.execute(sql, (digest,))
