package mail

import (
	"database/sql"
	"time"

	"handoff/internal/storage/store"
)

// Box names one recipient's mailbox.
type Box struct{ Scope, Name string }

const inBox = "INDEXED BY messages_unread WHERE scope = ? AND recipient = ? AND " + unread

// In returns the box's oldest messages in one of the three unread states. A negative limit is none.
func (b Box) In(q store.Q, state State, limit int) ([]*Message, error) {
	return store.All(q, scan, selectMessages+inBox+" AND state = ? ORDER BY n LIMIT ?", b.Scope, b.Name, state, limit)
}

// Unread returns all that the recipient has not yet read, oldest first.
func (b Box) Unread(q store.Q) ([]*Message, error) {
	return store.All(q, scan, selectMessages+inBox+" ORDER BY n", b.Scope, b.Name)
}

// Owed returns the requests that the recipient has not yet answered, oldest first.
func (b Box) Owed(q store.Q) ([]*Message, error) {
	const owed = "INDEXED BY messages_owed WHERE scope = ? AND recipient = ? AND owed = 1 ORDER BY n"
	return store.All(q, scan, selectMessages+owed, b.Scope, b.Name)
}

// Count is a box's unread mail in numbers.
type Count struct {
	Queued, Sent, Delivered int
	Waking                  int // the queued mail that wakes its recipient
	Oldest                  time.Time
}

// Unread is the sum over the three states.
func (c Count) Unread() int { return c.Queued + c.Sent + c.Delivered }

// InFlight is the mail that the client has been given, and to which the model has not yet replied.
func (c Count) InFlight() int { return c.Sent + c.Delivered }

// Count counts the unread mail.
func (b Box) Count(q store.Q) (Count, error) {
	return store.First(q, scanCount, `SELECT count(*) FILTER (WHERE state = 'queued'), count(*) FILTER (WHERE state = 'sent'),
		count(*) FILTER (WHERE state = 'delivered'), count(*) FILTER (WHERE state = 'queued' AND NOT silent), min(created)
		FROM messages `+inBox, b.Scope, b.Name)
}

func scanCount(rows *sql.Rows) (Count, error) {
	var c Count
	var oldest sql.NullInt64
	if err := rows.Scan(&c.Queued, &c.Sent, &c.Delivered, &c.Waking, &oldest); err != nil {
		return Count{}, err
	}
	if oldest.Valid {
		c.Oldest = time.UnixMilli(oldest.Int64)
	}
	return c, nil
}

// OpenBoxes returns this host's boxes that hold unread mail or owe an answer.
func OpenBoxes(q store.Q) ([]Box, error) {
	const here = " AND NOT instr(recipient, '@')"
	return store.All(q, func(rows *sql.Rows) (b Box, err error) {
		err = rows.Scan(&b.Scope, &b.Name)
		return b, err
	}, "SELECT scope, recipient FROM messages INDEXED BY messages_unread WHERE "+unread+here+
		" UNION SELECT scope, recipient FROM messages INDEXED BY messages_owed WHERE owed = 1"+here)
}

// Awaited returns the requests that this box's owner has sent within its scope and that are not yet answered.
func (b Box) Awaited(q store.Q) ([]*Message, error) {
	return store.All(q, scan, selectMessages+"INDEXED BY messages_owed WHERE scope = ? AND sender = ? AND owed = 1", b.Scope, b.Name)
}

// Stale counts the mail that should have woken its recipient and is older than age. An age of zero turns the count off.
func (b Box) Stale(q store.Q, age time.Duration, now time.Time) (int, error) {
	if age <= 0 {
		return 0, nil
	}
	return store.First(q, store.Column[int], "SELECT count(*) FROM messages "+inBox+" AND NOT silent AND created < ?",
		b.Scope, b.Name, now.Add(-age).UnixMilli())
}

// LastStateAfter returns the state of the last message that sender put in the box after the message with this id, or "".
func (b Box) LastStateAfter(q store.Q, sender, id string) (State, error) {
	return store.First(q, store.Column[State], `SELECT state FROM messages
		WHERE scope = ? AND n > (SELECT n FROM messages WHERE id = ?) AND sender = ? AND recipient = ? ORDER BY n DESC LIMIT 1`,
		b.Scope, id, sender, b.Name)
}

// Total counts all mail that the box has ever had.
func (b Box) Total(q store.Q) (int, error) {
	return store.First(q, store.Column[int], "SELECT count(*) FROM messages WHERE scope = ? AND recipient = ?", b.Scope, b.Name)
}
