-- What a context held when it neared its window. `content` is redacted JSON.
CREATE TABLE snapshots (
    id TEXT PRIMARY KEY,
    scope TEXT NOT NULL,
    time TEXT NOT NULL,
    source TEXT NOT NULL,
    session TEXT,
    level TEXT NOT NULL,
    tokens INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    content TEXT NOT NULL
);
-- `key` is a hash of the whole result, so that one compression is counted once.
CREATE TABLE compressions (
    key TEXT PRIMARY KEY,
    scope TEXT NOT NULL,
    time TEXT NOT NULL,
    saved INTEGER NOT NULL
);
