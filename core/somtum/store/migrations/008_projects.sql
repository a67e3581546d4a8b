CREATE TABLE clone (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    path TEXT,
    folder TEXT,
    first_commit TEXT,
    remote TEXT,
    former_remote TEXT,
    parted_from TEXT,
    apart INTEGER NOT NULL DEFAULT 0,
    unrecorded INTEGER NOT NULL DEFAULT 0
);
ALTER TABLE alias ADD COLUMN clone TEXT;
CREATE INDEX alias_project ON alias (project, name);

-- Between clones, so that a link follows its two ends through a join or a split.
CREATE TABLE project_link (reader TEXT NOT NULL, source TEXT NOT NULL, PRIMARY KEY (reader, source)) WITHOUT ROWID;

-- The memories that a split gave to another project. A sync remote may still hold them.
CREATE TABLE moved_memory (project TEXT NOT NULL, id TEXT NOT NULL, PRIMARY KEY (project, id)) WITHOUT ROWID;

-- An answer may also repeat a memory of a linked project.
CREATE TRIGGER cached_answer_of_reader_outdated AFTER UPDATE ON memory
WHEN EXISTS (SELECT 1 FROM project_link) AND (new.deleted > old.deleted OR new.superseded > old.superseded
    OR json_extract(new.data, '$.title', '$.body', '$.private') != json_extract(old.data, '$.title', '$.body', '$.private'))
BEGIN
    DELETE FROM cached_answer WHERE project IN (
        SELECT reading.project FROM project_link
        JOIN clone AS reading ON reading.id = reader JOIN clone AS read ON read.id = source
        WHERE read.project = new.project
    );
END;

UPDATE alias SET clone = lower(hex(randomblob(12))) WHERE name LIKE 'clone:%';
INSERT INTO clone (id, project, first_commit, unrecorded)
SELECT clone, project, first_commit, 1 FROM alias WHERE clone NOT NULL;

-- A project that only ever had one clone learned everything there.
CREATE TEMP TABLE only_clone AS SELECT project, id FROM clone GROUP BY project HAVING count(*) = 1;
UPDATE memory SET data = json_set(data, '$.clone', (SELECT id FROM only_clone WHERE project = memory.project))
WHERE project IN (SELECT project FROM only_clone);
UPDATE alias SET clone = (SELECT id FROM only_clone WHERE project = alias.project)
WHERE name LIKE 'path:%' OR name LIKE 'tree:%';
DROP TABLE only_clone;

UPDATE sync_record SET data = json_set(data, '$.synced', json('true'));

-- A join used to leave a row under the old project's id if the other project had its twin. That twin shows where the
-- row belongs, and the worker takes it there.
INSERT OR IGNORE INTO alias (name, project)
SELECT 'joined:' || stray, owner FROM (
    SELECT left_behind.project AS stray, twin.project AS owner FROM memory AS left_behind
    CROSS JOIN project CROSS JOIN memory AS twin ON twin.project = project.id AND twin.id = left_behind.id
    WHERE left_behind.project NOT IN (SELECT id FROM project UNION SELECT '')
    UNION ALL
    SELECT left_behind.project, twin.project FROM capture_session AS left_behind
    JOIN capture_session AS twin USING (agent, id)
    WHERE left_behind.project NOT IN (SELECT id FROM project) AND twin.project IN (SELECT id FROM project)
) GROUP BY stray, owner ORDER BY count(*) DESC;

-- Only `reset` removes a twin. So what has none is what a reset missed.
CREATE TEMP VIEW reachable AS SELECT id FROM project UNION SELECT '' UNION SELECT substr(name, 8) FROM alias WHERE name LIKE 'joined:%';
DELETE FROM memory WHERE project NOT IN reachable;
DELETE FROM turn WHERE session IN (SELECT number FROM capture_session WHERE project NOT IN reachable);
DELETE FROM turn_cursor WHERE session IN (SELECT number FROM capture_session WHERE project NOT IN reachable);
DELETE FROM capture_session WHERE project NOT IN reachable;
DELETE FROM cached_answer WHERE project NOT IN reachable;
DELETE FROM file_summary WHERE project NOT IN reachable;
DELETE FROM wanted_summary WHERE project NOT IN reachable;
DROP VIEW reachable;
