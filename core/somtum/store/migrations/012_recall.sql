ALTER TABLE item ADD COLUMN revision TEXT NOT NULL DEFAULT '';
ALTER TABLE item ADD COLUMN whole INTEGER NOT NULL DEFAULT 1;
ALTER TABLE item ADD COLUMN used INTEGER NOT NULL DEFAULT 1;
ALTER TABLE item ADD COLUMN reason TEXT NOT NULL DEFAULT '';
CREATE INDEX item_after_error ON item (project, at) WHERE reason = 'about an error that appeared';

-- These three are derived from the memories, and are filled on first use.
CREATE TABLE brief_rank (
    memory INTEGER PRIMARY KEY REFERENCES memory ON DELETE CASCADE,
    project TEXT NOT NULL,
    rank REAL NOT NULL,
    superseded INTEGER NOT NULL
);
CREATE INDEX brief_rank_order ON brief_rank (project, rank, superseded);

CREATE TABLE cue (
    key TEXT NOT NULL,
    project TEXT NOT NULL,
    memory INTEGER NOT NULL REFERENCES memory ON DELETE CASCADE,
    text TEXT NOT NULL,
    guessed INTEGER NOT NULL,
    rank REAL NOT NULL,
    PRIMARY KEY (key, project, memory, text)
) WITHOUT ROWID;
CREATE INDEX cue_memory ON cue (memory);

CREATE TABLE cue_clock (version INTEGER NOT NULL, number INTEGER NOT NULL);
INSERT INTO cue_clock VALUES (0, 0);
