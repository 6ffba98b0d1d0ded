-- The logged prompts that no language model has read yet. It holds none of their text.
CREATE TABLE unextracted (
    prompt INTEGER PRIMARY KEY,
    context TEXT NOT NULL,  -- JSON: where it was typed
    failures INTEGER NOT NULL DEFAULT 0,
    reader TEXT  -- the provider and model that failed on it
);
CREATE TRIGGER prompt_logged AFTER INSERT ON prompts
WHEN NEW.context IS NOT NULL AND NOT EXISTS (SELECT 1 FROM sessions WHERE id = NEW.session AND (paused OR muted))
BEGIN
    INSERT OR REPLACE INTO unextracted (prompt, context) VALUES (NEW.id, NEW.context);
END;
CREATE TRIGGER prompt_deleted AFTER DELETE ON prompts
BEGIN
    DELETE FROM unextracted WHERE prompt = OLD.id;
END;
CREATE TABLE unsummarized (
    session TEXT NOT NULL,
    scope TEXT NOT NULL,
    context TEXT NOT NULL,
    PRIMARY KEY (session, scope)
) WITHOUT ROWID;
