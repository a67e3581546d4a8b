CREATE TABLE usage_session (
    number INTEGER PRIMARY KEY,
    agent TEXT NOT NULL,
    id TEXT NOT NULL,
    directory TEXT,
    project TEXT,
    outdated INTEGER NOT NULL DEFAULT 1,  -- counts the changes that its outline does not cover yet
    UNIQUE (id, agent)
);
CREATE TABLE usage_outline (session INTEGER PRIMARY KEY REFERENCES usage_session, data BLOB NOT NULL);

CREATE TABLE usage_file (
    agent TEXT NOT NULL,
    path BLOB NOT NULL,
    stamp TEXT NOT NULL,
    session INTEGER REFERENCES usage_session,
    subagent INTEGER NOT NULL,
    PRIMARY KEY (agent, path)
) WITHOUT ROWID;
CREATE INDEX usage_file_session ON usage_file (session);

-- The tariff by which each model's requests were priced.
CREATE TABLE usage_model (name TEXT PRIMARY KEY, tariff BLOB NOT NULL);

CREATE TABLE usage_request (
    number INTEGER PRIMARY KEY,
    agent TEXT NOT NULL,
    key TEXT NOT NULL,
    session INTEGER NOT NULL REFERENCES usage_session,
    subagent INTEGER NOT NULL,  -- from a subagent's own file
    at REAL NOT NULL,
    model TEXT NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    cache_write_1h INTEGER NOT NULL,
    cost INTEGER,  -- in billionths of a dollar, so that sums are exact in any order
    day TEXT NOT NULL,  -- local, in the time zone that held when it was stored
    UNIQUE (key, agent)
);
CREATE INDEX usage_request_session ON usage_request (session, at);

-- Each session's requests, summed by day and model. All of them lie between `first_at` and `last_at`.
CREATE TABLE usage_day (
    session INTEGER NOT NULL,
    day TEXT NOT NULL,
    model TEXT NOT NULL,
    first_at REAL NOT NULL,
    last_at REAL NOT NULL,
    requests INTEGER NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    cost INTEGER NOT NULL,
    unpriced INTEGER NOT NULL,
    PRIMARY KEY (session, day, model)
) WITHOUT ROWID;

CREATE TRIGGER usage_request_added AFTER INSERT ON usage_request BEGIN
    INSERT INTO usage_day VALUES (
        new.session, new.day, new.model, new.at, new.at, 1,
        new.input, new.output, new.cache_read, new.cache_write, coalesce(new.cost, 0), new.cost IS NULL
    ) ON CONFLICT (session, day, model) DO UPDATE SET
        first_at = min(first_at, new.at), last_at = max(last_at, new.at),
        requests = requests + 1, input = input + new.input, output = output + new.output,
        cache_read = cache_read + new.cache_read, cache_write = cache_write + new.cache_write,
        cost = cost + excluded.cost, unpriced = unpriced + excluded.unpriced;
END;

-- A request is never updated in place: it is deleted, and added again.
CREATE TRIGGER usage_request_removed AFTER DELETE ON usage_request BEGIN
    UPDATE usage_day SET
        requests = requests - 1, input = input - old.input, output = output - old.output,
        cache_read = cache_read - old.cache_read, cache_write = cache_write - old.cache_write,
        cost = cost - coalesce(old.cost, 0), unpriced = unpriced - (old.cost IS NULL)
    WHERE (session, day, model) = (old.session, old.day, old.model);
    DELETE FROM usage_day WHERE (session, day, model) = (old.session, old.day, old.model) AND requests = 0;
END;
