-- The Markdown files of each worktree: views, and other people's notes that are followed. Neither table holds text.
CREATE TABLE views (
    worktree TEXT NOT NULL,
    name TEXT NOT NULL,  -- its path from the worktree's root
    page TEXT,  -- the name that a view has where that is free; NULL for notes
    signature TEXT NOT NULL,  -- its time and size when it was last written or read
    generation TEXT NOT NULL,  -- of notes: the commit that was checked out
    edits INTEGER NOT NULL,  -- how often it was edited, so that a text which comes back is a new generation
    due INTEGER NOT NULL,  -- it must be written again
    PRIMARY KEY (worktree, name)
) WITHOUT ROWID;
CREATE TABLE generations (
    view TEXT NOT NULL,  -- a hash of the worktree and the name
    generation TEXT NOT NULL,
    retired TEXT,  -- when another took its place
    lines TEXT,  -- JSON: [id, hash, section] for each line; NULL if it was not written here
    applied TEXT NOT NULL DEFAULT '{}',  -- JSON: for each edit to it, the event that it became
    PRIMARY KEY (view, generation)
);
CREATE INDEX generations_by_age ON generations (retired) WHERE retired IS NOT NULL;
CREATE INDEX generations_in_order ON generations (view, retired);
