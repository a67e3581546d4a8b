ALTER TABLE usage_request ADD COLUMN thread TEXT NOT NULL DEFAULT '';  -- the subagent that made it
ALTER TABLE usage_request ADD COLUMN compaction INTEGER NOT NULL DEFAULT 0;
ALTER TABLE usage_request ADD COLUMN aside INTEGER NOT NULL DEFAULT 0;
ALTER TABLE usage_request ADD COLUMN context_size INTEGER NOT NULL DEFAULT 0;

-- Its tariff is a standard one that stands in for a dearer tier's.
ALTER TABLE usage_model ADD COLUMN partial INTEGER NOT NULL DEFAULT 0;

-- Each session's cost by cause. Derived from its outline and its requests.
CREATE TABLE usage_breakdown (session INTEGER PRIMARY KEY REFERENCES usage_session, data BLOB NOT NULL);

-- The readers find more than they did, so the transcripts that remain are read again.
UPDATE usage_file SET version = '', bookmark = NULL;
