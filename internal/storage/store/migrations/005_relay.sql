-- The relay server that this host has joined, and how the courier's link to it stands. At most one row.
CREATE TABLE relay (
    host    TEXT NOT NULL,
    url     TEXT NOT NULL,
    creds   TEXT NOT NULL,              -- a path, never the secret
    ca      TEXT NOT NULL,
    stream  TEXT NOT NULL DEFAULT '',   -- when the server's stream was made
    until   INTEGER NOT NULL DEFAULT 0, -- the link counts as up until then, unless the courier renews it
    problem TEXT NOT NULL DEFAULT ''
);

-- The scopes that take mail from other hosts.
CREATE TABLE shares (
    scope   TEXT PRIMARY KEY COLLATE NOCASE,
    adopted INTEGER NOT NULL DEFAULT 0, -- the server's time of the other host's halt that holds here
    lifted  INTEGER NOT NULL DEFAULT 0  -- and of the last that a person has lifted here
) WITHOUT ROWID;

-- The other hosts that are online.
CREATE TABLE hosts (
    name   TEXT PRIMARY KEY,
    agents TEXT NOT NULL
);

-- What is to go to other hosts, in order. Mail stays until its host has sent a receipt.
CREATE TABLE outbox (
    n         INTEGER PRIMARY KEY AUTOINCREMENT,
    host      TEXT NOT NULL,
    id        TEXT NOT NULL,
    state     TEXT NOT NULL, -- empty for the message itself, else this is a receipt
    reason    TEXT NOT NULL,
    published INTEGER NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX outbox_by_id ON outbox (id, host, state = '');
CREATE INDEX outbox_waiting ON outbox (host, n) WHERE published = 0;

-- For mail to other hosts: how it was sent, and the last receipt.
CREATE TABLE abroad (
    id      TEXT PRIMARY KEY,
    forced  INTEGER NOT NULL,
    retried INTEGER NOT NULL DEFAULT 0,
    version INTEGER NOT NULL DEFAULT 0,
    reason  TEXT NOT NULL DEFAULT ''
) WITHOUT ROWID;

-- The start of a body that comes in parts.
CREATE TABLE parts (
    n    INTEGER PRIMARY KEY,
    host TEXT NOT NULL,
    id   TEXT NOT NULL,
    body BLOB NOT NULL,
    UNIQUE (host, id)
);

-- The latest input from other hosts that was refused or made no sense.
CREATE TABLE set_aside (
    n      INTEGER PRIMARY KEY,
    host   TEXT NOT NULL,
    at     INTEGER NOT NULL,
    reason TEXT NOT NULL,
    start  TEXT NOT NULL
);

-- What is left of pruned mail from other hosts. A host that was long away may repeat a message for which it has seen no receipt.
CREATE TABLE pruned (
    id    TEXT PRIMARY KEY,
    state TEXT NOT NULL
) WITHOUT ROWID;

CREATE TRIGGER prune_abroad AFTER DELETE ON messages WHEN instr(old.sender || old.recipient, '@') BEGIN
    DELETE FROM abroad WHERE id = old.id;
    REPLACE INTO pruned SELECT old.id, old.state WHERE instr(old.sender, '@');
END;

-- Of two receipts the one with the higher number holds. Counting from the clock, a host's new store outranks the one that it lost.
INSERT INTO sqlite_sequence VALUES ('outbox', CAST(unixepoch('subsec') * 1000000 AS INTEGER));
