CREATE TABLE scopes (
    name        TEXT PRIMARY KEY COLLATE NOCASE,
    repository  TEXT UNIQUE,             -- git's common directory, or a folder without git
    root        TEXT NOT NULL DEFAULT '',
    session     TEXT NOT NULL DEFAULT '', -- the tmux session that start made
    progress_at INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;

-- What `use` chose for a terminal or a session.
CREATE TABLE places (
    place TEXT PRIMARY KEY,
    scope TEXT NOT NULL
) WITHOUT ROWID;

-- data is JSON and is only ever patched, so an older process keeps the fields that it does not know.
CREATE TABLE agents (
    scope      TEXT NOT NULL COLLATE NOCASE,
    name       TEXT NOT NULL COLLATE NOCASE,
    session    TEXT NOT NULL,
    pid        INTEGER NOT NULL,
    launcher   INTEGER NOT NULL,
    unfinished INTEGER NOT NULL,
    data       TEXT NOT NULL,
    UNIQUE (scope, name)
);
CREATE INDEX agents_by_session ON agents (session);

-- Every session that an agent has had, so that a resumed one gets its name back.
CREATE TABLE sessions (
    id    TEXT PRIMARY KEY,
    scope TEXT NOT NULL COLLATE NOCASE,
    name  TEXT NOT NULL COLLATE NOCASE
) WITHOUT ROWID;

CREATE TABLE messages (
    n         INTEGER PRIMARY KEY AUTOINCREMENT,
    id        TEXT NOT NULL UNIQUE,
    scope     TEXT NOT NULL COLLATE NOCASE,
    sender    TEXT NOT NULL COLLATE NOCASE,
    label     TEXT NOT NULL,
    recipient TEXT NOT NULL COLLATE NOCASE,
    type      TEXT NOT NULL,
    ref       TEXT NOT NULL,
    reply_to  TEXT NOT NULL,
    thread    TEXT NOT NULL,
    seq       INTEGER NOT NULL,
    hops      INTEGER NOT NULL,
    cause     TEXT NOT NULL,              -- the message that its sender had last been given
    created   INTEGER NOT NULL,
    silent    INTEGER NOT NULL,
    owed      INTEGER NOT NULL,           -- 1 while it awaits an answer
    key       TEXT NOT NULL,
    state     TEXT NOT NULL,
    mark      TEXT NOT NULL DEFAULT '',   -- the hand-over or fetch that last carried it
    failures  INTEGER NOT NULL DEFAULT 0,
    told      TEXT NOT NULL DEFAULT '',   -- why its sender last heard that no answer has come
    updated   INTEGER NOT NULL,
    rev       INTEGER NOT NULL            -- rises with every change of state in the store
);
CREATE INDEX messages_unread ON messages (scope, recipient, n) WHERE state IN ('queued', 'sent', 'delivered');
CREATE INDEX messages_owed ON messages (scope, recipient, n) WHERE owed = 1;
CREATE INDEX messages_by_scope ON messages (scope, n);
CREATE INDEX messages_by_rev ON messages (rev);
CREATE INDEX messages_by_reply ON messages (reply_to) WHERE reply_to != '';
CREATE UNIQUE INDEX messages_by_key ON messages (scope, sender, key) WHERE key != '';

-- Apart from messages, so that a change of state does not rewrite a megabyte.
CREATE TABLE bodies (
    n    INTEGER PRIMARY KEY,
    body TEXT NOT NULL
);

CREATE TABLE sequences (
    scope     TEXT NOT NULL COLLATE NOCASE,
    sender    TEXT NOT NULL COLLATE NOCASE,
    recipient TEXT NOT NULL COLLATE NOCASE,
    last      INTEGER NOT NULL,
    PRIMARY KEY (scope, sender, recipient)
) WITHOUT ROWID;
