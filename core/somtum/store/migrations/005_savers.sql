CREATE TABLE cached_answer (
    project TEXT NOT NULL,
    key TEXT NOT NULL,
    at REAL NOT NULL,
    data TEXT,
    PRIMARY KEY (project, key)
);

CREATE TABLE file_summary (
    project TEXT NOT NULL,
    name TEXT NOT NULL,
    hash TEXT NOT NULL,
    text TEXT NOT NULL,
    tokens INTEGER NOT NULL,
    by_rule INTEGER NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (project, name, hash)
);

CREATE TABLE wanted_summary (
    project TEXT NOT NULL,
    root TEXT NOT NULL,
    name TEXT NOT NULL,
    agent TEXT NOT NULL,
    session TEXT NOT NULL,
    at REAL NOT NULL,
    tried_at REAL NOT NULL,
    failures INTEGER NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (project, root, name)
);

CREATE TABLE sighting (
    key TEXT PRIMARY KEY,
    call TEXT NOT NULL,
    size INTEGER NOT NULL,
    at REAL NOT NULL
) WITHOUT ROWID;
CREATE INDEX sighting_at ON sighting (at);
