package mail

import (
	"time"

	"handoff/internal/store"
)

// Stale counts the mail that should have woken its recipient and is still unread after patience. With no patience, none is.
func (b Box) Stale(q store.Q, patience time.Duration) (int, error) {
	if patience <= 0 {
		return 0, nil
	}
	return store.First(q, store.Column[int], "SELECT count(*) FROM messages "+inBox+" AND NOT silent AND created < ?",
		b.Scope, b.Name, time.Now().Add(-patience).UnixMilli())
}
