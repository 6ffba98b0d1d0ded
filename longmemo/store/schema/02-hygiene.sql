-- The last three times, an hour or more apart, that a memory was injected or recalled.
CREATE TABLE came_up (memory TEXT NOT NULL, time TEXT NOT NULL, PRIMARY KEY (memory, time)) WITHOUT ROWID;
-- What hygiene wants a person to look at.
CREATE TABLE concerns (
    scope TEXT NOT NULL,
    memory TEXT NOT NULL,
    reason TEXT NOT NULL,
    other TEXT NOT NULL,  -- the memory that gives rise to it; empty if disuse does
    time TEXT NOT NULL,
    PRIMARY KEY (scope, memory, reason, other)
) WITHOUT ROWID;
CREATE TABLE months (
    scope TEXT NOT NULL,
    month TEXT NOT NULL,
    text TEXT NOT NULL,  -- counts, and none of any memory's words
    memories TEXT NOT NULL,  -- JSON: ids
    worded TEXT,  -- a model's summary of those memories
    PRIMARY KEY (scope, month)
) WITHOUT ROWID;
