package mail

import "handoff/internal/store"

// Awaited returns the requests that this box's owner has sent within its scope and that are not yet answered.
func (b Box) Awaited(q store.Q) ([]*Message, error) {
	return store.All(q, scan, selectMessages+"INDEXED BY messages_owed WHERE scope = ? AND sender = ? AND owed = 1", b.Scope, b.Name)
}
