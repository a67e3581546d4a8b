-- A session's redacted turns, kept for search and hand-offs. The large columns come last, so that lists skip them.
CREATE TABLE history_session (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    project TEXT NOT NULL,
    agent TEXT NOT NULL,
    id TEXT NOT NULL,
    path TEXT NOT NULL,
    directory TEXT NOT NULL,
    root TEXT NOT NULL,
    version TEXT NOT NULL,
    bookmark BLOB,
    filters TEXT NOT NULL,
    routes TEXT NOT NULL,
    started_at REAL NOT NULL,
    at REAL NOT NULL,
    branch TEXT,
    title TEXT NOT NULL,
    length INTEGER NOT NULL,
    terms BLOB NOT NULL,
    keys BLOB NOT NULL,
    places BLOB NOT NULL,
    content BLOB NOT NULL
);
CREATE UNIQUE INDEX history_session_id ON history_session (id, agent);
CREATE INDEX history_session_project ON history_session (project, at);
