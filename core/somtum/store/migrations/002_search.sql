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

-- Apart from the vectors, all of which are read at once: these are larger, and few are read at a time.
CREATE TABLE search_tokens (vector INTEGER PRIMARY KEY REFERENCES search_vector ON DELETE CASCADE, signs BLOB NOT NULL);

CREATE TABLE search_clock (epoch INTEGER NOT NULL, serial INTEGER NOT NULL);
INSERT INTO search_clock VALUES (random(), 0);
