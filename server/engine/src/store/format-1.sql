-- Format 1. A moment is microseconds since 1970. Paths and file states are bytes.

CREATE TABLE objects (
    id BLOB NOT NULL UNIQUE,            -- BLAKE3 of the content
    base BLOB,                          -- for a delta, the object that it was compressed against
    data BLOB NOT NULL                  -- zstd
);
CREATE INDEX deltas ON objects (base) WHERE base IS NOT NULL;

CREATE TABLE lanes (
    id INTEGER PRIMARY KEY,
    root BLOB NOT NULL UNIQUE,
    since INTEGER,                      -- the moment of the first snapshot
    repositories TEXT NOT NULL DEFAULT '[]'
);

-- The newest snapshot. An older one is this with the later changes taken back.
CREATE TABLE files (
    lane INTEGER NOT NULL REFERENCES lanes,
    path BLOB NOT NULL,
    entry BLOB NOT NULL,
    PRIMARY KEY (lane, path)
) WITHOUT ROWID;

CREATE TABLE heads (
    lane INTEGER NOT NULL REFERENCES lanes,
    at INTEGER NOT NULL,
    commit_id TEXT,
    branch TEXT,
    PRIMARY KEY (lane, at)
) WITHOUT ROWID;

CREATE TABLE changes (
    id INTEGER PRIMARY KEY,
    lane INTEGER NOT NULL REFERENCES lanes,
    at INTEGER NOT NULL,
    path BLOB NOT NULL,
    before BLOB NOT NULL,
    after BLOB NOT NULL,
    origin BLOB NOT NULL,
    linked INTEGER NOT NULL,
    owner TEXT NOT NULL,
    checkpoint INTEGER REFERENCES checkpoints,
    sessions TEXT NOT NULL,             -- whose it is, or may be
    edit TEXT                           -- a transcript's record, while the states are unknown
);
CREATE INDEX changes_by_time ON changes (lane, at);
CREATE INDEX changes_by_path ON changes (path, at);
CREATE INDEX changes_by_checkpoint ON changes (checkpoint) WHERE checkpoint IS NOT NULL;

-- The last change whose lines have been counted, and whose older content has been packed.
CREATE TABLE packed (change INTEGER NOT NULL);
INSERT INTO packed VALUES (0);

CREATE TABLE line_counts (
    pair INTEGER PRIMARY KEY,           -- a hash of the ids of the two contents
    added INTEGER NOT NULL,
    removed INTEGER NOT NULL
);

-- A change is in effect from its moment on, until a flip says otherwise. A forked lane has its
-- source's changes and flips up to the fork, and flips them on its own.
CREATE TABLE flips (
    change INTEGER NOT NULL REFERENCES changes,
    lane INTEGER NOT NULL REFERENCES lanes,
    at INTEGER NOT NULL,
    in_effect INTEGER NOT NULL,
    PRIMARY KEY (change, at)
) WITHOUT ROWID;
CREATE INDEX flips_by_time ON flips (at);

-- Writes that have begun and are not yet recorded.
CREATE TABLE journals (
    lane INTEGER PRIMARY KEY REFERENCES lanes,
    journal BLOB NOT NULL
);

CREATE TABLE sessions (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    agent TEXT NOT NULL,
    lane INTEGER NOT NULL REFERENCES lanes,
    base TEXT NOT NULL,                 -- what a continuation inherits
    head TEXT NOT NULL,
    updated INTEGER NOT NULL,
    limits TEXT NOT NULL DEFAULT '{}',
    issue TEXT                          -- as linked by hand
);

-- The agent's own sessions.
CREATE TABLE natives (
    id INTEGER PRIMARY KEY,
    session INTEGER NOT NULL REFERENCES sessions,
    agent TEXT NOT NULL,
    name TEXT NOT NULL,
    recorded_in BLOB,                   -- an imported transcript's folder, which stands for the lane
    cwd BLOB,                           -- where it started, and where it resumes
    start TEXT NOT NULL,                -- where its first own run attaches
    run INTEGER REFERENCES runs,
    process TEXT NOT NULL,
    open INTEGER NOT NULL,
    background INTEGER NOT NULL,
    notice TEXT,
    UNIQUE (agent, name)
);
CREATE INDEX natives_by_session ON natives (session);
CREATE INDEX open_natives ON natives (id) WHERE open;

