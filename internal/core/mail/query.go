package mail

import (
	"database/sql"
	"fmt"
	"time"

	"handoff/internal/storage/store"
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

// LoadBodies reads the bodies, which no other query does.
func LoadBodies(q store.Q, messages ...*Message) error {
	for _, m := range messages {
		body, err := store.First(q, store.Column[string], "SELECT body FROM bodies JOIN messages USING (n) WHERE id = ?", m.ID)
		if err != nil {
			return fmt.Errorf("read the text of message %s: %w", m.ID, err)
		}
		m.Body = body
	}
	return nil
}

// Preview returns the first few lines' worth of a message's body, for a list that is read often.
func Preview(q store.Q, m *Message) (string, error) {
	return store.First(q, store.Column[string], "SELECT substr(body, 1, 400) FROM bodies JOIN messages USING (n) WHERE id = ?", m.ID)
}

// Replies returns the messages that answer or concern a message.
func Replies(q store.Q, id string) ([]*Message, error) {
	return store.All(q, scan, selectMessages+"WHERE reply_to = ? AND reply_to != '' ORDER BY n", id)
}

// Tasks returns the scope's messages of the type task, oldest first: all, or those that await an answer.
func Tasks(q store.Q, scope string, all bool) ([]*Message, error) {
	where := "INDEXED BY messages_owed WHERE owed = 1 AND "
	if all {
		where = "WHERE "
	}
	return store.All(q, scan, selectMessages+where+"scope = ? AND type = ? ORDER BY n", scope, TypeTask)
}

// Thread returns the messages of m's thread, oldest first.
func Thread(q store.Q, m *Message) ([]*Message, error) {
	const inThread = "WHERE thread = ?1 AND n >= coalesce((SELECT n FROM messages WHERE id = ?1), 0) ORDER BY n"
	return store.All(q, scan, selectMessages+inThread, m.Thread)
}

// Latest returns a scope's last messages, oldest first; with no scope, those of all. A negative limit is none.
func Latest(q store.Q, scope string, limit int) ([]*Message, error) {
	return Find(q, Filter{Scope: scope}, limit)
}

// EachText passes a scope's messages from a time on to each, the latest first, with one body in memory at a time.
// A message has only its id, its parties, its type, its time and its body. each must not use the store.
func EachText(q store.Q, scope string, since time.Time, each func(*Message)) error {
	const texts = `SELECT id, sender, recipient, type, created, body FROM messages JOIN bodies USING (n)
		WHERE scope = ? AND created >= ? ORDER BY n DESC`
	_, err := store.All(q, func(rows *sql.Rows) (struct{}, error) {
		m := &Message{}
		var created int64
		if err := rows.Scan(&m.ID, &m.From, &m.To, &m.Type, &created, &m.Body); err != nil {
			return struct{}{}, err
		}
		m.Created.Time = time.UnixMilli(created)
		each(m)
		return struct{}{}, nil
	}, texts, scope, since.UnixMilli())
	return err
}

// Rev returns the number of the store's latest change of state.
func Rev(q store.Q) (int64, error) {
	return store.First(q, store.Column[int64], "SELECT coalesce(max(rev), 0) FROM messages")
}

// ChangedSince returns the messages that came or changed state after rev, in that order.
func ChangedSince(q store.Q, scope string, rev int64) ([]*Message, error) {
	const changed = "INDEXED BY messages_by_rev WHERE rev > ?1 AND (?2 = '' OR scope = ?2) ORDER BY rev, n"
	return store.All(q, scan, selectMessages+changed, rev, scope)
}

// BoxesChangedSince returns the boxes in which a message came or changed state after rev.
func BoxesChangedSince(q store.Q, rev int64) ([]Box, error) {
	return store.All(q, scanBox, "SELECT DISTINCT scope, recipient FROM messages INDEXED BY messages_by_rev WHERE rev > ?", rev)
}

// Stuck returns every message that is unread or dead, oldest first.
func Stuck(q store.Q) ([]*Message, error) {
	return store.All(q, scan, selectMessages+"WHERE "+unread+" OR state = 'dead' ORDER BY n")
}
