-- Format 5. A first snapshot may leave files unread, and content may be borrowed from git.

-- Whether `files.entry` may have the state `Unread`.
ALTER TABLE lanes ADD COLUMN has_unread INTEGER NOT NULL DEFAULT 0;

-- `objects.data` may name a blob in the folder `borrowed`, in place of a zstd frame. See `borrowed.rs`.
