DROP INDEX item_after_error;
CREATE INDEX item_matched ON item (project, at) WHERE section = 'memories' AND NOT dropped;
