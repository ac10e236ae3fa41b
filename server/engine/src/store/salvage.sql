-- Makes the rows of a salvaged store fit together again.

-- One page holds many sessions or runs. Stand-ins keep their checkpoints within reach.
INSERT OR IGNORE INTO runs (id, session, native, number, title, parent, started, ended, replying, active)
SELECT run, session, (SELECT native FROM threads WHERE id = thread), row_number() OVER earlier, summary,
       iif(lag(run) OVER earlier IS NULL, 'null', json_object('run', lag(run) OVER earlier, 'through', NULL)),
       before, (SELECT max(after) FROM checkpoints AS own WHERE own.run = first.run), 0, 0
FROM checkpoints AS first WHERE id IN (SELECT min(id) FROM checkpoints GROUP BY run)
WINDOW earlier AS (PARTITION BY session ORDER BY run);

INSERT OR IGNORE INTO sessions (id, name, agent, lane, base, head, updated)
SELECT session, lower(hex(randomblob(4))),
       coalesce((SELECT agent FROM natives WHERE natives.session = checkpoints.session), ''),
       lane, 'null', json_object('run', max(run), 'through', NULL), after
FROM checkpoints GROUP BY session;

INSERT OR IGNORE INTO natives (id, session, agent, name, start, process, open, background)
SELECT native, session, agent, lower(hex(randomblob(16))), 'null', 'null', 0, 0
FROM runs JOIN sessions ON sessions.id = session WHERE native IS NOT NULL;

INSERT OR IGNORE INTO threads (id, native, subagent)
SELECT thread, native, iif(container IS NULL, '', thread)
FROM checkpoints JOIN runs ON runs.id = run WHERE thread IS NOT NULL AND native IS NOT NULL;

INSERT INTO packed SELECT 0 WHERE NOT EXISTS (SELECT 1 FROM packed);

UPDATE changes SET checkpoint = NULL, owner = iif(owner IN ('call', 'operation'), 'uncertain', owner)
WHERE checkpoint IS NOT NULL AND checkpoint NOT IN (SELECT id FROM checkpoints);

-- Places in conversations that are no longer there.
UPDATE sessions SET base = 'null' WHERE base != 'null' AND base ->> 'session' NOT IN (SELECT id FROM sessions);
UPDATE runs SET parent = 'null' WHERE parent != 'null' AND parent ->> 'run' NOT IN (SELECT id FROM runs);
UPDATE natives SET start = 'null' WHERE start != 'null' AND start ->> 'run' NOT IN (SELECT id FROM runs);
UPDATE sessions
SET head = coalesce((SELECT json_object('run', id, 'through', NULL) FROM runs WHERE session = sessions.id ORDER BY id DESC), 'null')
WHERE head != 'null' AND (head ->> 'run' NOT IN (SELECT id FROM runs)
    OR coalesce(head ->> 'through', 0) NOT IN (SELECT id FROM checkpoints UNION SELECT 0)
    OR coalesce(head ->> 'edit', 0) NOT IN (SELECT id FROM context_edits UNION SELECT 0));

-- Every event is worked out again, and signed if it differs.
INSERT OR IGNORE INTO unsealed
SELECT source, key FROM events UNION SELECT 0, id FROM sessions UNION SELECT 1, id FROM lane_events
UNION SELECT 2, id FROM checkpoints UNION SELECT 3, at FROM changes WHERE checkpoint IS NULL
UNION SELECT 4, id FROM runs UNION SELECT 5, id FROM notes;
