-- Format 6. What a transcript says is stored once. Older rows stay as they are, since they are signed.

-- `records.data` may leave texts to `objects`, and be compressed against an earlier record. See `stored_record.rs`.
-- `objects.data` may be a listing without its line numbers. See `compression.rs`.
-- `changes.edit` may be compressed.
-- A chain may have 64 deltas.

-- A search looks at the newest events first.
CREATE INDEX events_by_time ON events (at);
