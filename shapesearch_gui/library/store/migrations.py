"""Bring a library of an earlier format up to date, one format at a time.

Each migration runs in one transaction with the change of the format's number, so a kill leaves a
whole library of one format or the next. A released migration never changes, which is why each
spells out its own SQL.
"""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import cache
from pathlib import Path

from shapesearch_gui.library import paths
from shapesearch_gui.library.store import directories, name_index
from shapesearch_gui.library.store.sql import Connection, run_script, scalar
from shapesearch_gui.writing import drafting


def _keep_departures_apart(db: Connection) -> None:
    """Files that are gone move from `entries`, where each held on to its path, to `departures`."""
    run_script(
        db,
        """
        CREATE TABLE departures (
            id INTEGER PRIMARY KEY, entry INTEGER, path BLOB NOT NULL, hash TEXT NOT NULL,
            size INTEGER NOT NULL, modified REAL NOT NULL, left_at REAL NOT NULL,
            deleted INTEGER NOT NULL, state TEXT NOT NULL, tags TEXT NOT NULL,
            favourite INTEGER NOT NULL, removed INTEGER NOT NULL, up TEXT);
        CREATE INDEX departures_by_hash ON departures (hash);
        CREATE INDEX departures_by_path ON departures (path);
        CREATE INDEX departures_by_size ON departures (size);
        CREATE INDEX departures_by_time ON departures (left_at);
        CREATE INDEX departures_marked ON departures (state)
            WHERE tags != '[]' OR favourite OR removed OR up NOT NULL;
        CREATE TABLE recent_moves (
            entry INTEGER PRIMARY KEY, path BLOB NOT NULL, moved_at REAL NOT NULL,
            newest_entry INTEGER NOT NULL);
        INSERT INTO departures
            SELECT NULL, e.id, path, hash, size, modified, coalesce(gone_at, 0), 1, 'waiting',
                (SELECT json_group_array(tag) FROM tags WHERE entry = e.id),
                favourite, hidden & 1, up
            FROM entries e JOIN contents c ON c.id = content WHERE hidden & 2;
        DELETE FROM tags WHERE entry IN (SELECT entry FROM departures);

        CREATE TABLE new_entries (
            id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB NOT NULL UNIQUE,
            content INTEGER NOT NULL REFERENCES contents, stamp TEXT NOT NULL,
            folded_name TEXT NOT NULL, sort_name TEXT NOT NULL, size INTEGER NOT NULL,
            modified REAL NOT NULL, faces INTEGER NOT NULL, favourite INTEGER NOT NULL DEFAULT 0,
            offline INTEGER NOT NULL DEFAULT 0, hidden INTEGER NOT NULL DEFAULT 0);
        INSERT INTO sqlite_sequence SELECT 'new_entries', seq FROM sqlite_sequence
            WHERE name = 'entries';
        INSERT INTO new_entries
            SELECT id, path, content, stamp, folded_name, sort_name, size, modified, faces,
                favourite, offline, hidden
            FROM entries WHERE NOT hidden & 2;
        DROP TABLE entries;
        ALTER TABLE new_entries RENAME TO entries;
        CREATE INDEX entries_by_content ON entries (content, hidden);
        CREATE INDEX entries_by_name ON entries (sort_name, id, folded_name, hidden)
            WHERE hidden = 0;
        CREATE INDEX entries_by_date ON entries (modified, id, hidden) WHERE hidden = 0;
        CREATE INDEX entries_by_size ON entries (size, id, hidden) WHERE hidden = 0;
        CREATE INDEX entries_by_faces ON entries (faces, id, hidden) WHERE hidden = 0;
        CREATE INDEX entries_hidden ON entries (path) WHERE hidden != 0;
        CREATE INDEX entries_offline ON entries (hidden) WHERE offline;
        CREATE INDEX entries_favourite ON entries (hidden) WHERE favourite;

        -- These two were made on first use. A dismissal now outlasts its entry's absence.
        CREATE TABLE IF NOT EXISTS duplicate_dismissed_pairs (
            hash TEXT NOT NULL, other TEXT NOT NULL, PRIMARY KEY (hash, other)) WITHOUT ROWID;
        CREATE TABLE IF NOT EXISTS duplicate_dismissed_files (entry, hash);
        ALTER TABLE duplicate_dismissed_files RENAME TO old_dismissed_files;
        CREATE TABLE duplicate_dismissed_files (entry INTEGER PRIMARY KEY, hash TEXT NOT NULL);
        INSERT INTO duplicate_dismissed_files SELECT * FROM old_dismissed_files;
        DROP TABLE old_dismissed_files;
        DELETE FROM settings WHERE key = 'version of duplicates';
        """,
    )


def _index_names(db: Connection) -> None:
    """A library of format 1 has no index of names, or one of two earlier kinds."""
    run_script(
        db,
        """
        DROP TABLE IF EXISTS names;
        DROP TABLE IF EXISTS piece_uses;
        DROP TABLE IF EXISTS pieces;
        DELETE FROM settings WHERE key IN ('version of names', 'version of pieces');
        """,
    )
    name_index.create(db)


def _read_archives_and_problems_again(db: Connection) -> None:
    """More formats are read, and names in archives are decoded otherwise.

    A member whose name changes looks like a moved file to the next scan, so its marks follow it.
    """
    run_script(db, "DELETE FROM archives; UPDATE problems SET stamp = '';")


def _count_unreadable_files(db: Connection) -> None:
    db.execute(
        "CREATE TABLE unreadable (path BLOB PRIMARY KEY, program TEXT NOT NULL) WITHOUT ROWID"
    )


