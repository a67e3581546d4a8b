CREATE TABLE capture_session (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    project TEXT NOT NULL,
    agent TEXT NOT NULL,
    id TEXT NOT NULL,
    path TEXT NOT NULL,
    root TEXT NOT NULL,
    stamp TEXT NOT NULL,
    at REAL NOT NULL,
    live INTEGER NOT NULL,
    ended INTEGER NOT NULL,
    state TEXT NOT NULL,
    reason TEXT NOT NULL,
    backend TEXT,
    extracted_at REAL NOT NULL,
    taken INTEGER,
    failures INTEGER NOT NULL,
    retry_at REAL NOT NULL,
    needs INTEGER NOT NULL
);
CREATE UNIQUE INDEX capture_session_id ON capture_session (project, agent, id);
CREATE INDEX capture_session_state ON capture_session (state);

CREATE TABLE capture_line (
    number INTEGER PRIMARY KEY,
    project TEXT NOT NULL,
    key TEXT NOT NULL,
    session INTEGER NOT NULL,
    state TEXT NOT NULL,
    data TEXT
);
CREATE UNIQUE INDEX capture_line_key ON capture_line (project, key);
CREATE INDEX capture_line_waiting ON capture_line (session) WHERE state = 'waiting';

CREATE TABLE capture_barred (key TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE capture_barred_file (path TEXT PRIMARY KEY, stamp TEXT NOT NULL);

CREATE TABLE capture_transcript (
    path TEXT PRIMARY KEY,
    agent TEXT NOT NULL,
    session TEXT NOT NULL,
    directory TEXT NOT NULL,
    subagent TEXT NOT NULL
);
