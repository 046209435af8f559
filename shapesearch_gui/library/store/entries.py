"""Write entries: tie a path to its content, record a problem, and delete what nothing uses."""

import time
from collections.abc import Iterable

from shapesearch_gui.errors import PassingError, ReadError, WorkerError
from shapesearch_gui.geometry.readers import sources
from shapesearch_gui.library import paths
from shapesearch_gui.library.file_tasks import File, Identity
from shapesearch_gui.library.store import contents, departures, directories, parts
from shapesearch_gui.library.store.departures import Departure
from shapesearch_gui.library.store.sql import (
    AMONG,
    Connection,
    id_list,
    integers,
    scalar,
    shape_span,
)

_UNUSED = """NOT is_part AND NOT EXISTS (SELECT 1 FROM entries WHERE content = contents.id)
    AND NOT EXISTS
    (SELECT 1 FROM departures d WHERE d.hash = contents.hash AND +state != 'edited')"""


def link(db: Connection, file: File, identity: Identity, content: int) -> str:
    """Record that a file which has not moved has this content. It keeps the marks of its path.

    Returns "added", "changed" or "unchanged".
    """
    key = paths.encode(file.path)
    own = db.execute("SELECT id, content FROM entries WHERE path = ?", (key,)).fetchone()
    if own and own[1] == content:
        _write(db, own[0], file, identity, content)
        return "unchanged"
    if own:
        (old,) = departures.snapshots(db, "e.id = ?", own[0])
        if shape_span(old.hash) != shape_span(identity.hash):  # not just its materials
            departures.note_edit(db, old)
        _write(db, own[0], file, identity, content)
        _release(db, [own[1]])
    elif before := departures.waiting_at(db, key):
        revive(db, before, file, identity, content, same_file=not before.deleted)
        if before.hash != identity.hash:
            departures.note_edit(db, before)
            _release(db, integers(db, "SELECT id FROM contents WHERE hash = ?", before.hash))
            return "added" if before.deleted else "changed"
    else:
        _write(db, None, file, identity, content)
    contents.touch(db, [content])
    return "changed" if own else "added"


def revive(
    db: Connection,
    departure: Departure,
    file: File,
    identity: Identity,
    content: int,
    same_file: bool,
) -> None:
    """Make a departure the entry of a file that has none, under its old id."""
    entry = _write(db, departure.entry, file, identity, content)
    departures.give(db, departure, entry, same_file)
    departures.drop(db, departure)
    contents.touch(db, [content])


def refuse(db: Connection, file: File, error: ReadError) -> None:
    """Record a problem. One that lies with the file stands until the file changes."""
    key, lasting = paths.encode(file.path), not isinstance(error, PassingError)
    # A glTF can be mended by the arrival of another file, and is quick to try again.
    mendable = file.path.suffix.lower() in (".gltf", ".glb") and not isinstance(error, WorkerError)
    db.execute(
        "REPLACE INTO problems SELECT ?, ?, ? EXCEPT SELECT * FROM problems WHERE path = ?1",
        (key, file.stamp if lasting and not mendable else "", paths.shown(str(error))),
    )
    if lasting:
        departures.depart(db, "path = ?", key, at=time.time(), deleted=False)
        db.execute("DELETE FROM companions WHERE model = ?", (key,))


def prune(db: Connection) -> None:
    """Forget files long gone, and the contents and parts that they and edited files have left."""
    if expired := departures.expire(db):
        directories.prune(db)
    for digest in expired:
        _release(db, integers(db, "SELECT id FROM contents WHERE hash = ?", digest))
    if len(unused := integers(db, f"SELECT id FROM contents WHERE revision < 0 AND {_UNUSED}")):
        parts.release(db, unused)
        db.execute(f"DELETE FROM contents WHERE id {AMONG}", (id_list(unused),))
        db.execute("DELETE FROM companions WHERE model NOT IN (SELECT path FROM entries)")
    parts.prune(db)


def _write(db: Connection, entry: int | None, file: File, identity: Identity, content: int) -> int:
    """Insert or update the entry's row, and return its id."""
    key, name = paths.encode(file.path), file.path.name
    size = identity.size if sources.container(file.path) == file.path else file.size
    directory = directories.id_of(db, file.path.parent)
    spelt = paths.folded(name), paths.sort_name(name)
    db.execute(
        """INSERT INTO entries
        (id, path, content, stamp, folded_name, sort_name, size, modified, directory, faces)
        SELECT ?, ?, id, ?, ?, ?, ?, ?, ?, faces FROM contents WHERE id = ?
        ON CONFLICT (id) DO UPDATE SET offline = 0, (content, stamp, size, modified, faces) =
            (excluded.content, excluded.stamp, excluded.size, excluded.modified, excluded.faces)""",
        (entry, key, identity.stamp, *spelt, size, identity.modified, directory, content),
    )
    db.execute("DELETE FROM problems WHERE path = ?", (key,))
    db.execute("DELETE FROM companions WHERE model = ?", (key,))
    rows = [(key, paths.encode(path), stamp) for path, stamp in identity.companions.items()]
    db.executemany("INSERT INTO companions VALUES (?, ?, ?)", rows)
    return entry or scalar(db, "SELECT id FROM entries WHERE path = ?", key)


def _release(db: Connection, left: Iterable[int]) -> None:
    """Mark unused contents for `prune`. Until then a copy of the old file may still claim one."""
    db.execute(
        f"UPDATE contents SET revision = -1 WHERE id {AMONG} AND {_UNUSED}", (id_list(left),)
    )
