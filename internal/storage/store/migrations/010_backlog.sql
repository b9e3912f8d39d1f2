-- With these, a long backlog in a box costs nothing to those who look for its few other messages.
CREATE INDEX messages_by_state ON messages (scope, recipient, state, silent, created) WHERE state IN ('queued', 'sent', 'delivered');
CREATE INDEX messages_by_told ON messages (scope, recipient, told, state) WHERE owed = 1;
