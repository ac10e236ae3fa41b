-- All of it is worked out from the store. To change it, raise the version, and it is built again.

-- The words of each event. Its rowid is the event's id.
CREATE VIRTUAL TABLE search USING fts5 (words, content = '', contentless_delete = 1, tokenize = 'ascii');

CREATE TABLE line_counts (
    pair INTEGER PRIMARY KEY,           -- a hash of the ids of the two contents
    added INTEGER NOT NULL,
    removed INTEGER NOT NULL
);

CREATE TABLE progress (
    entry INTEGER NOT NULL,             -- the last entry of the ledger whose event has been taken in
    signature BLOB NOT NULL,            -- that entry's, which tells one store from another
    change INTEGER NOT NULL             -- the last change whose lines have been counted
);
INSERT INTO progress VALUES (0, x'', 0);
