-- What calls have shown about a payer and model: a usage limit, a dearer model, or a small context.
CREATE TABLE pause (
    destination TEXT NOT NULL,
    kind TEXT NOT NULL,
    amount REAL NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (destination, kind)
);

ALTER TABLE capture_session ADD COLUMN paused INTEGER NOT NULL DEFAULT 0;
ALTER TABLE capture_session ADD COLUMN rules_taken TEXT;
