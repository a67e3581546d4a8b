-- When Somtum was switched off in a project, and all the time before a reset. The project '' stands for all.
CREATE TABLE withheld_period (
    project TEXT NOT NULL,
    reason TEXT NOT NULL,  -- off or reset
    since REAL NOT NULL,
    until REAL,  -- NULL while it is still off
    PRIMARY KEY (project, reason, since)
) WITHOUT ROWID;

-- The cursor as it was at a reset. A fork may give its copies of those turns new times.
CREATE TABLE reset_turn (project TEXT NOT NULL, key INTEGER NOT NULL, PRIMARY KEY (project, key)) WITHOUT ROWID;

-- A turn with private text has a new key, so disabled sessions are read again.
DELETE FROM capture_barred_file;
