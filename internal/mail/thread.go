package mail

import "handoff/internal/store"

// Thread returns the messages of m's thread, oldest first.
func Thread(q store.Q, m *Message) ([]*Message, error) {
	return store.All(q, scan, selectMessages+"WHERE thread = ?1 AND n >= coalesce((SELECT n FROM messages WHERE id = ?1), 0) ORDER BY n", m.Thread)
}
