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
DELETE FROM sqlite_sequence WHERE name = 'outbox';
INSERT INTO sqlite_sequence VALUES ('outbox', CAST(unixepoch('subsec') * 1000000 AS INTEGER));
