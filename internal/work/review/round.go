// Package review is the loop in which one agent hands work back and another gives its verdict.
package review

import (
	"database/sql"
	"fmt"

	"handoff/internal/storage/store"
)

// The verdicts.
const (
	Approve = "approve"
	Changes = "changes"
)

// round is one hand-back and what became of it.
type round struct {
	n               int64
	scope, author   string
	number          int
	dir, head, tree string
	message         string
	verdict, answer string
	ended           int64 // in Unix milliseconds
	holds           int
}

const selectRounds = "SELECT n, scope, author, number, dir, head, tree, message, verdict, answer, ended, holds FROM rounds "

func scanRound(rows *sql.Rows) (*round, error) {
	r := &round{}
	return r, rows.Scan(&r.n, &r.scope, &r.author, &r.number, &r.dir, &r.head, &r.tree, &r.message, &r.verdict, &r.answer, &r.ended, &r.holds)
}

// latest returns the newest round that meets a condition, or nil.
func latest(q store.Q, where string, args ...any) (*round, error) {
	return store.First(q, scanRound, selectRounds+"WHERE "+where+" ORDER BY n DESC LIMIT 1", args...)
}

// insert stores a new round, and fills in its n.
func insert(tx store.Q, r *round, gate gateState) (err error) {
	r.n, err = store.First(tx, store.Column[int64],
		"INSERT INTO rounds (scope, author, number, dir, head, tree, message, gate) VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING n",
		r.scope, r.author, r.number, r.dir, r.head, r.tree, r.message, string(gate))
	if err != nil {
		return fmt.Errorf("store the hand-back: %w", err)
	}
	return nil
}

// gateOf is apart from the other columns because hooks read rounds too, and may meet a store that is not yet migrated.
func gateOf(q store.Q, r *round) (gateState, error) {
	gate, err := store.First(q, store.Column[string], "SELECT gate FROM rounds WHERE n = ?", r.n)
	if err != nil {
		return "", fmt.Errorf("read the gate of a hand-back: %w", err)
	}
	return gateState(gate), nil
}

// IsApproved reports whether the latest verdict on exactly this git tree, in this scope, is an approval.
// For a commit, pass what `git rev-parse COMMIT^{tree}` prints.
func IsApproved(q store.Q, scope, tree string) (bool, error) {
	r, err := latest(q, "scope = ? AND tree = ? AND verdict != ''", scope, tree)
	return r != nil && r.verdict == Approve, err
}
