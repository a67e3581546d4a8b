CREATE TABLE project (id TEXT PRIMARY KEY, name TEXT NOT NULL, root TEXT NOT NULL);
CREATE TABLE alias (name TEXT PRIMARY KEY, project TEXT NOT NULL, first_commit TEXT);

CREATE TABLE memory (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    project TEXT NOT NULL,
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    session TEXT,
    created_at REAL NOT NULL,
    pinned INTEGER NOT NULL,
    confirmed INTEGER NOT NULL,
    superseded INTEGER NOT NULL,
    deleted INTEGER NOT NULL,
    version INTEGER NOT NULL,
    data TEXT NOT NULL
);
CREATE UNIQUE INDEX memory_id ON memory (project, id);
CREATE INDEX memory_version ON memory (version);
CREATE INDEX memory_age ON memory (project, deleted, created_at, kind, superseded);
CREATE INDEX memory_pinned ON memory (project) WHERE pinned AND NOT deleted;
CREATE INDEX memory_session ON memory (session) WHERE session IS NOT NULL;
CREATE TABLE memory_clock (version INTEGER NOT NULL);
INSERT INTO memory_clock VALUES (0);

CREATE TABLE memory_key (
    key TEXT NOT NULL,
    memory INTEGER NOT NULL REFERENCES memory ON DELETE CASCADE,
    PRIMARY KEY (key, memory)
) WITHOUT ROWID;
CREATE INDEX memory_key_memory ON memory_key (memory);

CREATE TABLE model_call (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    project TEXT NOT NULL,
    agent TEXT,
    session TEXT,
    purpose TEXT NOT NULL,
    backend TEXT NOT NULL,
    model TEXT,
    state TEXT NOT NULL,
    charged INTEGER NOT NULL,
    estimated INTEGER NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL,
    cache_write INTEGER NOT NULL
);
CREATE INDEX model_call_at ON model_call (at);

CREATE TABLE entry (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    project TEXT NOT NULL,
    agent TEXT NOT NULL,
    session TEXT NOT NULL,
    subagent TEXT NOT NULL,
    source TEXT NOT NULL,
    kind TEXT NOT NULL,
    label TEXT NOT NULL,
    text TEXT,
    tokens INTEGER NOT NULL,
    estimated INTEGER NOT NULL
);
CREATE INDEX entry_session ON entry (session);
CREATE INDEX entry_uncounted ON entry (id) WHERE text IS NOT NULL;

CREATE TABLE item (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    project TEXT NOT NULL,
    agent TEXT NOT NULL,
    session TEXT NOT NULL,
    subagent TEXT NOT NULL,
    call TEXT NOT NULL,
    section TEXT NOT NULL,
    key TEXT NOT NULL,
    label TEXT NOT NULL,
    size INTEGER NOT NULL,
    dropped INTEGER NOT NULL,
    live INTEGER NOT NULL
);
CREATE INDEX item_context ON item (session, live);

CREATE TABLE notice (key TEXT PRIMARY KEY, text TEXT NOT NULL, told INTEGER NOT NULL);