def _index_folder_names(db: Connection) -> None:
    run_script(
        db,
        """
        CREATE TABLE directories (
            id INTEGER PRIMARY KEY, path BLOB NOT NULL UNIQUE, folded_names TEXT NOT NULL);
        ALTER TABLE entries ADD COLUMN directory INTEGER NOT NULL DEFAULT 0;
        """,
    )
    id_of = cache(lambda folder: directories.id_of(db, paths.decode(folder)))
    rows = db.execute("SELECT id, path FROM entries").fetchall()
    db.executemany(
        "UPDATE entries SET directory = ? WHERE id = ?",
        ((id_of(os.path.dirname(path)), entry) for entry, path in rows),  # noqa: PTH120
    )
    db.execute("CREATE INDEX entries_by_directory ON entries (directory)")


def _measure_in_the_own_frame(db: Connection) -> None:
    """The sorted extents stand in for the sides until the next indexing has read each file."""
    run_script(
        db,
        """
        DROP INDEX contents_by_longest;
        ALTER TABLE contents ADD COLUMN longest REAL NOT NULL DEFAULT 0;
        ALTER TABLE contents ADD COLUMN middle REAL NOT NULL DEFAULT 0;
        ALTER TABLE contents ADD COLUMN shortest REAL NOT NULL DEFAULT 0;
        ALTER TABLE contents ADD COLUMN volume REAL;
        ALTER TABLE contents ADD COLUMN edition INTEGER NOT NULL DEFAULT 0;
        UPDATE contents SET longest = max(x, y, z), shortest = min(x, y, z),
            middle = max(min(x, y), min(max(x, y), z));
        CREATE INDEX contents_by_longest ON contents (longest, middle, shortest);
        CREATE INDEX contents_by_middle ON contents (middle);
        CREATE INDEX contents_by_shortest ON contents (shortest);
        CREATE INDEX contents_by_volume ON contents (volume);
        CREATE INDEX contents_by_area ON contents (area);
        """,
    )


def _add_collections_and_saved_searches(db: Connection) -> None:
    run_script(
        db,
        """
        CREATE TABLE placements (
            content INTEGER PRIMARY KEY REFERENCES contents ON DELETE CASCADE,
            collection TEXT, trained_class TEXT, place INTEGER NOT NULL);
        CREATE INDEX placements_by_collection ON placements (collection) WHERE collection NOT NULL;
        CREATE INDEX placements_by_class ON placements (trained_class) WHERE trained_class NOT NULL;
        CREATE TABLE rejections (
            tag TEXT NOT NULL, hash TEXT NOT NULL, PRIMARY KEY (tag, hash)) WITHOUT ROWID;
        CREATE TABLE saved_searches (name TEXT PRIMARY KEY, definition TEXT NOT NULL);
        """,
    )


def _add_parts_and_colours(db: Connection) -> None:
    """The next indexing finds them, since it reads each file of an earlier edition again."""
    run_script(
        db,
        """
        ALTER TABLE contents ADD COLUMN fingerprint BLOB;
        ALTER TABLE contents ADD COLUMN is_part INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE contents ADD COLUMN part_count INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE contents ADD COLUMN plate_count INTEGER NOT NULL DEFAULT 0;
        CREATE INDEX parts_by_area ON contents (area) WHERE is_part;
        CREATE INDEX parts_by_longest ON contents (longest, middle, shortest) WHERE is_part;
        CREATE TABLE parts (
            file INTEGER NOT NULL REFERENCES contents ON DELETE CASCADE, number INTEGER NOT NULL,
            part INTEGER NOT NULL REFERENCES contents, name TEXT NOT NULL, count INTEGER NOT NULL,
            groups TEXT NOT NULL, PRIMARY KEY (file, number)) WITHOUT ROWID;
        CREATE INDEX parts_by_part ON parts (part);
        ALTER TABLE embeddings ADD COLUMN coloured BLOB;
        ALTER TABLE thumbnails ADD COLUMN clay BLOB;
        """,
    )


def _look_for_materials(db: Connection) -> None:
    """The next scan hashes these files again, and so learns of their materials and textures."""
    suffixes = "obj gltf glb ply dae fbx 3ds wrl wrz vrml usd usda usdc"
    named = " OR ".join(f"folded_name GLOB '*.{suffix}'" for suffix in suffixes.split())
    db.execute(f"UPDATE entries SET stamp = '' WHERE {named}")


# The first leads from format 1 to format 2, and so on.
MIGRATIONS: tuple[Callable[[Connection], None], ...] = (
    _keep_departures_apart,
    _index_names,
    _read_archives_and_problems_again,
    _count_unreadable_files,
    _index_folder_names,
    _measure_in_the_own_frame,
    _add_collections_and_saved_searches,
    _add_parts_and_colours,
    _look_for_materials,
)
VERSION = 1 + len(MIGRATIONS)


def version_of(db: Connection) -> int:
    return scalar(db, "PRAGMA user_version")


def backup_file(file: Path, version: int) -> Path:
    return file.with_name(f"{file.name}.format-{version}.backup")


def copy_database(db: Connection, target: Path) -> None:
    """Write a consistent copy, which gets its name only when it is whole."""
    with drafting(target) as draft, closing(sqlite3.connect(draft)) as copy:
        db.backup(copy)


def migrate(db: Connection) -> None:
    """Run the migrations that the database lacks. The caller keeps other migrators away."""
    db.execute("PRAGMA foreign_keys = OFF")  # or rebuilding a table would empty its dependants
    try:
        for version in range(version_of(db), VERSION):
            db.execute("BEGIN IMMEDIATE")
            MIGRATIONS[version - 1](db)
            db.execute(f"PRAGMA user_version = {version + 1}")
            db.commit()
    finally:
        db.rollback()
        db.execute("PRAGMA foreign_keys = ON")
