-- Neither table holds a memory's text or a remote's address.
CREATE TABLE sync_link (
    project TEXT NOT NULL,
    key TEXT NOT NULL,
    state TEXT NOT NULL,
    progress BLOB,
    PRIMARY KEY (project, key)
);

CREATE TABLE sync_record (
    project TEXT NOT NULL,
    id TEXT NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (project, id)
) WITHOUT ROWID;
