package relay

import (
	"database/sql"
	"strings"
	"time"

	"handoff/internal/core/mail"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/store"
)

// Only the start of the latest rejected input is kept, so that no host can fill the disk with it.
const (
	maxRejected      = 200
	maxRejectedBytes = 1000
)

// RejectedInput is input from another host that was refused or made no sense.
type RejectedInput struct {
	Host   string    `json:"host"`
	At     mail.Time `json:"at"`
	Reason string    `json:"reason"`
	Start  string    `json:"start"`
}

// setAside records rejected input for `relay status`.
func setAside(tx store.Q, host, reason string, data []byte, now time.Time) error {
	start := strings.ToValidUTF8(string(data[:min(len(data), maxRejectedBytes)]), "?")
	const insert = "INSERT INTO set_aside (host, at, reason, start) VALUES (?, ?, ?, ?)"
	if _, err := tx.Exec(insert, plain.Line(host, 70), now.UnixMilli(), reason, start); err != nil {
		return err
	}
	_, err := tx.Exec("DELETE FROM set_aside WHERE n <= (SELECT max(n) FROM set_aside) - ?", maxRejected)
	return err
}

// rejectedInputs lists them oldest first.
func rejectedInputs(q store.Q) ([]RejectedInput, error) {
	scan := func(rows *sql.Rows) (RejectedInput, error) {
		var input RejectedInput
		var at int64
		err := rows.Scan(&input.Host, &at, &input.Reason, &input.Start)
		input.At.Time = time.UnixMilli(at)
		return input, err
	}
	return store.All(q, scan, "SELECT host, at, reason, start FROM set_aside ORDER BY n")
}
