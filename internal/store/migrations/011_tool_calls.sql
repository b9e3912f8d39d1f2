-- When the implementer first called a tool in its latest turn.
ALTER TABLE implementers ADD COLUMN ran INTEGER NOT NULL DEFAULT 0;
