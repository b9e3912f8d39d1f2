package mail

import (
	"database/sql"
	"fmt"
	"time"

	"handoff/internal/storage/store"
)

// Box names one recipient's mailbox.
type Box struct{ Scope, Name string }

const inBox = "INDEXED BY messages_unread WHERE scope = ? AND recipient = ? AND " + unread

// byState lets SQLite choose the index messages_by_state. It cannot name that, since a hook may meet a store that lacks it.
const byState = "WHERE scope = ?1 AND recipient = ?2 AND " + unread

// In returns the box's oldest messages in one of the three unread states. A negative limit is none.
func (b Box) In(q store.Q, state State, limit int) ([]*Message, error) {
	// The state and the limit are in the text, since SQLite plans a statement afresh each time that they are bound.
	inState := fmt.Sprintf(" AND state = '%s' ORDER BY ", state)
	atMost := fmt.Sprintf(" LIMIT %d", limit)
	if state == Queued {
		return store.All(q, scan, selectMessages+inBox+inState+"n"+atMost, b.Scope, b.Name)
	}
	// Mail in flight is little, so it is sorted. Without the plus, SQLite would walk the whole box in order instead.
	return store.All(q, scan, selectMessages+byState+inState+"+n"+atMost, b.Scope, b.Name)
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

// CountOwed counts the requests that Owed returns.
func (b Box) CountOwed(q store.Q) (int, error) {
	return store.First(q, store.Column[int], "SELECT count(*) FROM messages WHERE scope = ? AND recipient = ? AND owed = 1", b.Scope, b.Name)
}

// QueuedFromOtherHosts returns the queued mail that other hosts have sent, oldest first.
func (b Box) QueuedFromOtherHosts(q store.Q) ([]*Message, error) {
	return store.All(q, scan, selectMessages+inBox+" AND state = 'queued' AND instr(sender, '@') ORDER BY n", b.Scope, b.Name)
}

// OwedAndTold returns the open requests whose senders were last told this reason, oldest first.
func (b Box) OwedAndTold(q store.Q, reason string) ([]*Message, error) {
	const told = "WHERE scope = ? AND recipient = ? AND owed = 1 AND told = ? ORDER BY +n"
	return store.All(q, scan, selectMessages+told, b.Scope, b.Name, reason)
}

// OwedAndNotTold returns the open requests whose senders were last told something else or nothing, oldest first.
// It leaves out those that are in the state except.
func (b Box) OwedAndNotTold(q store.Q, reason string, except State) ([]*Message, error) {
	const notTold = `WHERE n IN (SELECT n FROM messages
		WHERE scope = ? AND recipient = ? AND owed = 1 AND told != ? AND state != ?) ORDER BY n`
	return store.All(q, scan, selectMessages+notTold, b.Scope, b.Name, reason, except)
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
		FROM messages `+byState, b.Scope, b.Name)
}

// CountUpToOne is Count for a caller that only asks whether there is any such mail: each number is 0 or 1, and Oldest is not set.
// It takes the same time however much mail waits.
func (b Box) CountUpToOne(q store.Q) (Count, error) {
	// Most hooks find the box empty, and preparing the long query would be a thirtieth of their time.
	hasAny, err := store.First(q, store.Column[bool], "SELECT 1 FROM messages "+inBox+" LIMIT 1", b.Scope, b.Name)
	if err != nil || !hasAny {
		return Count{}, err
	}
	const has = "EXISTS (SELECT 1 FROM messages " + byState + " AND state = "
	const query = "SELECT " + has + "'queued'), " + has + "'sent'), " + has + "'delivered'), " + has + "'queued' AND silent = 0), NULL"
	return store.First(q, scanCount, query, b.Scope, b.Name)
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
	query := boxesIn("messages_unread", unread) + " UNION " + boxesIn("messages_owed", "owed = 1")
	return store.All(q, scanBox, query)
}

func scanBox(rows *sql.Rows) (b Box, err error) {
	err = rows.Scan(&b.Scope, &b.Name)
	return b, err
}

// boxesIn returns the query for this host's boxes in a partial index, whose condition is given.
// It steps from the first message of each box to that of the next, and so reads one message a box.
func boxesIn(index, condition string) string {
	return fmt.Sprintf(`SELECT scope, recipient FROM (WITH RECURSIVE firsts (n) AS (
		SELECT (SELECT n FROM %[1]s ORDER BY scope, recipient LIMIT 1)
		UNION ALL
		SELECT coalesce(
			(SELECT n FROM %[1]s AND scope = box.scope AND recipient > box.recipient ORDER BY recipient LIMIT 1),
			(SELECT n FROM %[1]s AND scope > box.scope ORDER BY scope, recipient LIMIT 1))
		FROM firsts JOIN messages AS box USING (n)
	) SELECT scope, recipient FROM firsts CROSS JOIN messages USING (n) WHERE NOT instr(recipient, '@'))`,
		"messages INDEXED BY "+index+" WHERE "+condition)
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
	return store.First(q, store.Column[int], "SELECT count(*) FROM messages "+byState+" AND silent = 0 AND created < ?3",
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
