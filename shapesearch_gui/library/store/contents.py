"""What is stored once for each distinct file or part: its measures, embeddings and thumbnail."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shapesearch_gui.descriptors.descriptor import COLOURED
from shapesearch_gui.descriptors.siglip.descriptor import SIGLIP
from shapesearch_gui.library import paths
from shapesearch_gui.library.file_tasks import EDITION, Description, Embeddings, File
from shapesearch_gui.library.store import setups
from shapesearch_gui.library.store.setups import Setup
from shapesearch_gui.library.store.sql import (
    AMONG,
    REVISION,
    SAME_SHAPE,
    Connection,
    id_list,
    integers,
    scalar,
    shape_span,
)

FLOAT = np.dtype("<f4")
_PAGE = 2000
# Of a row `c` of contents. Takes `_needs(setup)`.
_EMBEDDED = """(SELECT count(*) FROM embeddings
    WHERE content = {} AND +space IN (SELECT value FROM json_each(?1))) = ?2"""
_COMPLETE = f"""edition >= {EDITION} AND {_EMBEDDED.format("c.id")}
    AND EXISTS (SELECT 1 FROM thumbnails t WHERE t.content = c.id AND t.up = coalesce(c.up, ?3))
    AND NOT (part_count AND EXISTS
        (SELECT 1 FROM parts WHERE file = c.id AND NOT {_EMBEDDED.format("part")}))"""


@dataclass(frozen=True)
class Content:
    id: int
    up: str | None
    complete: bool  # it has today's measures, and the setup's embeddings and thumbnail
    signature: np.ndarray


def find(db: Connection, digest: str, setup: Setup) -> Content | None:
    sql = f"SELECT id, up, {_COMPLETE}, signature FROM contents c WHERE hash = ?4"
    row = db.execute(sql, (*_needs(setup), digest)).fetchone()
    return row and Content(row[0], row[1], bool(row[2]), np.frombuffer(row[3], FLOAT))


def lacking(db: Connection, content: Content | None, setup: Setup) -> tuple[list[str], bool]:
    """The descriptors that have yet to embed the content, and whether it needs a thumbnail.

    A new up direction calls for all. An earlier edition calls for what shows colours.
    """
    drawn = content and scalar(db, "SELECT up FROM thumbnails WHERE content = ?", content.id)
    if not content or drawn != (content.up or setup.up):
        return list(setup.spaces), True
    have = integers(db, "SELECT space FROM embeddings WHERE content = ?", content.id)
    old = scalar(db, "SELECT edition FROM contents WHERE id = ?", content.id) < EDITION
    methods = [m for m, space in setup.spaces.items() if space not in have or (old and m == SIGLIP)]
    return methods, old or any(method != SIGLIP for method in methods)


def hash_of(db: Connection, content: int) -> str:
    return scalar(db, "SELECT hash FROM contents WHERE id = ?", content)


def correction(db: Connection, digest: str) -> str | None:
    """The up direction that the user has given to these bytes."""
    return scalar(db, "SELECT up FROM contents WHERE hash = ?", digest)


def inherited_correction(db: Connection, digest: str, path: Path) -> str | None:
    """The up direction of these bytes with other materials, and above all of those at the path."""
    sql = f"""SELECT up FROM contents WHERE {SAME_SHAPE}
        ORDER BY id IN (SELECT content FROM entries WHERE path = ?) DESC, up IS NULL"""
    return scalar(db, sql, *shape_span(digest), paths.encode(path))


def uncorrected(db: Connection, digest: str) -> int | None:
    return scalar(db, "SELECT id FROM contents WHERE hash = ? AND up IS NULL", digest)


def signature_of(db: Connection, content: int) -> np.ndarray | None:
    stored = scalar(db, "SELECT signature FROM contents WHERE id = ?", content)
    return None if stored is None else np.frombuffer(stored, FLOAT)


def incomplete(db: Connection, setup: Setup, since: int = -1) -> np.ndarray:
    """The contents that lack embeddings or a thumbnail, and have a file within reach.

    `since` is a revision: only contents that were touched after it are looked at.
    """
    sql = f"""SELECT id FROM contents c WHERE revision > ?4 AND NOT ({_COMPLETE}) AND EXISTS
        (SELECT 1 FROM entries WHERE content = c.id AND NOT offline)"""
    return integers(db, sql, *_needs(setup), since)


def files(db: Connection, wanted: np.ndarray) -> Iterator[File]:
    """One file within reach for each of the contents."""
    sql = """SELECT e.path, stamp, size FROM json_each(?) CROSS JOIN entries e ON e.id =
        (SELECT id FROM entries WHERE content = value AND NOT offline)"""
    for start in range(0, len(wanted), _PAGE):
        page = db.execute(sql, (id_list(wanted[start : start + _PAGE]),)).fetchall()
        yield from (File(paths.decode(path), stamp, size) for path, stamp, size in page)


def save(
    db: Connection,
    digest: str,
    described: Description,
    setup: Setup,
    up: str | None,
) -> int:
    """Store what was computed with the correction `up`, unless the user has changed that since."""
    signature, mark = described.signature.astype(FLOAT), described.fingerprint
    facts = {
        "kind": described.kind,
        "vertices": described.vertices,
        "faces": described.faces,
        "area": described.area,
        **dict(zip("xyz", described.extents, strict=True)),
        **dict(zip(("longest", "middle", "shortest"), described.sides, strict=True)),
        "volume": described.volume,
        "unit": described.unit,
        "signature_key": float(signature[0]),
        "signature": signature.tobytes(),
        "fingerprint": mark and mark.numbers.astype(FLOAT).tobytes(),
        "plate_count": described.plates,
    }
    facts |= {} if described.parts is None else {"edition": EDITION}
    columns, values = ", ".join(facts), ", ".join(f":{column}" for column in facts)
    db.execute(
        f"""INSERT INTO contents (hash, up, {columns}) VALUES (:hash, :up, {values})
        ON CONFLICT (hash) DO UPDATE SET ({columns}) = ({values})""",
        {"hash": digest, "up": up, **facts},
    )
    content, stored_up = db.execute(
        "SELECT id, up FROM contents WHERE hash = ?", (digest,)
    ).fetchone()
    db.execute(  # A newer reader may see other faces in the same bytes.
        "UPDATE entries SET faces = ?1 WHERE content = ?2 AND faces != ?1",
        (described.faces, content),
    )
    if stored_up == up:
        vectors = {name: one.astype(FLOAT).tobytes() for name, one in described.embeddings.items()}
        made = {space: method for method, space in setup.spaces.items() if method in vectors}
        rows = [(content, s, vectors[m], vectors.get(m + COLOURED)) for s, m in made.items()]
        db.executemany("REPLACE INTO embeddings VALUES (?, ?, ?, ?)", rows)
        if described.thumbnail:
            picture = content, up or setup.up, described.thumbnail, described.clay
            db.execute("REPLACE INTO thumbnails VALUES (?, ?, ?, ?)", picture)
        if made.keys() & setups.stored(db).current.spaces.values():
            touch(db, [content])
    return content


def save_part(db: Connection, digest: str, described: Description, setup: Setup) -> int:
    """Search finds it once a file holds it. Failing that, `parts.prune` deletes it."""
    content = save(db, digest, described, setup, None)
    db.execute("UPDATE contents SET is_part = 1, revision = -1 WHERE id = ?", (content,))
    return content


def touch(db: Connection, touched: Iterable[int]) -> None:
    """Have search look at these contents exactly until Annoy is next built."""
    db.execute(f"UPDATE contents SET revision = {REVISION} WHERE id {AMONG}", (id_list(touched),))


def correct(db: Connection, content: int, up: str | None) -> None:
    db.execute("UPDATE contents SET up = ? WHERE id = ?", (up, content))
    db.execute("DELETE FROM embeddings WHERE content = ?", (content,))


def correct_later(db: Connection, content: int, up: str) -> None:
    """Set the up direction. The old embeddings serve until the next indexing replaces them."""
    db.execute("UPDATE contents SET up = ? WHERE id = ?", (up, content))
    in_use = id_list(setups.stored(db).current.spaces.values())
    db.execute(f"DELETE FROM embeddings WHERE content = ? AND space NOT {AMONG}", (content, in_use))
    setups.unsettle(db)  # The thumbnail's direction now differs, so the content is incomplete.


def embeddings(
    db: Connection, wanted: np.ndarray, spaces: dict[str, int]
) -> tuple[np.ndarray, Embeddings]:
    """Those of the contents that have all the embeddings, in their order, and (n, size) arrays.

    A name that ends in `COLOURED` gives the coloured embedding of those that have one.
    """
    columns = ", ".join(
        f"coalesce(e{n}.coloured, e{n}.vector)" if method.endswith(COLOURED) else f"e{n}.vector"
        for n, method in enumerate(spaces)
    )
    joins = " ".join(
        f"CROSS JOIN embeddings e{n} ON e{n}.content = value AND e{n}.space = {space}"
        for n, space in enumerate(spaces.values())
    )
    sql = f"SELECT value, {columns} FROM json_each(?) {joins}"
    rows = db.execute(sql, (id_list(wanted),)).fetchall()
    if not rows:
        return np.empty(0, np.int64), {}
    found, *vectors = zip(*rows, strict=True)
    return np.array(found), {
        method: np.frombuffer(b"".join(column), FLOAT).reshape(len(found), -1)
        for method, column in zip(spaces, vectors, strict=True)
    }


def pages(
    db: Connection, wanted: np.ndarray, spaces: dict[str, int]
) -> Iterator[tuple[np.ndarray, Embeddings]]:
    """The same as `embeddings`, a bounded piece at a time."""
    for start in range(0, len(wanted), _PAGE):
        found, arrays = embeddings(db, wanted[start : start + _PAGE], spaces)
        if len(found):
            yield found, arrays


def with_colours(db: Connection, spaces: Iterable[int]) -> np.ndarray:
    """The contents that have a coloured embedding in one of the spaces."""
    sql = f"SELECT content FROM embeddings WHERE space {AMONG} AND coloured NOT NULL"
    return integers(db, sql, id_list(spaces))


def without_embeddings(db: Connection, wanted: Iterable[int], used: Iterable[Setup]) -> set[int]:
    """Those of the contents that none of the setups has embedded."""
    sql = f"""SELECT content FROM (SELECT value AS content FROM json_each(?)) e
        WHERE NOT ({" OR ".join(map(setups.embedded_with, used))})"""
    return set(integers(db, sql, id_list(wanted)).tolist())


def with_signature(db: Connection, signature: np.ndarray) -> np.ndarray:
    """The contents that are likely copies of a shape with this signature."""
    from shapesearch_gui.geometry.signature import TOLERANCE, same

    key = float(signature[0])
    rows = db.execute(
        """SELECT id, signature FROM contents
        WHERE signature_key BETWEEN ? AND ? AND length(signature) = ?""",
        (key - TOLERANCE, key + TOLERANCE, len(signature) * FLOAT.itemsize),
    ).fetchall()
    many = np.frombuffer(b"".join(row[1] for row in rows), FLOAT).reshape(-1, len(signature))
    return np.array([row[0] for row in rows], np.int64)[same(signature, many)]


def _needs(setup: Setup) -> tuple[str, int, str]:
    return id_list(setup.spaces.values()), len(setup.spaces), setup.up
