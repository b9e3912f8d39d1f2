package mail

import "handoff/internal/store"

// Readdress moves a queued message to another box, in which its sender is written as from.
func Readdress(tx store.Q, m *Message, from string, to Box) error {
	seq, err := store.First(tx, store.Column[int], `INSERT INTO sequences VALUES (?, ?, ?, 1)
		ON CONFLICT DO UPDATE SET last = last + 1 RETURNING last`, to.Scope, from, to.Name)
	if err == nil {
		_, err = tx.Exec("UPDATE messages SET scope = ?, recipient = ?, sender = ?, seq = ?, rev = "+nextRev+" WHERE id = ?", to.Scope, to.Name, from, seq, m.ID)
	}
	return err
}

// Backdate gives a message the time at which it was first written.
func Backdate(tx store.Q, m *Message, created Time) error {
	_, err := tx.Exec("UPDATE messages SET created = ? WHERE id = ?", created.UnixMilli(), m.ID)
	return err
}

// Unsilence lets the box's silent mail wake its recipient.
func (b Box) Unsilence(tx store.Q) error {
	_, err := tx.Exec("UPDATE messages SET silent = 0 WHERE scope = ? AND recipient = ? AND state = 'queued' AND silent", b.Scope, b.Name)
	return err
}

// Total counts all mail that the box has ever had.
func (b Box) Total(q store.Q) (int, error) {
	return store.First(q, store.Column[int], "SELECT count(*) FROM messages WHERE scope = ? AND recipient = ?", b.Scope, b.Name)
}

// Stuck returns every message that is unread or dead, oldest first.
func Stuck(q store.Q) ([]*Message, error) {
	return store.All(q, scan, selectMessages+"WHERE "+unread+" OR state = 'dead' ORDER BY n")
}