-- A native session's main transcript, and one for each subagent.
CREATE TABLE threads (
    id INTEGER PRIMARY KEY,
    native INTEGER NOT NULL REFERENCES natives,
    subagent TEXT NOT NULL,
    transcript BLOB,
    cursor TEXT NOT NULL DEFAULT '{}',
    run INTEGER REFERENCES runs,
    checkpoint INTEGER REFERENCES checkpoints,
    container INTEGER REFERENCES checkpoints,
    moment INTEGER NOT NULL DEFAULT 0,
    alive INTEGER NOT NULL DEFAULT 0,
    UNIQUE (native, subagent)
);

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    session INTEGER NOT NULL REFERENCES sessions,
    native INTEGER REFERENCES natives,
    number INTEGER NOT NULL,
    title TEXT NOT NULL,
    parent TEXT NOT NULL,
    started INTEGER NOT NULL,
    ended INTEGER,
    replying INTEGER NOT NULL,
    active INTEGER NOT NULL,
    model TEXT,
    outcome TEXT,                       -- it holds once the run is not active
    failure TEXT,
    planning INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX runs_by_session ON runs (session);
CREATE INDEX active_runs ON runs (id) WHERE active;

CREATE TABLE usage (
    run INTEGER NOT NULL REFERENCES runs,
    thread INTEGER NOT NULL,
    message TEXT NOT NULL,
    input INTEGER NOT NULL,
    cached INTEGER NOT NULL,
    output INTEGER NOT NULL,
    PRIMARY KEY (run, message)
) WITHOUT ROWID;

-- As the agent reports them, for one request or for all since its last report.
CREATE TABLE costs (
    run INTEGER NOT NULL REFERENCES runs,
    message TEXT NOT NULL,
    dollars REAL NOT NULL,
    total REAL,                         -- the reading of the meter that `message` names
    PRIMARY KEY (run, message)
) WITHOUT ROWID;
CREATE INDEX cost_readings ON costs (message, total) WHERE total IS NOT NULL;

CREATE TABLE checkpoints (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    session INTEGER NOT NULL REFERENCES sessions,
    run INTEGER NOT NULL REFERENCES runs,
    lane INTEGER NOT NULL REFERENCES lanes,
    thread INTEGER REFERENCES threads,
    container INTEGER REFERENCES checkpoints,
    kind TEXT NOT NULL,
    native_id TEXT,
    record INTEGER,                     -- its first record, which gives its place in the run
    before INTEGER NOT NULL,
    after INTEGER NOT NULL,
    live INTEGER NOT NULL,              -- a snapshot was taken for it, in time
    summary TEXT NOT NULL,
    input BLOB,
    output BLOB,
    open INTEGER NOT NULL,              -- a call that may still own new changes
    call TEXT NOT NULL,
    operation TEXT NOT NULL,
    compaction TEXT NOT NULL,
    context_tokens INTEGER              -- how full the context was just after it
);
CREATE INDEX checkpoints_by_run ON checkpoints (run, container);
CREATE INDEX checkpoints_by_time ON checkpoints (session, after);
CREATE INDEX checkpoints_by_native_id ON checkpoints (native_id) WHERE native_id IS NOT NULL;
CREATE INDEX open_checkpoints ON checkpoints (id) WHERE open;
CREATE INDEX operations ON checkpoints (id) WHERE operation != 'null';
CREATE INDEX running_compactions ON checkpoints (session, thread) WHERE kind = 'compaction' AND record IS NULL;

CREATE TABLE context_edits (
    id INTEGER PRIMARY KEY,
    edit TEXT NOT NULL
);

