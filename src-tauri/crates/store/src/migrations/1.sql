-- A deleted job keeps its revisions, and a new job of that name goes on from them.
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    revision INTEGER NOT NULL,
    description TEXT,
    steps INTEGER NOT NULL,
    is_deleted INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE revisions (
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    number INTEGER NOT NULL,
    saved_at TEXT NOT NULL,
    author TEXT,
    yaml TEXT NOT NULL,
    PRIMARY KEY (job, number)
) STRICT;

-- A run names its job, because a job file can be run without being stored.
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    job TEXT NOT NULL,
    token TEXT NOT NULL,
    status TEXT NOT NULL,
    started_at TEXT NOT NULL,
    ended_at TEXT
) STRICT;
CREATE INDEX runs_by_job ON runs (job, id);
CREATE INDEX runs_running ON runs (id) WHERE status = 'running';

CREATE TABLE run_events (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    at TEXT NOT NULL,
    event TEXT NOT NULL,
    PRIMARY KEY (run, seq)
) STRICT;

-- What a run or preview may have left on a connection: its work tables, or else one temporary table.
CREATE TABLE leftovers (
    token TEXT NOT NULL,
    connection TEXT NOT NULL,
    temporary_table TEXT
) STRICT;

CREATE TABLE exported_files (
    folder TEXT NOT NULL,
    file TEXT NOT NULL,
    job TEXT NOT NULL,
    step TEXT NOT NULL,
    PRIMARY KEY (folder, file)
) STRICT;

CREATE TABLE variables (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;

CREATE TABLE connections (
    name TEXT PRIMARY KEY,
    definition TEXT NOT NULL
) STRICT;

-- The columns of tables as they were last seen, so that jobs can be edited offline.
CREATE TABLE metadata (
    connection TEXT NOT NULL,
    name TEXT NOT NULL,
    description TEXT NOT NULL,
    PRIMARY KEY (connection, name)
) STRICT;
