-- Changes are lost where their ids skip. Each call of that time gets a gap, so that going back
-- over it is no full success.
WITH known AS (SELECT id, at FROM changes UNION ALL VALUES (0, 0), (1 << 62, 1 << 62)),
     pairs AS (SELECT id - lag(id) OVER ids AS step, lag(at) OVER ids AS start, at AS end FROM known
               WINDOW ids AS (ORDER BY id)),
     holes AS MATERIALIZED (SELECT start, end FROM pairs WHERE step > 1)
UPDATE checkpoints SET call = json_set(call, '$.gap', 'what it changed may have been lost to damage in the store')
WHERE call != 'null' AND call ->> 'effect' != 'reads'
AND EXISTS (SELECT 1 FROM holes WHERE after >= start AND before <= end);
