CREATE TABLE cached_answer (
    project TEXT NOT NULL,
    key TEXT NOT NULL,
    at REAL NOT NULL,
    data TEXT,
    PRIMARY KEY (project, key)
);

-- Any answer may repeat a memory, however that reached its session. So when one is forgotten, replaced, reworded or
-- purged, here or by sync, the project's answers go in the same transaction. For a global memory, all do.
CREATE TRIGGER cached_answer_outdated AFTER UPDATE ON memory
WHEN new.deleted > old.deleted OR new.superseded > old.superseded
    OR json_extract(new.data, '$.title', '$.body') != json_extract(old.data, '$.title', '$.body')
BEGIN
    DELETE FROM cached_answer WHERE new.project IN (project, '');
    INSERT INTO cached_answer VALUES (new.project, '', (julianday('now') - julianday('1970-01-01')) * 86400, NULL);
END;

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
