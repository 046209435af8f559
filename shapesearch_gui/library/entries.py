"""Writing entries: tying a path to its content, following moves, and forgetting what is gone."""

import time
from collections.abc import Iterable

from shapesearch_gui.errors import PassingError, ReadError, WorkerError
from shapesearch_gui.geometry.readers import sources
from shapesearch_gui.library import contents, marks, paths
from shapesearch_gui.library.catalogue import AMONG, Connection, id_list, integers, scalar
from shapesearch_gui.library.marks import MARKED
from shapesearch_gui.library.scan import File
from shapesearch_gui.library.schema import GONE
from shapesearch_gui.library.tasks import Identity

KEPT_DAYS = 30  # how long a file that is gone can turn up again at no cost; with tags, for ever
_UNUSED = "NOT EXISTS (SELECT 1 FROM entries WHERE content = contents.id)"


def link(db: Connection, file: File, identity: Identity, content: int) -> str:
    """Record that the file has this content. Returns "added", "changed", "moved" or "unchanged"."""
    key, name = paths.encode(file.path), file.path.name
    own = db.execute("SELECT id, content, hidden FROM entries WHERE path = ?", (key,)).fetchone()
    # Of several copies that moved together, the one of the same name is this one.
    left = scalar(
        db,
        f"""SELECT id FROM entries WHERE content = ? AND hidden >= {GONE}
        ORDER BY folded_name != ?, path LIMIT 1""",
        content,
        paths.folded(name),
    )
    visible = scalar(db, "SELECT 1 FROM entries WHERE content = ? AND hidden = 0", content)
    if own and own[1] == content:
        entry, outcome = own[0], "added" if own[2] & GONE else "unchanged"
    elif own:
        entry, outcome = own[0], "changed"
        if left:  # moved over this file
            marks.inherit(db, entry, left)
            db.execute("DELETE FROM entries WHERE id = ?", (left,))
    else:
        entry, outcome = left, "moved" if left else "added"
    size = identity.size if sources.container(file.path) == file.path else file.size
    spelt = paths.folded(name), paths.sort_name(name)
    written = db.execute(
        f"""INSERT INTO entries
        (id, path, content, stamp, folded_name, sort_name, size, modified, faces)
        SELECT ?, ?, id, ?, ?, ?, ?, ?, faces FROM contents WHERE id = ?
        ON CONFLICT (id) DO UPDATE SET
        (path, content, stamp, folded_name, sort_name, size, modified, faces) = (excluded.path,
            excluded.content, excluded.stamp, excluded.folded_name, excluded.sort_name,
            excluded.size, excluded.modified, excluded.faces),
        hidden = hidden & ~{GONE}, gone_at = NULL, offline = 0""",
        (entry, key, identity.stamp, *spelt, size, identity.modified, content),
    )
    entry = entry or written.lastrowid
    assert entry
    if outcome == "changed":
        _release(db, [own[1]])
    if outcome in ("added", "changed"):
        _inherit_from_absent(db, entry, content)
    if not visible or outcome != "unchanged":
        contents.touch(db, [content])
    db.execute("DELETE FROM problems WHERE path = ?", (key,))
    _note_companions(db, key, identity)
    return outcome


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
        db.execute(
            f"""UPDATE entries SET hidden = hidden | {GONE}, gone_at = ?
            WHERE path = ? AND hidden < {GONE}""",
            (time.time(), key),
        )
        db.execute("DELETE FROM companions WHERE model = ?", (key,))


def correction_at(db: Connection, file: File) -> str | None:
    """The up direction that the user gave to the last version of this file."""
    sql = "SELECT up FROM entries JOIN contents c ON c.id = content WHERE path = ?"
    return scalar(db, sql, paths.encode(file.path))


def prune(db: Connection) -> None:
    """Forget files long gone, and the contents that they and edited files have left behind."""
    expired = f"""FROM entries WHERE hidden != 0 AND hidden = {GONE} AND gone_at < ?
        AND NOT {MARKED} AND (SELECT up FROM contents c WHERE c.id = content) IS NULL"""
    before = (time.time() - KEPT_DAYS * 86400,)
    left = integers(db, f"SELECT content {expired}", *before)
    db.execute(f"DELETE {expired}", before)
    _release(db, left)
    if db.execute(f"DELETE FROM contents WHERE revision < 0 AND {_UNUSED}").rowcount:
        db.execute("DELETE FROM companions WHERE model NOT IN (SELECT path FROM entries)")


def _release(db: Connection, left: Iterable[int]) -> None:
    """Mark unused contents for `prune`. Until then a file that was moved may still claim one."""
    db.execute(
        f"UPDATE contents SET revision = -1 WHERE id {AMONG} AND {_UNUSED}", (id_list(left),)
    )


def _inherit_from_absent(db: Connection, entry: int, content: int) -> None:
    """Take the tags of a twin whose file is no longer as we knew it: this may be that file.

    The twin keeps them too, since its drive may only be unplugged, or its file only edited.
    """
    twins = db.execute(
        f"""SELECT id, path, stamp FROM entries
        WHERE content = ? AND id != ? AND hidden < {GONE} AND {MARKED}""",
        (content, entry),
    )
    for twin, path, stamp in twins.fetchall():
        now = paths.stamp_now(sources.container(paths.decode(path)))
        if now.split()[:2] != stamp.split()[:2]:
            marks.inherit(db, entry, twin)


def _note_companions(db: Connection, key: bytes, identity: Identity) -> None:
    db.execute("DELETE FROM companions WHERE model = ?", (key,))
    rows = [(key, paths.encode(path), stamp) for path, stamp in identity.companions.items()]
    db.executemany("INSERT INTO companions VALUES (?, ?, ?)", rows)
