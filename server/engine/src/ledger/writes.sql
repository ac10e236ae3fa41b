-- Notes the sources of events as Turnback writes them. The numbers are those of `Source::stored`.
--
-- The triggers are temporary, and so belong to the worker's connection alone. What another program
-- writes is not noted, is never signed, and makes `verify` fail.

CREATE TEMP TRIGGER run_added AFTER INSERT ON runs BEGIN
    INSERT INTO unsealed VALUES (0, new.session) ON CONFLICT DO NOTHING;
    INSERT INTO unsealed VALUES (4, new.id) ON CONFLICT DO NOTHING;
END;

CREATE TEMP TRIGGER run_changed AFTER UPDATE ON runs BEGIN
    INSERT INTO unsealed VALUES (4, new.id) ON CONFLICT DO NOTHING;
END;

CREATE TEMP TRIGGER run_removed AFTER DELETE ON runs BEGIN
    INSERT INTO unsealed VALUES (0, old.session) ON CONFLICT DO NOTHING;
    INSERT INTO unsealed VALUES (4, old.id) ON CONFLICT DO NOTHING;
END;

CREATE TEMP TRIGGER native_opened_or_closed AFTER UPDATE ON natives WHEN old.open != new.open BEGIN
    INSERT INTO unsealed SELECT 4, id FROM runs WHERE session = new.session AND native IS NOT NULL
        ORDER BY id DESC LIMIT 1 ON CONFLICT DO NOTHING;
END;
CREATE TEMP TRIGGER usage_added AFTER INSERT ON usage BEGIN
    INSERT INTO unsealed VALUES (4, new.run) ON CONFLICT DO NOTHING;
END;

CREATE TEMP TRIGGER usage_changed AFTER UPDATE ON usage BEGIN
    INSERT INTO unsealed VALUES (4, new.run) ON CONFLICT DO NOTHING;
END;

CREATE TEMP TRIGGER cost_added AFTER INSERT ON costs BEGIN
    INSERT INTO unsealed VALUES (4, new.run) ON CONFLICT DO NOTHING;
END;

CREATE TEMP TRIGGER cost_changed AFTER UPDATE ON costs BEGIN
    INSERT INTO unsealed VALUES (4, new.run), (4, old.run) ON CONFLICT DO NOTHING;
END;

CREATE TEMP TRIGGER record_added AFTER INSERT ON records WHEN new.run IS NOT NULL BEGIN
    INSERT INTO unsealed VALUES (4, new.run) ON CONFLICT DO NOTHING;
END;

CREATE TEMP TRIGGER record_changed AFTER UPDATE ON records WHEN new.run IS NOT NULL BEGIN
    INSERT INTO unsealed VALUES (4, new.run) ON CONFLICT DO NOTHING;
END;

CREATE TEMP TRIGGER checkpoint_added AFTER INSERT ON checkpoints BEGIN
    INSERT INTO unsealed VALUES (2, new.id) ON CONFLICT DO NOTHING;
    INSERT INTO unsealed VALUES (4, new.run) ON CONFLICT DO NOTHING;
END;

CREATE TEMP TRIGGER checkpoint_changed AFTER UPDATE ON checkpoints BEGIN
    INSERT INTO unsealed VALUES (2, new.id) ON CONFLICT DO NOTHING;
    INSERT INTO unsealed VALUES (4, new.run) ON CONFLICT DO NOTHING;
    INSERT INTO unsealed VALUES (4, old.run) ON CONFLICT DO NOTHING;
END;

CREATE TEMP TRIGGER checkpoint_removed AFTER DELETE ON checkpoints BEGIN
    INSERT INTO unsealed VALUES (2, old.id) ON CONFLICT DO NOTHING;
END;

CREATE TEMP TRIGGER change_added AFTER INSERT ON changes BEGIN
    INSERT INTO unsealed VALUES (iif(new.checkpoint IS NULL, 3, 2), coalesce(new.checkpoint, new.at)) ON CONFLICT DO NOTHING;
END;

CREATE TEMP TRIGGER change_changed AFTER UPDATE ON changes BEGIN
    INSERT INTO unsealed VALUES (iif(new.checkpoint IS NULL, 3, 2), coalesce(new.checkpoint, new.at)) ON CONFLICT DO NOTHING;
    INSERT INTO unsealed VALUES (iif(old.checkpoint IS NULL, 3, 2), coalesce(old.checkpoint, old.at)) ON CONFLICT DO NOTHING;
END;

CREATE TEMP TRIGGER change_removed AFTER DELETE ON changes BEGIN
    INSERT INTO unsealed VALUES (iif(old.checkpoint IS NULL, 3, 2), coalesce(old.checkpoint, old.at)) ON CONFLICT DO NOTHING;
END;

CREATE TEMP TRIGGER lane_event_added AFTER INSERT ON lane_events BEGIN
    INSERT INTO unsealed VALUES (1, new.id) ON CONFLICT DO NOTHING;
END;

CREATE TEMP TRIGGER lane_event_removed AFTER DELETE ON lane_events BEGIN
    INSERT INTO unsealed VALUES (1, old.id) ON CONFLICT DO NOTHING;
END;

CREATE TEMP TRIGGER note_added AFTER INSERT ON notes BEGIN
    INSERT INTO unsealed VALUES (5, new.id) ON CONFLICT DO NOTHING;
END;

CREATE TEMP TRIGGER note_changed AFTER UPDATE ON notes BEGIN
    INSERT INTO unsealed VALUES (5, new.id) ON CONFLICT DO NOTHING;
END;

CREATE TEMP TRIGGER note_removed AFTER DELETE ON notes BEGIN
    INSERT INTO unsealed VALUES (5, old.id) ON CONFLICT DO NOTHING;
END;
