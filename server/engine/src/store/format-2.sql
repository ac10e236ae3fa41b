-- Format 2. What can be worked out again is in the feed's own file.

DROP TABLE search;
DROP TABLE line_counts;

-- `removals.forgotten` may also be 2, for content that was lost to damage in the store.
-- `files.entry` and `changes.before` may end in a checksum of their row. See `checksum.rs`.
