-- Format 3. A state may be that of a protected file, which names a row of this table.
CREATE TABLE copies (
    id BLOB NOT NULL UNIQUE,            -- stands for a path and its stat, and is known before the file is read
    parts BLOB NOT NULL                 -- packed, with a checksum. See `copies.rs`
);

-- A state's mode may name a row of this table, above its permissions.
CREATE TABLE attributes (
    id INTEGER PRIMARY KEY,
    attributes BLOB NOT NULL UNIQUE     -- packed: an owner, a group and extended attributes
);

-- Whether the modes of its newest snapshot name their attributes.
ALTER TABLE lanes ADD COLUMN has_attributes INTEGER NOT NULL DEFAULT 0;

-- JSON: the files that are written in place, and what is done to repositories.
ALTER TABLE journals ADD COLUMN more TEXT NOT NULL DEFAULT '{}';
