-- The transcripts whose requests are counted, and how far each has been read.
CREATE TABLE usage_files (
	n        INTEGER PRIMARY KEY,
	path     TEXT NOT NULL UNIQUE,
	scope    TEXT NOT NULL COLLATE NOCASE,
	agent    TEXT NOT NULL COLLATE NOCASE,
	client   TEXT NOT NULL,
	session  TEXT NOT NULL,
	live     INTEGER NOT NULL DEFAULT 1, -- 0 once its session has long been over
	written  INTEGER NOT NULL DEFAULT 0, -- the file's time and size when it was last read to its end
	size     INTEGER NOT NULL DEFAULT 0,
	position INTEGER NOT NULL DEFAULT 0,
	checksum INTEGER NOT NULL DEFAULT 0,
	memory   TEXT NOT NULL DEFAULT ''
);
CREATE INDEX usage_files_live ON usage_files (scope) WHERE live;

INSERT OR IGNORE INTO usage_files (path, scope, agent, client, session)
SELECT data ->> '$.session.transcript', scope, name, data ->> '$.client', session FROM agents
WHERE json_valid(data) AND data ->> '$.session.transcript' != '';

-- One row for each request to a model, however many records and files tell of it.
CREATE TABLE usage_requests (
	id          TEXT NOT NULL,
	client      TEXT NOT NULL,
	session     TEXT NOT NULL,
	scope       TEXT NOT NULL COLLATE NOCASE,
	agent       TEXT NOT NULL COLLATE NOCASE,
	task        TEXT NOT NULL,
	run         INTEGER NOT NULL,
	at          INTEGER NOT NULL,
	model       TEXT NOT NULL,
	band        INTEGER NOT NULL, -- the prompt was longer than this many tokens, which changes some prices
	input       INTEGER NOT NULL,
	cache_read  INTEGER NOT NULL,
	cache_write INTEGER NOT NULL,
	long_lived  INTEGER NOT NULL, -- the part of cache_write that is kept for an hour
	output      INTEGER NOT NULL,
	UNIQUE (id, client)
);
CREATE INDEX usage_requests_at ON usage_requests (scope, at);

-- The requests added up by agent, task, run, client and quarter of an hour.
CREATE TABLE usage_sums (
	scope       TEXT NOT NULL COLLATE NOCASE,
	kind        TEXT NOT NULL,
	key         TEXT NOT NULL COLLATE NOCASE,
	model       TEXT NOT NULL,
	band        INTEGER NOT NULL,
	at          INTEGER NOT NULL, -- the time of the latest
	requests    INTEGER NOT NULL,
	input       INTEGER NOT NULL,
	cache_read  INTEGER NOT NULL,
	cache_write INTEGER NOT NULL,
	long_lived  INTEGER NOT NULL,
	output      INTEGER NOT NULL,
	PRIMARY KEY (scope, kind, key, model, band)
) WITHOUT ROWID;
CREATE INDEX usage_sums_at ON usage_sums (scope, kind, at);

-- These find the task that a request was made for.
CREATE INDEX tasks_worker ON tasks (scope, lower(data ->> '$.worker.name'));
CREATE INDEX tasks_reviewer ON tasks (scope, lower(data ->> '$.reviewer.name'));
