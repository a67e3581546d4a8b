CREATE TABLE search_entry (
    memory INTEGER PRIMARY KEY REFERENCES memory ON DELETE CASCADE,
    project TEXT NOT NULL,
    serial INTEGER NOT NULL,
    wording INTEGER NOT NULL,
    length INTEGER NOT NULL,
    terms BLOB NOT NULL
);
CREATE INDEX search_entry_serial ON search_entry (project, serial);

CREATE TABLE search_vector (
    id INTEGER PRIMARY KEY,
    memory INTEGER NOT NULL REFERENCES memory ON DELETE CASCADE,
    model TEXT NOT NULL,
    vector BLOB NOT NULL,
    UNIQUE (memory, model)
);

CREATE TABLE search_clock (epoch INTEGER NOT NULL, serial INTEGER NOT NULL);
INSERT INTO search_clock VALUES (random(), 0);
