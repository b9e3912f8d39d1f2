-- A task and a run are each one JSON value. The other columns repeat what queries need.
CREATE TABLE tasks (
	n       INTEGER PRIMARY KEY,
	id      TEXT NOT NULL UNIQUE,
	scope   TEXT NOT NULL COLLATE NOCASE,
	key     TEXT NOT NULL COLLATE NOCASE,
	origin  TEXT NOT NULL,
	run     INTEGER NOT NULL,
	state   TEXT NOT NULL,
	active  INTEGER NOT NULL,
	updated INTEGER NOT NULL,
	data    TEXT NOT NULL
);
CREATE UNIQUE INDEX tasks_active ON tasks (scope, key) WHERE active;
CREATE INDEX tasks_key ON tasks (scope, key);
CREATE INDEX tasks_origin ON tasks (scope, origin);
CREATE INDEX tasks_run ON tasks (run, state);
CREATE INDEX tasks_state ON tasks (scope, state, updated);

CREATE TABLE runs (
	n     INTEGER PRIMARY KEY,
	scope TEXT NOT NULL COLLATE NOCASE,
	open  INTEGER NOT NULL,
	data  TEXT NOT NULL
);
CREATE INDEX runs_scope ON runs (scope, n);
CREATE UNIQUE INDEX runs_open ON runs (scope) WHERE open;

-- An event of the run as a whole has no task.
CREATE TABLE task_events (
	n     INTEGER PRIMARY KEY,
	scope TEXT NOT NULL COLLATE NOCASE,
	task  TEXT NOT NULL,
	at    INTEGER NOT NULL,
	kind  TEXT NOT NULL,
	text  TEXT NOT NULL
);
CREATE INDEX task_events_task ON task_events (task, n);
CREATE INDEX task_events_done ON task_events (scope, n) WHERE kind = 'done';
