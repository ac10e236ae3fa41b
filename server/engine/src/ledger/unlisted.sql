-- The sources that have no event, and do not wait for one. The numbers are those of `Source::stored`.
SELECT 0, id FROM sessions
UNION SELECT 1, id FROM lane_events
UNION SELECT 2, id FROM checkpoints
UNION SELECT 3, at FROM changes WHERE checkpoint IS NULL
UNION SELECT 4, id FROM runs
UNION SELECT 5, id FROM notes
EXCEPT SELECT source, key FROM events
EXCEPT SELECT source, key FROM unsealed
