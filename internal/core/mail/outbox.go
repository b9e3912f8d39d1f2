package mail

import (
	"database/sql"
	"fmt"
	"strings"

	"handoff/internal/storage/store"
)

// Host returns the host of an address such as NAME@HOST, or "" for one on this machine.
func Host(address string) string {
	_, host, _ := strings.Cut(address, "@")
	return host
}

// Outgoing is a message that waits to go to another host or, with a State, a receipt for one that came from there.
type Outgoing struct {
	N      int64 // rises, so it also tells which of two receipts is the later
	ID     string
	State  State
	Reason string // why the message was refused
}

// QueueOutgoing puts o last in the queue for a host, in place of an earlier receipt for the same message.
func QueueOutgoing(tx store.Q, host string, o Outgoing) error {
	_, err := tx.Exec("REPLACE INTO outbox (host, id, state, reason) VALUES (?, ?, ?, ?)", host, o.ID, o.State, o.Reason)
	return err
}

// Destinations returns the hosts for which something is yet to be published.
func Destinations(q store.Q) ([]string, error) {
	return store.All(q, store.Column[string], "SELECT DISTINCT host FROM outbox WHERE published = 0")
}

// Outbox returns the oldest of what is yet to be published for a host.
func Outbox(q store.Q, host string, limit int) ([]Outgoing, error) {
	return store.All(q, func(rows *sql.Rows) (o Outgoing, err error) {
		err = rows.Scan(&o.N, &o.ID, &o.State, &o.Reason)
		return o, err
	}, "SELECT n, id, state, reason FROM outbox WHERE published = 0 AND host = ? ORDER BY n LIMIT ?", host, limit)
}

// MarkPublished records that the server has a host's queue up to n.
func MarkPublished(tx store.Q, host string, n int64) error {
	const upToN = " WHERE published = 0 AND host = ? AND n <= ?"
	// A receipt is forgotten once it is published. A message stays until its own receipt comes.
	if _, err := tx.Exec("DELETE FROM outbox"+upToN+" AND state != ''", host, n); err != nil {
		return fmt.Errorf("drop the published receipts for %s: %w", host, err)
	}
	_, err := tx.Exec("UPDATE outbox SET published = 1"+upToN, host, n)
	return err
}

// Republish queues again all mail that has no receipt yet.
func Republish(tx store.Q) error {
	_, err := tx.Exec("UPDATE outbox SET published = 0 WHERE published")
	return err
}

// CountInTransit counts the mail that is yet to be published, and that which waits on the server.
func CountInTransit(q store.Q) (here, there int, err error) {
	counts, err := store.First(q, func(rows *sql.Rows) (c [2]int, err error) {
		err = rows.Scan(&c[0], &c[1])
		return c, err
	}, "SELECT count(*) FILTER (WHERE NOT published), count(*) FILTER (WHERE published) FROM outbox WHERE state = ''")
	return counts[0], counts[1], err
}

// RemoteStatus is what is known of a message to another host.
type RemoteStatus struct {
	Forced  bool // it is to be kept for a name that no agent has yet
	Retried bool
	Version int64  // of the last receipt
	Reason  string // why it was refused

	InTransit bool // no receipt has come for this try
}

// RemoteStatusOf returns what is known of a message to another host.
func RemoteStatusOf(q store.Q, id string) (RemoteStatus, error) {
	return store.First(q, func(rows *sql.Rows) (s RemoteStatus, err error) {
		err = rows.Scan(&s.Forced, &s.Retried, &s.Version, &s.Reason, &s.InTransit)
		return s, err
	}, `SELECT forced, retried, version, abroad.reason, n IS NOT NULL
		FROM abroad LEFT JOIN outbox ON outbox.id = abroad.id AND state = '' WHERE abroad.id = ?`, id)
}

// queueForHost queues a message for its host, for the first time or again.
func queueForHost(tx store.Q, m *Message) error {
	_, err := tx.Exec("INSERT INTO abroad (id, forced) VALUES (?, ?) ON CONFLICT DO UPDATE SET retried = 1, reason = ''", m.ID, m.Forced)
	if err != nil {
		return err
	}
	return QueueOutgoing(tx, Host(m.To), Outgoing{ID: m.ID})
}

// Resend queues a dead message for its host again.
func Resend(tx store.Q, m *Message) error {
	if err := Move(tx, Queued, m); err != nil {
		return err
	}
	return queueForHost(tx, m)
}

// SettleRemote takes a message to another host out of the outbox, and gives it the state that a receipt tells of.
func SettleRemote(tx store.Q, m *Message, state State, version int64, reason string) error {
	if _, err := tx.Exec("DELETE FROM outbox WHERE id = ? AND state = ''", m.ID); err != nil {
		return fmt.Errorf("take message %s out of the outbox: %w", m.ID, err)
	}
	if _, err := tx.Exec("UPDATE abroad SET version = max(version, ?), reason = ? WHERE id = ?", version, reason, m.ID); err != nil {
		return fmt.Errorf("record the receipt of message %s: %w", m.ID, err)
	}
	if m.State == state || m.State == Done {
		return nil
	}
	return Move(tx, state, m)
}

// DeadLetters returns the dead mail to and from other hosts, oldest first.
func DeadLetters(q store.Q) ([]*Message, error) {
	return store.All(q, scan, selectMessages+"WHERE state = 'dead' AND instr(sender || recipient, '@') ORDER BY n")
}

// InferCause finds a substitute for the cause of m, when that never passed through this host. It returns the id of
// the last message of a shorter chain that m's recipient sent to another host, or "".
func InferCause(q store.Q, m *Message) (string, error) {
	return store.First(q, store.Column[string], `SELECT id
		FROM (SELECT id, sender, recipient, hops FROM messages WHERE scope = ? ORDER BY n DESC LIMIT 200)
		WHERE sender = ? AND instr(recipient, '@') AND hops < ? LIMIT 1`, m.Scope, m.To, m.Hops)
}
