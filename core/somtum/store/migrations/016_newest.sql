CREATE INDEX memory_from_session ON memory (project, created_at) WHERE session IS NOT NULL AND NOT deleted;
