"""Makes up a large library from a small real one, for scale.py.

Each embedding is a blend of three real ones plus noise, and has the thumbnail of the first of
them. The first entries have an empty file each, which is all that an unchanged rescan looks at.
"""

from pathlib import Path

import numpy as np

from shapesearch_gui.descriptors.siglip.descriptor import SIGLIP
from shapesearch_gui.library import paths
from shapesearch_gui.library.file_tasks import EDITION
from shapesearch_gui.library.library import Library
from shapesearch_gui.library.store import contents, directories, listing, setups
from shapesearch_gui.library.store.sql import Connection, integers, put_setting, setting

FILES = 200_000
WORDS = ("bracket", "gear", "chair", "vase", "bolt", "tree", "car", "hinge", "lid", "knob")
_PAGE = 1000


def make_up(real: Library, library: Library, size: int) -> None:
    """The tag "rare" is on every hundredth entry, and "alike" on those of a fifth of the shapes."""
    with real.database.read() as db:
        stored, setup = setting(db, "setups"), setups.stored(db).current
        by_folder = integers(db, "SELECT content FROM entries ORDER BY path")
        found, seeds = contents.embeddings(db, by_folder, setup.spaces)
        signed = dict(db.execute("SELECT id, signature FROM contents"))
        images = [listing.thumbnail(db, content) for content in found.tolist()]
    signatures = np.array([np.frombuffer(signed[content], contents.FLOAT) for content in found])
    spreads = {method: rows.std(0) for method, rows in seeds.items()}
    random, root = np.random.default_rng(0), library.folder.resolve() / "models"
    with library.database.connection() as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -1000000; BEGIN")
        put_setting(db, "setups", stored)
        setups.settle(db, setup)
        for top in ("here", "away") if size > FILES else ("here",):
            db.execute("INSERT INTO folders (path) VALUES (?)", (paths.encode(root / top),))
        for start in range(1, size + 1, _PAGE):
            ids = range(start, min(start + _PAGE, size + 1))
            parents = random.integers(len(found), size=(len(ids), 3))
            shares = random.dirichlet((6, 2, 1), len(ids)).astype(np.float32)
            blends = np.einsum("np,npd->nd", shares, signatures[parents]).astype(contents.FLOAT)
            sides = np.sort(random.lognormal(3.5, 1, (len(ids), 3)))[:, ::-1].tolist()
            db.executemany(
                f"""INSERT INTO contents VALUES
                (?, ?, 'mesh', 1, 1, 1, ?, ?, ?, 'mm', ?, ?, NULL, 0, ?3, ?4, ?5, 1, {EDITION},
                NULL, 0, 0, 0)""",
                [
                    (i, random.bytes(32).hex(), *xyz, float(blend[0]), blend.tobytes())
                    for i, xyz, blend in zip(ids, sides, blends, strict=True)
                ],
            )
            numbers = random.integers(1, (10**8, 10**6, 1000, 10**6), (len(ids), 4)).tolist()
            db.executemany(
                "INSERT INTO entries VALUES (?1, ?, ?1, ?, ?, ?, ?, ?, ?, 0, 0, 0, ?)",
                [_entry_row(db, root, i, *drawn) for i, drawn in zip(ids, numbers, strict=True)],
            )
            kinds = list(zip(ids, parents[:, 0].tolist(), strict=True))
            tags = [(i, "alike") for i, kind in kinds if kind < len(found) / 5]
            tags += [(i, "rare") for i in ids[::100]]
            db.executemany("INSERT INTO tags VALUES (?, ?)", tags)
            pictures = [(i, images[kind]) for i, kind in kinds]
            db.executemany("INSERT INTO thumbnails VALUES (?, 'auto', ?, NULL)", pictures)
            for method, space in setup.spaces.items():
                made = np.einsum("np,npd->nd", shares, seeds[method][parents])
                made += 0.3 * spreads[method] * random.standard_normal(made.shape, np.float32)
                made = (made / np.linalg.norm(made, axis=1, keepdims=True)).astype(contents.FLOAT)
                coloured = (made + np.roll(made, 1, 0)) / 2  # for every third model's SigLIP
                new = [
                    (i, space, one.tobytes(), None if i % 3 or method != SIGLIP else mix.tobytes())
                    for i, one, mix in zip(ids, made, coloured, strict=True)
                ]
                db.executemany("INSERT INTO embeddings VALUES (?, ?, ?, ?)", new)
        db.executescript("PRAGMA journal_mode = WAL")


def _entry_row(
    db: Connection, root: Path, number: int, size: int, faces: int, word: int, serial: int
) -> tuple[object, ...]:
    name = f"{WORDS[word % len(WORDS)]} {serial}-{number}.stl"
    path = f"{root}/{'here' if number <= FILES else 'away'}/{number // 5000}/{number // 20}/{name}"
    stamp = ""
    if number <= FILES:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).touch()
        stamp = paths.stamp_now(Path(path))
    return (
        number,
        paths.encode(path),
        stamp,
        name,
        paths.sort_name(name),
        size,
        serial,
        faces,
        directories.id_of(db, Path(path).parent),
    )