-- Turnback's copy of the transcripts.
CREATE TABLE records (
    id INTEGER PRIMARY KEY,
    thread INTEGER NOT NULL REFERENCES threads,
    key TEXT,
    run INTEGER REFERENCES runs,
    checkpoint INTEGER REFERENCES checkpoints,
    data BLOB NOT NULL                  -- zstd
);
CREATE UNIQUE INDEX records_by_key ON records (key) WHERE key IS NOT NULL;
CREATE INDEX records_by_run ON records (run, thread);

CREATE TABLE lane_details (
    lane INTEGER PRIMARY KEY REFERENCES lanes,
    details TEXT NOT NULL
);

CREATE TABLE lane_events (
    id INTEGER PRIMARY KEY,
    lane INTEGER NOT NULL REFERENCES lanes,
    at INTEGER NOT NULL,
    kind TEXT NOT NULL,
    from_commit TEXT,
    to_commit TEXT
);

-- Events that no other table has.
CREATE TABLE notes (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    step TEXT NOT NULL,
    topic TEXT,
    at INTEGER NOT NULL,
    lane INTEGER NOT NULL REFERENCES lanes,
    session INTEGER REFERENCES sessions,
    run INTEGER REFERENCES runs,
    checkpoint INTEGER REFERENCES checkpoints,
    summary TEXT NOT NULL,
    failed INTEGER NOT NULL,
    body BLOB,
    worker TEXT,                        -- the worker run and the issue that it names itself
    issue TEXT
);
CREATE INDEX notes_of_workers ON notes (run) WHERE worker IS NOT NULL;
CREATE INDEX automations ON notes (lane) WHERE kind = 'automation';
CREATE INDEX notes_of_issues ON notes (issue) WHERE issue IS NOT NULL;
CREATE INDEX notes_by_topic ON notes (kind, topic);
CREATE INDEX notes_by_checkpoint ON notes (checkpoint) WHERE checkpoint IS NOT NULL;

-- The history's list. Each row is worked out from the rows that `source` and `key` name.
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source INTEGER NOT NULL,
    key INTEGER NOT NULL,
    kind TEXT NOT NULL,
    at INTEGER NOT NULL,
    lane INTEGER NOT NULL,
    session INTEGER,
    run INTEGER,
    checkpoint INTEGER,
    major INTEGER NOT NULL,             -- listed without being asked for
    failed INTEGER NOT NULL,
    summary TEXT NOT NULL,
    salt BLOB NOT NULL,                 -- without it, an old digest tells nothing of what was forgotten
    entry INTEGER NOT NULL,             -- its newest entry in the ledger
    UNIQUE (source, key)
);
CREATE INDEX listed_events ON events (id, at, failed, major, lane, session);

CREATE TABLE event_paths (
    event INTEGER NOT NULL,
    path BLOB NOT NULL,
    PRIMARY KEY (event, path)
) WITHOUT ROWID;

-- The words of each event, split for searching. Its rowid is the event's id.
CREATE VIRTUAL TABLE search USING fts5 (words, content = '', contentless_delete = 1, tokenize = 'ascii');

-- Only ever appended to. An event that changes or goes gets another entry.
CREATE TABLE ledger (
    number INTEGER PRIMARY KEY,
    event INTEGER NOT NULL,
    digest BLOB,                        -- BLAKE3 of salt and facts; none for an event that has gone
    signature BLOB NOT NULL             -- Ed25519 of the signature before it, and these three
);

-- What has been written since its event was last worked out.
CREATE TABLE unsealed (
    source INTEGER NOT NULL,
    key INTEGER NOT NULL,
    PRIMARY KEY (source, key)
) WITHOUT ROWID;

-- Content that was removed on purpose. The note says why.
CREATE TABLE removals (
    id BLOB NOT NULL,
    note INTEGER NOT NULL REFERENCES notes,
    forgotten INTEGER NOT NULL,         -- by the person, and not for space
    PRIMARY KEY (id, note)
) WITHOUT ROWID;
CREATE INDEX removals_by_note ON removals (note);

-- The agents' own sessions whose transcripts are never read again.
CREATE TABLE forgotten (
    agent TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (agent, name)
) WITHOUT ROWID;
