-- The turns whose text is kept, and apart from them the cursor, which has one number for each line of a digest.
CREATE TABLE turn (number INTEGER PRIMARY KEY, session INTEGER NOT NULL, key INTEGER NOT NULL, data TEXT NOT NULL);
CREATE INDEX turn_session ON turn (session);

CREATE TABLE turn_cursor (
    key INTEGER NOT NULL,
    session INTEGER NOT NULL,
    state INTEGER NOT NULL,  -- 0 extracted, 1 waiting, 2 skimmed
    PRIMARY KEY (key, session)
) WITHOUT ROWID;

-- The old key was a hash in hex, a dot and a part. The new one is the hash's first 15 digits, plus the part.
CREATE TEMP VIEW old_line AS SELECT number, session, state, data,
    (instr('123456789abcdef', substr(key, 1, 1)) << 56) + (instr('123456789abcdef', substr(key, 2, 1)) << 52) +
    (instr('123456789abcdef', substr(key, 3, 1)) << 48) + (instr('123456789abcdef', substr(key, 4, 1)) << 44) +
    (instr('123456789abcdef', substr(key, 5, 1)) << 40) + (instr('123456789abcdef', substr(key, 6, 1)) << 36) +
    (instr('123456789abcdef', substr(key, 7, 1)) << 32) + (instr('123456789abcdef', substr(key, 8, 1)) << 28) +
    (instr('123456789abcdef', substr(key, 9, 1)) << 24) + (instr('123456789abcdef', substr(key, 10, 1)) << 20) +
    (instr('123456789abcdef', substr(key, 11, 1)) << 16) + (instr('123456789abcdef', substr(key, 12, 1)) << 12) +
    (instr('123456789abcdef', substr(key, 13, 1)) << 8) + (instr('123456789abcdef', substr(key, 14, 1)) << 4) +
    (instr('123456789abcdef', substr(key, 15, 1)) << 0) + substr(key, 26) AS new_key
FROM capture_line;
INSERT INTO turn SELECT number, session, new_key, data FROM old_line WHERE state = 'waiting';
INSERT OR IGNORE INTO turn_cursor
SELECT new_key, session, CASE state WHEN 'extracted' THEN 0 WHEN 'waiting' THEN 1 ELSE 2 END FROM old_line ORDER BY 1;
DROP VIEW old_line;
DROP TABLE capture_line;

ALTER TABLE capture_session RENAME COLUMN stamp TO version;
ALTER TABLE capture_session ADD COLUMN bookmark BLOB;
ALTER TABLE usage_file RENAME COLUMN stamp TO version;
ALTER TABLE usage_file ADD COLUMN bookmark BLOB;
