-- Where mail for a tmux address waits until an agent is there.
CREATE TABLE pane_boxes (
    target TEXT PRIMARY KEY,
    scope  TEXT NOT NULL COLLATE NOCASE,
    name   TEXT NOT NULL COLLATE NOCASE,
    UNIQUE (scope, name)
) WITHOUT ROWID;

-- The older tools' messages that setup has imported.
CREATE TABLE imported (
    key TEXT PRIMARY KEY
) WITHOUT ROWID;
