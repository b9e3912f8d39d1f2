-- What a person chose for a scope's window (subject '') or for an agent's pane, so that restore can repeat it.
CREATE TABLE looks (
    scope   TEXT NOT NULL COLLATE NOCASE,
    subject TEXT NOT NULL COLLATE NOCASE,
    kind    TEXT NOT NULL, -- layout, window or label
    value   TEXT NOT NULL,
    PRIMARY KEY (scope, subject, kind)
) WITHOUT ROWID;

-- Who last read which pane, for the read guard.
CREATE TABLE pane_reads (
    reader TEXT NOT NULL,
    pane   TEXT NOT NULL,
    at     INTEGER NOT NULL,
    PRIMARY KEY (reader, pane)
) WITHOUT ROWID;

CREATE TABLE heartbeats (
    scope  TEXT NOT NULL COLLATE NOCASE,
    name   TEXT NOT NULL COLLATE NOCASE,
    status TEXT NOT NULL,
    at     INTEGER NOT NULL,
    PRIMARY KEY (scope, name)
) WITHOUT ROWID;
