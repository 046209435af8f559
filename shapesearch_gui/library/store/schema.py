"""The tables of a new library. A change here needs a migration for the libraries that exist.

Paths are stored as bytes, since a file's name need not be text.
"""

APPLICATION_ID = 0x53685365  # "ShSe" in the database's header
REMOVED = 1  # entries.hidden of a model that the user has removed

TABLES = """
CREATE TABLE settings (key TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
INSERT INTO settings VALUES ('revision', 0);

-- What the user added. One that lies inside another is kept for its exclude patterns.
CREATE TABLE folders (
    path BLOB PRIMARY KEY,
    excludes TEXT NOT NULL DEFAULT '[]',
    offline INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;

-- Where a scan began or crossed to another drive, to tell an unplugged drive from a deletion.
CREATE TABLE mounts (path BLOB PRIMARY KEY, identity TEXT NOT NULL) WITHOUT ROWID;

-- The models in each archive, so that an unchanged one is not opened.
CREATE TABLE archives (path BLOB PRIMARY KEY, stamp TEXT NOT NULL, members TEXT NOT NULL);

-- Other files that a model's shape depends on, such as a glTF's .bin.
CREATE TABLE companions (
    model BLOB NOT NULL,
    path BLOB NOT NULL,
    stamp TEXT NOT NULL,
    PRIMARY KEY (model, path)
) WITHOUT ROWID;

-- An empty stamp means that the next scan tries again.
CREATE TABLE problems (path BLOB PRIMARY KEY, stamp TEXT NOT NULL, reason TEXT NOT NULL);

-- 3D files of kinds that we cannot read, by the program that they are from.
CREATE TABLE unreadable (path BLOB PRIMARY KEY, program TEXT NOT NULL) WITHOUT ROWID;

-- What depends only on a file's bytes, or on the triangles of a part.
CREATE TABLE contents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    hash TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    vertices INTEGER NOT NULL,
    faces INTEGER NOT NULL,
    area REAL NOT NULL,
    x REAL NOT NULL,
    y REAL NOT NULL,
    z REAL NOT NULL,
    unit TEXT,
    signature_key REAL NOT NULL,  -- the signature's first element
    signature BLOB NOT NULL,      -- little-endian float32
    up TEXT,                      -- the user's correction
    revision INTEGER NOT NULL DEFAULT 0,  -- when it last became searchable or was embedded anew
    longest REAL NOT NULL DEFAULT 0,      -- the sides in its own frame
    middle REAL NOT NULL DEFAULT 0,
    shortest REAL NOT NULL DEFAULT 0,
    volume REAL,
    edition INTEGER NOT NULL DEFAULT 0,   -- the `file_tasks.EDITION` that described it
    fingerprint BLOB,                     -- little-endian float32; a point cloud has none
    is_part INTEGER NOT NULL DEFAULT 0,
    part_count INTEGER NOT NULL DEFAULT 0,
    plate_count INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX contents_by_signature ON contents (signature_key, signature);
CREATE INDEX contents_by_revision ON contents (revision);
CREATE INDEX contents_by_longest ON contents (longest, middle, shortest);
CREATE INDEX contents_by_middle ON contents (middle);
CREATE INDEX contents_by_shortest ON contents (shortest);
CREATE INDEX contents_by_volume ON contents (volume);
CREATE INDEX contents_by_area ON contents (area);
CREATE INDEX parts_by_area ON contents (area) WHERE is_part;
CREATE INDEX parts_by_longest ON contents (longest, middle, shortest) WHERE is_part;

-- The distinct parts that a file holds. Both `file` and `part` are contents.
CREATE TABLE parts (
    file INTEGER NOT NULL REFERENCES contents ON DELETE CASCADE,
    number INTEGER NOT NULL,
    part INTEGER NOT NULL REFERENCES contents,
    name TEXT NOT NULL,
    count INTEGER NOT NULL,
    groups TEXT NOT NULL,  -- as JSON: each plate or sub-assembly, with the copies in it
    PRIMARY KEY (file, number)
) WITHOUT ROWID;
CREATE INDEX parts_by_part ON parts (part);

-- The folder or archive that each entry lies in, with the names that a filter on text matches.
CREATE TABLE directories (
    id INTEGER PRIMARY KEY, path BLOB NOT NULL UNIQUE, folded_names TEXT NOT NULL
);

CREATE TABLE entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path BLOB NOT NULL UNIQUE,
    content INTEGER NOT NULL REFERENCES contents,
    stamp TEXT NOT NULL,
    folded_name TEXT NOT NULL,
    sort_name TEXT NOT NULL,
    size INTEGER NOT NULL,
    modified REAL NOT NULL,
    faces INTEGER NOT NULL,  -- repeated from contents, so that an index can sort by it
    favourite INTEGER NOT NULL DEFAULT 0,
    offline INTEGER NOT NULL DEFAULT 0,
    hidden INTEGER NOT NULL DEFAULT 0,
    directory INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX entries_by_directory ON entries (directory);
CREATE INDEX entries_by_content ON entries (content, hidden);
CREATE INDEX entries_by_name ON entries (sort_name, id, folded_name, hidden) WHERE hidden = 0;
CREATE INDEX entries_by_date ON entries (modified, id, hidden) WHERE hidden = 0;
CREATE INDEX entries_by_size ON entries (size, id, hidden) WHERE hidden = 0;
CREATE INDEX entries_by_faces ON entries (faces, id, hidden) WHERE hidden = 0;
CREATE INDEX entries_hidden ON entries (path) WHERE hidden != 0;
CREATE INDEX entries_offline ON entries (hidden) WHERE offline;
CREATE INDEX entries_favourite ON entries (hidden) WHERE favourite;

CREATE TABLE tags (
    entry INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
    tag TEXT NOT NULL,
    PRIMARY KEY (entry, tag)
) WITHOUT ROWID;
CREATE INDEX tags_by_tag ON tags (tag);

-- Bytes that have left a path, with the marks that they had there. See `departures`.
CREATE TABLE departures (
    id INTEGER PRIMARY KEY,
    entry INTEGER,  -- the id that the file takes back
    path BLOB NOT NULL,
    hash TEXT NOT NULL,
    size INTEGER NOT NULL,
    modified REAL NOT NULL,
    left_at REAL NOT NULL,     -- the same for all that one run found gone
    deleted INTEGER NOT NULL,  -- a later file at the path is another file
    state TEXT NOT NULL,
    tags TEXT NOT NULL,  -- a JSON list
    favourite INTEGER NOT NULL,
    removed INTEGER NOT NULL,
    up TEXT
);
CREATE INDEX departures_by_hash ON departures (hash);
CREATE INDEX departures_by_path ON departures (path);
CREATE INDEX departures_by_size ON departures (size);
CREATE INDEX departures_by_time ON departures (left_at);
CREATE INDEX departures_marked ON departures (state)
    WHERE tags != '[]' OR favourite OR removed OR up NOT NULL;

-- Where marked files were until lately, in case one was only moved aside for its next version.
CREATE TABLE recent_moves (
    entry INTEGER PRIMARY KEY,
    path BLOB NOT NULL,
    moved_at REAL NOT NULL,
    newest_entry INTEGER NOT NULL  -- entries with a higher id were added after the move
);

-- `space` stands for a descriptor's weights, its preprocessing and the library's up direction.
CREATE TABLE embeddings (
    content INTEGER NOT NULL REFERENCES contents ON DELETE CASCADE,
    space INTEGER NOT NULL,
    vector BLOB NOT NULL,  -- little-endian float32
    coloured BLOB,         -- the same of the model in its own colours, if it has any
    UNIQUE (content, space)
);

CREATE TABLE thumbnails (
    content INTEGER PRIMARY KEY REFERENCES contents ON DELETE CASCADE,
    up TEXT NOT NULL,
    image BLOB NOT NULL,
    clay BLOB  -- the same without the model's own colours, if it has any
);

-- "Not a duplicate", by hash, so that it outlasts moving the files.
CREATE TABLE duplicate_dismissed_pairs (
    hash TEXT NOT NULL, other TEXT NOT NULL, PRIMARY KEY (hash, other)
) WITHOUT ROWID;

-- The same for a file with the original's own bytes, which only its entry tells from it.
CREATE TABLE duplicate_dismissed_files (entry INTEGER PRIMARY KEY, hash TEXT NOT NULL);

-- A cache of where each model belongs, by its looks. See `organising/grouping.py`.
CREATE TABLE placements (
    content INTEGER PRIMARY KEY REFERENCES contents ON DELETE CASCADE,
    collection TEXT,
    trained_class TEXT,
    place INTEGER NOT NULL  -- in the order by similarity
);
CREATE INDEX placements_by_collection ON placements (collection) WHERE collection NOT NULL;
CREATE INDEX placements_by_class ON placements (trained_class) WHERE trained_class NOT NULL;

-- "Do not suggest this tag for these bytes", by hash, so that it outlasts moving the files.
CREATE TABLE rejections (
    tag TEXT NOT NULL, hash TEXT NOT NULL, PRIMARY KEY (tag, hash)
) WITHOUT ROWID;

CREATE TABLE saved_searches (name TEXT PRIMARY KEY, definition TEXT NOT NULL);  -- as JSON
"""
