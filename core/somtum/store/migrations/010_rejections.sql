CREATE TABLE capture_rejection (
    number INTEGER PRIMARY KEY,
    project TEXT NOT NULL,
    agent TEXT NOT NULL,
    session TEXT NOT NULL,
    cause TEXT NOT NULL,
    title TEXT NOT NULL,
    quote TEXT NOT NULL
);
CREATE INDEX capture_rejection_session ON capture_rejection (project, session);
