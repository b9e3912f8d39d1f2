-- One row for each hand-back.
CREATE TABLE rounds (
    n       INTEGER PRIMARY KEY AUTOINCREMENT,
    scope   TEXT NOT NULL COLLATE NOCASE,
    author  TEXT NOT NULL COLLATE NOCASE,
    number  INTEGER NOT NULL,           -- within its step, from 1
    dir     TEXT NOT NULL,
    head    TEXT NOT NULL,
    tree    TEXT NOT NULL,
    message TEXT NOT NULL,              -- the hand-back
    verdict TEXT NOT NULL DEFAULT '',
    answer  TEXT NOT NULL DEFAULT '',   -- the message that gave the verdict
    ended   INTEGER NOT NULL DEFAULT 0, -- when the loop ended here without an approval
    holds   INTEGER NOT NULL DEFAULT 0  -- how often the auditor stopped without answering it
);
CREATE INDEX rounds_by_author ON rounds (scope, author, n);
CREATE INDEX rounds_by_tree ON rounds (scope, tree);
CREATE INDEX rounds_by_message ON rounds (message);

-- What the hooks know of an implementer.
CREATE TABLE implementers (
    scope   TEXT PRIMARY KEY COLLATE NOCASE,
    base    TEXT NOT NULL DEFAULT '',   -- the commit at which its first session began
    settled INTEGER NOT NULL DEFAULT 0, -- all that it did before this is accounted for
    tried   INTEGER NOT NULL DEFAULT 0, -- when a hand-back of its ended the loop
    merging INTEGER NOT NULL DEFAULT 0, -- when it last ran a command that merges here
    pulled  INTEGER NOT NULL DEFAULT 0, -- when it last merged a pull request
    held    INTEGER NOT NULL DEFAULT 0, -- when it was last held
    holds   INTEGER NOT NULL DEFAULT 0,
    ran     INTEGER NOT NULL DEFAULT 0  -- when it first called a tool in its latest turn
) WITHOUT ROWID;

-- Mail from dropped files whose fate has not yet been logged.
CREATE TABLE dropped (message TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE log_lines (
    n     INTEGER PRIMARY KEY AUTOINCREMENT,
    scope TEXT NOT NULL COLLATE NOCASE, -- empty if it concerns all
    text  TEXT NOT NULL
);
