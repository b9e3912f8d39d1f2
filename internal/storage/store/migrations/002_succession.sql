-- One row for each session document. The text is a file, and neither ever changes.
CREATE TABLE documents (
    id      TEXT PRIMARY KEY,
    scope   TEXT NOT NULL COLLATE NOCASE,
    author  TEXT NOT NULL, -- the session that it hands over from
    created INTEGER NOT NULL,
    data    TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX documents_by_author ON documents (author);

-- The sessions that went on from a document.
CREATE TABLE successors (
    session  TEXT PRIMARY KEY,
    document TEXT NOT NULL,
    client   TEXT NOT NULL,
    given    INTEGER NOT NULL -- 1 once a hook has given it the document
);
CREATE INDEX successors_by_document ON successors (document);

-- Clients that were launched to take over a name, and have yet to fire a hook.
CREATE TABLE heirs (
    scope    TEXT NOT NULL COLLATE NOCASE,
    name     TEXT NOT NULL COLLATE NOCASE,
    document TEXT NOT NULL,
    data     TEXT NOT NULL,
    PRIMARY KEY (scope, name)
) WITHOUT ROWID;
