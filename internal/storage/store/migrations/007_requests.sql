-- 'failed' or 'not run' if the hand-back's gate bars an agent's approval.
ALTER TABLE rounds ADD COLUMN gate TEXT NOT NULL DEFAULT '';

-- The mail that asked for the work of a hand-back.
CREATE TABLE round_requests (
    round   INTEGER NOT NULL,
    message TEXT NOT NULL,
    PRIMARY KEY (round, message)
) WITHOUT ROWID;

-- A hand-back that already awaits its verdict answers the open tasks that are older than itself.
INSERT INTO round_requests
SELECT rounds.n, task.id FROM rounds
JOIN messages AS handback ON handback.id = rounds.message
JOIN messages AS task ON task.scope = rounds.scope AND task.recipient = rounds.author
WHERE rounds.verdict = '' AND task.owed = 1 AND task.type = 'task' AND task.state != 'queued' AND task.n < handback.n;
