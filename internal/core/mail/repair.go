package mail

import (
	"fmt"

	"handoff/internal/storage/store"
)

// lostBody stands in for a text that a damaged store no longer had.
const lostBody = "(This text was lost when handoff's store was damaged.)"

// Repair makes the rows that were saved from a damaged store agree, and returns the open messages whose text is lost.
// It closes those, since there is nothing to hand over.
func Repair(tx store.Q) ([]*Message, error) {
	const textless = " n NOT IN (SELECT n FROM bodies)"
	lost, err := store.All(tx, scan, selectMessages+"WHERE state IN ('queued', 'sent', 'dead') AND"+textless+" ORDER BY n")
	if err != nil {
		return nil, fmt.Errorf("find the messages without a text: %w", err)
	}
	_, err = tx.Exec(`DELETE FROM bodies WHERE n NOT IN (SELECT n FROM messages);
		INSERT INTO bodies SELECT n, ?1 FROM messages WHERE`+textless+`;
		INSERT INTO sequences SELECT scope, sender, recipient, max(seq) FROM messages WHERE true GROUP BY 1, 2, 3
			ON CONFLICT DO UPDATE SET last = max(last, excluded.last);
		DELETE FROM outbox WHERE state = '' AND id NOT IN (SELECT id FROM messages)`, lostBody)
	if err != nil {
		return nil, fmt.Errorf("make the tables of mail agree: %w", err)
	}
	for _, m := range lost {
		if err := Close(tx, m); err != nil {
			return nil, err
		}
	}
	return lost, nil
}

// CountAll counts all messages.
func CountAll(q store.Q) (int, error) {
	return store.First(q, store.Column[int], "SELECT count(*) FROM messages")
}
