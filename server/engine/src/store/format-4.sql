-- Format 4. A change can be undone, and accepted, in part.

-- JSON: the change's edits of lines that are the other way round than `in_effect` says.
ALTER TABLE flips ADD COLUMN but_for TEXT NOT NULL DEFAULT '[]';

-- What the person has accepted of an agent's change: all or none of it, but for some edits.
CREATE TABLE kept (
    change INTEGER PRIMARY KEY REFERENCES changes,
    is_kept INTEGER NOT NULL,
    but_for TEXT NOT NULL
);

-- All changes up to this moment are accepted, as are those from before there was a review.
ALTER TABLE lanes ADD COLUMN kept_until INTEGER NOT NULL DEFAULT 0;
UPDATE lanes SET kept_until = coalesce((SELECT max(at) FROM changes WHERE lane = lanes.id), 0);
