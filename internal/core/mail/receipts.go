package mail

import (
	"database/sql"
	"time"

	"handoff/internal/storage/store"
)

// ReportAgain queues a receipt for all mail from other hosts, for a server that has lost those that it held.
func ReportAgain(tx store.Q) error {
	_, err := tx.Exec(`INSERT OR IGNORE INTO outbox (host, id, state, reason)
		SELECT substr(sender, instr(sender, '@') + 1), id, state, '' FROM messages WHERE instr(sender, '@') ORDER BY n`)
	return err
}

// PrunedState returns the last state of a message from another host that has been pruned, or "".
func PrunedState(q store.Q, id string) (State, error) {
	return store.First(q, store.Column[State], "SELECT state FROM pruned WHERE id = ?", id)
}

// AwaitedHosts lists the hosts that some mail has not reached.
func AwaitedHosts(q store.Q) ([]string, error) {
	return store.All(q, store.Column[string], "SELECT DISTINCT host FROM outbox WHERE state = '' ORDER BY host")
}

// PendingReceipt is the mail of one scope that a host has not confirmed.
type PendingReceipt struct {
	Scope, Host string
	Oldest      time.Time
}

// AwaitingReceipts lists, by scope and host, the mail that should wake somebody and has not reached its host.
func AwaitingReceipts(q store.Q) ([]PendingReceipt, error) {
	return store.All(q, func(rows *sql.Rows) (u PendingReceipt, err error) {
		var oldest int64
		err = rows.Scan(&u.Scope, &u.Host, &oldest)
		u.Oldest = time.UnixMilli(oldest)
		return u, err
	}, `SELECT scope, host, min(updated) FROM outbox CROSS JOIN messages USING (id)
		WHERE outbox.state = '' AND NOT silent GROUP BY scope, host`)
}
