CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE spending (
    id INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    day TEXT NOT NULL,  -- in the user's time zone
    provider TEXT NOT NULL,
    purpose TEXT NOT NULL,
    nanos INTEGER NOT NULL,
    reserved INTEGER NOT NULL
);
CREATE INDEX spending_by_day ON spending (day, nanos, reserved);
CREATE TABLE limits_reached (period TEXT PRIMARY KEY, nanos INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE notices (key TEXT PRIMARY KEY, time TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE uses (memory TEXT PRIMARY KEY, count INTEGER NOT NULL, time TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    agent TEXT NOT NULL,
    scope TEXT NOT NULL,
    worktree TEXT NOT NULL,
    time TEXT NOT NULL,  -- when it was last heard from
    paused INTEGER NOT NULL DEFAULT 0,
    muted INTEGER NOT NULL DEFAULT 0  -- the turn in progress is off the record
) WITHOUT ROWID;
CREATE INDEX sessions_by_time ON sessions (time);
CREATE TABLE prompts (
    id INTEGER PRIMARY KEY,
    session TEXT NOT NULL,
    scope TEXT NOT NULL,
    time TEXT NOT NULL,
    text TEXT NOT NULL,
    context TEXT  -- JSON: where it was typed, until the second pass has read it
);
CREATE INDEX prompts_by_session ON prompts (session, id);
CREATE INDEX prompts_by_time ON prompts (time);
CREATE INDEX prompts_unread ON prompts (id) WHERE context IS NOT NULL;
CREATE TABLE operations (
    id INTEGER PRIMARY KEY,
    session TEXT NOT NULL,
    scope TEXT NOT NULL,
    time TEXT NOT NULL,
    type TEXT NOT NULL,
    text TEXT NOT NULL,
    detail TEXT
);
CREATE INDEX operations_by_session ON operations (session, id);
CREATE INDEX operations_by_time ON operations (time);
CREATE TABLE injected (
    context TEXT NOT NULL,  -- a session, or a subagent within one
    memory TEXT NOT NULL,
    PRIMARY KEY (context, memory)
) WITHOUT ROWID;
