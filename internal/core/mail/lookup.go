package mail

import (
	"database/sql"
	"encoding/json"
	"time"

	"handoff/internal/storage/store"
)

// inList tests a column against one argument, which jsonList makes. Unlike a row of placeholders, it has no limit.
const inList = " IN (SELECT value FROM json_each(?))"

func jsonList[T ~string](values []T) string {
	data, _ := json.Marshal(append([]T{}, values...)) // Strings always marshal.
	return string(data)
}

// GetAll returns those of the messages that still exist, oldest first and without their bodies.
func GetAll(q store.Q, ids []string) ([]*Message, error) {
	return store.All(q, scan, selectMessages+"WHERE id"+inList+" ORDER BY n", jsonList(ids))
}

// IDOfKey returns the id of the message that a sender has sent under a key, or "".
func IDOfKey(q store.Q, sender Box, key string) (string, error) {
	return store.First(q, store.Column[string], "SELECT id FROM messages WHERE scope = ? AND sender = ? AND key = ? AND key != ''",
		sender.Scope, sender.Name, key)
}

// Route is a sender and a recipient.
type Route struct{ From, To string }

// RecentRoutes returns who wrote to whom in a period. It looks only at the scope's last 1,000 messages, so that a hook stays fast.
func RecentRoutes(q store.Q, scope string, from, until time.Time) ([]Route, error) {
	scanRoute := func(rows *sql.Rows) (Route, error) {
		var r Route
		err := rows.Scan(&r.From, &r.To)
		return r, err
	}
	return store.All(q, scanRoute, `SELECT DISTINCT sender, recipient
		FROM (SELECT sender, recipient, created FROM messages WHERE scope = ? ORDER BY n DESC LIMIT 1000)
		WHERE created BETWEEN ? AND ?`, scope, from.UnixMilli(), until.UnixMilli())
}

// NewestOptions says which messages Box.Newest considers.
type NewestOptions struct {
	Senders      []string
	Types        []string
	ExceptStates []State
	After        string // Only mail that was stored after the message with this id counts, if that message exists.
}

// Newest returns the box's newest message that meets the options, or nil.
func (b Box) Newest(q store.Q, options NewestOptions) (*Message, error) {
	const query = selectMessages + "WHERE scope = ? AND recipient = ? AND sender" + inList + " AND type" + inList + " AND NOT state" + inList +
		" AND n > coalesce((SELECT n FROM messages WHERE id = ?), 0) ORDER BY n DESC LIMIT 1"
	return store.First(q, scan, query,
		b.Scope, b.Name, jsonList(options.Senders), jsonList(options.Types), jsonList(options.ExceptStates), options.After)
}

// ReceivedSince returns the ids of the box's messages of these types that were handed over and have changed state
// since a time, newest first.
func (b Box) ReceivedSince(q store.Q, since time.Time, types ...string) ([]string, error) {
	const query = "SELECT id FROM messages WHERE scope = ? AND recipient = ? AND type" + inList +
		" AND state NOT IN ('queued', 'dead') AND updated >= ? ORDER BY n DESC"
	return store.All(q, store.Column[string], query, b.Scope, b.Name, jsonList(types), since.UnixMilli())
}

// Outcome is what became of a message. Unlike a Message, it tells the state Pasted from Sent.
type Outcome struct {
	ID    string
	To    Box
	State State
	Mark  string // It is empty if the message was never handed over.
}

// Outcomes returns the outcome of each of these messages that is no longer on its way, oldest first.
func Outcomes(q store.Q, ids []string) ([]Outcome, error) {
	scanOutcome := func(rows *sql.Rows) (Outcome, error) {
		var o Outcome
		err := rows.Scan(&o.ID, &o.To.Scope, &o.To.Name, &o.State, &o.Mark)
		return o, err
	}
	const query = "SELECT id, scope, recipient, state, mark FROM messages WHERE id" + inList + " AND state NOT IN ('queued', 'sent') ORDER BY n"
	return store.All(q, scanOutcome, query, jsonList(ids))
}
