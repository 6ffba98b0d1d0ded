ALTER TABLE sessions ADD COLUMN project TEXT;
ALTER TABLE sessions ADD COLUMN turns INTEGER NOT NULL DEFAULT 0;
CREATE INDEX operations_by_type ON operations (type, time);
CREATE TABLE injections (
    id INTEGER PRIMARY KEY,
    session TEXT NOT NULL,
    scope TEXT NOT NULL,
    time TEXT NOT NULL,
    moment TEXT NOT NULL,
    prompt TEXT,  -- the time of its row in prompts, so that the text expires and is purged there alone
    memories TEXT NOT NULL,  -- ids, with spaces between them
    tokens INTEGER NOT NULL
);
