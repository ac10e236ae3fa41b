-- Whether each change that was stored after the moment ?1 can be found by its time and by its call.
SELECT NOT EXISTS (
    SELECT 1 FROM changes AS own NOT INDEXED
    WHERE id > coalesce((SELECT id FROM changes NOT INDEXED WHERE at <= ?1 ORDER BY id DESC LIMIT 1), 0)
    AND (NOT EXISTS (SELECT 1 FROM changes INDEXED BY changes_by_time WHERE lane = own.lane AND at = own.at AND id = own.id)
        OR checkpoint IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM changes INDEXED BY changes_by_checkpoint WHERE checkpoint = own.checkpoint AND id = own.id))
)
