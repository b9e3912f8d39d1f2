package mail

import (
	"cmp"
	"fmt"
	"time"

	"handoff/internal/platform/fault"
	"handoff/internal/storage/store"
)

// nextRev numbers a change of state, so that a reader can ask for all changes after the last that it saw.
const nextRev = "(SELECT coalesce(max(rev), 0) + 1 FROM messages)"

// Add queues m and fills in its id, thread, number and time; mail from another host brings its own.
// If its sender has used its Key before, m becomes that earlier message and fresh is false.
func Add(tx store.Q, m *Message) (fresh bool, err error) {
	m.Type = cmp.Or(m.Type, TypeNote)
	if err := m.check(); err != nil {
		return false, err
	}
	earlier, err := sentBefore(tx, m)
	if err != nil {
		return false, err
	}
	if earlier != nil {
		*m = *earlier
		return false, nil
	}
	box := Box{m.Scope, m.To}
	if err := box.checkRoom(tx); err != nil {
		return false, err
	}
	if Host(m.From) == "" {
		m.Created = Time{time.Now()}
		if m.Seq, err = box.nextSeq(tx, m.From); err != nil {
			return false, err
		}
	}
	m.fillDefaults()
	if err := insert(tx, m); err != nil {
		return false, fmt.Errorf("store message %s: %w", m.ID, err)
	}
	if Host(m.To) != "" {
		return true, queueForHost(tx, m)
	}
	return true, queueReceipt(tx, m)
}

// fillDefaults gives a new message its id, its thread, its state and what follows from its type.
func (m *Message) fillDefaults() {
	m.ID = cmp.Or(m.ID, NewID())
	m.Thread = cmp.Or(m.Thread, m.ID)
	m.State = Queued
	if m.Type == TypeDone && !m.Wakes {
		m.Silent = true
	}
	m.Owed = m.NeedsAnswer()
}

// NeedsAnswer reports whether a new message will be owed an answer, by its type or because its sender says so.
func (m *Message) NeedsAnswer() bool { return m.Owed || m.Type == TypeTask || m.Type == TypeQuestion }

func (b Box) checkRoom(q store.Q) error {
	waiting, err := store.First(q, store.Column[int], "SELECT count(*) FROM messages "+byState, b.Scope, b.Name)
	if err != nil {
		return fmt.Errorf("count the mail of %s: %w", b.Name, err)
	}
	if waiting >= MaxUnread {
		return fault.Refuse("%s has %d unread messages, which is the limit", b.Name, MaxUnread).
			WithHint("see why with `handoff status`, or empty the inbox with `handoff inbox %s`", b.Name)
	}
	return nil
}

func insert(tx store.Q, m *Message) error {
	_, err := tx.Exec(`INSERT INTO messages (id, scope, sender, label, recipient, type, ref, reply_to, thread, seq, hops, cause, created,
		silent, owed, key, state, told, updated, rev) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?13, ?, ?, ?, ?, ?, ?13, `+nextRev+")",
		m.ID, m.Scope, m.From, m.Label, m.To, m.Type, m.Ref, m.ReplyTo, m.Thread, m.Seq, m.Hops, m.Cause, m.Created.UnixMilli(),
		m.Silent, m.Owed, m.Key, m.State, m.Told)
	if err != nil {
		return err
	}
	_, err = tx.Exec("INSERT INTO bodies VALUES (last_insert_rowid(), ?)", m.Body)
	return err
}

// queueReceipt reports the state of a message to the host that it came from, if it came from another.
func queueReceipt(tx store.Q, m *Message) error {
	if host := Host(m.From); host != "" {
		return QueueOutgoing(tx, host, Outgoing{ID: m.ID, State: m.State})
	}
	return nil
}

// sentBefore returns the message that m's sender has already sent under the same key, or nil.
// It refuses a key that was used for another text or recipient.
func sentBefore(q store.Q, m *Message) (*Message, error) {
	if m.Key == "" {
		return nil, nil
	}
	earlier, err := store.First(q, scan, selectMessages+"WHERE scope = ? AND sender = ? AND key = ? AND key != ''", m.Scope, m.From, m.Key)
	if err != nil || earlier == nil {
		return nil, err
	}
	if err := LoadBodies(q, earlier); err != nil {
		return nil, err
	}
	if earlier.Body != m.Body || earlier.To != m.To {
		return nil, fault.Refuse("--id %s already names message %s, which has another text or recipient", m.Key, earlier.ID).
			WithHint("give this message a key of its own")
	}
	return earlier, nil
}

// Move stores a new state for messages, and with it their Mark, Failures, Owed and Told as they now stand.
func Move(tx store.Q, state State, messages ...*Message) error {
	for _, m := range messages {
		m.State, m.Updated = state, time.Now()
		m.Owed = m.Owed && state != Done
		_, err := tx.Exec("UPDATE messages SET state = ?, mark = ?, failures = ?, owed = ?, told = ?, updated = ?, rev = "+nextRev+" WHERE id = ?",
			state, m.Mark, m.Failures, m.Owed, m.Told, m.Updated.UnixMilli(), m.ID)
		if err != nil {
			return fmt.Errorf("mark message %s as %s: %w", m.ID, state, err)
		}
		if err := queueReceipt(tx, m); err != nil {
			return err
		}
	}
	return nil
}

// Close marks a message as done. One for another host also leaves the outbox.
func Close(tx store.Q, m *Message) error {
	if Host(m.To) != "" {
		return SettleRemote(tx, m, Done, 0, "")
	}
	return Move(tx, Done, m)
}

// NoteTold records what a request's sender has been told about it.
func NoteTold(tx store.Q, m *Message, told string) error {
	_, err := tx.Exec("UPDATE messages SET told = ? WHERE id = ?", told, m.ID)
	return err
}

// Readdress moves a queued message to another box, in which its sender is written as from.
func Readdress(tx store.Q, m *Message, from string, to Box) error {
	seq, err := to.nextSeq(tx, from)
	if err != nil {
		return err
	}
	_, err = tx.Exec("UPDATE messages SET scope = ?, recipient = ?, sender = ?, seq = ?, rev = "+nextRev+" WHERE id = ?",
		to.Scope, to.Name, from, seq, m.ID)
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

// nextSeq returns the number of a sender's next message to the box.
func (b Box) nextSeq(tx store.Q, from string) (int, error) {
	return store.First(tx, store.Column[int], `INSERT INTO sequences VALUES (?, ?, ?, 1)
		ON CONFLICT DO UPDATE SET last = last + 1 RETURNING last`, b.Scope, from, b.Name)
}
