package mail

import (
	"fmt"
	"time"

	"handoff/internal/storage/store"
)

// finished is mail that was read or closed, and is owed no answer. Dead mail is not finished: it waits for a retry.
const finished = "state IN ('read', 'done', 'pasted') AND owed = 0"

// Prune deletes up to limit of a scope's finished messages that last changed before a time, and returns how many.
// The store's latest change is always kept, since the next one is numbered from it.
func Prune(tx store.Q, scope string, before time.Time, limit int) (int, error) {
	// Mail is stored in the order of its making, so the search ends at the first message that is too young.
	deleted, err := store.All(tx, store.Column[int64], `DELETE FROM messages WHERE n IN (
		SELECT n FROM messages WHERE scope = ?1 AND updated < ?2 AND `+finished+` AND rev < (SELECT max(rev) FROM messages)
		AND n < coalesce((SELECT n FROM messages WHERE scope = ?1 AND created >= ?2 ORDER BY n LIMIT 1), 1 << 62)
		ORDER BY n LIMIT ?3) RETURNING n`, scope, before.UnixMilli(), limit)
	if err != nil {
		return 0, fmt.Errorf("delete the old mail of scope %s: %w", scope, err)
	}
	for _, n := range deleted {
		if _, err := tx.Exec("DELETE FROM bodies WHERE n = ?", n); err != nil {
			return 0, fmt.Errorf("delete the text of old mail: %w", err)
		}
	}
	return len(deleted), nil
}
