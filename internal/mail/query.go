package mail

import (
	"database/sql"
	"slices"
	"time"

	"handoff/internal/store"
)

// unread repeats the condition of the index messages_unread, which SQLite uses only then.
const unread = "state IN ('queued', 'sent', 'delivered')"

const selectMessages = `SELECT id, scope, sender, label, recipient, type, ref, reply_to, thread, seq, hops, cause, created,
	silent, owed, key, state, mark, failures, told, updated, rev FROM messages `

func scan(rows *sql.Rows) (*Message, error) {
	m := &Message{}
	var created, updated int64
	err := rows.Scan(&m.ID, &m.Scope, &m.From, &m.Label, &m.To, &m.Type, &m.Ref, &m.ReplyTo, &m.Thread, &m.Seq, &m.Hops, &m.Cause, &created,
		&m.Silent, &m.Owed, &m.Key, &m.State, &m.Mark, &m.Failures, &m.Told, &updated, &m.Rev)
	m.Created.Time, m.Updated = time.UnixMilli(created), time.UnixMilli(updated)
	if m.State == Pasted {
		m.State = Sent
	}
	return m, err
}

// Get returns a message without its body, or nil.
func Get(q store.Q, id string) (*Message, error) {
	return store.First(q, scan, selectMessages+"WHERE id = ?", id)
}

// Fill reads the bodies, which no other query does.
func Fill(q store.Q, messages ...*Message) (err error) {
	for _, m := range messages {
		if m.Body, err = store.First(q, store.Column[string], "SELECT body FROM bodies JOIN messages USING (n) WHERE id = ?", m.ID); err != nil {
			break
		}
	}
	return err
}

// Replies returns the messages that answer or concern a message.
func Replies(q store.Q, id string) ([]*Message, error) {
	return store.All(q, scan, selectMessages+"WHERE reply_to = ? AND reply_to != '' ORDER BY n", id)
}

// Box is one recipient's mail.
type Box struct{ Scope, Name string }

const inBox = "INDEXED BY messages_unread WHERE scope = ? AND recipient = ? AND " + unread

// In returns the box's oldest messages in one of the three unread states.
func (b Box) In(q store.Q, state State, limit int) ([]*Message, error) {
	return store.All(q, scan, selectMessages+inBox+" AND state = ? ORDER BY n LIMIT ?", b.Scope, b.Name, state, limit)
}

// Unread returns all that the recipient has not yet read, oldest first.
func (b Box) Unread(q store.Q) ([]*Message, error) {
	return store.All(q, scan, selectMessages+inBox+" ORDER BY n", b.Scope, b.Name)
}

// Owed returns the requests that the recipient has not yet answered, oldest first.
func (b Box) Owed(q store.Q) ([]*Message, error) {
	return store.All(q, scan, selectMessages+"INDEXED BY messages_owed WHERE scope = ? AND recipient = ? AND owed = 1 ORDER BY n", b.Scope, b.Name)
}

// Count is a box's unread mail in numbers.
type Count struct {
	Queued, Sent, Delivered int
	Loud                    int // the queued mail that wakes its recipient
	Oldest                  time.Time
}

// Unread is the sum over the three states.
func (c Count) Unread() int { return c.Queued + c.Sent + c.Delivered }

// Count counts the unread mail.
func (b Box) Count(q store.Q) (Count, error) {
	return store.First(q, func(rows *sql.Rows) (c Count, err error) {
		var oldest sql.NullInt64
		if err = rows.Scan(&c.Queued, &c.Sent, &c.Delivered, &c.Loud, &oldest); oldest.Valid {
			c.Oldest = time.UnixMilli(oldest.Int64)
		}
		return c, err
	}, `SELECT count(*) FILTER (WHERE state = 'queued'), count(*) FILTER (WHERE state = 'sent'), count(*) FILTER (WHERE state = 'delivered'),
		count(*) FILTER (WHERE state = 'queued' AND NOT silent), min(created) FROM messages `+inBox, b.Scope, b.Name)
}

// Open returns this host's boxes that hold unread mail or owe an answer.
func Open(q store.Q) ([]Box, error) {
	const here = " AND NOT instr(recipient, '@')"
	return store.All(q, func(rows *sql.Rows) (b Box, err error) {
		err = rows.Scan(&b.Scope, &b.Name)
		return b, err
	}, "SELECT scope, recipient FROM messages INDEXED BY messages_unread WHERE "+unread+here+
		" UNION SELECT scope, recipient FROM messages INDEXED BY messages_owed WHERE owed = 1"+here)
}

// Latest returns a scope's last messages, oldest first; with no scope, those of all. A negative limit is none.
func Latest(q store.Q, scope string, limit int) ([]*Message, error) {
	where, args := "", []any{limit}
	if scope != "" {
		where, args = "WHERE scope = ? ", []any{scope, limit}
	}
	list, err := store.All(q, scan, selectMessages+where+"ORDER BY n DESC LIMIT ?", args...)
	slices.Reverse(list)
	return list, err
}

// Rev returns the number of the store's latest change of state.
func Rev(q store.Q) (int64, error) {
	return store.First(q, store.Column[int64], "SELECT coalesce(max(rev), 0) FROM messages")
}

// ChangedSince returns the messages that came or changed state after rev, in that order.
func ChangedSince(q store.Q, scope string, rev int64) ([]*Message, error) {
	return store.All(q, scan, selectMessages+"INDEXED BY messages_by_rev WHERE rev > ?1 AND (?2 = '' OR scope = ?2) ORDER BY rev, n", rev, scope)
}
